# The simulated year: a few seeds in `make test`, and a thousand in `make proof`.

YEAR_SOURCES := $(wildcard tests/year/*.c)

$(call objects,$(YEAR_SOURCES)): INCLUDES = $(DAEMON_INCLUDES)

$(BUILD)/year: $(call objects,$(YEAR_SOURCES)) $(BUILD)/obj/resources.o $(BUILD)/unit/daemon.a
	@echo "LINK $@"
	@$(LINK) $^ $(DAEMON_LIBS) -o $@

test-programs: $(BUILD)/year
