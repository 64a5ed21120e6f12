/* Tunings. One that is read has its summary's members beside its own. */
#ifndef WARPTREND_STORE_TUNINGS_H
#define WARPTREND_STORE_TUNINGS_H

#include "store/store.h"

typedef struct {
    int64_t id; /* 0 for a new one, which then gets its own */
    const char *project;
    const char *benchmark;
    const char *variant;
    const char *device;
    const char *source;
    const char *identity;
    int64_t job;
    const char *outcome; /* NULL until it is over */
    Json *summary;
    Json *search;
} StoredTuning;

bool store_put_tuning(Store *store, StoredTuning *tuning, GError **error);

/* The newest with that identity, if it was interrupted or ran out of time; else 0. */
bool store_find_open_tuning(Store *store, const char *identity, int64_t *id, GError **error);

Json *store_get_tuning(Store *store, int64_t id, GError **error);

/* With all its reasons, whoever asks. */
Json *store_get_search(Store *store, int64_t id, GError **error);

/* NULL and 0 match all. */
typedef struct {
    const char *project;
    const char *benchmark;
    int64_t job;
} TuningFilter;

/* The newest first. */
Json *store_list_tunings(Store *store, const TuningFilter *filter, Page page, GError **error);

/* That one, and for each other device the newest of the same source and variant that is done. */
Json *store_list_sibling_tunings(Store *store, int64_t id, GError **error);

#endif
