/* Joins, which link a history across a change of set-up, and the readings that they link. */
#ifndef WARPTREND_STORE_JOINS_H
#define WARPTREND_STORE_JOINS_H

#include "analysis/factor.h"
#include "store/watches.h"

typedef struct {
    int64_t series;
    Json *setup; /* as in model/setup.h */
} JoinEnd;

/* One from store_list_joins owns its members. */
typedef struct {
    int64_t id;
    JoinEnd old;
    JoinEnd new;
    int64_t time; /* of the first night on the new set-up */
    char *commit; /* the reference */
    bool is_paired;
    int64_t result;    /* the reference's reading on the old set-up; 0 if paired or removed */
    bool is_withdrawn; /* it has a factor, whose old reading is excluded or removed by now */
    Factor measured;   /* NaN for a break */
    char *reason;      /* for a break, or else NULL */
} Join;

/* It takes the place of the join with its id, unless that is 0. */
bool store_put_join(Store *store, const Join *join, GError **error);

/* Oldest first: those of the series in a JSON list, and of all that joins link them to. */
GPtrArray *store_list_joins(Store *store, Json *series, GError **error);
GPtrArray *store_list_joins_of(Store *store, int64_t series, GError **error);

/* A tracked result, and where it was measured. */
typedef struct {
    int64_t result;
    int64_t series;
    int64_t time;
    double value;
    char *commit;
    Json *setup;
} Footprint;

/* Of all of a series' tracked results, by their time: an old result may arrive late. */
GPtrArray *store_list_footprints(Store *store, int64_t series, GError **error);

/* Newest first: the last nights that gave an included value for a series' case on the key's device,
 * whichever model that was. */
GPtrArray *store_list_trail(Store *store, const WatchKey *key, const char *branch, int64_t series,
                            int64_t count, GError **error);

/* A list of the other devices that have baselines for the key's benchmark: [{"device"}]. */
Json *store_list_other_devices(Store *store, const WatchKey *key, GError **error);

#endif
