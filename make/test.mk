# Tests run against a second build, in $(BUILD)/test, with ASan, UBSan and warnings as errors.

UNIT_SOURCES := $(wildcard tests/unit/*_test.c)
UNIT_TESTS := $(UNIT_SOURCES:tests/unit/%.c=$(BUILD)/unit/%)
UNIT_INCLUDES = $(DAEMON_INCLUDES) $(KERNELS_INCLUDES) $(CUDA_CPPFLAGS) -isystem kernels/probe/compat \
	$(if $(HAVE_CUDA),-DHAVE_CUDA)

$(call objects,$(UNIT_SOURCES)): INCLUDES = $(UNIT_INCLUDES)

UNIT_ARCHIVES := $(BUILD)/unit/daemon.a $(BUILD)/unit/kernels.a

$(BUILD)/unit/daemon.a: $(filter-out %/main.o %/resources.o,$(DAEMON_OBJECTS))
$(BUILD)/unit/kernels.a: $(filter-out %/main.o,$(call objects,$(HARNESS_SOURCES) $(PROBE_SOURCES)))
$(UNIT_ARCHIVES):
	@mkdir -p $(@D)
	@rm -f $@ && $(AR) qcs $@ $^

# Both programs have a `fail`, so a test that includes the worker's headers searches its code first.
kernels_first = $(if $(shell grep -lE 'include "(harness|probe)/' $(1)),$(BUILD)/unit/kernels.a)

$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/obj/resources.o $(UNIT_ARCHIVES)
	@echo "LINK $@"
	@$(LINK) $(filter-out $(UNIT_ARCHIVES),$^) $(call kernels_first,tests/unit/$*.c) \
		$(BUILD)/unit/daemon.a $(DAEMON_LIBS) -lcmocka -o $@

# tests/*/rules.mk add what their tests need to test-programs.
.PHONY: test test-build test-programs
test-programs: all $(UNIT_TESTS)

test-build:
	@$(SUBMAKE) BUILD=$(BUILD)/test SANITIZE=1 WERROR=1 CFLAGS='-O1 -g' test-programs

test:
	@deploy/install-deps test
	@$(SUBMAKE) test-build
	@WARPTREND_BUILD=$(abspath $(BUILD))/test CUDA_HOME=$(if $(HAVE_CUDA),$(CUDA_HOME)) \
		tests/run $(TESTS)
