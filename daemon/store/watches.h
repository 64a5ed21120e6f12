/* Watches, and what they remember from one night to the next. */
#ifndef WARPTREND_STORE_WATCHES_H
#define WARPTREND_STORE_WATCHES_H

#include "model/series_key.h"
#include "store/store.h"

bool store_put_watch(Store *store, Json *definition, bool is_configured, GError **error);
bool store_remove_watch(Store *store, const char *name, GError **error);

/*
 * The members of its definition, with "configured", "wanted_devices" and, for each device that it
 * has run on, its "states", the wanted ones first.
 */
Json *store_get_watch(Store *store, const char *name, GError **error);
Json *store_list_watches(Store *store, GError **error);

/* For each "name" under which it was queued: the "device" that it stays on, and the last "job". */
Json *store_list_placements(Store *store, const char *watch, GError **error);
bool store_remove_placement(Store *store, const char *watch, const char *name, GError **error);

bool store_set_wanted_devices(Store *store, const char *watch, Json *devices, GError **error);

/* One benchmark of a watch on one device. */
typedef struct {
    const char *watch;
    const char *device;
    const char *entry;
} WatchKey;

/* `commit` is NULL to keep the last. */
bool store_set_watch_state(Store *store, const WatchKey *key, int64_t job, const char *commit,
                           bool is_good, GError **error);

/* What a watched series is held against. */
typedef struct {
    int64_t series;
    SeriesKey *key;
    bool higher_is_better;
    char *commit;     /* up to which its changes are accounted for */
    int64_t since;    /* the first result of its present level */
    int64_t compared; /* when a comparison last settled it; 0 asks for one */
    char *selection;  /* the watch's variants and params when it last gave a reading */
} Baseline;

/* Baselines. */
GPtrArray *store_list_baselines(Store *store, const WatchKey *key, GError **error);

/* One for each series that is ok in the run and has none, with only its series and `since`. */
GPtrArray *store_list_newcomers(Store *store, const WatchKey *key, int64_t run, GError **error);

bool store_put_baseline(Store *store, const WatchKey *key, const char *branch,
                        const Baseline *baseline, GError **error);

/* Sets `compared` to 0 for each series of the regression. */
bool store_ask_for_comparisons(Store *store, int64_t regression, GError **error);

/* The checkpoint of that commit; 0 is none. */
bool store_find_watch_build(Store *store, const WatchKey *key, const char *commit,
                            int64_t *checkpoint, GError **error);
bool store_add_watch_build(Store *store, const WatchKey *key, const char *commit,
                           int64_t checkpoint, GError **error);

#endif
