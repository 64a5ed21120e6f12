#include "frontends/command/command_results.h"

#include "base/wording.h"
#include "formats/import.h"
#include "frontends/command/command_spec.h"
#include "frontends/command/printed_figures.h"
#include "model/measure_report.h"
#include "model/run_document.h"

/* The value of the last digit of a number as printed: 0.01 for "12.30", 100 for "1.2e3". A whole
 * number of something that is counted is exact. */
static double printed_step(Json *number, Unit unit)
{
    const char *text = json_print(number);
    const char *exponent = strpbrk(text, "eE");
    const char *point = strchr(text, '.');
    const bool is_counted =
        unit.scale == 1 && (unit.quantity == QUANTITY_OTHER || unit.quantity == QUANTITY_SIZE);
    if (is_counted && !point && !exponent) {
        return 0;
    }
    const size_t decimals = point ? strspn(point + 1, "0123456789") : 0;
    return unit.scale *
           pow(10, (exponent ? g_ascii_strtod(exponent + 1, NULL) : 0) - (double)decimals);
}

/* The finest among them, because a printer may drop zeros at the end. */
static double finest_step(const Json *printed)
{
    const Unit unit = unit_parse(json_text(printed, "unit"));
    const Json *samples = json_get(printed, "samples");
    Json *value = json_get(printed, "value");
    double step = value && !json_length(samples) ? printed_step(value, unit) : INFINITY;
    JSON_EACH (sample, samples) {
        step = fmin(step, printed_step(sample, unit));
    }
    return isfinite(step) ? step : 0;
}

typedef struct {
    const Json *command;
    GPtrArray *results;
    GHashTable *by_key;
    GHashTable *rows; /* by result: the value of each row that went into it */
    GString *lines;   /* that were read, or NULL if nobody asks */
} Found;

static bool add(Found *found, Json *printed, GError **error)
{
    if (!json_get(printed, "benchmark")) {
        json_set_text(printed, "benchmark", json_text(found->command, "name"));
    }
    g_autoptr(Result) row = result_from_json(printed, &(SeriesKey){.method = "reported"}, error);
    if (!row) {
        return false;
    }
    const double value = row->estimate.median;
    if (row->samples->len == 0 && isfinite(value)) {
        g_array_append_val(row->samples, value);
    }
    if (json_flag(found->command, "higher_is_better")) {
        row->better = BETTER_HIGHER;
    }
    row->step = finest_step(printed);

    Result *known = g_hash_table_lookup(found->by_key, row->key);
    if (known && !arithmetic_is_alike(known->arithmetic, row->arithmetic)) {
        g_autofree char *name = series_key_name(row->key);
        return fail(error, ERROR_INPUT,
                    "%s is printed with %s and with %s arithmetic; tell those apart by variant or "
                    "params",
                    name, arithmetic_name(known->arithmetic), arithmetic_name(row->arithmetic));
    }
    if (known) {
        result_merge(known, row);
    } else {
        known = g_steal_pointer(&row);
        g_ptr_array_add(found->results, known);
        g_hash_table_insert(found->by_key, known->key, known);
        g_hash_table_insert(found->rows, known, g_array_new(false, false, sizeof value));
    }
    g_array_append_val((GArray *)g_hash_table_lookup(found->rows, known), value);
    return true;
}

static bool check_repeats(const Result *result, GArray *rows, GError **error)
{
    double *values = (void *)rows->data;
    if (readings_are_alike(values, rows->len)) {
        return true;
    }
    g_autofree char *name = series_key_name(result->key);
    g_autofree char *lowest = value_text(values[0], result->key->unit);
    g_autofree char *highest = value_text(values[rows->len - 1], result->key->unit);
    return fail(error, ERROR_INPUT,
                "%u results are named %s, and range from %s to %s. Give different benchmarks "
                "different names or params; print repeats of one as its samples",
                rows->len, name, lowest, highest);
}

bool command_results_is_result(const Json *object)
{
    const bool has_reading = json_get(object, "value") || json_get(object, "samples");
    return json_get(object, "benchmark") ? has_reading || json_get(object, "unit")
                                         : has_reading && json_get(object, "unit");
}

static bool find_json_lines(Found *found, const char *output, GError **error)
{
    size_t number = 1;
    for (const char *line = output; *line; number++) {
        const size_t length = strcspn(line, "\n");
        g_autofree char *text = g_strstrip(g_strndup(line, length));
        line += length + (line[length] != '\0');
        g_autoptr(GError) mistake = NULL;
        g_autoptr(Json) object =
            strchr(text, '{') ? json_parse_object(text, strlen(text), &mistake) : NULL;
        const bool is_broken_result =
            !object && *text == '{' && strstr(text, "\"benchmark\"") && strstr(text, "\"unit\"");
        const bool is_result = command_results_is_result(object);
        if (is_result && found->lines) {
            g_string_append_printf(found->lines, "%s\n", text);
        }
        if (is_broken_result || (is_result && !add(found, object, &mistake))) {
            g_propagate_prefixed_error(error, g_steal_pointer(&mistake),
                                       "line %zu of the output: ", number);
            return false;
        }
    }
    return true;
}

static bool is_decimal(const char *text)
{
    return g_regex_match_simple("^[-+]?(\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d+)?$", text, 0, 0);
}

/* Groups are the value, the unit and the series' names; any other is a param. */
static bool add_group(Json *printed, const char *name, const char *text, GError **error)
{
    const char *const members[] = {"benchmark", "variant", "metric", "unit", NULL};
    if (strcmp(name, "value") == 0) {
        if (!is_decimal(text)) {
            return fail(
                error, ERROR_INPUT,
                "the pattern found the value \"%s\", which is not a plain number like 1234.5",
                text);
        }
        json_set(printed, name, json_object_new_double_s(g_ascii_strtod(text, NULL), text));
    } else if (*text && g_strv_contains(members, name)) {
        json_set_text(printed, name, text);
    } else if (*text) {
        json_set(json_get(printed, "params"), name,
                 is_decimal(text) ? json_new_number(g_ascii_strtod(text, NULL))
                                  : json_object_new_string(text));
    }
    return true;
}

static bool add_match(Found *found, const GMatchInfo *match, GError **error)
{
    g_autoptr(Json) printed = json_object_new_object();
    json_copy(printed, found->command, "unit");
    json_add_object(printed, "params");
    /* GRegex cannot list a pattern's groups. */
    g_autoptr(GRegex) group_start = g_regex_new("\\(\\?P?[<'](\\w+)[>']", 0, 0, NULL);
    g_autoptr(GMatchInfo) group = NULL;
    for (bool more = g_regex_match(group_start, json_text(found->command, "pattern"), 0, &group);
         more; more = g_match_info_next(group, NULL)) {
        g_autofree char *name = g_match_info_fetch(group, 1);
        g_autofree char *text = g_match_info_fetch_named(match, name);
        if (!add_group(printed, name, text ? text : "", error)) {
            return false;
        }
    }
    return add(found, printed, error);
}

void command_results_add_matched_lines(GString *lines, const GRegex *pattern, const char *text)
{
    const char *done = text;
    g_autoptr(GMatchInfo) match = NULL;
    for (bool more = g_regex_match(pattern, text, 0, &match); more;
         more = g_match_info_next(match, NULL)) {
        int from = 0;
        int to = 0;
        if (!g_match_info_fetch_pos(match, 0, &from, &to) || to <= from || text + to <= done) {
            continue;
        }
        const char *start = MAX(text + from, done);
        while (start > done && start[-1] != '\n') {
            start--;
        }
        done = strchrnul(text + to - 1, '\n');
        g_string_append_len(lines, start, done - start);
        g_string_append_c(lines, '\n');
    }
}

static bool find_pattern(Found *found, const char *output, GError **error)
{
    g_autoptr(GRegex) regex = command_spec_pattern(found->command, error);
    if (!regex) {
        return false;
    }
    g_autoptr(GMatchInfo) match = NULL;
    for (bool more = g_regex_match(regex, output, 0, &match); more;
         more = g_match_info_next(match, NULL)) {
        if (!add_match(found, match, error)) {
            return false;
        }
    }
    if (found->lines) {
        command_results_add_matched_lines(found->lines, regex, output);
    }
    return found->results->len > 0 ||
           fail(error, ERROR_INPUT, "the pattern '%s' matches nothing in the output",
                json_text(found->command, "pattern"));
}

static bool take_imported(Json *document, void *found, GError **error)
{
    JSON_EACH (result, json_get(document, "results")) {
        /* The command sees only the job's device. */
        json_object_object_del(result, "device");
        if (!add(found, result, error)) {
            return false;
        }
    }
    return true;
}

static bool find_imported(Found *found, const ImportSource *source, bool has_table, GError **error)
{
    const bool is_declared = json_text(found->command, "result_file") ||
                             json_text_is(found->command, "results", "import");
    g_autoptr(Json) given = json_object_new_object();
    json_set_text(given, "benchmark", json_text(found->command, "name"));
    json_copy(given, found->command, "unit");
    const ImportOptions options = {given, !is_declared && !has_table, take_imported, found};
    g_autoptr(GError) failure = NULL;
    g_autoptr(Json) summary = import_read(source, &options, &failure);
    if (summary && found->lines && found->results->len > 0) {
        gsize size;
        const char *document = g_bytes_get_data(source->bytes, &size);
        g_string_append_len(found->lines, document, (gssize)size);
    }
    if (summary) {
        return found->results->len > 0 || import_check_timings(summary, error);
    }
    return (error_code(failure) == ERROR_NOT_FOUND && !is_declared) ||
           fail(error, ERROR_INPUT, "the command's results: %s", failure->message);
}

static void add_wall_time(Found *found, double wall_time)
{
    const SeriesKey key = {
        .benchmark = json_text(found->command, "name"),
        .params = "{}",
        .metric = "time",
        .method = WALL_METHOD,
        .unit = "ns",
    };
    Result *result = result_new(&key, STATUS_OK, NULL);
    result_add_samples(result, &wall_time, 1);
    g_ptr_array_add(found->results, result);
}

static bool find(Found *found, const char *output, const ImportSource *source, double wall_time,
                 GError **error)
{
    const Json *command = found->command;
    if (json_text(command, "pattern")) {
        return find_pattern(found, output, error);
    }
    if (json_text_is(command, "results", "wall")) {
        add_wall_time(found, wall_time);
        return true;
    }
    /* The lines of one JSON list are no results by themselves. */
    const bool is_list = g_regex_match_simple("\\A\\s*\\[\\s*\\{", output, 0, 0);
    if (!is_list && !find_json_lines(found, output, error)) {
        return false;
    }
    if (found->results->len > 0) {
        return true;
    }
    const bool wants_json = json_text_is(command, "results", "json");
    g_autofree char *line = NULL;
    const PrintedFigures figures = printed_figures_find(output, &line);
    if (!wants_json && !find_imported(found, source, figures == PRINTED_TABLE, error)) {
        return false;
    }
    if (found->results->len > 0) {
        return true;
    }
    if (wants_json || json_text(command, "result_file")) {
        return fail(error, ERROR_INPUT, "no line of the output is a result in JSON");
    }
    if (figures == PRINTED_TABLE && is_list) {
        return fail(error, ERROR_INPUT,
                    "the command prints a JSON list, such as %s, whose items lack \"benchmark\", "
                    "\"value\" or \"unit\". Print those, give a pattern that reads it, or set its "
                    "results to wall to time it as a whole",
                    line);
    }
    if (figures == PRINTED_TABLE) {
        return fail(
            error, ERROR_INPUT,
            "the command prints a table of results, such as \"%s\", in no known format. "
            "Give a pattern that reads it, or set its results to wall to time it as a whole",
            line);
    }
    add_wall_time(found, wall_time);
    if (figures == PRINTED_FIGURE) {
        g_autofree char *note = g_strdup_printf(
            "this is the whole command's wall time; a pattern could read its \"%s\"", line);
        result_add_note(found->results->pdata[0], note);
    }
    return true;
}

GPtrArray *command_results_parse(const Json *command, const char *output,
                                 const ImportSource *source, double wall_time,
                                 GString *result_lines, GError **error)
{
    g_autoptr(GPtrArray) results = results_new();
    g_autoptr(GHashTable) by_key = g_hash_table_new(series_key_hash, series_key_equal);
    g_autoptr(GHashTable) rows =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    if (!find(&(Found){command, results, by_key, rows, result_lines}, output, source, wall_time,
              error)) {
        return NULL;
    }
    EACH (Result, result, results) {
        GArray *values = g_hash_table_lookup(rows, result);
        if (values && result->status == STATUS_OK && !check_repeats(result, values, error)) {
            return NULL;
        }
        result_estimate(result);
    }
    return g_steal_pointer(&results);
}
