# The dashboard's files, gathered in $(BUILD)/web, from where they are embedded in the daemon.

# Whatever needs a package from npm depends on this file.
NODE_MODULES := node_modules/.package-lock.json

WEB_SOURCES := $(shell find web -type f)
WEB_FILES := $(WEB_SOURCES:%=$(BUILD)/%) $(BUILD)/web/vendor/chart.js $(BUILD)/web/vendor/inter.woff2

$(NODE_MODULES): package.json package-lock.json
	@echo "NPM  node_modules"
	@npm ci --include=dev --ignore-scripts --loglevel=error
	@touch $@

# Comments, with the types in them, are a quarter of a first visit's download.
$(WEB_SOURCES:%=$(BUILD)/%): $(BUILD)/%: % make/web.mk
	@mkdir -p $(@D)
	@sed -E '$(if $(filter %.js,$<),s@^ *(//.*|/\*\*( [^*]*\*/)?|\*( .*|/)?)$$@@; s@^ +@@)' $< > $@

# The source map is not served, so the reference to it goes too.
$(BUILD)/web/vendor/chart.js: $(NODE_MODULES)
	@mkdir -p $(@D)
	@sed '/^\/\/# sourceMappingURL=/d' node_modules/chart.js/dist/chart.umd.min.js > $@

$(BUILD)/web/vendor/inter.woff2: $(NODE_MODULES)
	@mkdir -p $(@D)
	@cp node_modules/@fontsource-variable/inter/files/inter-latin-wght-normal.woff2 $@

.PHONY: web
web: $(WEB_FILES)

test-programs: $(NODE_MODULES)
