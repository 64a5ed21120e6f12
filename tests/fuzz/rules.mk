# `make fuzz` runs libFuzzer on each parser. `make test` gives the same targets seeded mutations.

FUZZ_SOURCES := $(wildcard tests/fuzz/*.c)
FUZZ_SECONDS ?= 150
FUZZ_PARTS = $(call objects,tests/fuzz/targets.c tests/fuzz/far_side.c) $(BUILD)/obj/resources.o $(BUILD)/unit/daemon.a

$(call objects,$(FUZZ_SOURCES)): INCLUDES = $(DAEMON_INCLUDES)

$(BUILD)/fuzzer: $(FUZZ_PARTS)
	@echo "LINK $@"
	@$(LINK) -fsanitize=fuzzer $^ $(DAEMON_LIBS) -o $@

$(BUILD)/mutator: $(call objects,tests/fuzz/mutator.c) $(FUZZ_PARTS)
	@echo "LINK $@"
	@$(LINK) $^ $(DAEMON_LIBS) -o $@

test-programs: $(BUILD)/mutator

.PHONY: fuzz
fuzz:
	@deploy/install-deps fuzz
	@$(SUBMAKE) BUILD=$(BUILD)/fuzz CC=clang-14 SANITIZE=1 WARNINGS= \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' $(BUILD)/fuzz/fuzzer
	@node tests/fuzz/main.js $(BUILD)/fuzz $(FUZZ_SECONDS) $(TARGETS)
