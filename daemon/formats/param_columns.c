#include "formats/param_columns.h"

#include "formats/number_text.h"

/* Each would make every row a series of its own. */
#define FIGURES                                                                                    \
    "low|high|min|max|minimum|maximum|std_?dev|stdev|std|sd|stderr|sem|cv|variance|avg|average|"   \
    "p[0-9]{2,3}|iqr|error|iterations?|count|rep|repetition|sample|round|trial|result|series|"     \
    "excluded|throughput|bandwidth|speed-?up|" VALUE_HEADINGS
#define REMARKS                                                                                    \
    "notes?|comments?|remarks?|description|memo|observations?|message|author|tester|owner|"        \
    "ticket|link|url"

static bool is_passed_over(const char *heading)
{
    g_autofree char *unit = heading_unit(heading);
    const Quantity quantity = unit_parse(unit).quantity;
    const bool is_timing =
        quantity == QUANTITY_TIME &&
        g_regex_match_simple("(time|latency|total|cpu|gpu|wall|user|sys)[ _]?[(\\[_]", heading,
                             G_REGEX_CASELESS, 0);
    /* A clock's frequency is set, where other rates are measured. */
    const Unit rate = unit_parse(*unit ? unit : heading);
    const bool is_rate = rate.quantity == QUANTITY_RATE && strcmp(rate.name, "Hz") != 0 &&
                         (*unit || g_regex_match_simple("flop|/ ?s", heading, G_REGEX_CASELESS, 0));
    return is_timing || is_rate ||
           g_regex_match_simple("^(" FIGURES "|" REMARKS ")([ _]?[(\\[_].*)?$|"
                                "^(time|std\\.? dev\\.?|#|no\\.|row|unnamed: \\d+|)$",
                                heading, G_REGEX_CASELESS, 0);
}

ParamColumns param_columns_new(const CsvTable *table, const bool *is_used)
{
    const ParamColumns params = {
        .table = table,
        .columns = g_array_new(false, false, sizeof(int)),
        .sightings = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
    };
    for (int i = 0; i < csv_table_column_count(table); i++) {
        if (!is_used[i] && !is_passed_over(csv_table_heading(table, i))) {
            g_array_append_val(params.columns, i);
        }
    }
    return params;
}

void param_columns_clear(ParamColumns *params)
{
    g_array_unref(params->columns);
    g_hash_table_unref(params->sightings);
}

/* "128,128" and "224 224" are not numbers with thousands. */
static bool is_shape(const char *text)
{
    g_auto(GStrv) sides = g_strsplit_set(text, ", ", -1);
    bool are_powers = true;
    bool are_equal = true;
    for (char **side = sides; *side; side++) {
        const guint64 size = g_ascii_strtoull(*side, NULL, 10);
        are_powers &= **side != '0' && (size & (size - 1)) == 0;
        are_equal &= strcmp(*side, *sides) == 0;
    }
    return sides[1] && (are_powers || are_equal);
}

static bool is_date(const char *text)
{
    return g_ascii_isdigit(*text) && strlen(text) >= strlen("1.1.2026") && strpbrk(text, "-/.") &&
           g_regex_match_simple(
               "^((19|20)\\d\\d[-/]\\d\\d?[-/]\\d|\\d\\d?[/.]\\d\\d?[/.](19|20)\\d\\d)", text, 0,
               0);
}

/* Whether it is a number with a separator that a program would not have written. */
static bool is_formatted(const char *text, char mark)
{
    const char *plain = mark == '.' ? "-0123456789.eE+" : "-0123456789eE+";
    const bool has_other_mark = mark == '.' && number_mark_shown(text) == SHOWS_COMMA;
    double number;
    return g_ascii_isdigit(text[*text == '-']) && text[strspn(text, plain)] && !has_other_mark &&
           number_from_text(text, '.', &number) && !is_shape(text);
}

static bool set_param(const ParamColumns *params, int column, Json *into, GError **error)
{
    const char *heading = csv_table_heading(params->table, column);
    const char *text = csv_table_cell(params->table, column);
    if (!params->has_dates && is_date(text)) {
        return csv_table_fail(
            params->table, error,
            "the column %s holds dates; name it date if that is when the rows ran", heading);
    }
    if (!is_formatted(text, params->decimal_mark)) {
        params_set(into, heading, text);
        return true;
    }
    double number;
    if (!number_from_text(text, params->decimal_mark, &number)) {
        return csv_table_fail(params->table, error,
                              "%s %s may have decimals or thousands; write it without a separator",
                              heading, text);
    }
    json_set_number(into, heading, number);
    return true;
}

/* Where a case was first seen with one column left empty, and with words in it. From 1. */
typedef struct {
    gint64 key;
    int empty_run;
    int worded_run;
} Sighting;

static gint64 hash_text(const char *text, gint64 seed)
{
    guint64 hash = 0xcbf29ce484222325 ^ (guint64)seed;
    for (; text && *text; text++) {
        hash = (hash ^ (guchar)*text) * 0x100000001b3;
    }
    return (gint64)(hash * 0x100000001b3);
}

/* A param tells the rows of one run apart. A remark comes and goes from one run to the next. */
static bool check_not_remark(ParamColumns *params, int column, gint64 rest, int run, GError **error)
{
    const char *text = csv_table_cell(params->table, column);
    if (*text && !text[strspn(text, "0123456789+-.,eE ")]) {
        return true;
    }
    Sighting *seen = g_hash_table_lookup(params->sightings, &rest);
    if (!seen) {
        seen = g_memdup2(&(Sighting){.key = rest}, sizeof *seen);
        g_hash_table_add(params->sightings, seen);
    }
    int *first = *text ? &seen->worded_run : &seen->empty_run;
    *first = *first ? *first : run;
    return !seen->empty_run || !seen->worded_run || seen->empty_run == seen->worded_run ||
           csv_table_fail(params->table, error,
                          "the column %s is empty in some runs; name it notes if it holds remarks, "
                          "or fill it in if it is a param",
                          csv_table_heading(params->table, column));
}

bool param_columns_read(ParamColumns *params, const Names *names, int run, GError **error)
{
    const int *columns = (const void *)params->columns->data;
    gint64 row =
        hash_text(names->benchmark, hash_text(names->variant, hash_text(names->device, 0)));
    row = hash_text(json_print(names->params), hash_text(names->metric, row));
    for (guint i = 0; i < params->columns->len; i++) {
        row ^= hash_text(csv_table_cell(params->table, columns[i]), columns[i]);
    }
    for (guint i = 0; i < params->columns->len; i++) {
        const char *text = csv_table_cell(params->table, columns[i]);
        if (!check_not_remark(params, columns[i], row ^ hash_text(text, columns[i]), run, error) ||
            (*text && !set_param(params, columns[i], names->params, error))) {
            return false;
        }
    }
    return true;
}
