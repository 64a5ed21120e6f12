#include "formats/cell_params.h"

#include "formats/importer.h"
#include "formats/number_text.h"

#define COUNTS                                                                                     \
    "[kmn]|(num|n)[ _].*|.*(len|length|count|elements|bytes|threads|tokens|rows|cols|batch)"
#define SHAPES ".*(shape|dims|tile|grid)"

enum { LONGEST_NUMBER = 64 };

/* "128,128" and "224 224" are not numbers with thousands. */
static bool is_shape(const char *name, const char *text)
{
    g_auto(GStrv) sides = g_strsplit_set(text, ", ", -1);
    bool are_powers = true;
    bool are_equal = true;
    for (char **side = sides; *side; side++) {
        const guint64 size = g_ascii_strtoull(*side, NULL, 10);
        if (**side == '0') {
            return false;
        }
        are_powers &= (size & (size - 1)) == 0;
        are_equal &= strcmp(*side, *sides) == 0;
    }
    return sides[1] &&
           (are_powers || are_equal ? !is_one_of(COUNTS, name) : is_one_of(SHAPES, name));
}

/* Whether it is a number with a separator that a program would not have written. */
static bool is_formatted(const char *name, const char *text, char mark)
{
    const char *plain = mark == '.' ? "-0123456789.eE+" : "-0123456789eE+";
    const bool has_other_mark = mark == '.' && number_mark_shown(text) == SHOWS_COMMA;
    double number;
    return text[strspn(text, plain)] && !has_other_mark && number_from_text(text, '.', &number) &&
           !is_shape(name, text);
}

/* A narrow column shows 1048576 as 1.05E+06, and is saved so. */
static bool has_lost_digits(const char *text)
{
    const char *exponent = strstr(text, "E+");
    return exponent && is_one_of("\\d([.,]\\d+)?E\\+\\d\\d", text) &&
           exponent - text - 2 < (ptrdiff_t)g_ascii_strtoull(exponent + 2, NULL, 10);
}

/* n = 1.024 is hardly a fraction, even where the values have that mark before their decimals. But
 * 8.000 may come from a program that gives every number three. */
static bool may_have_thousands(const ParamCell *cell, const char *text, char mark)
{
    if (csv_table_options(cell->table)->decimal_mark || !strchr(text, mark) ||
        !is_one_of("[1-9]\\d{0,2}[.,]\\d{3}", text) || is_shape(cell->name, text)) {
        return false;
    }
    const char *value = csv_table_cell(cell->table, cell->value_column);
    if (csv_table_knows_mark(cell->table, cell->column) &&
        csv_table_decimal_mark(cell->table, cell->column) == mark) {
        return false;
    }
    if (g_str_has_suffix(text, "000") && (!*value || is_one_of("\\d+[.,]\\d{3}", value))) {
        return false;
    }
    return is_one_of(COUNTS "|.*size", cell->name) ||
           is_one_of("1.024|2.048|4.096|8.192|16.384|32.768|65.536", text);
}

/* 1_024, 1.048.576, India's 10,48,576, "1,024 KB" and 1,024x1,024. */
static bool has_odd_grouping(const char *name, const char *text)
{
    if (is_one_of("[1-9]\\d{0,2}((_\\d{3})+|(\\.\\d{3}){2,}|(,\\d\\d)+,\\d{3})", text)) {
        return is_one_of(COUNTS "|.*size", name);
    }
    return is_one_of("(?=.*[a-z])([1-9]\\d{0,2}(,\\d{3})*x)*[1-9]\\d{0,2}(,\\d{3})*( ?[kmg]i?b)?",
                     text);
}

static char *without_separators(const char *text)
{
    g_auto(GStrv) groups = g_strsplit_set(text, "_.,", -1);
    return g_strjoinv("", groups);
}

static void *fail_ambiguous(const ParamCell *cell, const char *text, GError **error)
{
    csv_table_fail_ambiguous(cell->table, cell->name, text, error);
    return NULL;
}

char *param_cell_plain(const ParamCell *cell, const char *text, GError **error)
{
    const char *digits = text + (*text == '-');
    if (!g_ascii_isdigit(*digits) || !digits[strspn(digits, "0123456789")] ||
        strlen(text) > LONGEST_NUMBER) {
        return g_strdup(text);
    }
    const bool can_ask = csv_table_options(cell->table)->can_ask;
    if (can_ask && has_lost_digits(digits)) {
        csv_table_fail(cell->table, error,
                       "a spreadsheet may have rounded %s to %s; format that column to show every "
                       "digit",
                       cell->name, text);
        return NULL;
    }
    const char mark = csv_table_decimal_mark(cell->table, cell->value_column);
    if (can_ask && mark && may_have_thousands(cell, text, mark)) {
        return fail_ambiguous(cell, text, error);
    }
    if (is_formatted(cell->name, text, mark)) {
        double number;
        if (!number_from_text(text, mark, &number)) {
            return fail_ambiguous(cell, text, error);
        }
        g_autoptr(Json) plain = json_new_number(number);
        return g_strdup(json_print(plain));
    }
    return has_odd_grouping(cell->name, text) ? without_separators(text) : g_strdup(text);
}

bool param_cell_set(const ParamCell *cell, const char *text, Json *params, GError **error)
{
    g_autofree char *plain = param_cell_plain(cell, text, error);
    if (plain) {
        params_set(params, cell->name, plain);
    }
    return plain != NULL;
}
