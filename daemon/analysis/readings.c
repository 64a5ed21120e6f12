#include "analysis/readings.h"

#include "base/statistics.h"
#include "base/times.h"

/* One process's samples share its luck, so their interval alone promises too much. */
static const double uncertainty_without_history = 0.02;
static const double least_uncertainty = 0.007;
enum { FEWEST_FOR_NOISE = 5 };

static void reading_free(void *data)
{
    Reading *reading = data;
    g_free(reading->variant);
    g_free(reading->platform);
    json_object_put(reading->params);
    json_object_put(reading->configuration);
    g_free(reading);
}

double reading_phase(const Reading *reading, const char *name)
{
    return json_number(json_get(reading->result, "phases"), name);
}

/* Only work that is sent to a GPU has these phases, whatever its device was called. */
static DeviceKind kind_of(const Json *result)
{
    const Json *phases = json_get(result, "phases");
    return json_number(phases, "upload") > 0 || json_number(phases, "submit") > 0
               ? DEVICE_GPU
               : device_kind_of(json_text(result, "device"), json_text(result, "method"));
}

static double half_interval(const Reading *reading)
{
    return (json_number(reading->result, "high") - json_number(reading->result, "low")) / 2 /
           reading->time;
}

/* The param `gpus` counts a variant's GPUs, unless a result from elsewhere has it too. */
static bool counts_gpus(const Json *results)
{
    JSON_EACH (result, results) {
        const Json *params = json_get(result, "params");
        const double gpus = json_number(params, "gpus");
        const bool is_count = gpus >= 1 && gpus <= INT_MAX && gpus == rint(gpus);
        if (json_get(params, "gpus") && (!is_count || kind_of(result) != DEVICE_GPU)) {
            return false;
        }
    }
    return true;
}

static void count_gpus(Reading *reading)
{
    reading->gpus = (int)json_number_or(reading->configuration, "gpus", 1);
    if (reading->gpus > 1) {
        g_autofree char *one = reading->platform;
        reading->platform = g_strdup_printf("%d × %s", reading->gpus, one);
    }
}

static Reading *reading_new(const Json *result, const Json *shared_params, const Json *methods)
{
    Reading *reading = g_new(Reading, 1);
    *reading = (Reading){
        .result = result,
        .gpus = 1,
        .params = json_object_new_object(),
        .configuration = json_object_new_object(),
        .status = status_from_name(json_text(result, "status")),
    };
    reading->time = reading->status == STATUS_OK ? json_number(result, "value") : NAN;
    json_object_object_foreach (json_get(result, "params"), name, value) {
        json_set(json_flag(shared_params, name) ? reading->params : reading->configuration, name,
                 json_object_get(value));
    }
    g_autofree char *configuration = params_text(reading->configuration);
    const char *variant = json_text(result, "variant");
    const char *device = json_text(result, "device");
    reading->variant =
        g_strchomp(g_strdup_printf("%s %s", *variant ? variant : "default", configuration));
    reading->platform = json_object_object_length(json_get(methods, device)) > 1
                            ? g_strdup_printf("%s (%s)", device, json_text(result, "method"))
                            : g_strdup(device);
    reading->kind = kind_of(result);
    reading->uncertainty = fmax(half_interval(reading), uncertainty_without_history);
    return reading;
}

/* Notes `member` in the set `name` of an object of sets. */
static void add_to_set(Json *sets, const char *name, const char *member)
{
    Json *set = json_get(sets, name);
    json_set_flag(set ? set : json_add_object(sets, name), member, true);
}

GPtrArray *readings_new(const Json *results)
{
    g_autoptr(Json) variants = json_object_new_object();
    g_autoptr(Json) variants_by_param = json_object_new_object();
    g_autoptr(Json) methods = json_object_new_object();
    JSON_EACH (result, results) {
        json_set_flag(variants, json_text(result, "variant"), true);
        json_object_object_foreach (json_get(result, "params"), name, value) {
            (void)value;
            add_to_set(variants_by_param, name, json_text(result, "variant"));
        }
        add_to_set(methods, json_text(result, "device"), json_text(result, "method"));
    }
    /* As a configuration, the smallest size would beat all the others, and so would the lowest
     * recall. */
    g_autoptr(Json) shared_params = json_object_new_object();
    json_object_object_foreach (variants_by_param, name, owners) {
        json_set_flag(shared_params, name,
                      param_is_size(name) || strcmp(name, "recall") == 0 ||
                          json_object_object_length(owners) == json_object_object_length(variants));
    }
    const bool has_counts = counts_gpus(results);
    if (has_counts) {
        json_set_flag(shared_params, "gpus", false);
    }
    GPtrArray *readings = g_ptr_array_new_with_free_func(reading_free);
    JSON_EACH (result, results) {
        g_ptr_array_add(readings, reading_new(result, shared_params, methods));
    }
    EACH (Reading, reading, has_counts ? readings : NULL) {
        count_gpus(reading);
    }
    return readings;
}

bool param_is_size(const char *name)
{
    return g_ascii_strcasecmp(name, "n") == 0 || g_ascii_strcasecmp(name, "size") == 0;
}

void reading_learn_noise(Reading *reading, const double *times, size_t count)
{
    g_autofree double *steps = g_new(double, count);
    size_t step_count = 0;
    for (size_t i = 1; i < count; i++) {
        const double step = fabs(log(times[i] / times[i - 1]));
        if (isfinite(step)) {
            steps[step_count++] = step;
        }
    }
    if (step_count >= FEWEST_FOR_NOISE) {
        /* Of normal noise, the median step between neighbours is about one standard deviation. */
        reading->uncertainty =
            fmax(fmax(2 * statistics_median(steps, step_count), least_uncertainty),
                 half_interval(reading));
    }
}

bool reading_beats(const Reading *a, const Reading *b)
{
    return log(b->time / a->time) > hypot(a->uncertainty, b->uncertainty);
}

void reading_describe(const Reading *reading, Json *object)
{
    json_set_text(object, "device", reading->platform);
    json_set(object, "params", json_object_get(reading->params));
    json_set_text(object, "variant", reading->variant);
    json_copy(object, reading->result, "result");
    json_set(object, "date", time_to_json(json_int(reading->result, "measured")));
    json_copy(object, reading->result, "commit");
    json_set_number(object, "time", reading->time);
}

GPtrArray *readings_group(const GPtrArray *readings, char *(*key_of)(const Reading *))
{
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (Reading, reading, readings) {
        g_autofree char *key = key_of(reading);
        GPtrArray *group = g_hash_table_lookup(by_key, key);
        if (!group) {
            group = g_ptr_array_new();
            g_ptr_array_add(groups, group);
            g_hash_table_insert(by_key, g_steal_pointer(&key), group);
        }
        g_ptr_array_add(group, reading);
    }
    return groups;
}

char *key_of_cell(const Reading *reading)
{
    return g_strconcat(reading->platform, "\n", json_print(reading->params), NULL);
}

char *key_of_case(const Reading *reading)
{
    return g_strdup(json_print(reading->params));
}

char *key_of_platform(const Reading *reading)
{
    return g_strdup(reading->platform);
}

char *key_of_variant(const Reading *reading)
{
    return g_strdup(reading->variant);
}

const Reading *readings_fastest(const GPtrArray *readings, const Reading *other_than)
{
    const Reading *fastest = NULL;
    EACH (const Reading, reading, readings) {
        if (reading != other_than && reading->time < (fastest ? fastest->time : INFINITY)) {
            fastest = reading;
        }
    }
    return fastest;
}
