/* NVBench's JSON: lists of tagged objects, or in 2021 objects by name. */
#include "formats/importer.h"

/* The first that a state has is its timing. */
static const struct {
    const char *tag;
    const char *metric;
    const char *method;
    const char *statistic;
} timings[] = {
    {"nv/cold/time/gpu/median", "gpu_time", "nvbench/cold", "median"},
    {"nv/cold/time/gpu/mean", "gpu_time", "nvbench/cold", "mean"},
    {"Average GPU Time (Cold)", "gpu_time", "nvbench/cold", "mean"},
    {"nv/batch/time/gpu/mean", "gpu_time", "nvbench/batch", "mean"},
    {"Average GPU Time (Batch)", "gpu_time", "nvbench/batch", "mean"},
    {"nv/cpu_only/time/cpu/median", "host_time", "nvbench/cpu", "median"},
    {"nv/cpu_only/time/cpu/mean", "host_time", "nvbench/cpu", "mean"},
};

static bool recognises(const Json *document)
{
    return json_object_object_get_ex(document, "devices", NULL) && json_get(document, "benchmarks");
}

/* Either layout as an object by name. */
static Json *by_name(Json *collection, const char *key)
{
    if (json_object_is_type(collection, json_type_object)) {
        return json_object_get(collection);
    }
    Json *named = json_object_new_object();
    JSON_EACH (item, collection) {
        json_set(named, json_text_or(item, key, ""), json_object_get(item));
    }
    return named;
}

static double summary_value(const Json *summaries, const char *tag)
{
    const Json *summary = json_get(summaries, tag);
    g_autoptr(Json) data = by_name(json_get(summary, "data"), "name");
    Json *value = json_get(json_get(json_get(summary, "data") ? data : summary, "value"), "value");
    const char *text = value ? json_object_get_string(value) : "";
    char *end = NULL;
    const double number = g_ascii_strtod(text, &end);
    return *text && !*end ? number : NAN;
}

static Json *read_params(const Json *state)
{
    g_autoptr(Json) axes = by_name(json_get(state, "axis_values"), "name");
    Json *params = json_object_new_object();
    json_object_object_foreach (axes, name, axis) {
        Json *value = json_get(axis, "value");
        params_set(params, name, value ? json_object_get_string(value) : "");
    }
    return params;
}

static void read_state(Importer *importer, const Json *devices, const char *benchmark,
                       const Json *state)
{
    g_autoptr(Json) params = read_params(state);
    g_autoptr(Json) summaries = by_name(json_get(state, "summaries"), "tag");
    size_t kind = 0;
    while (kind < G_N_ELEMENTS(timings) && !json_get(summaries, timings[kind].tag)) {
        kind++;
    }
    kind %= G_N_ELEMENTS(timings);
    Names names = {
        .benchmark = benchmark,
        .params = params,
        .metric = timings[kind].metric,
        .method = timings[kind].method,
        .statistic = timings[kind].statistic,
        .bytes = rint(summary_value(summaries, "nv/cold/bw/global/bytes_per_second") *
                      summary_value(summaries, "nv/cold/time/gpu/mean")),
    };
    JSON_EACH (device, json_get(state, "device") ? devices : NULL) {
        if (json_object_equal(json_get(device, "id"), json_get(state, "device"))) {
            names.device = json_text(device, "name");
        }
    }
    if (json_flag(state, "is_skipped")) {
        importer_add_failure(importer, &names, STATUS_SKIPPED, json_text(state, "skip_reason"));
    } else {
        importer_add(importer, &names, summary_value(summaries, timings[kind].tag) * 1e9);
    }
}

static bool read_document(Importer *importer, const Json *document, GError **error)
{
    (void)error;
    const Json *devices = json_get(document, "devices");
    JSON_EACH (benchmark, json_get(document, "benchmarks")) {
        const Json *states = json_get(benchmark, "states");
        JSON_EACH (state, states) {
            read_state(importer, devices, json_text(benchmark, "name"), state);
        }
        if (json_object_is_type(states, json_type_object)) {
            json_object_object_foreach (states, name, named_state) {
                (void)name;
                read_state(importer, devices, json_text(benchmark, "name"), named_state);
            }
        }
    }
    return true;
}

const JsonFormat nvbench_json_format = {"NVBench JSON", recognises, read_document};
