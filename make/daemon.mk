# The daemon and command line: one executable, with the dashboard and the schema inside it.

DAEMON_PACKAGES := gio-unix-2.0 json-c sqlite3 libmicrohttpd yaml-0.1 libcurl libzstd liblz4
DAEMON_INCLUDES = -Idaemon -Ikernels -DWARPTREND_VERSION='"$(VERSION)"' \
	$(call package_cppflags,$(DAEMON_PACKAGES))
DAEMON_LIBS = $(shell pkg-config --libs $(DAEMON_PACKAGES)) -lcsv -lstdc++ -lm

DAEMON_SOURCES := $(wildcard daemon/*/*.c daemon/*/*/*.c)
DAEMON_OBJECTS := $(call objects,$(DAEMON_SOURCES)) $(BUILD)/obj/resources.o
RESOURCES := $(wildcard schema/* daemon/*/*.json) $(WEB_FILES)

$(DAEMON_OBJECTS): INCLUDES = $(DAEMON_INCLUDES)

$(BUILD)/obj/resources.c: $(RESOURCES)
	@mkdir -p $(@D)
	@{ echo '<gresources><gresource prefix="/warptrend">'; \
	  $(foreach file,$^,echo '<file alias="$(file:$(BUILD)/%=%)">$(file)</file>';) \
	  echo '</gresource></gresources>'; } > $(@:.c=.xml)
	@glib-compile-resources --generate-source --c-name=warptrend --target=$@ $(@:.c=.xml)

$(BUILD)/obj/resources.o: $(BUILD)/obj/resources.c
	@$(CC) $(CFLAGS) $(INCLUDES) -w -c $< -o $@

$(BUILD)/warptrend: $(DAEMON_OBJECTS)
	@echo "LINK $@"
	@$(LINK) $^ $(DAEMON_LIBS) -o $@
