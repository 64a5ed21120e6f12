# Stand-ins for the CUDA runtime and driver, CUPTI, NVML and nvcc. docs/gpu.md describes them.

ifneq ($(CUPTI_LIB),)
FAKECUDA := $(BUILD)/fakecuda
FAKECUDA_INCLUDES = -Itests/fakecuda -Itests/fakecuda/compiler/include $(CUDA_CPPFLAGS) -fPIC \
	-isystem kernels/probe/compat
FAKECUDA_SOURCES := $(wildcard tests/fakecuda/*.c tests/fakecuda/*/*.c)

$(call objects,$(FAKECUDA_SOURCES)): INCLUDES = $(FAKECUDA_INCLUDES)
$(call lint_stamps,$(FAKECUDA_SOURCES)): LINT_FLAGS += $(FAKECUDA_INCLUDES)

soname = $(shell objdump -p $(1) | sed -n 's/^ *SONAME *//p')
fakecuda_objects = $(call objects,tests/fakecuda/machine.c $(wildcard tests/fakecuda/$(1)))
FAKE_CUDART := $(FAKECUDA)/$(call soname,$(CUDA_LIB)/libcudart.so)
FAKE_CUPTI := $(FAKECUDA)/$(call soname,$(CUPTI_LIB)/libcupti.so)
FAKE_NVML := $(FAKECUDA)/libnvidia-ml.so.1
FAKE_DRIVER := $(FAKECUDA)/libcuda.so.1
FAKE_LIBRARIES := $(FAKE_CUDART) $(FAKE_CUPTI) $(FAKE_NVML) $(FAKE_DRIVER)
FAKE_INSTRUMENTS := $(FAKECUDA)/libwarptrend-instruments.so

$(FAKE_CUDART): $(call fakecuda_objects,runtime/*.c)
$(FAKE_CUPTI): $(call fakecuda_objects,cupti/*.c) $(FAKE_CUDART)
$(FAKE_NVML): $(call fakecuda_objects,nvml/*.c)
$(FAKE_DRIVER): $(call objects,tests/fakecuda/driver.c) $(FAKE_CUDART)

$(FAKE_LIBRARIES): tests/fakecuda/exports.map
	@echo "LINK $@"
	@mkdir -p $(@D)
	@sed 's/@SONAME@/$(filter libcu%,$(@F))/' tests/fakecuda/exports.map > $@.map
	@$(LINK) -shared -Wl,-soname,$(@F),--version-script,$@.map,-z,nodelete \
		$(filter-out %.map,$^) -o $@

# Its objects load into this build's worker, so they get that worker's sanitizers.
# Its cache lies beside the build, since a compiler cannot write in warptrend's installation.
$(FAKECUDA)/nvcc: tests/fakecuda/rules.mk
	@mkdir -p $(BUILD)-objects
	@mkdir -p $(@D)
	@printf '#!/bin/sh\nexec node %s "$$@" %s\n' '$(abspath tests/fakecuda/compiler/nvcc.js)' \
		'--cache $(abspath $(BUILD))-objects $(CUDA_CPPFLAGS) $(if $(SANITIZE),--sanitize)' > $@
	@chmod +x $@

# The harness's own kernels, from the product's source, as the stand-ins can run them.
$(FAKE_INSTRUMENTS): $(INSTRUMENTS_SOURCE) $(INSTRUMENTS_SOURCE:.cu=.h) $(FAKECUDA)/nvcc \
		$(FAKE_CUDART) $(wildcard tests/fakecuda/compiler/*.js tests/fakecuda/compiler/include/*)
	@echo "LINK $@"
	@$(FAKECUDA)/nvcc -c $< -o $@.o
	@$(LINK) -shared -Wl,-soname,$(@F) $@.o $(FAKE_CUDART) -lstdc++ -o $@

.PHONY: fakecuda
fakecuda: $(FAKE_LIBRARIES) $(FAKE_INSTRUMENTS) $(FAKECUDA)/nvcc
test-programs: fakecuda
endif
