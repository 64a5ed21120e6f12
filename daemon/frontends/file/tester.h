/* Checks and times one build's variants in a timed worker, against a judge. */
#ifndef WARPTREND_FRONTENDS_FILE_TESTER_H
#define WARPTREND_FRONTENDS_FILE_TESTER_H

#include "frontends/file/judge.h"

/* The request's fields that say how to measure. */
extern const Field measuring_fields[];

typedef struct {
    Job *job;
    Judge *judge;
    const Json *build; /* from build_benchmark */
    int64_t seed;
    double max_time;         /* seconds of sampling; with 0, cases are only checked */
    Json *environment;       /* gets the driver's versions */
    Worker *worker;          /* started when needed, and replaced after any failure */
    bool is_attached;        /* the worker has a context on the GPU */
    char *busy_reason;       /* set once the wait for the GPU has run out */
    bool skips_first_checks; /* a timed sample is checked in any case */
    Json *skipped_checks;    /* if not NULL, gets the labels of the check cases that were skipped */

    /* For a trade-off: the relative error up to which a wrong output passes, and where the largest
     * such difference is left. */
    double allowance;
    Json **difference;
    bool is_examining; /* with counters, or under the `wrapper`, and not timing */
    const char *const *wrapper;
} Tester;

/* A variant with the values of its own axes, on a case of the judge's catalog. */
typedef struct {
    Json *c;
    const char *variant;
    const Json *tuning;
} Trial;

/*
 * Answers an entry for a run document, whatever became of the variant. An error is a failure of
 * the job: it was cancelled, the device is unusable, or the benchmark's definition is at fault.
 */
Json *tester_try(Tester *tester, const Trial *trial, GError **error);

/* One attempt at a prepared case. Answers the worker's outcome. */
Json *tester_try_once(Tester *tester, const Trial *trial, const Json *prepared);

/* Tries the trial's variant on the benchmark's check-only cases. `failure` gets the entry of the
 * first that fails. */
bool tester_try_check_cases(Tester *tester, const Json *cases, const char *benchmark,
                            const Trial *trial, Json **failure, GError **error);

/* An entry that has only the series' names, with `outcome`'s status and reason. */
Json *tester_entry(const Job *job, const Trial *trial, const Json *outcome);

/* Ends the timed worker, so that the next trial has a fresh process. */
void tester_restart(Tester *tester);
void tester_clear(Tester *tester);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tester, tester_clear)

/* "cupti/cold" */
char *tester_method(const Job *job);

#endif
