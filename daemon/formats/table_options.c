#include "formats/table_options.h"

#include "base/fields.h"
#include "base/wording.h"
#include "formats/cell_text.h"

const ColumnNames column_names[COLUMN_KINDS] = {
    [COLUMN_VALUE] = {"value", "value|median|mean|duration|elapsed|latency|runtime"},
    [COLUMN_DATE] = {"date",
                     "date|timestamp|datetime|date/time|run date|date (UTC)|timestamp (UTC)|time"},
    [COLUMN_BENCHMARK] = {"benchmark", "benchmark|name|kernel|test"},
    [COLUMN_VARIANT] = {"variant", "variant"},
    [COLUMN_DEVICE] = {"device", "device|gpu"},
    [COLUMN_METRIC] = {"metric", "metric"},
    [COLUMN_METHOD] = {"method", "method"},
    [COLUMN_PARAMS] = {"params", "params"},
    [COLUMN_UNIT] = {"unit", "unit|units"},
    [COLUMN_STATUS] = {"status", "status"},
    [COLUMN_REASON] = {"reason", "reason"},
    [COLUMN_SAMPLES] = {"samples", "samples"},
    [COLUMN_DIRECTION] = {"higher_is_better", "higher_is_better"},
    [COLUMN_BYTES] = {"bytes", "bytes"},
    [COLUMN_FLOPS] = {"flops", "flops"},
    [COLUMN_ARITHMETIC] = {"arithmetic", "arithmetic"},
    [COLUMN_STATISTIC] = {"statistic", "statistic"},
    [COLUMN_REPETITION] = {"rep", "rep|repetition|sample|round|trial|iteration"},
    [COLUMN_COMMIT] = {"commit", "commit|sha|revision|commit id|commit hash|git commit|git sha"},
    [COLUMN_BRANCH] = {"branch", "branch"},
    [COLUMN_PROJECT] = {"project", "project"},
    [COLUMN_PURPOSE] = {"purpose", "purpose"},
    [COLUMN_COMMIT_TIME] = {"commit_time", "commit_time"},
    [COLUMN_ORDER_TIME] = {"order_time", "order_time"},
    [COLUMN_RUN] = {"run", "run"},
};

/* A backslash keeps a comma, or another backslash, within an item. */
static void add_items(GPtrArray *items, const char *text)
{
    while (*text) {
        GString *item = g_string_new(NULL);
        for (; *text && *text != ','; text++) {
            text += text[0] == '\\' && (text[1] == ',' || text[1] == '\\');
            g_string_append_c(item, *text);
        }
        text += *text == ',';
        g_ptr_array_add(items, g_strstrip(g_string_free(item, false)));
    }
}

static GPtrArray *read_list(const Json *said, const char *key)
{
    GPtrArray *items = g_ptr_array_new_with_free_func(g_free);
    add_items(items, json_text_or(said, key, ""));
    JSON_EACH (text, json_get(said, key)) {
        add_items(items, json_object_get_string(text));
    }
    return items;
}

static bool read_column(TableOptions *options, const char *pair, GError **error)
{
    g_auto(GStrv) sides = g_strsplit(pair, "=", 2);
    for (ColumnKind kind = 0; kind < COLUMN_KINDS && g_strv_length(sides) == 2; kind++) {
        if (g_ascii_strcasecmp(g_strstrip(sides[0]), column_names[kind].name) != 0) {
            continue;
        }
        if (options->headings[kind]) {
            return fail(error, ERROR_INPUT, "--columns names two columns for %s", sides[0]);
        }
        options->headings[kind] = g_strdup(g_strstrip(sides[1]));
        return true;
    }
    return fail(error, ERROR_INPUT,
                "--columns takes MEANING=HEADING, with a meaning such as value, benchmark, "
                "variant, date, commit or device, and not \"%.60s\"",
                pair);
}

static char *read_title(const char *file)
{
    g_autofree char *valid = g_utf8_make_valid(file, -1);
    g_autofree char *name = g_path_get_basename(valid);
    g_autoptr(GRegex) extensions =
        g_regex_new("(\\.(csv|tsv|txt|md|gz))+$", G_REGEX_CASELESS, 0, NULL);
    return g_regex_replace_literal(extensions, name, -1, 0, "", 0, NULL);
}

bool table_options_read(TableOptions *options, const Json *said, GError **error)
{
    static const Field choices[] = {
        {.name = "decimal", .type = FIELD_CHOICE, .choices = "point comma"},
        {.name = "dates", .type = FIELD_CHOICE, .choices = "day-first month-first"},
        {.name = "spelling", .type = FIELD_CHOICE, .choices = "exact"},
        {.name = "better", .type = FIELD_CHOICE, .choices = "higher lower"},
        {0},
    };
    *options = (TableOptions){
        .can_ask = true,
        .variants = read_list(said, "variants"),
        .params = read_list(said, "params"),
        .ignored = read_list(said, "ignore"),
        .is_spelling_exact = json_text_is(said, "spelling", "exact"),
    };
    if (json_text(said, "decimal")) {
        options->decimal_mark = json_text_is(said, "decimal", "point") ? '.' : ',';
    }
    if (json_text(said, "dates")) {
        options->date_order = json_text_is(said, "dates", "day-first") ? DAY_FIRST : MONTH_FIRST;
    }
    if (json_text(said, "better")) {
        options->better = json_text_is(said, "better", "higher") ? BETTER_HIGHER : BETTER_LOWER;
    }
    if (json_text(said, "file")) {
        options->title = read_title(json_text(said, "file"));
    }
    g_autoptr(GPtrArray) pairs = read_list(said, "columns");
    EACH (const char, pair, pairs) {
        if (!read_column(options, pair, error)) {
            return false;
        }
    }
    if (options->variants->len > 0 &&
        (options->headings[COLUMN_VALUE] || options->headings[COLUMN_VARIANT])) {
        return fail(error, ERROR_INPUT,
                    "--variants names the columns with the values, and their headings are the "
                    "variants; leave value and variant out of --columns");
    }
    return fields_check(said, choices, error);
}

void table_options_clear(TableOptions *options)
{
    for (ColumnKind kind = 0; kind < COLUMN_KINDS; kind++) {
        g_free(options->headings[kind]);
    }
    g_clear_pointer(&options->variants, g_ptr_array_unref);
    g_clear_pointer(&options->params, g_ptr_array_unref);
    g_clear_pointer(&options->ignored, g_ptr_array_unref);
    g_free(options->title);
}

void table_option_write_one(GString *text, const char *name, const char *value)
{
    g_string_append_printf(text, " --%s", name);
    shell_word_write(text, value);
}

void table_option_write(GString *text, const char *name, const GPtrArray *items)
{
    g_autoptr(GString) value = g_string_new(NULL);
    EACH (const char, item, items) {
        g_string_append(value, item_index > 0 ? "," : "");
        for (const char *letter = item; *letter; letter++) {
            g_string_append(value, strchr(",\\", *letter) ? "\\" : "");
            g_string_append_c(value, *letter);
        }
    }
    if (value->len > 0) {
        table_option_write_one(text, name, value->str);
    }
}

bool table_options_ignore(const TableOptions *options, const char *heading)
{
    EACH (const char, name, options->ignored) {
        if (headings_match(name, strlen(name), heading, strlen(heading))) {
            return true;
        }
    }
    return false;
}
