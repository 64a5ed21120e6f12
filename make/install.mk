# `make install PREFIX=...`, `make uninstall` and `make deb`.

PREFIX ?= /usr/local
INSTALLED = $(DESTDIR)$(PREFIX)
HOME_OF_PROGRAM = $(INSTALLED)/lib/warptrend
DEB_ROOT = $(abspath $(BUILD))/deb/debian/warptrend

.PHONY: install install-files uninstall deb
install:
	@deploy/install-deps run
	@$(SUBMAKE) install-files

# The executable finds the rest beside itself, through the link.
install-files: all
	install -d "$(HOME_OF_PROGRAM)" "$(INSTALLED)/bin" "$(INSTALLED)/lib/systemd/system"
	install $(BUILD)/warptrend $(BUILD)/warptrend-worker "$(HOME_OF_PROGRAM)"
	install -m 644 $(BUILD)/libwarptrend-*.so "$(HOME_OF_PROGRAM)"
	ln -sfn ../lib/warptrend/warptrend "$(INSTALLED)/bin/warptrend"
	rm -rf "$(HOME_OF_PROGRAM)/suite" "$(HOME_OF_PROGRAM)/python"
	cd kernels && for file in $(SHIPPED_FILES:kernels/%=%); do \
		install -D -m 644 $$file "$(HOME_OF_PROGRAM)/$$file"; done
	for file in README.md CHANGELOG.md docs/*.* examples/*.* examples/*/*.* deploy/*.yaml deploy/*.conf \
		deploy/Containerfile deploy/kubernetes/*; do \
		install -D -m 644 $$file "$(INSTALLED)/share/doc/warptrend/$$file"; done
	install -D -m 644 deploy/warptrend.1 "$(INSTALLED)/share/man/man1/warptrend.1"
	sed 's|/usr/bin/warptrend|$(PREFIX)/bin/warptrend|' deploy/warptrend.service \
		> "$(INSTALLED)/lib/systemd/system/warptrend.service"

uninstall:
	rm -rf "$(HOME_OF_PROGRAM)" "$(INSTALLED)/share/doc/warptrend" "$(INSTALLED)/bin/warptrend" \
		"$(INSTALLED)/share/man/man1/warptrend.1" "$(INSTALLED)/lib/systemd/system/warptrend.service"

deb:
	@deploy/install-deps deb
	@rm -rf $(BUILD)/deb
	@$(SUBMAKE) install-files DESTDIR=$(DEB_ROOT) PREFIX=/usr
	@deploy/debian/pack $(DEB_ROOT) $(VERSION) $(abspath $(BUILD))
