/* What makes two results points of one series. */
#ifndef WARPTREND_MODEL_SERIES_KEY_H
#define WARPTREND_MODEL_SERIES_KEY_H

#include "model/units.h"

/* The texts are borrowed, unless the key is from series_key_copy. NULL counts as "". */
typedef struct {
    const char *project;
    const char *benchmark;
    const char *variant;
    const char *params; /* JSON, spelt the same for the same params */
    const char *device; /* its model */
    const char *metric;
    const char *method;
    const char *unit;
} SeriesKey;

/* One block with its texts, for g_free. */
SeriesKey *series_key_copy(const SeriesKey *key);

/* Gives the names in a key from series_key_copy their kept spelling. `quantity` is its unit's. */
void series_key_respell(SeriesKey *copy, Quantity quantity);

/* For a GHashTable. */
gboolean series_key_equal(const void *left, const void *right);
guint series_key_hash(const void *key);

/* "saxpy/vec4 n=1024", and the metric unless it is time. */
char *series_key_name(const SeriesKey *key);

/* Between a key and the members that name it in a stored result or an answer. */
SeriesKey *series_key_from_json(const Json *object);
void series_key_to_json(const SeriesKey *key, Json *object);

/* Params with sorted, trimmed names, and one spelling for 1024, 1024.0 and "1024". */
char *params_canonical(const Json *params, GError **error);

#endif
