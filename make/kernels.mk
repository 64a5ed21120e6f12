# What runs in a measured process. The daemon finds it all beside its own executable.

KERNELS_INCLUDES = -Ikernels -Ikernels/include -Idaemon $(call package_cppflags,json-c)
GPU_INCLUDES = -Ikernels -isystem kernels/probe/compat $(CUDA_CPPFLAGS)

RUNTIME_SOURCES := kernels/harness/cuda_runtime.c
INSTRUMENTS_SOURCE := kernels/harness/instruments.cu
CUPTI_SOURCES := $(wildcard kernels/probe/cupti*.c)
PROBE_SOURCES := $(filter-out $(CUPTI_SOURCES),$(wildcard kernels/probe/*.c))
HARNESS_SOURCES := $(filter-out $(RUNTIME_SOURCES),$(wildcard kernels/harness/*.c))
SUITE_FILES := $(wildcard kernels/suite/*/*)

$(call objects,$(HARNESS_SOURCES)): INCLUDES = $(KERNELS_INCLUDES)
$(call objects,$(PROBE_SOURCES)): INCLUDES = -Ikernels -fPIC -fno-semantic-interposition -fno-plt \
	$(if $(SANITIZE),,-flto -ffat-lto-objects)
$(call objects,$(RUNTIME_SOURCES) $(CUPTI_SOURCES)): INCLUDES = $(GPU_INCLUDES) -fPIC

PROBE_LIBS := -L$(BUILD) -lwarptrend-probe $(RUNPATH)'$$ORIGIN'
CUDART_LIBS := -L$(CUDA_LIB) -lcudart $(RUNPATH)$(CUDA_LIB)

$(BUILD)/libwarptrend-probe.so: $(call objects,$(PROBE_SOURCES))
	@echo "LINK $@"
	@$(LINK) -shared -Wl,-soname,$(@F),-Bsymbolic,-z,nodelete $^ -o $@

$(BUILD)/libwarptrend-cupti.so: $(call objects,$(CUPTI_SOURCES)) $(BUILD)/libwarptrend-probe.so
	@echo "LINK $@"
	@$(LINK) -shared $(filter %.o,$^) $(PROBE_LIBS) -L$(CUPTI_LIB) -lcupti $(RUNPATH)$(CUPTI_LIB) -o $@

# Machine code for every generation that the toolkit knows, and PTX for those that come after it.
$(BUILD)/obj/instruments.o: $(INSTRUMENTS_SOURCE) $(INSTRUMENTS_SOURCE:.cu=.h)
	@mkdir -p $(@D)
	@echo "NVCC $<"
	@$(CUDA_HOME)/bin/nvcc -O3 -std=c++17 -arch=all-major -Wno-deprecated-gpu-targets \
		-Xcompiler -fPIC -c $< -o $@

$(BUILD)/libwarptrend-instruments.so: $(BUILD)/obj/instruments.o
	@echo "LINK $@"
	@$(LINK) -shared -Wl,-soname,$(@F) $^ $(CUDART_LIBS) -lstdc++ -o $@

$(BUILD)/libwarptrend-cuda.so: $(call objects,$(RUNTIME_SOURCES)) \
		$(BUILD)/libwarptrend-instruments.so $(BUILD)/libwarptrend-probe.so
	@echo "LINK $@"
	@$(LINK) -shared $(filter %.o,$^) $(PROBE_LIBS) -lwarptrend-instruments $(CUDART_LIBS) -o $@

# Benchmarks are linked against the worker's wt_ functions when it loads them.
$(BUILD)/warptrend-worker: $(call objects,$(HARNESS_SOURCES) daemon/base/statistics.c \
		daemon/base/json.c) \
		$(BUILD)/libwarptrend-probe.so
	@echo "LINK $@"
	@$(LINK) $(filter %.o,$^) -Wl,--dynamic-list=kernels/harness/exports.list $(PROBE_LIBS) \
		$(shell pkg-config --libs json-c) -lm -o $@

$(BUILD)/include/warptrend.h $(SUITE_FILES:kernels/%=$(BUILD)/%): $(BUILD)/%: kernels/%
	@mkdir -p $(@D)
	@cp $< $@

.PHONY: kernels gpu-libraries
gpu-libraries: $(if $(CUDA_LIB),$(BUILD)/libwarptrend-cuda.so) \
	$(if $(CUPTI_LIB),$(BUILD)/libwarptrend-cupti.so)
kernels: $(BUILD)/warptrend-worker $(BUILD)/include/warptrend.h gpu-libraries \
	$(SUITE_FILES:kernels/%=$(BUILD)/%)
