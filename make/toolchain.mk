# Compilers, flags and the optional CUDA toolkit. `make CUDA_HOME=` builds without it.

# The nvcc on the path may be a script or a compiler cache, with no toolkit around it.
ifeq ($(origin CUDA_HOME),undefined)
ABOVE_NVCC := $(patsubst %/bin/nvcc,%,$(realpath $(shell command -v nvcc)))
HEADERS_AROUND_NVCC := $(wildcard $(foreach dir,include targets/*/include, \
	$(ABOVE_NVCC:%=%/$(dir)/cuda_runtime_api.h)))
ask_nvcc = $(shell nvcc --dryrun -E -x cu /dev/null 2>&1 | sed -n 's|^.. _HERE_=\(.*\)/bin$$|\1|p')
CUDA_HOME := $(or $(if $(HEADERS_AROUND_NVCC),$(ABOVE_NVCC),$(ask_nvcc)),/usr/local/cuda)
endif
HAVE_CUDA := $(if $(CUDA_HOME),$(wildcard $(CUDA_HOME)/bin/nvcc))

ifneq ($(HAVE_CUDA),)
# NVIDIA's installer, conda and the distributions each put these somewhere else.
CUDA_ROOTS := $(CUDA_HOME) $(CUDA_HOME)/extras/CUPTI $(wildcard $(CUDA_HOME)/targets/*)
CUDA_LIB_DIRS := $(foreach dir,lib64 lib lib/$(shell $(CC) -print-multiarch),$(CUDA_ROOTS:%=%/$(dir)))
directory_of = $(patsubst %/$(1),%,$(firstword $(wildcard $(2:%=%/$(1)))))
CUDA_INCLUDE := $(call directory_of,cuda_runtime_api.h,$(CUDA_ROOTS:%=%/include))
CUPTI_INCLUDE := $(call directory_of,cupti.h,$(CUDA_ROOTS:%=%/include))
CUDA_LIB := $(call directory_of,libcudart.so,$(CUDA_LIB_DIRS))
CUPTI_LIB := $(call directory_of,libcupti.so,$(CUDA_LIB_DIRS))
CUDA_CPPFLAGS := $(addprefix -isystem ,$(filter-out /usr/include,$(sort $(CUDA_INCLUDE) $(CUPTI_INCLUDE))))
endif

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
	$(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all \
	-fno-omit-frame-pointer)
LANGUAGE := -std=c11 -D_GNU_SOURCE

# A RUNPATH, unlike an RPATH, yields to LD_LIBRARY_PATH.
RUNPATH := -Wl,--enable-new-dtags,-rpath,

COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(SANITIZERS) $(CPPFLAGS) $(CFLAGS) -pthread -MMD -MP
LINK = $(CC) $(SANITIZERS) $(CFLAGS) $(LDFLAGS) -pthread

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
package_cppflags = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(1)))

# A visible function would replace one of the same name inside a library.
$(BUILD)/obj/daemon/%.o: COMPILE += -fvisibility=hidden

# Each group of objects sets its own INCLUDES.
$(BUILD)/obj/%.o: %.c make/toolchain.mk
	@mkdir -p $(@D)
	@echo "CC   $<"
	@$(COMPILE) $(INCLUDES) -c $< -o $@
