/* How one stored result differs from another, held against the noise of the series' own history. */
#ifndef WARPTREND_DATA_STORED_CHANGE_H
#define WARPTREND_DATA_STORED_CHANGE_H

#include "store/sides.h"

typedef enum {
    READING_FAILED,
    READING_WORSE,
    READING_UNKNOWN,
    READING_WITHIN_NOISE,
    READING_BETTER,
    READINGS,
} ChangeReading;

extern const char *const change_reading_names[READINGS];

/* Numbers that are not known are NaN. */
typedef struct {
    int64_t a; /* results */
    int64_t b;
    double ratio;  /* of costs */
    double margin; /* the logarithm of the factor to either end of the 99% interval */
    double excess; /* the change over that margin */
    const char *noise_from;
    ChangeReading reading;
    bool has_risen; /* its cost, which is known even without a ratio */
} StoredChange;

bool stored_change_measure(Store *store, const SideResult *a, const SideResult *b,
                           StoredChange *change, GError **error);

/* Its reading; but a change of unknown noise stands with the worse or the better. */
ChangeReading stored_change_direction(const StoredChange *change);

/* For sorting: the worst first. */
int stored_change_compare(const void *left, const void *right);

#endif
