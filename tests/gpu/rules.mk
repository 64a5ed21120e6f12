# The checks that need a real GPU, and the folder that takes them to one. See docs/gpu.md.

GPU_CHECK_SOURCES := $(wildcard tests/gpu/*.c)
GPU_CHECK_PACKAGES := glib-2.0 json-c
BUNDLE ?= $(BUILD)/gpu-bundle

$(call objects,$(GPU_CHECK_SOURCES)): INCLUDES = $(call package_cppflags,$(GPU_CHECK_PACKAGES))

$(BUILD)/gpu-check $(BUILD)/gpu-bench: $(BUILD)/gpu-%: $(BUILD)/obj/tests/gpu/%.o \
		$(call objects,$(addprefix tests/gpu/,product.c report.c captures.c ncu.c))
	@echo "LINK $@"
	@$(LINK) $^ $(shell pkg-config --libs $(GPU_CHECK_PACKAGES)) -lm -o $@

$(BUILD)/gpu-check: $(call objects,$(addprefix tests/gpu/,gallery.c night.c frameworks.c sharing.c \
	python.c))
$(BUILD)/gpu-bench: $(call objects,tests/gpu/suite.c)

$(call lint_stamps,tests/gpu/benchmarks/relocatable.cu): LINT_FLAGS += -rdc=true

.PHONY: gpu-programs gpu-bundle pack-gpu-bundle
gpu-programs: all $(BUILD)/gpu-check $(BUILD)/gpu-bench
test-programs: gpu-programs

PREPARE_GPU_PROGRAMS = $(SUBMAKE) gpu-programs
include tests/gpu/targets.mk

gpu-bundle:
	@$(PREPARE_GPU_PROGRAMS)
	@$(SUBMAKE) pack-gpu-bundle

# The programs are linked again with an RPATH, which unlike a RUNPATH also finds their libraries'
# libraries, and unlike LD_LIBRARY_PATH does not reach the host's compilers.
pack-gpu-bundle:
	@rm -rf $(BUNDLE)/build && mkdir -p $(BUNDLE)/build && cp -a $(BUILD)/obj $(BUNDLE)/build
	@$(SUBMAKE) --silent BUILD=$(BUNDLE)/build CUDA_HOME= RUNPATH=-Wl,-rpath, \
		LDFLAGS="-s -Wl,--disable-new-dtags,-rpath,'\$$\$$ORIGIN/lib'" gpu-programs
	@tests/gpu/pack $(BUNDLE)

# The tests that link the toolkit's own libcupti.
ifneq ($(CUPTI_LIB),)
$(BUILD)/unit/cupti_records_test: $(call objects,kernels/probe/cupti_records.c) $(CUPTI_LIB)/libcupti.so
$(BUILD)/unit/cupti_records_test: private LDFLAGS += $(RUNPATH)$(CUPTI_LIB)
endif
