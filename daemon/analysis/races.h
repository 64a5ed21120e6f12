/* Where along one axis a GPU beats the CPU, given the best time of each at some sizes. */
#ifndef WARPTREND_ANALYSIS_RACES_H
#define WARPTREND_ANALYSIS_RACES_H

#include "analysis/crossover.h"

typedef struct {
    const Reading *reading;
    double time;
    double parts[PARTS]; /* of a GPU's time; NaN for those that it does not have */
} Entrant;

typedef struct {
    double size;
    Entrant cpu;
    Entrant gpu;
} Race;

typedef enum { WINNER_NEITHER, WINNER_CPU, WINNER_GPU } Winner;

/* Neither, unless one leads by more than their noise. */
Winner race_winner(const Race *race);

/* Adds the outcome, the ranges that the GPU wins, the fits and the wording to `item`, which lists
 * the sizes that "failed". `races` holds at least one Race, in order of size. */
void races_conclude(const GArray *races, const char *axis, Json *item);

#endif
