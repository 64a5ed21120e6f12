/* What studies are made from: the latest result of each series of one benchmark. */
#ifndef WARPTREND_ANALYSIS_READINGS_H
#define WARPTREND_ANALYSIS_READINGS_H

#include "base/base.h"
#include "model/device_kind.h"
#include "model/status.h"

typedef struct {
    const Json *result; /* as the store lists it */
    char *variant;      /* with its configuration: "tree block=256" */
    char *platform;     /* the device, and the method if the device has several */
    int gpus;           /* that it takes at once; with several, the platform is "2 × DEVICE" */
    Json *params;       /* of the case: the size, and those that every variant has */
    Json *configuration;
    DeviceKind kind;
    Status status;
    double time;        /* NaN unless it is ok */
    double uncertainty; /* relative, between one process and the next */
} Reading;

/* Of Reading. They borrow `results`. */
GPtrArray *readings_new(const Json *results);

bool param_is_size(const char *name);

/* Narrows a reading's uncertainty, given its series' recent times, of which NaNs are ignored. */
void reading_learn_noise(Reading *reading, const double *times, size_t count);

/* Whether the lead of `a` over `b` is more than their noise. */
bool reading_beats(const Reading *a, const Reading *b);

/* NaN if it has none of that name. */
double reading_phase(const Reading *reading, const char *name);

/* Adds "device", "params", "variant" and "time", and the "result" with its "date" and "commit". */
void reading_describe(const Reading *reading, Json *object);

/* Arrays of the readings with the same key, in the order in which they first appear. */
GPtrArray *readings_group(const GPtrArray *readings, char *(*key_of)(const Reading *));
char *key_of_cell(const Reading *reading); /* one case on one platform */
char *key_of_case(const Reading *reading);
char *key_of_platform(const Reading *reading);
char *key_of_variant(const Reading *reading);

/* The fastest but `other_than`, or NULL if none is ok. */
const Reading *readings_fastest(const GPtrArray *readings, const Reading *other_than);

#endif
