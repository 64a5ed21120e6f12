/* The kernels of a PyTorch profiler trace. Durations are microseconds, whatever displayTimeUnit
 * says. */
#include "formats/importer.h"

#include "base/times.h"
#include "model/run_document.h"

enum { MAX_LAUNCHES = 10000000 };

typedef struct {
    char *name;
    int64_t device;
    GArray *durations;
} Kernel;

struct Kineto {
    GHashTable *by_key;
    GPtrArray *kernels;
    size_t launches;
    double start;
};

static void kernel_free(void *data)
{
    Kernel *kernel = data;
    g_free(kernel->name);
    g_array_unref(kernel->durations);
    g_free(kernel);
}

Kineto *kineto_new(void)
{
    Kineto *trace = g_new(Kineto, 1);
    *trace = (Kineto){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                      g_ptr_array_new_with_free_func(kernel_free), 0, NAN};
    return trace;
}

void kineto_free(Kineto *trace)
{
    g_hash_table_unref(trace->by_key);
    g_ptr_array_unref(trace->kernels);
    g_free(trace);
}

bool kineto_add_event(Kineto *trace, const Json *event, GError **error)
{
    if (!json_text_is(event, "ph", "X") ||
        g_ascii_strcasecmp(json_text_or(event, "cat", ""), "kernel") != 0) {
        return true;
    }
    const char *name = json_text_or(event, "name", "");
    const int64_t device = json_int(json_get(event, "args"), "device");
    g_autofree char *key = g_strdup_printf("%" PRId64 " %s", device, name);
    Kernel *kernel = g_hash_table_lookup(trace->by_key, key);
    if (++trace->launches > MAX_LAUNCHES || (!kernel && trace->kernels->len == MAX_RESULTS)) {
        return fail(error, ERROR_TOO_LARGE, "the trace has over %d kernels, or over %d launches",
                    MAX_RESULTS, MAX_LAUNCHES);
    }
    if (!kernel) {
        kernel = g_new(Kernel, 1);
        *kernel = (Kernel){g_strdup(name), device, g_array_new(false, false, sizeof(double))};
        g_ptr_array_add(trace->kernels, kernel);
        g_hash_table_insert(trace->by_key, g_steal_pointer(&key), kernel);
    }
    const double duration = json_number(event, "dur");
    g_array_append_val(kernel->durations, duration);
    trace->start = fmin(trace->start, json_number(event, "ts"));
    return true;
}

void kineto_finish(const Kineto *trace, Importer *importer, const Json *document)
{
    const double year_2001 = 1e15;
    const double year_5138 = 1e17;
    const double start = trace->start + json_number_or(document, "baseTimeNanoseconds", 0) / 1000;
    if (start > year_2001 && start < year_5138) {
        json_set(importer->run, "time", time_to_json((int64_t)start));
    }
    const Json *devices = json_get(document, "deviceProperties");
    importer->hint = "it has no kernel event; profile with ProfilerActivity.CUDA";
    for (guint i = 0; i < trace->kernels->len; i++) {
        const Kernel *kernel = trace->kernels->pdata[i];
        Names names = {.benchmark = kernel->name,
                       .metric = "gpu_time",
                       .method = "kineto",
                       .is_repetition = true};
        JSON_EACH (device, devices ? devices : json_get(document, "computeProperties")) {
            names.device =
                json_int(device, "id") == kernel->device ? json_text(device, "name") : names.device;
        }
        for (guint j = 0; j < kernel->durations->len; j++) {
            importer_add(importer, &names, g_array_index(kernel->durations, double, j) * 1000);
        }
    }
}
