/* How far a series' level has moved since a moment. Unlike the detector, it answers at once and for
 * any history, so it claims only changes that are plain. */
#ifndef WARPTREND_ANALYSIS_LEVEL_CHANGE_H
#define WARPTREND_ANALYSIS_LEVEL_CHANGE_H

#include <stdbool.h>
#include <stddef.h>

enum { LEVEL_MOST_POINTS = 64 };

typedef struct {
    double before;
    double after;
    double ratio;   /* of costs: above 1 is worse. NaN if there is none */
    size_t support; /* how many of the last values are at the level `after` */
    bool is_plain;
} LevelChange;

/* `values` are above zero and oldest first, and the first `earlier` of them are from before the
 * moment. */
LevelChange level_change_measure(const double *values, size_t count, size_t earlier,
                                 bool is_higher_better);

#endif
