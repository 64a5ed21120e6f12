/* A column of dates, in which one such as 13/02/2026 settles what 01/02/2026 means. */
#ifndef WARPTREND_FORMATS_DATE_COLUMN_H
#define WARPTREND_FORMATS_DATE_COLUMN_H

#include "formats/csv_table.h"

/* A smaller number of seconds is a count, and no date. */
#define EARLIEST_DATE (1000 * G_TIME_SPAN_DAY)

#define DATE_IS_AMBIGUOUS                                                                          \
    "may have the day or the month first; give --dates day-first or --dates month-first"

typedef struct {
    GArray *times[2]; /* with the day first, and with the month first */
    bool is_ruled_out[2];
    bool is_calendar;              /* and not just an order, such as that of build numbers */
    int clock;                     /* the column that may have the time of day, or -1 */
    char *ambiguity;               /* the message about the first row on which the two differ */
    char above[sizeof "26/03/02"]; /* the start of the row before */
} DateColumn;

/* One on a calendar: 46083 is a spreadsheet's day, and 7 is no date. */
bool date_from_cell(const char *text, DateOrder order, int64_t *time);

/* `order` is 0 if nobody has said which. */
DateColumn date_column_new(DateOrder order);
void date_column_clear(DateColumn *column);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DateColumn, date_column_clear)

/* Reads a cell of the table's current row. */
bool date_column_add(DateColumn *column, const CsvTable *table, int index, GError **error);

/* The microseconds of each row, borrowed. If no row settles the order, that is an error. */
const GArray *date_column_finish(const DateColumn *column, GError **error);

#endif
