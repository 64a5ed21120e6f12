/* A study's crossovers at a glance: the size across, and the other params down. */
#ifndef WARPTREND_CLI_CROSSOVER_MAP_H
#define WARPTREND_CLI_CROSSOVER_MAP_H

#include "base/base.h"

/* A table for each GPU and regime that was measured at several settings of the other params. */
void print_crossover_maps(const Json *study);

/* A race's speedup, in brackets if neither side won. */
char *race_text(const Json *race);

#endif
