/* A section of the configuration is a list of named entries: one file, and a row in config.c. */
#ifndef WARPTREND_CONFIG_CONFIG_SECTION_H
#define WARPTREND_CONFIG_CONFIG_SECTION_H

#include "base/yaml.h"

/* Where an entry stands. */
typedef struct ConfigPlace ConfigPlace;

typedef struct {
    const char *key;
    const cyaml_schema_value_t *entry_schema;
    /* Checks one entry and fills `result`, whose "name" no other entry may have. */
    bool (*read)(const void *entry, const ConfigPlace *place, Json *result, GError **error);
} ConfigSection;

extern const ConfigSection schedules_section, watches_section, channels_section;

/* Adds to `error` the line of one of the entry's members, such as "devices[1]". Returns false. */
bool config_blame(const ConfigPlace *place, GError **error, const char *member_format, ...)
    G_GNUC_PRINTF(3, 4);

/* Makes absolute a path that is relative to the configuration file. */
char *config_path(const ConfigPlace *place, const char *path);

/* A request's "params", from a list like ["n=1,2"]. */
Json *config_read_params(char **items, unsigned count, GError **error);

#endif
