/* What the detector reads: a series' tracked points on one branch, less the excluded ones. */
#ifndef WARPTREND_STORE_HISTORY_H
#define WARPTREND_STORE_HISTORY_H

#include "model/status.h"
#include "store/store.h"

typedef struct {
    int64_t result;
    int64_t run;
    int64_t time;
    int64_t position;
    int64_t method_version; /* values of different versions cannot be compared */
    double value;           /* NaN unless it is ok */
    Status status;
    const char *commit; /* may be NULL */
} HistoryPoint;

typedef struct {
    HistoryPoint *points; /* oldest first */
    size_t count;
    bool is_whole;
    GStringChunk *commits;
} History;

void history_clear(History *history);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(History, history_clear)

/* The points from the position `from` on, and `lead` more before them. */
bool store_read_history(Store *store, int64_t series, const char *branch, int64_t from,
                        int64_t lead, History *history, GError **error);

/* The last `count` points in the order of their arrival, which a force-push does not disturb.
 * A backfill's are no nights. */
bool store_read_nights(Store *store, int64_t series, const char *branch, int64_t count,
                       History *history, GError **error);

/* What a point must come before. */
typedef struct {
    int64_t time;
    int64_t position;
} HistoryEnd;

#define HISTORY_NO_END ((HistoryEnd){INT64_MAX, INT64_MAX})

bool store_read_last(Store *store, int64_t series, const char *branch, HistoryEnd end,
                     int64_t count, History *history, GError **error);

/* The first `count` points. */
bool store_read_first(Store *store, int64_t series, const char *branch, int64_t count,
                      History *history, GError **error);

bool store_is_higher_better(Store *store, int64_t series, bool *is_higher_better, GError **error);

/* A series on a branch, whose points from the position `from` on are new. */
typedef struct {
    int64_t series;
    const char *branch; /* may be NULL */
    int64_t from;
} NewPoints;

typedef struct {
    int64_t seen;   /* the last result before these */
    int64_t last;   /* and the last of them */
    GArray *series; /* of NewPoints */
    GStringChunk *branches;
    bool has_more; /* after `last`, for which there was no room */
} Unseen;

void unseen_clear(Unseen *unseen);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Unseen, unseen_clear)

/* The tracked series that no watch has, among the results that are new to the detector. */
bool store_read_unseen(Store *store, Unseen *unseen, GError **error);
bool store_mark_seen(Store *store, int64_t result, GError **error);

/* The same, even if that is a step back. */
bool store_reset_seen(Store *store, int64_t result, GError **error);

/* How many results have come since. */
bool store_count_unseen(Store *store, int64_t *count, GError **error);

/* The same as store_read_unseen, for one result whose standing has changed. */
bool store_locate_result(Store *store, int64_t result, Unseen *unseen, GError **error);

#endif
