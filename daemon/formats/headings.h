/* What the headings and cells of tables say in words: units, and what a column is for. */
#ifndef WARPTREND_FORMATS_HEADINGS_H
#define WARPTREND_FORMATS_HEADINGS_H

#include "formats/csv_table.h"
#include "model/units.h"

/* Nanoseconds in "us", "usecond", "µs", "sec" and the like; 0 for what is no unit of time. */
double time_unit_scale(const char *unit);

bool is_known_unit(const char *text);

/* The unit in a heading like "Med (ns)", "rate [GB/s]", "Torch (Time (ms))" or "time_ms". If none
 * is known, it is what the last brackets hold, or empty. `stem` gets the length of the rest. */
char *heading_unit(const char *heading, size_t *stem);

/* The scale of a heading like "Med (ns)". */
double heading_scale(const char *heading);

/* The first column whose heading is one of "Avg|Average", with or without a unit after it; or -1.
 */
int find_unit_column(const CsvTable *table, const char *names);

/* Where the unit starts in a cell like "1.5 ms", or NULL. */
const char *cell_unit(const char *text);

/* Whether the text is one of "yes|no", in any case. Each is a regular expression.
 * `words` must be a literal. */
bool is_one_of(const char *words, const char *text);

typedef enum {
    HEADING_UNKNOWN,
    HEADING_PARAM,     /* n, dtype, block size */
    HEADING_STATISTIC, /* min, stddev, iterations, speedup */
    HEADING_FIGURE,    /* another time or rate */
    HEADING_ASIDE,     /* remarks, a row's number */
} HeadingKind;

HeadingKind heading_kind(const char *heading);

bool heading_speaks_of_dates(const char *heading);

#endif
