# warptrend's GPU checks, for a host that has nvcc, gcc, g++ and make.
#
# make gpu-check   writes build/gpu-check.md
# make bench-gpu   writes build/gpu-bench.md
#
# ONLY='gate flush' keeps to the checks with those names.
# Add CUDA_HOME=DIR unless the toolkit's nvcc is on the path or under /usr/local/cuda.

BUILD := build
.DEFAULT_GOAL := gpu-check

include make/toolchain.mk
include make/kernels.mk

# These libraries depend on the toolkit's version, so each run builds them against this host's.
PREPARE_GPU_PROGRAMS = $(MAKE) --no-print-directory --always-make gpu-libraries
include tests/gpu/targets.mk
