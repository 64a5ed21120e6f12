/* Which commits each device of a watch has got past, and what its nights made of them. */
#ifndef WARPTREND_STORE_COVERAGE_H
#define WARPTREND_STORE_COVERAGE_H

#include "store/watches.h"

/* Stored as numbers. Each says more than the one before. */
typedef enum {
    FINDING_FAILED,    /* it gave no value */
    FINDING_UNDECIDED, /* a slowdown may be hiding */
    FINDING_READ,      /* its reading leaves no room for a step */
    FINDING_COMPARED,  /* with its old build, and any slowdown is a regression by now */
} Finding;

/* Commits are added oldest first. One that is there keeps its place. */
bool store_add_watch_commit(Store *store, const WatchKey *key, const char *commit, GError **error);

/* About the commits after `baseline`, up to `tip`, which must have been added. */
bool store_add_finding(Store *store, const WatchKey *key, int64_t series, const char *baseline,
                       const char *tip, Finding finding, GError **error);

/*
 * How far a device is with a watch's regression:
 *   "is_traced": whether any device has added its commits; "began_later": whether this one began
 *   after them; "has_findings": about any series, while the regression lasted;
 *   "has_passed_fix"; "model"; "job" and "state" of its last night.
 */
Json *store_get_device_progress(Store *store, int64_t regression, const char *device,
                                GError **error);

/*
 * The regression's cases that the device has measured at or after it, and before its fix:
 *   "model"; "name": of the case; "ratio": the case's smallest in the regression; "ok_at": the
 * first commit that it was measured at, if it gave a value there; "has_value": at any; "read_at",
 * "compared_at": the first commit with at least that finding, against a baseline from before the
 * regression; "rival": another regression that it has in those commits; "is_same_commit": as that
 * one's.
 */
Json *store_list_findings(Store *store, int64_t regression, const char *device, GError **error);

/*
 * For a regression that the history gave: its cases on the models that it has none of, where those
 * were measured in the month before it. {"series", "model", "higher_is_better", "ratio": as above,
 * "position": of its first point at the regression's commit, if any}
 */
Json *store_list_counterparts(Store *store, int64_t regression, GError **error);

/* A series' first points from that position on: {"value", "method_version"}. */
Json *store_list_points_from(Store *store, int64_t series, const char *branch, int64_t position,
                             int64_t count, GError **error);

#endif
