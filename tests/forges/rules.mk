# `make test-forges`: pull requests and issues on a real Gitea, and the example workflows' syntax.

FORGES_ENV ?= $(abspath $(CONDA_DIR))/forges

FORGE_CALLS := $(call objects,tests/forges/calls.c)
$(FORGE_CALLS): INCLUDES = $(DAEMON_INCLUDES)

$(BUILD)/forge-calls: $(FORGE_CALLS) $(BUILD)/obj/resources.o $(BUILD)/unit/daemon.a
	@echo "LINK $@"
	@$(LINK) $^ $(DAEMON_LIBS) -o $@

test-programs: $(BUILD)/forge-calls

.PHONY: test-forges
test-forges:
	@FORGES_ENV=$(FORGES_ENV) deploy/install-deps forges
	@$(SUBMAKE) test-build
	@WARPTREND_BUILD=$(abspath $(BUILD))/test FORGES_BIN=$(FORGES_ENV)/bin tests/run tests/forges
