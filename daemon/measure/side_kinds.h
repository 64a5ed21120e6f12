/* The two kinds of side, for side.c. */
#ifndef WARPTREND_MEASURE_SIDE_KINDS_H
#define WARPTREND_MEASURE_SIDE_KINDS_H

#include "measure/side.h"

bool file_side_build(Side *side, const char *path, const char *keep_in, GError **error);

/* False, with no harm done, if that build cannot be used here any more. */
bool file_side_load(Side *side, const Json *build, const char *kept_in);

Json *file_side_units(Side *side, GError **error);
Json *file_side_round(Side *side, const Json *units, double max_time, GError **error);

bool command_side_open(Side *side, const char *directory, bool is_built, GError **error);
const char *command_side_check(const Side *side);
Json *command_side_units(Side *side, GError **error);
Json *command_side_round(Side *side, const Json *units, GError **error);

#endif
