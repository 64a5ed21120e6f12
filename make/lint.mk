# Formatting and static checks. Each file has its own stamp, so only what changed is checked again.
# `make lint ONLY='daemon/store web'` and `make format ONLY=...` keep to those files or directories.
#
# A tests/*/rules.mk can give its files flags, or exempt them from all but formatting:
#     $(call lint_stamps,FILES): LINT_FLAGS += -Isomewhere
#     LINT_SKIP += FILES or %patterns
#     LINT_NEEDS_CUDA += FILES or %patterns

# Versions disagree about both layout and findings. Debian 12 and Ubuntu 24.04 both have 14.
CLANG_FORMAT ?= clang-format-14
CLANG_TIDY ?= clang-tidy-14

LINT_DIR := $(BUILD)/lint
LINT_ENV ?= $(abspath $(CONDA_DIR))/lint
LINT_ROOTS := $(wildcard .ci daemon deploy examples kernels tests web *.js)
LINT_FILES = $(sort $(shell find $(or $(ONLY),$(LINT_ROOTS)) -type f))
FORMATTED_FILES = $(filter %.c %.h %.cpp %.hpp %.cu %.cuh,$(LINT_FILES))
PRETTIER_FILES = $(filter %.js %.css %.html,$(LINT_FILES))
PYTHON_TO_LINT = $(filter %.py,$(LINT_FILES))
SHELL_SCRIPTS = $(shell awk 'FNR == 1 && /^.!.*[\/ ](ba)?sh$$/ { print FILENAME } { nextfile }' \
	$(LINT_FILES) /dev/null)

LINT_NEEDS_CUDA += %.cu $(RUNTIME_SOURCES) $(CUPTI_SOURCES) tests/fakecuda/% tests/gpu/% %/ranges.c
ANALYSED_FILES = $(filter-out $(LINT_SKIP) $(if $(HAVE_CUDA),,$(LINT_NEEDS_CUDA)), \
	$(filter %.c %.cpp %.cu,$(LINT_FILES)))

lint_stamps = $(patsubst %,$(LINT_DIR)/%.ok,$(1))

LINT_TARGETS = $(if $(PRETTIER_FILES),lint-js) $(if $(PYTHON_TO_LINT),lint-python) \
	$(FORMATTED_FILES:%=$(LINT_DIR)/%.formatted) $(SHELL_SCRIPTS:%=$(LINT_DIR)/%.shellchecked) \
	$(call lint_stamps,$(ANALYSED_FILES))

.PHONY: lint lint-js lint-python lint-env format
lint:
	@deploy/install-deps lint
	@$(SUBMAKE) --keep-going --output-sync --silent $(LINT_TARGETS)
	@$(if $(HAVE_CUDA),,echo "lint: no CUDA toolkit, so code that needs it had only its layout checked")
	@echo "lint: clean"

format: $(NODE_MODULES) $(if $(PYTHON_TO_LINT),lint-env)
	@$(if $(PYTHON_TO_LINT),$(LINT_ENV)/bin/ruff format --no-cache --quiet $(PYTHON_TO_LINT))
	@$(if $(FORMATTED_FILES),$(CLANG_FORMAT) -i $(FORMATTED_FILES))
	@$(if $(PRETTIER_FILES),node_modules/.bin/prettier --log-level warn --write $(PRETTIER_FILES))

lint-js: $(NODE_MODULES)
	@echo "LINT JavaScript"
	@npm run --silent lint

lint-env:
	@deploy/conda-env $(LINT_ENV) python=3.12 ruff=0.16 mypy=1.20

lint-python: lint-env
	@echo "LINT Python"
	@$(LINT_ENV)/bin/ruff format --no-cache --quiet --diff $(PYTHON_TO_LINT)
	@$(LINT_ENV)/bin/ruff check --no-cache --quiet $(PYTHON_TO_LINT)
	@$(LINT_ENV)/bin/mypy --strict --no-error-summary --cache-dir $(LINT_DIR)/mypy kernels/python

$(LINT_DIR)/%.formatted: % .clang-format
	@mkdir -p $(@D)
	@$(CLANG_FORMAT) --dry-run --Werror $<
	@touch $@

$(LINT_DIR)/%.shellchecked: %
	@mkdir -p $(@D)
	@shellcheck $<
	@touch $@

# $(1) is the language's flags. Without carets, clang does not count the warnings that it hid.
# The analyser's default budget of paths takes minutes on code that frees by g_autoptr.
define tidy
	@mkdir -p $(@D)
	@echo "TIDY $<"
	@$(CC) $(1) $(LINT_FLAGS) -MM -MP -MT $@ -MF $(@:.ok=.d) $<
	@$(CLANG_TIDY) --quiet $< -- $(1) $(LINT_FLAGS) -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=8000
	@touch $@
endef

# The makefiles hold the flags, so a change to one checks everything again.
LINT_SETTINGS := .clang-tidy Makefile $(wildcard make/*.mk)

$(LINT_DIR)/%.c.ok: %.c $(LINT_SETTINGS)
	$(call tidy,$(LANGUAGE) $(UNIT_INCLUDES))

# Not with C's include paths: the probe's hold an empty <string>.
$(LINT_DIR)/%.cpp.ok: %.cpp $(LINT_SETTINGS)
	$(call tidy,-std=c++17 -Ikernels/include)

# clang 14 cannot parse CUDA 13's headers, so nvcc judges these, for the oldest supported GPU.
$(LINT_DIR)/%.cu.ok: %.cu $(LINT_SETTINGS)
	@mkdir -p $(@D)
	@echo "NVCC $<"
	@$(CUDA_HOME)/bin/nvcc -std=c++17 -arch=sm_75 -Werror all-warnings \
		-Xcompiler -Wall,-Wextra,-Werror -Xptxas --warn-on-spills -Ikernels/include $(LINT_FLAGS) \
		-MMD -MP -MT $@ -MF $(@:.ok=.d) -c $< -o $@

-include $(shell find $(LINT_DIR) -name '*.d' 2>/dev/null)
