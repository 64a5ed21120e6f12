#include "trace/results.h"

#include "base/demangle.h"
#include "model/run_document.h"

enum { MAX_PARTS = 20, MAX_SHAPES = 50 };

static Json *add_entry(Json *entries, const Json *command, const char *metric, const char *method)
{
    Json *entry = json_append_object(entries);
    json_set_text(entry, "benchmark", json_text(command, "name"));
    json_set_text(entry, "variant", "");
    json_add_object(entry, "params");
    json_set_text(entry, "metric", metric);
    json_set_text(entry, "method", method);
    json_set_text(entry, "unit", "ns");
    json_set_text(entry, "status", "ok");
    json_add_array(entry, "samples");
    return entry;
}

/* A clock can read the same twice, but no time is zero. */
static void add_sample(Json *entry, double time)
{
    if (json_length(json_get(entry, "samples")) < MAX_SAMPLES) {
        json_append(json_get(entry, "samples"), json_object_new_double(fmax(time, 1)));
    }
}

#define KEEP_IF(type, item, array, condition)                                                      \
    do {                                                                                           \
        guint kept = 0;                                                                            \
        TRACE_EACH(const type, item, array)                                                        \
        {                                                                                          \
            if (condition) {                                                                       \
                g_array_index(array, type, kept++) = *(item);                                      \
            }                                                                                      \
        }                                                                                          \
        g_array_set_size(array, kept);                                                             \
    } while (0)

static void keep_within(Trace *trace, const GArray *windows)
{
    KEEP_IF(TraceRange, range, trace->ranges, intervals_contain(windows, range->start));
    KEEP_IF(TraceWork, work, trace->work, intervals_contain(windows, work->launched));
    /* A call that failed matters wherever it was. */
    KEEP_IF(TraceCall, call, trace->calls,
            call->result != 0 || intervals_contain(windows, call->start));
}

static bool is_named(const TraceRange *range, const char *wanted)
{
    const size_t length = range->domain ? strlen(range->domain) : 0;
    return strcmp(range->name, wanted) == 0 ||
           (strncmp(wanted, length ? range->domain : "", length) == 0 && wanted[length] == ':' &&
            strcmp(wanted + length + 1, range->name) == 0);
}

static int compare_range_starts(const void *left, const void *right)
{
    const TraceRange *a = *(const TraceRange *const *)left;
    const TraceRange *b = *(const TraceRange *const *)right;
    return (a->start > b->start) - (a->start < b->start);
}

static const char *sample_ranges(const Trace *trace, const Json *command, Json *entries,
                                 GArray *windows)
{
    g_autoptr(GPtrArray) instances = g_ptr_array_new();
    bool has_gpu_time = false;
    TRACE_EACH(TraceRange, range, trace->ranges)
    {
        if (is_named(range, json_text(command, "range"))) {
            g_ptr_array_add(instances, range);
            has_gpu_time |= range->gpu_time > 0;
        }
    }
    g_ptr_array_sort(instances, compare_range_starts);
    Json *host = add_entry(entries, command, "host_time", "traced/range");
    Json *gpu = has_gpu_time ? add_entry(entries, command, "gpu_time", "traced/range") : NULL;
    const TraceRange *range = NULL;
    for (guint i = (guint)json_int(command, "skip"); i < instances->len; i++) {
        range = instances->pdata[i];
        g_array_append_val(windows, ((Interval){range->start, range->end}));
        add_sample(host, (double)(range->end - range->start));
        if (gpu && range->gpu_time > 0) {
            add_sample(gpu, (double)range->gpu_time);
        }
    }
    if (gpu && json_length(json_get(gpu, "samples")) == 0) {
        json_object_array_del_idx(entries, 1, 1);
    }
    return range ? range->name : NULL;
}

static void sample_intervals(const Trace *trace, const Json *command, Json *entries,
                             GArray *windows)
{
    Json *entry = add_entry(entries, command, "host_time", "traced/profiler");
    int64_t skip = json_int(command, "skip");
    uint64_t start = 0;
    TRACE_EACH(const TraceCall, call, trace->calls)
    {
        if (g_str_has_suffix(call->name, "ProfilerStart") && !start) {
            start = call->end;
        } else if (g_str_has_suffix(call->name, "ProfilerStop") && start) {
            if (skip-- <= 0 && call->start >= start) {
                g_array_append_val(windows, ((Interval){start, call->start}));
                add_sample(entry, (double)(call->start - start));
            }
            start = 0;
        }
    }
}

static bool is_wanted_kernel(GHashTable *verdicts, const char *name, const char *wanted)
{
    if (!g_hash_table_contains(verdicts, name)) {
        g_autofree char *plain = demangle(name);
        g_autofree char *escaped = g_regex_escape_string(wanted, -1);
        g_autofree char *pattern = g_strdup_printf("^([^<(]*[ :])?%s([<(]|$)", escaped);
        const bool matches =
            strcmp(name, wanted) == 0 || g_regex_match_simple(pattern, plain, 0, 0);
        g_hash_table_insert(verdicts, (void *)name, GINT_TO_POINTER(matches));
    }
    return g_hash_table_lookup(verdicts, name) != NULL;
}

static void sample_launches(const Trace *trace, const Json *command, Json *entries, GArray *windows)
{
    g_autoptr(GHashTable) verdicts = g_hash_table_new(NULL, NULL);
    g_autoptr(Json) by_shape = json_object_new_object();
    int64_t skip = json_int(command, "skip");
    TRACE_EACH(const TraceWork, work, trace->work)
    {
        const ProbeWork *is = &work->is;
        if (!is->name || !is_wanted_kernel(verdicts, is->name, json_text(command, "kernel")) ||
            skip-- > 0) {
            continue;
        }
        g_autoptr(Json) params = json_object_new_object();
        json_set_format(params, "grid", "%dx%dx%d", is->grid[0], is->grid[1], is->grid[2]);
        json_set_format(params, "block", "%dx%dx%d", is->block[0], is->block[1], is->block[2]);
        Json *entry = json_get(by_shape, json_print(params));
        if (!entry && json_length(entries) < MAX_SHAPES) {
            entry = add_entry(entries, command, "gpu_time", "traced/kernel");
            json_set(entry, "params", json_object_get(params));
            json_set(by_shape, json_print(params), json_object_get(entry));
        }
        if (entry) {
            add_sample(entry, (double)work_duration(work));
        }
        g_array_append_vals(windows, &(Interval){work->launched, work->launched},
                            windows->len == 0);
        Interval *window = (void *)windows->data;
        window->end = MAX(window->end, is->end);
    }
}

static void *explain_no_sample(const Trace *trace, const Json *command, GError **error)
{
    enum { LISTED = 12 };
    g_autoptr(Json) summary = json_object_new_object();
    g_autoptr(GString) names = g_string_new(NULL);
    const char *kernel = json_text(command, "kernel");
    trace_summarise(trace, NULL, NAN, 1, summary);
    JSON_EACH (item, json_get(summary, kernel ? "kernels" : "ranges")) {
        if (item_index < LISTED) {
            g_string_append_printf(names, "%s%.80s", item_index ? ", " : "",
                                   json_text(item, "name"));
        }
    }
    JSON_EACH (problem, trace->problems) {
        g_string_append_printf(names, "; %s", json_object_get_string(problem));
    }
    return fail_null(error, ERROR_INPUT, "the trace has no %s%s; its %s are: %s",
                     json_text_or(command, "range", kernel ? kernel : "cudaProfilerStart and Stop"),
                     json_int(command, "skip") ? " beyond those skipped" : "",
                     kernel ? "kernels" : "ranges", names->len ? names->str : "none");
}

Json *trace_results(Trace *trace, const Json *command, double wall_time, GError **error)
{
    const char *domain = json_text(command, "domain");
    if (domain) {
        KEEP_IF(TraceRange, range, trace->ranges,
                strcmp(range->domain ? range->domain : "default", domain) == 0);
    }
    g_autoptr(Json) entries = json_object_new_array();
    g_autoptr(GArray) windows = g_array_new(false, false, sizeof(Interval));
    const char *loop = NULL;
    if (json_text(command, "range")) {
        loop = sample_ranges(trace, command, entries, windows);
    } else if (json_text(command, "kernel")) {
        sample_launches(trace, command, entries, windows);
    } else if (json_flag(command, "profiler")) {
        sample_intervals(trace, command, entries, windows);
    } else {
        add_sample(add_entry(entries, command, "time", "traced/wall"), wall_time);
    }
    Json *first = json_at(entries, 0);
    if (json_length(json_get(first, "samples")) == 0) {
        return explain_no_sample(trace, command, error);
    }
    const size_t samples = MAX(windows->len, 1);
    if (windows->len > 0) {
        wall_time = (double)intervals_merge(windows);
        keep_within(trace, windows);
    }
    trace_summarise(trace, loop, wall_time, samples, first);
    JSON_EACH (entry, json_length(trace->problems) ? entries : NULL) {
        json_set_text(entry, "status", "disturbed");
        json_set_format(entry, "reason", "the trace is incomplete: %s",
                        json_object_get_string(json_at(trace->problems, 0)));
    }
    return g_steal_pointer(&entries);
}

static void add_parts(GPtrArray *results, const Result *whole, const char *key, const char *metric)
{
    g_autoptr(Json) totals = json_object_new_object();
    JSON_EACH (item, json_get(whole->detail, key)) {
        const char *domain = json_text(item, "domain");
        g_autofree char *name =
            g_strconcat(domain ? domain : "", domain ? ":" : "", json_text(item, "name"), NULL);
        if (json_get(totals, name) || json_object_object_length(totals) < MAX_PARTS) {
            json_set_number(totals, name,
                            json_number_or(totals, name, 0) + json_number(item, "total"));
        }
    }
    json_object_object_foreach (totals, symbol, total) {
        g_autofree char *name = demangle(symbol);
        g_autofree char *variant = g_utf8_make_valid(name, (gssize)MIN(strlen(name), 1000));
        SeriesKey names = *whole->key;
        names.variant = variant;
        names.params = "{}";
        names.metric = metric;
        names.method = PART_METHOD;
        const double samples = json_number(json_get(whole->detail, "trace"), "samples");
        Result *part = result_new(&names, STATUS_OK, NULL);
        part->estimate.median = fmax(json_object_get_double(total) / samples, 1);
        json_set_text(result_detail(part), "statistic", samples > 1 ? "mean" : "total");
        g_ptr_array_add(results, part);
    }
}

GPtrArray *trace_list_parts(const GPtrArray *results)
{
    GPtrArray *parts = results_new();
    EACH (const Result, result, results) {
        if (json_get(result->detail, "trace") && result->status == STATUS_OK) {
            add_parts(parts, result, "ranges", "range_time");
            add_parts(parts, result, "kernels", "kernel_time");
        }
    }
    return parts;
}
