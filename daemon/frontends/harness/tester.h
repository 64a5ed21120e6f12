/* Checks and times one build's variants in a timed worker, against a judge. */
#ifndef WARPTREND_FRONTENDS_HARNESS_TESTER_H
#define WARPTREND_FRONTENDS_HARNESS_TESTER_H

#include "frontends/harness/judge.h"
#include "model/run.h"

typedef struct {
    Workspace *workspace;
    Judge *judge;
    const Loader *loader;       /* of the side that is tested, which the judge's need not be */
    const Json *kernels;        /* by name, what the compiler said of each; may be NULL */
    double max_time;            /* seconds of sampling; with 0, cases are only checked */
    double timeout;             /* in seconds, unless the settings have one */
    double hopeless_time;       /* as in a Round */
    double quickest_check;      /* of the open case, in ns */
    const Json *rebuilt;        /* the `build` of a Measurable, to load in place of the loader's */
    Json *environment;          /* gets the driver's versions */
    int gpus;                   /* that its worker gets; see tester_use_gpus */
    Worker *worker;             /* started when needed, and replaced after any failure */
    bool is_attached;           /* the worker has a context on the GPU */
    char *busy_reason;          /* set once the wait for the GPU has run out */
    bool skips_first_checks;    /* a timed sample is checked in any case */
    bool leaves_case_open;      /* so that it can be timed again at once */
    const SeriesKey *open_case; /* or NULL */
    int64_t open_id;            /* the judge's for it */
    int renewals;         /* of the case's inputs, after which the judge no longer knows them */
    Json *skipped_checks; /* gets the labels of the check cases that were skipped */

    /* For a trade-off: the relative error up to which a wrong output passes, and where the largest
     * such difference is left. */
    double allowance;
    Json **difference;
    bool is_examining; /* with counters, or under the `wrapper`, and not timing */
    const char *const *wrapper;
} Tester;

/* A variant with the values of its own axes, on a case of the judge's catalog. */
typedef struct {
    const SeriesKey *key;
    Json *c;
    const Json *configuration;
} Tested;

/* Those of its case and of its configuration. */
Json *tested_params(const Tested *tested);

/*
 * Answers a result, whatever became of the variant. An error is a failure of
 * the job: it was cancelled, the device is unusable, or the benchmark's definition is at fault.
 */
Result *tester_try(Tester *tester, const Tested *tested, GError **error);

/* For the variants that follow. With too few GPUs, they are skipped. */
bool tester_use_gpus(Tester *tester, int gpus, GError **error);

/* One attempt at a prepared case. Answers the worker's outcome. */
Json *tester_try_once(Tester *tester, const Tested *tested, const Json *prepared);

/* A request to its worker. The second is for what is not the variant's doing, which a short
 * timeout must not cut off. */
Json *tester_call(Tester *tester, const char *action, Json *request);
Json *tester_call_patiently(Tester *tester, const char *action, Json *request);

bool tester_will_time(const Tester *tester, const Tested *tested);

/* Tries the variant on its benchmark's check cases. `failed` gets the first that is not ok. */
bool tester_try_check_cases(Tester *tester, const Json *cases, const Tested *tested,
                            Result **failed, GError **error);

/* Ends the timed worker, so that the next variant has a fresh process. */
void tester_restart(Tester *tester);
void tester_clear(Tester *tester);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tester, tester_clear)

/* "cupti/cold" */
char *tester_method(const Workspace *workspace);

#endif
