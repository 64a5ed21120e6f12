# make        builds build/warptrend and what it needs beside it
# make run    sets the machine up, starts the daemon and measures the bundled benchmarks
# make test   sets the machine up and runs every test that needs no GPU
# make install PREFIX=..., make deb: see docs/installing.md
# make lint, make format, make bench, make gpu-check, make gpu-bundle: see docs/development.md

VERSION := 0.1.0
BUILD ?= build
CONDA_DIR ?= build/conda
JOBS ?= $(shell nproc)

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:

include make/toolchain.mk
include make/kernels.mk
include make/web.mk
include make/daemon.mk
include make/install.mk
include make/test.mk
include make/lint.mk
include $(wildcard tests/*/rules.mk)

SUBMAKE = $(MAKE) --no-print-directory -j$(JOBS)

.PHONY: all run clean
all: $(BUILD)/warptrend kernels

# The build is a second make, which sees the packages that the first one installed.
run:
	@deploy/install-deps run
	@$(SUBMAKE) all
	$(BUILD)/warptrend serve --measure $(ARGS)

clean:
	rm -rf build build-objects

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
