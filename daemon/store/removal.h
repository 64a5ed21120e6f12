/* Removes a run, a benchmark or a project, with all that refers to it. */
#ifndef WARPTREND_STORE_REMOVAL_H
#define WARPTREND_STORE_REMOVAL_H

#include "store/store.h"

/* A run; or else a project, or one benchmark of it. */
typedef struct {
    int64_t run;
    const char *project;
    const char *benchmark;
} Doomed;

/*
 * Notes what would go, for the functions below. A store can do so once in its life. Answers the
 * counts "runs", "results", "series", "regressions", "annotations" and "predictions", the names of
 * the "campaigns", and those of the "watches" that will go on measuring the project.
 */
Json *store_plan_removal(Store *store, const Doomed *doomed, GError **error);

/* A list of the running jobs, {"id", "title"}, that hold on to some of it. */
Json *store_list_jobs_in_the_way(Store *store, GError **error);

/* A list of the {"directory"} of each build that will go. */
Json *store_list_doomed_builds(Store *store, GError **error);

/* It needs the history lock, and takes turns with other writers. What they add meanwhile stays. If
 * it is cut short, what is left is whole, and can be removed in the same way. */
bool store_remove_planned(Store *store, const Doomed *doomed, GError **error);

/* The stored files of removed campaigns. It waits for a time when no job is running. */
bool store_drop_loose_sources(Store *store, GError **error);

#endif
