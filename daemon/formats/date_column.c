#include "formats/date_column.h"

#include "base/date_text.h"
#include "formats/headings.h"
#include "formats/number_text.h"

DateColumn date_column_new(DateOrder order)
{
    return (DateColumn){
        .times = {g_array_new(false, false, sizeof(int64_t)),
                  g_array_new(false, false, sizeof(int64_t))},
        .is_ruled_out = {order == MONTH_FIRST, order == DAY_FIRST},
        .clock = -1,
    };
}

void date_column_clear(DateColumn *column)
{
    g_array_unref(column->times[0]);
    g_array_unref(column->times[1]);
    g_free(column->ambiguity);
}

/* A spreadsheet counts days from 1899. */
enum { DAY_OF_1970 = 25569, DAY_OF_2100 = 73051 };

static bool is_serial(double number)
{
    return number >= DAY_OF_1970 && number < DAY_OF_2100;
}

/* A spreadsheet may have rounded a long number to 1.77E+12. */
bool date_from_cell(const char *text, DateOrder order, int64_t *time)
{
    double number;
    if (!number_from_text(text, '.', &number)) {
        return date_from_text(text, order, time);
    }
    if (is_serial(number)) {
        *time = llround((number - DAY_OF_1970) * 86400) * G_USEC_PER_SEC;
        return true;
    }
    return !strstr(text, "E+") && date_from_text(text, order, time) && *time > EARLIEST_DATE;
}

/* The date with its time of day. A spreadsheet's day becomes a plain number, with that as its
 * fraction. */
static char *join_clock(const DateColumn *column, const CsvTable *table, int index)
{
    const char *date = csv_table_cell(table, index);
    const char *clock = column->clock == index ? "" : csv_table_cell(table, column->clock);
    const bool has_clock = strchr(clock, ':') && !strchr(date, ':');
    double day;
    if (!column->is_calendar ||
        !number_from_text(date, csv_table_decimal_mark(table, index), &day) || !is_serial(day)) {
        return g_strjoin(" ", date, has_clock ? clock : NULL, NULL);
    }
    double fraction = 0;
    int64_t time;
    g_autofree char *first_day = g_strconcat("1970-01-01 ", clock, NULL);
    if (has_clock && date_from_text(first_day, DAY_FIRST, &time)) {
        fraction = (double)time / G_TIME_SPAN_DAY;
    } else if (!number_from_text(clock, '.', &fraction) || !(fraction >= 0 && fraction < 1)) {
        fraction = 0;
    }
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strdup(g_ascii_dtostr(text, sizeof text, day == floor(day) ? day + fraction : day));
}

/* 26-03-02 is a day of 2026 in some countries, and of 2002 in others. With slashes or dots the year
 * is nearly always last, so it takes a sign: the year would be long ago, or all that changes. */
static bool may_start_with_year(const char *text, const char *above)
{
    const bool is_short = strlen(text) >= 8 && strchr("-/.", text[2]) && text[5] == text[2] &&
                          is_one_of("\\d\\d.\\d\\d.\\d\\d(\\D.*)?", text);
    if (!is_short) {
        return false;
    }
    const gint64 first = g_ascii_strtoll(text, NULL, 10);
    const gint64 last = g_ascii_strtoll(text + 6, NULL, 10);
    const bool is_year_alone = strncmp(text, above, 6) == 0 && strncmp(text, above, 8) != 0;
    return text[2] == '-' || (first > 12 && (last + 12 <= first || is_year_alone));
}

bool date_column_add(DateColumn *column, const CsvTable *table, int index, GError **error)
{
    g_autofree char *text = join_clock(column, table, index);
    const char *heading = csv_table_heading(table, index);
    const TableOptions *options = csv_table_options(table);
    if (options->can_ask && !options->date_order && may_start_with_year(text, column->above)) {
        return csv_table_fail(
            table, error,
            "%s %.60s may have the year first or last; write it with four digits, or give --dates day-first or --dates month-first",
            heading, text);
    }
    g_strlcpy(column->above, text, sizeof column->above);
    bool (*const read)(const char *, DateOrder, int64_t *) =
        column->is_calendar ? date_from_cell : date_from_text;
    int64_t times[2] = {0};
    for (int i = 0; i < 2; i++) {
        column->is_ruled_out[i] =
            column->is_ruled_out[i] || !read(text, i ? MONTH_FIRST : DAY_FIRST, &times[i]);
        g_array_append_val(column->times[i], times[i]);
    }
    const bool is_open = !column->is_ruled_out[0] && !column->is_ruled_out[1];
    if (is_open && times[0] != times[1] && !column->ambiguity) {
        column->ambiguity = g_strdup_printf("line %zu: %s %s " DATE_IS_AMBIGUOUS,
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
