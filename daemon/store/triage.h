/* What people say about series and points. */
#ifndef WARPTREND_STORE_TRIAGE_H
#define WARPTREND_STORE_TRIAGE_H

#include "store/store.h"

/* 0 unmutes it. */
bool store_mute_series(Store *store, int64_t series, int64_t until, GError **error);

/* The same for every series that it has a case of. It shortens no mute. */
bool store_mute_regression(Store *store, int64_t regression, int64_t until, GError **error);

/* NULL includes it again. */
bool store_exclude_result(Store *store, int64_t result, const char *reason, GError **error);

/* `benchmark` is NULL for the whole project. Answers the annotation. */
Json *store_annotate(Store *store, const char *project, const char *benchmark, int64_t time,
                     const char *text, GError **error);
Json *store_remove_annotation(Store *store, int64_t id, GError **error);
Json *store_list_annotations(Store *store, const char *project, const char *benchmark, Page page,
                             GError **error);

/* A series that the new name has already is joined to the old one, whose id stays. */
bool store_rename_benchmark(Store *store, const char *project, const char *from, const char *to,
                            int64_t *count, GError **error);

#endif
