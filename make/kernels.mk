# What runs in a measured process. The daemon finds it all beside its own executable.

KERNELS_INCLUDES = -Ikernels -Ikernels/include -Idaemon $(call package_cppflags,json-c)
GPU_INCLUDES = -Ikernels -Ikernels/include -isystem kernels/probe/compat $(CUDA_CPPFLAGS)

RUNTIME_SOURCES := kernels/harness/cuda_runtime.c
INSTRUMENTS_SOURCE := kernels/harness/instruments.cu
CUPTI_SOURCES := $(wildcard kernels/probe/cupti*.c)
PROBE_SOURCES := $(filter-out $(CUPTI_SOURCES),$(wildcard kernels/probe/*.c))
HARNESS_SOURCES := $(filter-out $(RUNTIME_SOURCES),$(wildcard kernels/harness/*.c))
BRIDGE_SOURCES := $(wildcard kernels/python/*.c)
PYTHON_FILES := $(shell find kernels/python -name '*.py' -o -name py.typed)
SUITE_FILES := $(wildcard kernels/suite/*/*)

# The worker is one program of these objects, and an interpreter loads them as a library.
HARNESS_OBJECTS := $(call objects,$(filter-out %/main.c,$(HARNESS_SOURCES)) \
	daemon/base/statistics.c daemon/base/json.c daemon/base/choices.c daemon/base/arithmetic.c)
$(HARNESS_OBJECTS): COMPILE += -fPIC -fno-semantic-interposition
$(call objects,$(HARNESS_SOURCES) $(BRIDGE_SOURCES)): INCLUDES = $(KERNELS_INCLUDES) -fPIC
$(HARNESS_OBJECTS): make/kernels.mk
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
$(BUILD)/warptrend-worker: $(call objects,kernels/harness/main.c) $(HARNESS_OBJECTS) \
		$(BUILD)/libwarptrend-probe.so
	@echo "LINK $@"
	@$(LINK) $(filter %.o,$^) -Wl,--dynamic-list=kernels/harness/exports.list $(PROBE_LIBS) \
		$(shell pkg-config --libs json-c) -lm -o $@

$(BUILD)/libwarptrend-python.so: $(call objects,$(BRIDGE_SOURCES)) $(HARNESS_OBJECTS) \
		$(BUILD)/libwarptrend-probe.so kernels/python/exports.map
	@echo "LINK $@"
	@$(LINK) -shared $(filter %.o,$^) -Wl,--version-script=kernels/python/exports.map \
		$(PROBE_LIBS) $(shell pkg-config --libs json-c) -lm -o $@

# What is used as it is, from beside the executable.
SHIPPED_FILES := kernels/include/warptrend.h $(SUITE_FILES) $(PYTHON_FILES)

$(SHIPPED_FILES:kernels/%=$(BUILD)/%): $(BUILD)/%: kernels/%
	@mkdir -p $(@D)
	@cp $< $@

.PHONY: kernels gpu-libraries
gpu-libraries: $(if $(CUDA_LIB),$(BUILD)/libwarptrend-cuda.so) \
	$(if $(CUPTI_LIB),$(BUILD)/libwarptrend-cupti.so)
kernels: $(BUILD)/warptrend-worker $(BUILD)/libwarptrend-python.so gpu-libraries \
	$(SHIPPED_FILES:kernels/%=$(BUILD)/%)
