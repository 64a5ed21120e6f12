# A wrapper that takes namespaces or Landlock away from the program that it runs.

$(BUILD)/without: $(call objects,tests/kernel/without.c)
	@echo "LINK $@"
	@$(LINK) $^ -o $@

test-programs: $(BUILD)/without
