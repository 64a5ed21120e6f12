#include "analysis/crossover.h"

const char *const part_names[PARTS] = {
    [PART_ALLOCATION] = "allocation", [PART_UPLOAD] = "upload",
    [PART_CONVERSION] = "conversion", [PART_SUBMIT] = "submit",
    [PART_KERNEL] = "kernel",         [PART_WAITING] = "waiting",
    [PART_ROUND_TRIP] = "round_trip", [PART_READBACK] = "readback",
};

typedef struct {
    const Reading *reading;
    double time;
    double parts[PARTS]; /* of a GPU's time; NaN for those that it does not have */
} Entrant;

typedef struct {
    double size;
    Entrant cpu;
    Entrant gpu;
} Race;

typedef struct {
    double fixed;
    double slope;
} Line;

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
 * time as everywhere in a study. Leaves out the sizes that only one side has. */
static GArray *hold_races(const GPtrArray *cases, const char *axis, const char *platform,
                          bool is_sent)
{
    GArray *races = g_array_new(false, false, sizeof(Race));
    EACH (const GPtrArray, members, cases) {
        Race race = {.cpu.time = NAN, .gpu.time = NAN};
        EACH (const Reading, reading, members) {
            if (reading->kind == DEVICE_CPU && takes_lead(reading, &race.cpu)) {
                race.cpu = enter_cpu(reading, is_sent);
            } else if (reading->kind == DEVICE_GPU && strcmp(reading->platform, platform) == 0 &&
                       takes_lead(reading, &race.gpu)) {
                race.gpu = enter_gpu(reading, is_sent);
            }
            race.size = json_number(reading->params, axis);
        }
        if (!isnan(race.cpu.time + race.gpu.time) && race.size > 0) {
            g_array_append_val(races, race);
        }
    }
    g_array_sort(races, by_size);
    return races;
}

/* Least squares of the relative errors, since the times span decades. Neither term is negative. */
static Line fit(const GArray *races, bool of_gpu, bool by_bytes)
{
    double ones = 0;
    double xs = 0;
    double one_squares = 0;
    double x_squares = 0;
    double products = 0;
    for (guint i = 0; i < races->len; i++) {
        const Race *race = &g_array_index(races, Race, i);
        const Entrant *entrant = of_gpu ? &race->gpu : &race->cpu;
        const double one = 1 / entrant->time;
        const double x =
            one * (by_bytes ? json_number(entrant->reading->result, "bytes") : race->size);
        ones += one;
        xs += x;
        one_squares += one * one;
        x_squares += x * x;
        products += one * x;
    }
    const double determinant = one_squares * x_squares - products * products;
    if (!(determinant > 1e-12 * one_squares * x_squares)) {
        return (Line){NAN, NAN};
    }
    const Line line = {(ones * x_squares - xs * products) / determinant,
                       (xs * one_squares - ones * products) / determinant};
    if (line.fixed < 0) {
        return (Line){0, xs / x_squares};
    }
    return line.slope < 0 ? (Line){ones / one_squares, 0} : line;
}

static Line report_fit(const GArray *races, bool of_gpu, Json *object)
{
    const Line line = fit(races, of_gpu, false);
    json_set_number(object, "fixed", line.fixed);
    json_set_number(object, "per_item", line.slope);
    json_set_number(object, "per_byte", fit(races, of_gpu, true).slope);
    return line;
}

static void conclude_never(Json *item, const char *axis, Line cpu, Line gpu)
{
    json_set_text(item, "outcome", "never");
    json_set_text(item, "reason",
                  isnan(gpu.slope)        ? NULL
                  : gpu.slope < cpu.slope ? "dispatch"
                                          : "bandwidth");
    g_autofree char *fixed = duration_text(gpu.fixed);
    g_autofree char *why =
        isnan(gpu.slope) ? g_strdup("one size cannot tell why")
        : gpu.slope < cpu.slope
            ? g_strdup_printf("its fixed dispatch cost of %s would be repaid from about %s=%.0f",
                              fixed, axis, json_number(item, "smallest_batch"))
            : g_strdup_printf("it has no bandwidth to gain, since each further item costs it %.2g "
                              "times the CPU's",
                              gpu.slope / cpu.slope);
    json_set_format(item, "sentence",
                    "The GPU never takes the lead for good in the measured range: %s.", why);
}

static void conclude(Json *item, const GArray *races, const char *axis)
{
    const Line cpu = report_fit(races, false, json_add_object(item, "cpu_fit"));
    const Line gpu = report_fit(races, true, json_add_object(item, "gpu_fit"));
    const double batch = fmax(ceil((gpu.fixed - cpu.fixed) / (cpu.slope - gpu.slope)), 1);
    json_set_number(item, "smallest_batch", gpu.slope < cpu.slope ? batch : NAN);
    json_set(item, "size", NULL);
    json_set(item, "reason", NULL);

    const Race *all = &g_array_index(races, Race, 0);
    size_t first_win = races->len;
    while (first_win > 0 && all[first_win - 1].gpu.time < all[first_win - 1].cpu.time) {
        first_win--;
    }
    if (first_win == races->len) {
        conclude_never(item, axis, cpu, gpu);
    } else if (first_win == 0) {
        json_set_text(item, "outcome", "always");
        json_set_number(item, "size", all->size);
        json_set_format(item, "sentence", "The GPU wins at every measured size, from %s=%.15g.",
                        axis, all->size);
    } else {
        /* Between two sizes each time is a fixed cost plus a slope, and so is their difference. */
        const Race *loss = &all[first_win - 1];
        const Race *win = &all[first_win];
        const double behind = loss->gpu.time - loss->cpu.time;
        const double ahead = win->cpu.time - win->gpu.time;
        const double size = loss->size + (win->size - loss->size) * behind / (behind + ahead);
        json_set_text(item, "outcome", "crosses");
        json_set_number(item, "size", size);
        json_set_format(item, "sentence",
                        "The GPU wins from about %s=%.*f: it loses at %.15g and wins at %.15g.",
                        axis, size < 10 ? 2 : 0, size, loss->size, win->size);
    }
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

static void add_item(Json *items, const GArray *races, const char *axis, bool is_sent)
{
    const Reading *first = g_array_index(races, Race, 0).gpu.reading;
    Json *item = json_append_object(items);
    json_set_text(item, "device", first->platform);
    json_set(item, "params", other_params(first, axis));
    json_set_text(item, "regime", is_sent ? "sent" : "resident");
    conclude(item, races, axis);
    Json *sizes = json_add_array(item, "sizes");
    for (guint i = 0; i < races->len; i++) {
        const Race *race = &g_array_index(races, Race, i);
        Json *row = json_append_object(sizes);
        json_set_number(row, "size", race->size);
        report_entrant(&race->cpu, json_add_object(row, "cpu"));
        report_entrant(&race->gpu, json_add_object(row, "gpu"));
    }
}

static void study_sweep(Json *items, const GPtrArray *sweep, const GPtrArray *platforms,
                        const char *axis)
{
    EACH (const GPtrArray, members, platforms) {
        for (int is_sent = 1; is_sent >= 0; is_sent--) {
            g_autoptr(GArray) races =
                hold_races(sweep, axis, ((const Reading *)members->pdata[0])->platform, is_sent);
            if (races->len > 0) {
                add_item(items, races, axis, is_sent);
            }
        }
    }
}

Json *crossover_study(const GPtrArray *readings, const char *axis)
{
    Json *items = json_object_new_array();
    g_autoptr(GPtrArray) cases = readings_group(readings, key_of_case);
    g_autoptr(GPtrArray) platforms = readings_group(readings, key_of_platform);
    g_autoptr(GPtrArray) sweeps = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_params = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (GPtrArray, members, cases) {
        g_autoptr(Json) params = other_params(members->pdata[0], axis);
        GPtrArray *sweep = g_hash_table_lookup(by_params, json_print(params));
        if (!sweep) {
            sweep = g_ptr_array_new();
            g_ptr_array_add(sweeps, sweep);
            g_hash_table_insert(by_params, g_strdup(json_print(params)), sweep);
        }
        g_ptr_array_add(sweep, members);
    }
    EACH (const GPtrArray, sweep, sweeps) {
        study_sweep(items, sweep, platforms, axis);
    }
    return items;
}
