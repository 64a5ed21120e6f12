/* Watches, and what they remember from one night to the next. */
#ifndef WARPTREND_STORE_WATCHES_H
#define WARPTREND_STORE_WATCHES_H

#include "store/store.h"

bool store_put_watch(Store *store, Json *definition, bool is_configured, GError **error);
bool store_remove_watch(Store *store, const char *name, GError **error);

/* The members of its definition, with "configured" and, for each device, its "states". */
Json *store_get_watch(Store *store, const char *name, GError **error);
Json *store_list_watches(Store *store, GError **error);

/* One benchmark of a watch on one device. */
typedef struct {
    const char *watch;
    const char *device;
    const char *entry;
} WatchKey;

/* `commit` is NULL to keep the last. */
bool store_set_watch_state(Store *store, const WatchKey *key, int64_t job, const char *commit,
                           bool is_good, GError **error);

/* Series' names with {"series", "reference", "base", "since", "compared", "status"}. The base is
 * the commit up to which slowdowns have been reported, or else the reference. */
Json *store_list_references(Store *store, const WatchKey *key, GError **error);

/* Makes `commit` the reference of the result's series, unless it has one. */
bool store_add_reference(Store *store, const WatchKey *key, const Json *result, const char *branch,
                         const char *commit, GError **error);

/* What is NULL or 0 stays as it is. A `known` that equals the reference clears it. */
typedef struct {
    const char *reference;
    const char *known;
    int64_t since;
    int64_t compared;
} ReferenceChange;

bool store_change_reference(Store *store, const WatchKey *key, int64_t series,
                            const ReferenceChange *change, GError **error);

/* The checkpoint of that commit; 0 is none. */
bool store_find_watch_build(Store *store, const WatchKey *key, const char *commit,
                            int64_t *checkpoint, GError **error);
bool store_add_watch_build(Store *store, const WatchKey *key, const char *commit,
                           int64_t checkpoint, GError **error);

#endif
