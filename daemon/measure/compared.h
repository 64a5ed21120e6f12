/* One case of a comparison: what follows from its readings so far. */
#ifndef WARPTREND_MEASURE_COMPARED_H
#define WARPTREND_MEASURE_COMPARED_H

#include "model/measure_report.h"

/* Of those two series, with no reading yet. */
Compared *compared_new(const Result *a, const Result *b);

/*
 * Adds a round's two results, and decides anew. `cases` is how many share the error rate. Answers
 * whether another round could tell more.
 */
bool compared_add_round(Compared *compared, const Result *const results[SIDES], size_t cases,
                        double threshold);

/* After the last round. */
void compared_finish(Compared *compared);

#endif
