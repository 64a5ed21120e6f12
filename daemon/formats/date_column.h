/* A column of dates, in which one such as 13/02/2026 settles what 01/02/2026 means. */
#ifndef WARPTREND_FORMATS_DATE_COLUMN_H
#define WARPTREND_FORMATS_DATE_COLUMN_H

#include "formats/csv_table.h"

/* A smaller number of seconds is a count, and no date. */
#define EARLIEST_DATE (1000 * G_TIME_SPAN_DAY)

typedef struct {
    GArray *times[2]; /* with the day first, and with the month first */
    bool is_ruled_out[2];
    bool is_calendar; /* not just an order: 46083 is a spreadsheet's day, and 7 is no date */
    int clock;        /* the column that may have the time of day, or -1 */
    char *ambiguity;  /* the message about the first row on which the two differ */
} DateColumn;

DateColumn date_column_new(void);
void date_column_clear(DateColumn *column);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DateColumn, date_column_clear)

/* Reads a cell of the table's current row. */
bool date_column_add(DateColumn *column, const CsvTable *table, int index, GError **error);

/* The microseconds of each row, borrowed. If no row settles the order, that is an error. */
const GArray *date_column_finish(const DateColumn *column, GError **error);

#endif
