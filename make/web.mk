# The dashboard's files, gathered in $(BUILD)/web, from where they are embedded in the daemon.

# Whatever needs a package from npm depends on this file.
NODE_MODULES := node_modules/.package-lock.json

WEB_SOURCES := $(shell find web -type f ! -name '*.d.ts')
WEB_FILES := $(WEB_SOURCES:%=$(BUILD)/%) $(addprefix $(BUILD)/web/vendor/,chart.js preact.js inter.woff2)

$(NODE_MODULES): package.json package-lock.json
	@echo "NPM  node_modules"
	@npm ci --include=dev --ignore-scripts --loglevel=error
	@touch $@

# Comments, with the types in them, are a quarter of a first visit's download.
$(WEB_SOURCES:%=$(BUILD)/%): $(BUILD)/%: % make/web.mk
	@mkdir -p $(@D)
	@sed -E '$(if $(filter %.js,$<),s@^ *(//.*|/\*\*( [^*]*\*/)?|\*( .*|/)?)$$@@; s@^ +@@)' $< > $@

# Source maps are not served, so the references to them go too.
$(BUILD)/web/vendor/chart.js: $(NODE_MODULES)
	@mkdir -p $(@D)
	@sed '/^\/\/# sourceMappingURL=/d' node_modules/chart.js/dist/chart.umd.min.js > $@

$(BUILD)/web/vendor/preact.js: $(NODE_MODULES)
	@mkdir -p $(@D)
	@{ echo '/*!'; cat node_modules/preact/LICENSE; echo '*/'; } > $@
	@sed '/^\/\/# sourceMappingURL=/d' node_modules/preact/dist/preact.mjs >> $@

$(BUILD)/web/vendor/inter.woff2: $(NODE_MODULES)
	@mkdir -p $(@D)
	@cp node_modules/@fontsource-variable/inter/files/inter-latin-wght-normal.woff2 $@

.PHONY: web
web: $(WEB_FILES)

test-programs: $(NODE_MODULES)
