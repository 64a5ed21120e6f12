/* Results, measured or imported, and the runs in which they enter the store. */
#ifndef WARPTREND_MODEL_RUN_H
#define WARPTREND_MODEL_RUN_H

#include "base/arithmetic.h"
#include "base/statistics.h"
#include "model/failure.h"
#include "model/series_key.h"

typedef enum { BETTER_UNSTATED, BETTER_LOWER, BETTER_HIGHER } Better;

/* It owns its members. Numbers that are not known are NaN. */
typedef struct {
    SeriesKey *key;
    Better better;          /* a rate starts as BETTER_HIGHER */
    bool is_better_assumed; /* from the unit alone, so it does not turn a stored series round */
    Status status;
    char *reason; /* may be NULL */
    Estimate estimate;
    GArray *samples; /* doubles, in the order taken; empty if only a value was given */
    double step;     /* the last digit that a command printed, or 0 if it is exact; not stored */
    double bytes;
    double flops;
    Arithmetic arithmetic;
    Json *detail; /* what is shown beside it, and decides nothing; may be NULL */
} Result;

#define ZERO_TIME_REASON "the time is not above zero"

/* With no reading yet. `reason` may be NULL. */
Result *result_new(const SeriesKey *key, Status status, const char *reason);
Result *result_copy(const Result *result);
void result_free(Result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Result, result_free)

/* The direction that somebody stated, whatever the unit suggests. */
Better result_stated_better(const Result *result);

/* Sets its estimate from its samples. */
void result_estimate(Result *result);

/* Adds samples, and estimates anew. */
void result_add_samples(Result *result, const double *samples, size_t count);

/* Adds a later reading of the same series, but estimates nothing. A failure prevails over a skip,
 * and that over a value. */
void result_merge(Result *result, const Result *later);

void result_set_status(Result *result, Status status, const char *reason);

/* Its detail, which is made if need be. */
Json *result_detail(Result *result);
void result_add_note(Result *result, const char *note);

/* An array that frees the results in it. */
GPtrArray *results_new(void);

/* That of a result or, if there is none, of its side's failure. Either may be NULL. One that had
 * too few GPUs reads as disturbed, since it says as little of the code. */
Status reading_status(const Result *result, const Failure *failure);

/* Adds a gap, with the failure's status and reason, for each of the keys that has no result. */
void results_add_gaps(GPtrArray *results, const GPtrArray *keys, const Failure *why);

/* Whether readings under one name may be repetitions of one benchmark. It sorts them. */
bool readings_are_alike(double *values, size_t count);

/* The same for the bytes, the flops or the arithmetic of two of them, which may be unknown. */
bool work_is_alike(double a, double b);
bool arithmetic_is_alike(Arithmetic a, Arithmetic b);

/* Its texts are borrowed, from `document` if it has one. */
typedef struct {
    Json *document;
    const char *id; /* the sender's, or NULL */
    const char *project;
    const char *commit;
    const char *branch;
    const char *device;
    int64_t time;
    int64_t commit_time; /* -1 if not known */
    int64_t position;    /* orders the points of a series */
    bool is_tracked;
    Json *environment;
    GPtrArray *results;
} Run;

/* Whether it is further ahead than a clock or a time zone can explain. */
bool time_is_future(int64_t time, int64_t now);

/* Where it is stored in its series: never ahead of `now`, where it would hide what comes next. */
int64_t run_position(const Run *run, int64_t now);

void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

#endif
