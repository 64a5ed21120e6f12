/* Units as programs and people spell them. */
#ifndef WARPTREND_MODEL_UNITS_H
#define WARPTREND_MODEL_UNITS_H

#include "base/base.h"

typedef enum { QUANTITY_OTHER, QUANTITY_TIME, QUANTITY_RATE, QUANTITY_SIZE } Quantity;

typedef struct {
    const char *name; /* in which its values are kept: "ns" for "ms"; else the text itself */
    double scale;     /* how many of those it is */
    Quantity quantity;
} Unit;

/* Times are kept in ns, sizes in B, and rates by the second: GB/s, Gbit/s, GFLOP/s, tokens/s.
 * Only "ns" is a time: "ms/op" is kept as "ns/op", and is QUANTITY_OTHER. */
Unit unit_parse(const char *text);

/* A value in the unit as it was spelt, in the unit that is kept. */
double unit_convert(Unit unit, double value);

/* To the 15 digits that survive a change of unit, so that 24.1 us is 24100 ns. */
double round_scaled(double value);

#endif
