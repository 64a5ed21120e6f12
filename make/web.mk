# The dashboard's files, gathered in $(BUILD)/web, from where they are embedded in the daemon.

WEB_SOURCES := $(shell find web -type f)
WEB_FILES := $(WEB_SOURCES:%=$(BUILD)/%)

$(WEB_SOURCES:%=$(BUILD)/%): $(BUILD)/%: %
	@mkdir -p $(@D)
	@cp $< $@
