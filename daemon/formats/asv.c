/* airspeed velocity's results directory: benchmarks.json, and then a file for each machine, commit
 * and environment. */
#include "formats/importer.h"

#include "model/run_document.h"

#define BENCHMARKS "asv benchmarks"
#define MACHINE "asv machine"

bool asv_has_begun(const Importer *importer)
{
    return json_get(importer->earlier, BENCHMARKS) != NULL;
}

static bool lists_benchmarks(const Json *document)
{
    json_object_object_foreach (document, name, benchmark) {
        if (json_text_is(benchmark, "name", name) && json_get(benchmark, "param_names")) {
            return true;
        }
    }
    return false;
}

static bool recognises(const Json *document)
{
    const bool has_results = json_object_is_type(json_get(document, "results"), json_type_object);
    return (has_results && json_text(document, "commit_hash")) || lists_benchmarks(document);
}

/* A benchmark's entry, with the members "result", "params", "samples", "version" and "started_at".
 * Version 2 has it as a list, and version 1 as an object or a bare number. */
static Json *read_entry(const Json *file, const char *name, Json *stored)
{
    Json *entry = json_object_new_object();
    JSON_EACH (column, json_get(file, "result_columns")) {
        if (json_object_is_type(column, json_type_string)) {
            json_set(entry, json_object_get_string(column),
                     json_object_get(json_at(stored, column_index)));
        }
    }
    if (json_get(file, "result_columns")) {
        return entry;
    }
    if (json_object_is_type(stored, json_type_object)) {
        json_merge(entry, stored);
    } else {
        json_set(entry, "result", json_object_get(stored));
    }
    json_set_text(entry, "version", json_text(json_get(file, "benchmark_version"), name));
    json_set_number(entry, "started_at", json_number(json_get(file, "started_at"), name));
    return entry;
}

/* The values are Python's repr of each. */
static void set_param(Json *params, const char *name, Json *value)
{
    const char *repr = value ? json_object_get_string(value) : "None";
    const char *quoted = repr + (repr[0] == 'u' && repr[1] == '\'');
    const size_t length = strlen(quoted);
    const bool is_text = length >= 2 && strchr("'\"", *quoted) && quoted[length - 1] == *quoted;
    const char *address = *repr == '<' ? strstr(repr, " at 0x") : NULL;
    g_autofree char *text = is_text   ? g_strndup(quoted + 1, length - 2)
                            : address ? g_strdup_printf("%.*s>", (int)(address - repr), repr)
                                      : g_strdup(repr);
    params_set(params, name, text);
}

/* Of one combination, where the last axis varies fastest. */
static Json *read_params(const Json *axes, const Json *axis_names, size_t index)
{
    Json *params = json_object_new_object();
    for (size_t i = json_length(axes); i-- > 0;) {
        const Json *axis = json_at(axes, i);
        const char *known = json_object_get_string(json_at(axis_names, i));
        g_autofree char *name = known && json_length(axis_names) == json_length(axes)
                                    ? g_strdup(known)
                                    : g_strdup_printf("param%zu", i + 1);
        set_param(params, name, json_at(axis, index % json_length(axis)));
        index /= json_length(axis);
    }
    return params;
}

/* A benchmark that has left benchmarks.json still says by its name what it measured. */
static const char *find_unit(const Json *benchmark, const char *name)
{
    const char *dot = strrchr(name, '.');
    const char *function = dot ? dot + 1 : name;
    if (json_text(benchmark, "unit")) {
        return json_text(benchmark, "unit");
    }
    if (g_ascii_strncasecmp(function, "time", strlen("time")) == 0) {
        return "seconds";
    }
    return is_one_of("(peak)?mem.*", function) ? "bytes" : "unit";
}

static void add_result(Importer *importer, Names names, const Json *result, const Json *samples,
                       double scale)
{
    if (!json_is_number(result)) {
        importer_add_failure(importer, &names, STATUS_CRASHED, "it failed in asv");
    } else if (isnan(json_object_get_double(result))) {
        importer_add_failure(importer, &names, STATUS_SKIPPED, "asv skipped it");
    } else if (json_length(samples) == 0) {
        names.statistic = "median";
        importer_add(importer, &names, json_object_get_double(result) * scale);
    } else {
        JSON_EACH (sample, samples) {
            names.is_repetition = sample_index > 0;
            importer_add(importer, &names,
                         json_is_number(sample) ? json_object_get_double(sample) * scale : NAN);
        }
    }
}

static bool read_benchmark(Importer *importer, const char *name, const char *environment,
                           const Json *entry, GError **error)
{
    const Json *benchmark = json_get(json_get(importer->earlier, BENCHMARKS), name);
    const Json *axes = json_get(entry, "params");
    const Json *results = json_get(entry, "result");
    const Json *samples = json_get(entry, "samples");
    const bool is_list = json_object_is_type(results, json_type_array);
    double count = 1;
    JSON_EACH (axis, axes) {
        count *= (double)json_length(axis);
    }
    if (!(count <= MAX_RESULTS) ||
        (results && count != (is_list ? (double)json_length(results) : 1))) {
        return fail(error, ERROR_INPUT,
                    "%.200s has not one result for each combination of its params", name);
    }
    /* asv compares no results across a change of the benchmark's own code. */
    const char *version = json_text(entry, "version");
    g_autofree char *method = version ? g_strdup_printf("asv/%.8s", version) : g_strdup("asv");
    const char *unit = find_unit(benchmark, name);
    const double scale = time_unit_scale(unit);
    for (size_t i = 0; i < (size_t)count && !importer->problem; i++) {
        g_autoptr(Json) params = read_params(axes, json_get(benchmark, "param_names"), i);
        const Names names = {name,
                             environment,
                             params,
                             .method = method,
                             .unit = scale ? NULL : unit,
                             .selector = name};
        add_result(importer, names, is_list ? json_at(results, i) : results, json_at(samples, i),
                   scale ? scale : 1);
    }
    return true;
}

static bool check_one_machine(Importer *importer, const char *machine, GError **error)
{
    const char *before = json_text(importer->earlier, MACHINE);
    if (before && strcmp(before, machine) != 0 && json_text(importer->options->given, "device")) {
        return fail(error, ERROR_INPUT,
                    "it has results of the machines %.60s and %.60s, which --device would merge; "
                    "import each machine's directory by itself",
                    before, machine);
    }
    json_set_text(importer->earlier, MACHINE, machine);
    return true;
}

/* The id does not depend on benchmarks.json, which changes as the suite does. */
static void describe_run(Json *run, const Json *file, const char *machine)
{
    g_autoptr(Json) results = json_object_get(json_get(file, "results"));
    g_autofree char *hash =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, json_print(results), -1);
    json_set_text(run, "id", hash);
    json_copy(json_add_object(run, "environment"), file, "env_name");
    json_merge(json_get(run, "environment"), json_get(file, "params"));
    json_set_text(json_get(run, "environment"), "host", machine);
    json_set_text(run, "device", *machine ? machine : NULL);
    json_set_text(run, "commit", json_text(file, "commit_hash"));
    json_set_number(run, "commit_time", json_number(file, "date") / 1000);
}

static bool read_document(Importer *importer, const Json *file, GError **error)
{
    importer->hint = "import asv's whole results directory";
    if (!json_text(file, "commit_hash")) {
        json_merge(json_add_object(importer->earlier, BENCHMARKS), file);
        return true;
    }
    if (!asv_has_begun(importer)) {
        return fail(error, ERROR_INPUT,
                    "it has asv's results without the benchmarks.json that gives their units and "
                    "params; import the whole results directory");
    }
    if (json_int(file, "version") > 2) {
        return fail(error, ERROR_INPUT,
                    "asv's results of version %" PRId64 " are newer than warptrend reads",
                    json_int(file, "version"));
    }
    const char *machine = json_text_or(json_get(file, "params"), "machine", "");
    const char *environment = json_text_or(file, "env_name", json_text(file, "python"));
    if (!check_one_machine(importer, machine, error)) {
        return false;
    }
    if (!json_object_is_type(json_get(file, "results"), json_type_object)) {
        return fail(error, ERROR_INPUT, "a file of asv's has a commit_hash, but no results");
    }
    double start = NAN;
    json_object_object_foreach (json_get(file, "results"), name, stored) {
        g_autoptr(Json) entry = read_entry(file, name, stored);
        start = fmin(start, json_number(entry, "started_at"));
        if (!read_benchmark(importer, name, environment, entry, error)) {
            g_prefix_error(error, "commit %.12s on %.60s: ", json_text(file, "commit_hash"),
                           machine);
            return false;
        }
    }
    describe_run(importer->run, file, machine);
    json_set_number(importer->run, "time",
                    (isnan(start) ? json_number(file, "date") : start) / 1000);
    return importer_finish_run(importer, error);
}

const JsonFormat asv_format = {"asv results", recognises, read_document};
