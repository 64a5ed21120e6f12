#include "model/run_document.h"

#include "base/demangle.h"
#include "base/fields.h"
#include "base/times.h"
#include "model/namesakes.h"
#include "model/spelling.h"

#include <float.h>

static const Field run_fields[] = {
    {.name = "id", .type = FIELD_NAME},
    {.name = "project", .type = FIELD_NAME},
    {.name = "commit", .type = FIELD_NAME, .mistaken = "sha hash revision git_sha"},
    {.name = "branch", .type = FIELD_NAME, .mistaken = "ref"},
    {.name = "device", .type = FIELD_NAME, .mistaken = "gpu cpu"},
    {.name = "purpose", .type = FIELD_CHOICE, .choices = "track trial"},
    {.name = "environment", .type = FIELD_OBJECT, .mistaken = "env host machine metadata context"},
    {.name = "results", .type = FIELD_LIST, .is_required = true, .mistaken = "benchmarks"},
    {.name = "time", .type = FIELD_ANY, .mistaken = "date timestamp"},
    {.name = "commit_time", .type = FIELD_ANY},
    {.name = "order_time", .type = FIELD_ANY},
    /* What an answer or an export adds. */
    {.name = "key", .type = FIELD_NAME},
    {.name = "run", .type = FIELD_ANY},
    {.name = "job", .type = FIELD_ANY},
    {0},
};

/* What an answer or an export adds to a result. */
static const Field answer_fields[] = {
    {.name = "low", .type = FIELD_ANY},      {.name = "high", .type = FIELD_ANY},
    {.name = "project", .type = FIELD_NAME}, {.name = "series", .type = FIELD_ANY},
    {.name = "id", .type = FIELD_ANY},       {.name = "run", .type = FIELD_ANY},
    {.name = "excluded", .type = FIELD_ANY}, {0},
};

/* Kept as they are, beside the columns. */
static const Field detail_fields[] = {
    {.name = "statistic", .type = FIELD_NAME},
    {.name = "twin", .type = FIELD_NAME},
    {.name = "selector", .type = FIELD_NAME},
    {.name = "check", .type = FIELD_CHOICE, .choices = "passed failed unchecked"},
    {.name = "kernels", .type = FIELD_LIST},
    {.name = "ranges", .type = FIELD_LIST},
    {.name = "notes", .type = FIELD_NAMES},
    {.name = "trace", .type = FIELD_OBJECT},
    {.name = "counters", .type = FIELD_OBJECT},
    {.name = "findings", .type = FIELD_LIST},
    {.name = "clocks", .type = FIELD_OBJECT},
    {.name = "gated", .type = FIELD_FLAG},
    {.name = "sanitizer", .type = FIELD_CHOICE, .choices = "passed failed unavailable"},
    {.name = "difference", .type = FIELD_OBJECT},
    {.name = "batch", .type = FIELD_INTEGER, .min = 1, .max = G_MAXINT},
    {.also = answer_fields},
};

/* Of an item of "kernels" or "ranges". */
static const Field profile_fields[] = {
    {.name = "name", .type = FIELD_ANY},
    {.name = "count", .type = FIELD_NUMBER, .max = DBL_MAX},
    {.name = "total", .type = FIELD_NUMBER, .max = DBL_MAX},
    {.name = "median", .type = FIELD_NUMBER, .max = DBL_MAX},
    {.name = "gpu_time", .type = FIELD_NUMBER, .max = DBL_MAX},
    {.name = "grid", .type = FIELD_LIST},
    {.name = "block", .type = FIELD_LIST},
    {.name = "registers", .type = FIELD_INTEGER, .max = G_MAXUINT32},
    {.name = "shared_memory", .type = FIELD_INTEGER, .max = G_MAXUINT32},
    /* What our own measurements and traces add. */
    {.name = "demangled", .type = FIELD_ANY},
    {.name = "spill_bytes", .type = FIELD_ANY},
    {.name = "local_memory", .type = FIELD_ANY},
    {.name = "domain", .type = FIELD_ANY},
    {.name = "style", .type = FIELD_ANY},
    {.name = "self_time", .type = FIELD_ANY},
    {.name = "share", .type = FIELD_ANY},
    {.name = "mean", .type = FIELD_ANY},
    {.name = "min", .type = FIELD_ANY},
    {.name = "max", .type = FIELD_ANY},
    {.name = "stddev", .type = FIELD_ANY},
    {0},
};

static const Field result_fields[] = {
    {.name = "benchmark",
     .type = FIELD_NAME,
     .is_required = true,
     .mistaken = "name test kernel case"},
    {.name = "unit", .type = FIELD_NAME, .is_required = true},
    {.name = "variant", .type = FIELD_NAME},
    {.name = "params", .type = FIELD_OBJECT, .mistaken = "args n size config"},
    {.name = "device", .type = FIELD_NAME, .mistaken = "gpu cpu"},
    {.name = "metric", .type = FIELD_NAME},
    {.name = "method", .type = FIELD_NAME},
    {.name = "higher_is_better", .type = FIELD_FLAG},
    {.name = "status",
     .type = FIELD_CHOICE,
     .choices = "ok wrong crashed timeout build-failed disturbed skipped"},
    {.name = "reason", .type = FIELD_TEXT, .mistaken = "error message"},
    {.name = "samples", .type = FIELD_LIST, .mistaken = "values times timings"},
    {.name = "value", .type = FIELD_ANY, .mistaken = "time mean median duration elapsed latency"},
    {.name = "bytes", .type = FIELD_NUMBER, .max = DBL_MAX},
    {.name = "flops", .type = FIELD_NUMBER, .max = DBL_MAX},
    {.name = "arithmetic",
     .type = FIELD_CHOICE,
     .choices = ARITHMETIC_NAMES,
     .mistaken = "precision"},
    {.name = "phases", .type = FIELD_OBJECT},
    {.also = detail_fields},
};

static double scaled(const Json *number, Unit unit)
{
    return json_is_number(number) ? unit_convert(unit, json_object_get_double(number)) : NAN;
}

static bool is_reading(double value, Unit unit)
{
    return isfinite(value) && (unit.quantity != QUANTITY_TIME || value > 0);
}

static const char *reading_rule(Unit unit)
{
    return unit.quantity == QUANTITY_TIME ? "a finite number above 0" : "a finite number";
}

static bool read_samples(Result *result, const Json *list, Unit unit, GError **error)
{
    const size_t count = json_length(list);
    if (count > MAX_SAMPLES) {
        return fail(error, ERROR_TOO_LARGE, "more than %d samples", MAX_SAMPLES);
    }
    g_autofree double *samples = g_new(double, count);
    for (size_t i = 0; i < count; i++) {
        samples[i] = scaled(json_at(list, i), unit);
        if (!is_reading(samples[i], unit)) {
            return fail(error, ERROR_INPUT, "samples[%zu] must be %s", i, reading_rule(unit));
        }
    }
    result_add_samples(result, samples, count);
    return true;
}

static bool read_value(Result *result, const Json *entry, Unit unit, GError **error)
{
    const bool is_ok = result->status == STATUS_OK;
    if (!is_ok && result->status != STATUS_DISTURBED) {
        return true;
    }
    if (json_length(json_get(entry, "samples")) > 0) {
        return read_samples(result, json_get(entry, "samples"), unit, error);
    }
    if (!json_get(entry, "value")) {
        return !is_ok || fail(error, ERROR_INPUT, "samples or value is missing");
    }
    result->estimate.median = scaled(json_get(entry, "value"), unit);
    return is_reading(result->estimate.median, unit) ||
           fail(error, ERROR_INPUT, "value must be %s", reading_rule(unit));
}

/* JSON has no NaN, though its parser reads one. */
static Json *finite_copy(Json *value)
{
    if (json_object_is_type(value, json_type_double)) {
        return json_new_number(json_object_get_double(value));
    }
    if (json_object_is_type(value, json_type_array)) {
        Json *copy = json_object_new_array();
        JSON_EACH (item, value) {
            json_append(copy, finite_copy(item));
        }
        return copy;
    }
    if (json_object_is_type(value, json_type_object)) {
        Json *copy = json_object_new_object();
        json_object_object_foreach (value, key, member) {
            json_set(copy, key, finite_copy(member));
        }
        return copy;
    }
    return json_object_get(value);
}

typedef bool (*FieldsCheck)(const Json *object, const Field *fields, GError **error);

static bool check_profile(const Json *detail, const char *key, FieldsCheck check, GError **error)
{
    const Json *items = json_get(detail, key);
    for (size_t i = 0; i < json_length(items); i++) {
        /* Any text is a name: NVTX allows an empty one, and C++ templates make huge ones. */
        const Json *item = json_at(items, i);
        if (!check(item, profile_fields, error) ||
            !(json_text(item, "name") || fail(error, ERROR_INPUT, "name must be text"))) {
            g_prefix_error(error, "%s[%zu]: ", key, i);
            return false;
        }
    }
    return true;
}

bool result_check_detail(const Json *detail, GError **error)
{
    return fields_check(detail, detail_fields, error) &&
           check_profile(detail, "kernels", fields_check, error) &&
           check_profile(detail, "ranges", fields_check, error);
}

static bool has_detail(const Json *entry)
{
    json_object_object_foreach (entry, name, value) {
        for (const Field *field = detail_fields; value && field->name; field++) {
            if (*name == *field->name && strcmp(name, field->name) == 0) {
                return true;
            }
        }
    }
    return json_get(entry, "phases") != NULL;
}

static bool read_detail(Result *result, const Json *entry, Unit unit, GError **error)
{
    if (!has_detail(entry)) {
        return true;
    }
    g_autoptr(Json) detail = json_object_new_object();
    for (const Field *field = detail_fields; field->name; field++) {
        if (json_get(entry, field->name)) {
            json_set(detail, field->name, finite_copy(json_get(entry, field->name)));
        }
    }
    JSON_EACH (kernel, json_get(detail, "kernels")) {
        g_autofree char *name = demangle(json_text(kernel, "name"));
        if (!json_text_is(kernel, "name", name)) {
            json_set_format(kernel, "demangled", "%s", name);
        }
    }
    if (result->samples->len > 0) {
        json_object_object_del(detail, "statistic");
    }
    const Json *phases = json_get(entry, "phases");
    if (phases) {
        Json *scaled_phases = json_add_object(detail, "phases");
        json_object_object_foreach (phases, name, value) {
            if (value && !(scaled(value, unit) >= 0)) {
                return fail(error, ERROR_INPUT, "phases.%.100s must be a number of at least 0",
                            name);
            }
            json_set_number(scaled_phases, name, scaled(value, unit));
        }
    }
    result->detail = json_object_object_length(detail) ? g_steal_pointer(&detail) : NULL;
    return true;
}

/* Scripts write "" for what they do not know. */
static const char *text_or(const Json *object, const char *key, const char *fallback)
{
    const char *text = json_text(object, key);
    return text && text[strspn(text, " \t\r\n")] ? text : fallback;
}

/* A failed check makes it wrong, unless its status is stated, as that of an approved trade-off is.
 */
static Result *start_result(const Json *entry, const SeriesKey *key)
{
    const char *status = json_text(entry, "status");
    if (!status &&
        (json_text_is(entry, "check", "failed") || json_text_is(entry, "sanitizer", "failed"))) {
        return result_new(key, STATUS_WRONG,
                          text_or(entry, "reason", "it says that its check failed"));
    }
    return result_new(key, status ? status_from_name(status) : STATUS_OK,
                      text_or(entry, "reason", NULL));
}

static Result *read_result(const Json *entry, const SeriesKey *around, FieldsCheck check,
                           GError **error)
{
    /* Stored kernels and ranges may have members that are now refused. */
    const FieldsCheck check_item = json_get(entry, "series") ? fields_check : check;
    if (!check(entry, result_fields, error) ||
        !check_profile(entry, "kernels", check_item, error) ||
        !check_profile(entry, "ranges", check_item, error)) {
        return NULL;
    }
    g_autofree char *params = params_canonical(json_get(entry, "params"), error);
    if (!params) {
        return NULL;
    }
    const Unit unit = unit_parse(json_text(entry, "unit"));
    const SeriesKey key = {
        .project = around->project,
        .benchmark = json_text(entry, "benchmark"),
        .variant = json_text(entry, "variant"),
        .params = params,
        .device = text_or(entry, "device", around->device),
        .metric = text_or(entry, "metric", unit.quantity == QUANTITY_TIME ? "time" : "value"),
        .method = text_or(entry, "method", around->method),
        .unit = unit.name,
    };
    g_autoptr(Result) result = start_result(entry, &key);
    series_key_respell(result->key, unit.quantity);
    if (!*result->key->benchmark) {
        return fail_null(error, ERROR_INPUT, "benchmark must not be empty");
    }
    if (json_get(entry, "higher_is_better")) {
        result->better = json_flag(entry, "higher_is_better") ? BETTER_HIGHER : BETTER_LOWER;
        result->is_better_assumed = false;
    }
    result->bytes = json_number(entry, "bytes");
    result->flops = json_number(entry, "flops");
    result->arithmetic = arithmetic_from_name(json_text(entry, "arithmetic"));
    return read_value(result, entry, unit, error) && read_detail(result, entry, unit, error)
               ? g_steal_pointer(&result)
               : NULL;
}

Result *result_from_json(const Json *entry, const SeriesKey *around, GError **error)
{
    return read_result(entry, around, fields_check_all, error);
}

Json *result_to_json(const Result *result)
{
    Json *entry = json_object_new_object();
    series_key_to_json(result->key, entry);
    json_object_object_del(entry, "project");
    if (result_stated_better(result) != BETTER_UNSTATED) {
        json_set_flag(entry, "higher_is_better", result->better == BETTER_HIGHER);
    }
    json_set_text(entry, "status", status_name(result->status));
    json_set_text(entry, "reason", result->reason);
    json_set_number(entry, "value", result->estimate.median);
    json_set_number(entry, "bytes", result->bytes);
    json_set_number(entry, "flops", result->flops);
    if (result->arithmetic != ARITHMETIC_UNSTATED) {
        json_set_text(entry, "arithmetic", arithmetic_name(result->arithmetic));
    }
    Json *samples = json_add_array(entry, "samples");
    for (guint i = 0; i < result->samples->len; i++) {
        json_append(samples, json_new_number(g_array_index(result->samples, double, i)));
    }
    json_merge(entry, result->detail);
    return entry;
}

static bool read_times(Run *run, const Json *document, GError **error)
{
    run->time = g_get_real_time();
    run->commit_time = -1;
    if (!time_from_json(document, "time", &run->time, error) ||
        !time_from_json(document, "commit_time", &run->commit_time, error)) {
        return false;
    }
    run->position = run->commit_time >= 0 ? run->commit_time : run->time;
    return time_from_json(document, "order_time", &run->position, error);
}

/* Replaces the member too, since the run borrows its texts. */
static const char *respelt(Json *document, const char *key, char *(*respell)(char *),
                           const char *fallback)
{
    if (json_text(document, key)) {
        g_autofree char *text = respell(g_strdup(json_text(document, key)));
        if (!json_text_is(document, key, text)) {
            json_set_text(document, key, text);
        }
    }
    return text_or(document, key, fallback);
}

static Run *read_run(Json *document, FieldsCheck check, GError **error)
{
    /* In an answer, "id" is the store's number, and "key" is the sender's id. */
    if (json_is_number(json_get(document, "id")) &&
        json_object_object_get_ex(document, "key", NULL)) {
        json_set(document, "id", json_object_get(json_get(document, "key")));
    }
    if (!check(document, run_fields, error)) {
        return NULL;
    }
    const Json *entries = json_get(document, "results");
    const size_t count = json_length(entries);
    if (count == 0) {
        return fail_null(error, ERROR_INPUT, "results is empty");
    }
    if (count > MAX_RESULTS) {
        return fail_null(error, ERROR_TOO_LARGE, "more than %d results in one run", MAX_RESULTS);
    }
    g_autoptr(Run) run = g_new(Run, 1);
    *run = (Run){
        .document = json_object_get(document),
        .id = text_or(document, "id", NULL),
        .project = respelt(document, "project", name_trim, "default"),
        .commit = respelt(document, "commit", commit_respell, NULL),
        .branch = respelt(document, "branch", branch_respell, NULL),
        .device = respelt(document, "device", name_trim, "unknown"),
        .is_tracked = !json_text_is(document, "purpose", "trial"),
        .environment = finite_copy(json_get(document, "environment")),
        .results = results_new(),
    };
    const SeriesKey around = {.project = run->project, .device = run->device};
    for (size_t i = 0; i < count; i++) {
        Result *result = read_result(json_at(entries, i), &around, check, error);
        if (!result) {
            g_prefix_error(error, "results[%zu]: ", i);
            return NULL;
        }
        g_ptr_array_add(run->results, result);
    }
    return read_times(run, document, error) ? g_steal_pointer(&run) : NULL;
}

Run *run_from_own_document(Json *document, GError **error)
{
    return read_run(document, fields_check, error);
}

static bool check_time(const Run *run, GError **error)
{
    char text[TIME_TEXT_SIZE];
    return !time_is_future(run->time, g_get_real_time()) ||
           fail(error, ERROR_INPUT,
                "time %s is in the future; check the clock, and give a number in seconds",
                time_format(run->time, text));
}

/* A project belongs to the run, so results of two projects would be taken for one's. */
static bool check_projects(const Run *run, GError **error)
{
    JSON_EACH (entry, json_get(run->document, "results")) {
        const char *project = text_or(entry, "project", run->project);
        if (strcmp(project, run->project) != 0 && !json_get(entry, "series")) {
            return fail(error, ERROR_INPUT,
                        "results[%zu]: project belongs to the run; send a run for each project",
                        entry_index);
        }
    }
    return true;
}

Run *run_from_document(Json *document, GError **error)
{
    g_autoptr(Run) run = read_run(document, fields_check_all, error);
    /* What `push` sends has been stored, and could not be mended now. */
    const bool was_stored = json_is_number(json_get(document, "run"));
    return run && check_time(run, error) && check_projects(run, error) &&
                   (was_stored || run_settle_namesakes(run, error))
               ? g_steal_pointer(&run)
               : NULL;
}
