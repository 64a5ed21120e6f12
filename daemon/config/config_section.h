/* A section of the configuration is a list of named entries: one file, and two rows in config.c. */
#ifndef WARPTREND_CONFIG_CONFIG_SECTION_H
#define WARPTREND_CONFIG_CONFIG_SECTION_H

#include "base/yaml.h"

/* Where an entry stands. */
typedef struct {
    const YamlFile *file;
    const char *section;
    size_t index;
    const char *within; /* "pull_requests." inside that member of the entry; or NULL */
} ConfigPlace;

extern const Field schedule_entry_fields[], watch_entry_fields[], channel_entry_fields[],
    executor_entry_fields[];

/* Each checks an entry, and turns it into what config_load answers. */
bool config_read_schedule(Json *entry, const ConfigPlace *place, GError **error);
bool config_read_watch(Json *entry, const ConfigPlace *place, GError **error);
bool config_read_channel(Json *entry, const ConfigPlace *place, GError **error);
bool config_read_executor(Json *entry, const ConfigPlace *place, GError **error);

/* That the executors which its "devices" name are there. */
bool config_check_devices(const Json *entry, const ConfigPlace *place, GError **error);

/* Adds to `error` the line of one of the entry's members, such as "devices[1]". Returns false. */
bool config_blame(const ConfigPlace *place, GError **error, const char *member_format, ...)
    G_GNUC_PRINTF(3, 4);

/* Makes absolute the member of that name, if there is one. */
void config_resolve_path(const YamlFile *file, Json *object, const char *key);

/* The same, unless it is a bare name, to be found on the path. */
void config_resolve_program(const ConfigPlace *place, Json *object, const char *key);

/* Puts a secret, which is given as NAME, NAME_file or NAME_env, into the entry's "settings". `keys`
 * notes which, for blame. */
bool config_read_secret(const Json *entry, const char *name, const ConfigPlace *place, Json *keys,
                        GError **error);

/* Turns "params" from a list like ["n=1,2"] into a request's. */
bool config_read_params(Json *entry, const ConfigPlace *place, GError **error);

#endif
