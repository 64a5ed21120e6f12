/* The run document, through which every result enters the store. docs/api.md defines it. */
#ifndef WARPTREND_MODEL_RUN_DOCUMENT_H
#define WARPTREND_MODEL_RUN_DOCUMENT_H

#include "analysis/statistics.h"
#include "base/base.h"

enum { MAX_RESULTS = 100000, MAX_SAMPLES = 1000000 };

/* Texts are borrowed from the document. Numbers that are not known are NaN. */
typedef struct {
    const char *benchmark;
    const char *variant;
    char *params; /* JSON, spelt the same for the same params */
    const char *device;
    const char *metric;
    const char *method;
    const char *unit;
    Json *higher_is_better; /* NULL if not said */
    const char *status;
    const char *reason;
    Estimate estimate;
    double bytes;
    double flops;
    GBytes *samples; /* doubles, in the order taken; may be NULL */
    Json *detail;    /* may be NULL */
} Result;

typedef struct {
    Json *document;
    const char *key;
    const char *project;
    const char *commit;
    const char *branch;
    const char *device;
    int64_t time;
    int64_t commit_time; /* -1 if not known */
    int64_t position;    /* orders the points of a series */
    bool is_tracked;
    Json *environment;
    Result *results;
    size_t result_count;
} Run;

Run *run_from_document(Json *document, GError **error);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

/* Reads one entry of "results". Clear it whether or not that succeeds. */
bool result_from_json(Result *result, const Json *entry, const char *device, GError **error);
void result_clear(Result *result);

/* 0 for what is no unit of time. */
double nanoseconds_per(const char *unit);

/* Params with sorted names, and whole numbers without a fraction. */
char *params_canonical(const Json *params, GError **error);

/* To the 15 digits that survive a change of unit, so that 24.1 us is 24100 ns. */
double round_scaled(double value);

#endif
