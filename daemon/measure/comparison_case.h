/* One case of a comparison: its readings so far, and what follows from them. */
#ifndef WARPTREND_MEASURE_COMPARISON_CASE_H
#define WARPTREND_MEASURE_COMPARISON_CASE_H

#include "analysis/paired.h"
#include "base/base.h"

enum { SIDE_A, SIDE_B, SIDES };

typedef struct {
    Json *units[SIDES];   /* borrowed */
    Json *entries[SIDES]; /* the latest */
    GArray *readings[SIDES];
    double steps[SIDES];
    Estimate ratio; /* of costs: above 1 is worse, whichever way the metric points */
    double noise;
    Verdict verdict;
    int failed_side; /* whose latest entry ended the case, or -1 */
    const char *open_reason;
    bool is_closed;
} ComparisonCase;

void comparison_case_init(ComparisonCase *c, const Json *pair);
void comparison_case_clear(void *memory);

/* Adds a round's two entries, and decides anew. `cases` is how many share the error rate. */
void comparison_case_add(ComparisonCase *c, Json *const entries[SIDES], size_t cases,
                         double threshold);

bool comparison_case_was_skipped(const ComparisonCase *c);

/* An item of the report's "comparisons". */
Json *comparison_case_report(const ComparisonCase *c);

/* A side's latest entry, with the readings of all rounds as its samples; NULL if it has none. */
Json *comparison_case_entry(const ComparisonCase *c, int side);

/* The names of a unit, with its tuning among the params. */
Json *unit_names(const Json *unit);

#endif
