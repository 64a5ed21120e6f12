#include "formats/date_column.h"

#include "base/date_text.h"
#include "formats/number_text.h"

DateColumn date_column_new(void)
{
    return (DateColumn){.clock = -1,
                        .times = {g_array_new(false, false, sizeof(int64_t)),
                                  g_array_new(false, false, sizeof(int64_t))}};
}

void date_column_clear(DateColumn *column)
{
    g_array_unref(column->times[0]);
    g_array_unref(column->times[1]);
    g_free(column->ambiguity);
}

/* A spreadsheet counts days from 1899, and may have rounded a long number to 1.77E+12. */
static bool read_date(const DateColumn *column, const char *text, DateOrder order, int64_t *time)
{
    enum { DAY_OF_1970 = 25569, DAY_OF_2100 = 73051 };
    double number;
    if (!column->is_calendar || !number_from_text(text, '.', &number)) {
        return date_from_text(text, order, time);
    }
    if (number >= DAY_OF_1970 && number < DAY_OF_2100) {
        *time = llround((number - DAY_OF_1970) * 86400) * G_USEC_PER_SEC;
        return true;
    }
    return !strstr(text, "E+") && date_from_text(text, order, time) && *time > EARLIEST_DATE;
}

bool date_column_add(DateColumn *column, const CsvTable *table, int index, GError **error)
{
    const char *clock = csv_table_cell(table, column->clock);
    const bool has_clock = strchr(clock, ':') && !strchr(csv_table_cell(table, index), ':');
    g_autofree char *text =
        g_strjoin(" ", csv_table_cell(table, index), has_clock ? clock : NULL, NULL);
    const char *heading = csv_table_heading(table, index);
    int64_t times[2] = {0};
    for (int i = 0; i < 2; i++) {
        column->is_ruled_out[i] = column->is_ruled_out[i] ||
                                  !read_date(column, text, i ? MONTH_FIRST : DAY_FIRST, &times[i]);
        g_array_append_val(column->times[i], times[i]);
    }
    if (times[0] != times[1] && !column->ambiguity) {
        column->ambiguity = g_strdup_printf(
            "line %zu: %s %s may have the day or the month first; write dates like 2026-01-02",
            csv_table_line(table), heading, text);
    }
    return !column->is_ruled_out[0] || !column->is_ruled_out[1] ||
           csv_table_fail(table, error, "%s \"%.60s\" is not a date like 2026-01-02 03:04:05%s",
                          heading, text, column->ambiguity ? ", or not like those above it" : "");
}

const GArray *date_column_finish(const DateColumn *column, GError **error)
{
    if (column->ambiguity && !column->is_ruled_out[0] && !column->is_ruled_out[1]) {
        return fail_null(error, ERROR_INPUT, "%s", column->ambiguity);
    }
    return column->times[column->is_ruled_out[0]];
}
