/* Numbers as spreadsheets write them. */
#ifndef WARPTREND_FORMATS_NUMBER_TEXT_H
#define WARPTREND_FORMATS_NUMBER_TEXT_H

#include "base/base.h"

/* Reads "1.5e3", "1,234.5", "1.234,5" or "1 234". `mark` is the decimal mark if it is known, else
 * 0; then a text that could have either is refused. */
bool number_from_text(const char *text, char mark, double *value);

enum { SHOWS_POINT = 1, SHOWS_COMMA = 2 };

/* The decimal mark that a number must have, or 0 if it could have either. */
unsigned number_mark_shown(const char *text);

#endif
