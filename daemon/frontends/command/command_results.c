#include "frontends/command/command_results.h"

#include "formats/import.h"
#include "frontends/command/command_spec.h"
#include "model/run_document.h"

double printed_step(const char *number)
{
    const char *exponent = strpbrk(number, "eE");
    const char *point = strchr(number, '.');
    const size_t decimals = point ? strspn(point + 1, "0123456789") : 0;
    return pow(10, (exponent ? g_ascii_strtod(exponent + 1, NULL) : 0) - (double)decimals);
}

char *entry_key(const Json *entry)
{
    g_autofree char *params = params_canonical(json_get(entry, "params"), NULL);
    return g_strjoin("\n", json_text_or(entry, "benchmark", ""), json_text_or(entry, "variant", ""),
                     params ? params : "", json_text_or(entry, "metric", ""),
                     json_text_or(entry, "unit", ""), NULL);
}

void command_results_merge(Json *entries, Json *index, Json *entry)
{
    g_autofree char *key = entry_key(entry);
    Json *known = json_get(index, key);
    if (!known) {
        json_append(entries, json_object_get(entry));
        json_set(index, key, json_object_get(entry));
    } else if (!json_text_is(entry, "status", "ok")) {
        json_merge(known, entry);
    } else if (json_text_is(known, "status", "ok")) {
        JSON_EACH (sample, json_get(entry, "samples")) {
            json_append(json_get(known, "samples"), json_object_get(sample));
        }
        json_set_number(known, "step",
                        fmin(json_number(known, "step"), json_number(entry, "step")));
    }
}

/* The finest among them, because a printer may drop zeros at the end. */
static double finest_step(const Json *printed)
{
    const Json *samples = json_get(printed, "samples");
    Json *value = json_get(printed, "value");
    double step = value && !json_length(samples) ? printed_step(json_print(value)) : INFINITY;
    JSON_EACH (sample, samples) {
        step = fmin(step, printed_step(json_print(sample)));
    }
    return isfinite(step) ? step : 0;
}

static Json *normalize(const Json *command, Json *printed, GError **error)
{
    if (!json_get(printed, "benchmark")) {
        json_set_text(printed, "benchmark", json_text(command, "name"));
    }
    g_autoptr(Result) result = result_from_json(printed, &(SeriesKey){.method = "reported"}, error);
    if (!result) {
        return NULL;
    }
    if (result->samples->len == 0 && isfinite(result->estimate.median)) {
        result_add_samples(result, &(double){result->estimate.median}, 1);
    }
    result->better = json_flag(command, "higher_is_better") ? BETTER_HIGHER : result->better;
    Json *entry = result_to_json(result);
    json_set(entry, "value", NULL);
    json_set_number(entry, "step",
                    finest_step(printed) * unit_parse(json_text(printed, "unit")).scale);
    return entry;
}

typedef struct {
    const Json *command;
    Json *entries;
    Json *index;
} Found;

static bool add(Found *found, Json *printed, GError **error)
{
    g_autoptr(Json) entry = normalize(found->command, printed, error);
    if (entry) {
        command_results_merge(found->entries, found->index, entry);
    }
    return entry != NULL;
}

/* Programs also print JSON that is not meant for us, such as their logs. */
static bool looks_like_result(const Json *object)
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
        if (is_broken_result || (looks_like_result(object) && !add(found, object, &mistake))) {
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
    return json_length(found->entries) > 0 ||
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

static bool find_imported(Found *found, const ImportSource *source, GError **error)
{
    const bool is_declared = source->path || json_text_is(found->command, "results", "import");
    g_autoptr(Json) given = json_object_new_object();
    json_set_text(given, "benchmark", json_text(found->command, "name"));
    json_copy(given, found->command, "unit");
    const ImportOptions options = {given, !is_declared, take_imported, found};
    g_autoptr(GError) failure = NULL;
    g_autoptr(Json) summary = import_read(source, &options, &failure);
    if (summary) {
        return json_length(found->entries) > 0 || import_check_timings(summary, error);
    }
    return (error_code(failure) == ERROR_NOT_FOUND && !is_declared) ||
           fail(error, ERROR_INPUT, "the command's results: %s", failure->message);
}

static bool add_wall_time(Found *found, double wall_time, GError **error)
{
    g_autoptr(Json) printed = json_object_new_object();
    json_set_text(printed, "method", "wall");
    json_set_text(printed, "unit", "ns");
    json_set_number(printed, "value", wall_time);
    if (!add(found, printed, error)) {
        return false;
    }
    json_object_object_del(json_at(found->entries, 0), "higher_is_better");
    return true;
}

Json *command_results_parse(const Json *command, const char *output, const ImportSource *source,
                            double wall_time, GError **error)
{
    g_autoptr(Json) entries = json_object_new_array();
    g_autoptr(Json) index = json_object_new_object();
    Found found = {command, entries, index};
    if (json_text(command, "pattern")) {
        return find_pattern(&found, output, error) ? g_steal_pointer(&entries) : NULL;
    }
    if (!json_text_is(command, "results", "wall") && !find_json_lines(&found, output, error)) {
        return NULL;
    }
    const bool may_import =
        !json_text_is(command, "results", "wall") && !json_text_is(command, "results", "json");
    if (may_import && json_length(entries) == 0 && !find_imported(&found, source, error)) {
        return NULL;
    }
    if (json_length(entries) > 0) {
        return g_steal_pointer(&entries);
    }
    if (json_text_is(command, "results", "json") || json_text(command, "result_file")) {
        return fail_null(error, ERROR_INPUT, "no line of the output is a result in JSON");
    }
    return add_wall_time(&found, wall_time, error) ? g_steal_pointer(&entries) : NULL;
}
