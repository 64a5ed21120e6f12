/* The text of one cell, apart from how it happened to be typed. */
#ifndef WARPTREND_FORMATS_CELL_TEXT_H
#define WARPTREND_FORMATS_CELL_TEXT_H

#include "base/base.h"

/* With no-break spaces as spaces and accents as part of their letters. Full-width letters and
 * digits become ASCII, unless they stand among other scripts. */
char *cell_respell(const char *cell);

/* Empty, "n/a" and the like. */
bool cell_means_missing(const char *text);

/* Whether the texts differ in no more than case, spaces, hyphens and underscores. */
bool headings_match(const char *a, size_t a_length, const char *b, size_t b_length);

#endif
