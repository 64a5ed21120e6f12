#include "analysis/crossover.h"

#include "analysis/races.h"

const char *const part_names[PARTS] = {
    [PART_ALLOCATION] = "allocation", [PART_UPLOAD] = "upload",
    [PART_CONVERSION] = "conversion", [PART_SUBMIT] = "submit",
    [PART_KERNEL] = "kernel",         [PART_WAITING] = "waiting",
    [PART_ROUND_TRIP] = "round_trip", [PART_READBACK] = "readback",
};

static const char *const winner_names[] = {
    [WINNER_NEITHER] = NULL,
    [WINNER_CPU] = "cpu",
    [WINNER_GPU] = "gpu",
};

const char *crossover_choose_axis(const GPtrArray *readings)
{
    const char *axis = NULL;
    guint most = 2;
    double widest = 0;
    const Json *params = ((const Reading *)readings->pdata[0])->params;
    EACH (const Reading, reading, readings) {
        if (json_object_object_length(reading->params) > json_object_object_length(params)) {
            params = reading->params;
        }
    }
    json_object_object_foreach (params, name, value) {
        g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
        double low = INFINITY;
        double high = 0;
        EACH (const Reading, reading, readings) {
            const double size = json_number(reading->params, name);
            if (size > 0) {
                g_hash_table_add(seen, (void *)json_print(json_get(reading->params, name)));
                low = fmin(low, size);
                high = fmax(high, size);
            }
        }
        const guint count = g_hash_table_size(seen);
        if (count > 1 && param_is_size(name)) {
            return name;
        }
        if (json_is_number(value) && (count > most || (count == most && high - low > widest))) {
            axis = name;
            most = count;
            widest = high - low;
        }
    }
    return axis;
}

static double phase_or(const Reading *reading, const char *name, double fallback)
{
    const double time = reading_phase(reading, name);
    return isnan(time) ? fallback : time;
}

/* The kernel may start before the call returns, and only the rest of the call then adds time. */
static void divide_round_trip(const Reading *reading, double parts[PARTS])
{
    const double whole = reading_phase(reading, "round_trip");
    const double kernel = phase_or(reading, "kernel", reading->time);
    const double submit = reading_phase(reading, "submit");
    if (kernel > whole) {
        parts[PART_ROUND_TRIP] = whole;
        return;
    }
    const double rest = whole - kernel;
    const double waiting = isnan(submit) ? rest : rest - submit;
    parts[PART_SUBMIT] = waiting < 0 ? rest : submit;
    parts[PART_KERNEL] = kernel;
    parts[PART_WAITING] = waiting > 0 ? waiting : NAN;
}

/* Its time is NaN if the data is sent and the upload was not measured. */
static Entrant enter_gpu(const Reading *reading, bool is_sent)
{
    Entrant entrant = {.reading = reading};
    for (Part part = 0; part < PARTS; part++) {
        const bool moves_data = part < PART_SUBMIT || part == PART_READBACK;
        entrant.parts[part] =
            is_sent && moves_data ? reading_phase(reading, part_names[part]) : NAN;
    }
    divide_round_trip(reading, entrant.parts);
    entrant.time = is_sent && isnan(entrant.parts[PART_UPLOAD]) ? NAN : 0;
    for (Part part = 0; part < PARTS; part++) {
        entrant.time += isnan(entrant.parts[part]) ? 0 : entrant.parts[part];
    }
    return entrant;
}

static Entrant enter_cpu(const Reading *reading, bool is_sent)
{
    const double conversion = is_sent ? phase_or(reading, "conversion", 0) : 0;
    return (Entrant){.reading = reading, .time = reading->time + conversion};
}

static bool takes_lead(const Reading *reading, const Entrant *best)
{
    return reading->time < (best->reading ? best->reading->time : INFINITY);
}

static int by_size(const void *left, const void *right)
{
    const double a = ((const Race *)left)->size;
    const double b = ((const Race *)right)->size;
    return (a > b) - (a < b);
}

/* `cases` are arrays of readings. Each side enters the variant that wins there, by the measured
 * time as everywhere in a study. A size that only one side has is left out, and is added to
 * `failed` if the GPU was tried there in vain. */
static GArray *hold_races(const GPtrArray *cases, const char *axis, const char *platform,
                          bool is_sent, Json *failed)
{
    GArray *races = g_array_new(false, false, sizeof(Race));
    EACH (const GPtrArray, members, cases) {
        const Json *params = ((const Reading *)members->pdata[0])->params;
        Race race = {.size = json_number(params, axis), .cpu.time = NAN, .gpu.time = NAN};
        bool is_tried = false;
        EACH (const Reading, reading, members) {
            const bool is_on_gpu =
                reading->kind != DEVICE_CPU && strcmp(reading->platform, platform) == 0;
            if (reading->kind == DEVICE_CPU && takes_lead(reading, &race.cpu)) {
                race.cpu = enter_cpu(reading, is_sent);
            } else if (is_on_gpu && reading->kind == DEVICE_GPU && takes_lead(reading, &race.gpu)) {
                race.gpu = enter_gpu(reading, is_sent);
            }
            is_tried |= is_on_gpu && reading->status != STATUS_OK;
        }
        if (race.size >= 0 && !isnan(race.cpu.time + race.gpu.time)) {
            g_array_append_val(races, race);
        } else if (race.size >= 0 && is_tried && !race.gpu.reading) {
            json_append(failed, json_object_get(json_get(params, axis)));
        }
    }
    g_array_sort(races, by_size);
    return races;
}

static void report_entrant(const Entrant *entrant, Json *object)
{
    reading_describe(entrant->reading, object);
    json_set_number(object, "time", entrant->time);
    json_set(object, "phases", json_object_get(json_get(entrant->reading->result, "phases")));
    if (entrant->reading->kind != DEVICE_GPU) {
        return;
    }
    Json *parts = json_add_object(object, "parts");
    for (Part part = 0; part < PARTS; part++) {
        if (!isnan(entrant->parts[part])) {
            json_set_number(parts, part_names[part], entrant->parts[part]);
        }
    }
}

static Json *other_params(const Reading *reading, const char *axis)
{
    Json *params = json_object_new_object();
    json_merge(params, reading->params);
    json_object_object_del(params, axis);
    return params;
}

static void add_item(Json *items, const GArray *races, Json *failed, const char *axis, bool is_sent)
{
    const Reading *first = g_array_index(races, Race, 0).gpu.reading;
    Json *item = json_append_object(items);
    json_set_text(item, "device", first->platform);
    json_set(item, "params", other_params(first, axis));
    json_set_text(item, "regime", is_sent ? "sent" : "resident");
    json_set(item, "failed", json_object_get(failed));
    races_conclude(races, axis, item);
    Json *sizes = json_add_array(item, "sizes");
    for (guint i = 0; i < races->len; i++) {
        const Race *race = &g_array_index(races, Race, i);
        Json *row = json_append_object(sizes);
        json_set_number(row, "size", race->size);
        json_set_number(row, "speedup", race->cpu.time / race->gpu.time);
        json_set_text(row, "winner", winner_names[race_winner(race)]);
        report_entrant(&race->cpu, json_add_object(row, "cpu"));
        report_entrant(&race->gpu, json_add_object(row, "gpu"));
    }
}

static void study_sweep(Json *items, const GPtrArray *sweep, const GPtrArray *platforms,
                        const char *axis)
{
    EACH (const GPtrArray, members, platforms) {
        for (int is_sent = 1; is_sent >= 0; is_sent--) {
            const char *platform = ((const Reading *)members->pdata[0])->platform;
            g_autoptr(Json) failed = json_object_new_array();
            g_autoptr(GArray) races = hold_races(sweep, axis, platform, is_sent, failed);
            if (races->len > 0) {
                add_item(items, races, failed, axis, is_sent);
            }
        }
    }
}

static int compare_values(Json *a, Json *b)
{
    if (json_is_number(a) != json_is_number(b)) {
        return json_is_number(a) ? -1 : 1;
    }
    if (!json_is_number(a)) {
        return strcmp(json_print(a), json_print(b));
    }
    const double difference = json_object_get_double(a) - json_object_get_double(b);
    return (difference > 0) - (difference < 0);
}

typedef struct {
    Json *params; /* all but the axis */
    GPtrArray *cases;
} Sweep;

static void sweep_free(void *data)
{
    Sweep *sweep = data;
    json_object_put(sweep->params);
    g_ptr_array_unref(sweep->cases);
    g_free(sweep);
}

/* By the first param that differs, and not by when each was measured. */
static int by_params(const void *left, const void *right)
{
    const Json *a = (*(Sweep *const *)left)->params;
    const Json *b = (*(Sweep *const *)right)->params;
    json_object_object_foreach (a, name, value) {
        const int order = compare_values(value, json_get(b, name));
        if (order != 0) {
            return order;
        }
    }
    return json_object_object_length(a) - json_object_object_length(b);
}

static GPtrArray *find_sweeps(const GPtrArray *cases, const char *axis)
{
    GPtrArray *sweeps = g_ptr_array_new_with_free_func(sweep_free);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (GPtrArray, members, cases) {
        g_autoptr(Json) params = other_params(members->pdata[0], axis);
        Sweep *sweep = g_hash_table_lookup(known, json_print(params));
        if (!sweep) {
            sweep = g_new(Sweep, 1);
            *sweep = (Sweep){json_object_get(params), g_ptr_array_new()};
            g_ptr_array_add(sweeps, sweep);
            g_hash_table_insert(known, g_strdup(json_print(params)), sweep);
        }
        g_ptr_array_add(sweep->cases, members);
    }
    g_ptr_array_sort(sweeps, by_params);
    return sweeps;
}

Json *crossover_study(const GPtrArray *readings, const char *axis)
{
    Json *items = json_object_new_array();
    g_autoptr(GPtrArray) cases = readings_group(readings, key_of_case);
    g_autoptr(GPtrArray) platforms = readings_group(readings, key_of_platform);
    g_autoptr(GPtrArray) sweeps = find_sweeps(cases, axis);
    EACH (const Sweep, sweep, sweeps) {
        study_sweep(items, sweep->cases, platforms, axis);
    }
    return items;
}
