/* The stored results of two commits or runs, read a case at a time however many there are. */
#ifndef WARPTREND_STORE_SIDES_H
#define WARPTREND_STORE_SIDES_H

#include "model/status.h"
#include "store/store.h"

/* `commits` is a list of whole hashes, or NULL beside a `run`. */
typedef struct {
    Json *commits;
    int64_t run;
} StoredSide;

/* Texts may be NULL. */
typedef struct {
    const char *project;
    const char *benchmark;
} SideFilter;

/* Numbers that are not known are NaN. */
typedef struct {
    int64_t id;
    int64_t series;
    int side; /* 0 or 1 */
    Status status;
    double value;
    double low;
    double high;
    bool is_higher_better;
    bool is_time_or_rate;
} SideResult;

/* The first commits that start so and have results, in order, as a list of {"commit"}. */
Json *store_list_commits_like(Store *store, const char *prefix, const SideFilter *filter,
                              GError **error);

/* Gets the results that count for one case: of each series and side, the last that is included,
 * and a tracked one before any trial. A case is a series, or with `ignores_device` all the series
 * that differ only in theirs. */
typedef bool CaseReader(const SideResult *results, size_t count, void *context, GError **error);

bool store_read_sides(Store *store, const StoredSide sides[2], const SideFilter *filter,
                      bool ignores_device, CaseReader *read, void *context, GError **error);

/* Its names and its value, and its commit. */
Json *store_get_side_result(Store *store, int64_t id, GError **error);

#endif
