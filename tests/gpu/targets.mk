# Shared by the source tree and the bundle, which each define PREPARE_GPU_PROGRAMS.

run_gpu_program = $(if $(HAVE_CUDA),CUDA_HOME=$(CUDA_HOME)) \
	$(BUILD)/$(1) $(BUILD)/warptrend tests/gpu/benchmarks $(BUILD)/$(1).md $(ONLY)

.PHONY: gpu-check bench-gpu
gpu-check:
	@$(PREPARE_GPU_PROGRAMS)
	@$(call run_gpu_program,gpu-check)

bench-gpu:
	@$(PREPARE_GPU_PROGRAMS)
	@$(call run_gpu_program,gpu-bench)
