# Other kernels: one without namespaces or Landlock, and one whose files are on NFS.

$(BUILD)/without: $(call objects,tests/kernel/without.c)
	@echo "LINK $@"
	@$(LINK) $^ -o $@

# Without the sanitizers, since whatever the program starts inherits it.
$(BUILD)/libnetwork.so: tests/kernel/network.c
	@echo "CC   $<"
	@$(CC) $(LANGUAGE) $(WARNINGS) -fPIC -shared $< -o $@

test-programs: $(BUILD)/without $(BUILD)/libnetwork.so
