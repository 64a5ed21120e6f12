/* From what size a GPU beats the best CPU variant. */
#ifndef WARPTREND_ANALYSIS_CROSSOVER_H
#define WARPTREND_ANALYSIS_CROSSOVER_H

#include "analysis/readings.h"

/* What a GPU's time from end to end is made of, in the order in which it happens. */
typedef enum {
    PART_ALLOCATION,
    PART_UPLOAD,
    PART_CONVERSION,
    PART_SUBMIT,
    PART_KERNEL,
    PART_WAITING,    /* the rest of the round trip: for the launch, and for news of the end */
    PART_ROUND_TRIP, /* instead of the three before, if the kernel does not fit into it */
    PART_READBACK,
    PARTS,
} Part;

extern const char *const part_names[PARTS];

/* The numeric param with the most values, and of those the widest range. NULL if none varies. */
const char *crossover_choose_axis(const GPtrArray *readings);

/* An item for each GPU, each setting of the other params, and each regime that was measured. */
Json *crossover_study(const GPtrArray *readings, const char *axis);

#endif
