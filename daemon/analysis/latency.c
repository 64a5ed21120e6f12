#include "analysis/latency.h"

typedef struct {
    const Reading *reading;
    double batch;
    double latency;    /* ns for one batch */
    double throughput; /* queries a second */
} Point;

static double batch_of(const Reading *reading)
{
    return json_number(reading->params, "batch");
}

static double queries_of(const Reading *reading)
{
    const double given = json_number(json_get(reading->result, "params"), "queries_per_call");
    return given > 0 ? given : batch_of(reading);
}

/* How many batches one call answers. */
static double batches_of(const Reading *reading)
{
    return batch_of(reading) > 0 ? ceil(queries_of(reading) / batch_of(reading)) : 1;
}

static Json *params_held_equal(const Reading *reading)
{
    Json *params = json_object_new_object();
    json_merge(params, reading->params);
    json_object_object_del(params, "batch");
    return params;
}

static char *key_of_sweep(const Reading *reading)
{
    g_autoptr(Json) params = params_held_equal(reading);
    return g_strdup(json_print(params));
}

/* Whoever waits for a GPU's answer also waits for the launch and for the news that it is done. */
static Point point_of(const Reading *reading)
{
    const double round_trip = reading_phase(reading, "round_trip");
    const double time = round_trip > 0 ? round_trip : reading->time;
    return (Point){reading, batch_of(reading), time / batches_of(reading),
                   1e9 * queries_of(reading) / time};
}

static int by_batch_then_latency(const void *left, const void *right)
{
    const Point *a = left;
    const Point *b = right;
    if (a->batch != b->batch) {
        return a->batch < b->batch ? -1 : 1;
    }
    return (a->latency > b->latency) - (a->latency < b->latency);
}

static bool exceeds_noise(double lead, const Point *a, const Point *b)
{
    return log(lead) > hypot(a->reading->uncertainty, b->reading->uncertainty);
}

static bool beats(const Point *a, const Point *b)
{
    if (a->latency > b->latency || a->throughput < b->throughput) {
        return false;
    }
    return exceeds_noise(fmax(b->latency / a->latency, a->throughput / b->throughput), a, b);
}

static bool is_unbeaten(const Point *point, const GArray *points)
{
    for (guint i = 0; i < points->len; i++) {
        if (beats(&g_array_index(points, Point, i), point)) {
            return false;
        }
    }
    return true;
}

/* The points are sorted. */
static bool is_fastest_of_device(const Point *point, const GArray *points)
{
    for (const Point *other = &g_array_index(points, Point, 0); other < point; other++) {
        if (other->batch == point->batch &&
            strcmp(other->reading->platform, point->reading->platform) == 0) {
            return false;
        }
    }
    return true;
}

static void report_point(const Point *point, const GArray *points, Json *object)
{
    reading_describe(point->reading, object);
    json_set_number(object, "batch", point->batch);
    json_set_number(object, "latency", point->latency);
    json_set_number(object, "throughput", point->throughput);
    json_set_flag(object, "fastest", is_fastest_of_device(point, points));
    json_set_flag(object, "unbeaten", is_unbeaten(point, points));
}

static void report_missing(const Reading *reading, Json *object)
{
    reading_describe(reading, object);
    json_object_object_del(object, "time");
    json_copy(object, reading->params, "batch");
    json_set_text(object, "status", status_name(reading->status));
}

char *throughput_text(double throughput)
{
    return g_strdup_printf(throughput < 100 ? "%.3g" : "%.0f", throughput);
}

static double latency_of(const Point *point)
{
    return point->latency;
}

static double time_per_query(const Point *point)
{
    return 1 / point->throughput;
}

static bool is_same_entrant(const Reading *a, const Reading *b)
{
    return strcmp(a->variant, b->variant) == 0 && strcmp(a->platform, b->platform) == 0;
}

/* The point that costs least. `other_than` may be NULL. */
static const Point *find_best(const GArray *points, double (*cost)(const Point *),
                              const Reading *other_than)
{
    const Point *best = NULL;
    for (guint i = 0; i < points->len; i++) {
        const Point *point = &g_array_index(points, Point, i);
        if (other_than && is_same_entrant(point->reading, other_than)) {
            continue;
        }
        if (!best || cost(point) < cost(best) || beats(point, best)) {
            best = point;
        }
    }
    return best;
}

static char *describe_best(const GArray *points, double (*cost)(const Point *))
{
    const Point *best = find_best(points, cost, NULL);
    const Point *next = find_best(points, cost, best->reading);
    g_autofree char *latency = duration_text(best->latency);
    g_autofree char *throughput = throughput_text(best->throughput);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s on %s at batch=%.15g, with %s and %s queries a second",
                    best->reading->variant, best->reading->platform, best->batch, latency,
                    throughput);
    if (next && !exceeds_noise(cost(next) / cost(best), best, next)) {
        g_string_append_printf(text, "; %s on %s is within the noise", next->reading->variant,
                               next->reading->platform);
    }
    return g_string_free(text, false);
}

static char *conclude(const GArray *points)
{
    if (points->len == 0) {
        return g_strdup("No variant has a right result.");
    }
    g_autofree char *quickest = describe_best(points, latency_of);
    g_autofree char *busiest = describe_best(points, time_per_query);
    return strcmp(quickest, busiest) == 0
               ? g_strdup_printf("Lowest latency and highest throughput: %s.", quickest)
               : g_strdup_printf("Lowest latency: %s. Highest throughput: %s.", quickest, busiest);
}

static void report_sweep(const GPtrArray *sweep, Json *item)
{
    json_set(item, "params", params_held_equal(sweep->pdata[0]));
    Json *missing = json_add_array(item, "missing");
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(Point));
    EACH (const Reading, reading, sweep) {
        if (reading->status != STATUS_OK) {
            report_missing(reading, json_append_object(missing));
        } else if (reading->time > 0) {
            const Point point = point_of(reading);
            g_array_append_val(points, point);
        }
    }
    g_array_sort(points, by_batch_then_latency);
    Json *reported = json_add_array(item, "points");
    for (guint i = 0; i < points->len; i++) {
        report_point(&g_array_index(points, Point, i), points, json_append_object(reported));
    }
    g_autofree char *sentence = conclude(points);
    json_set_text(item, "sentence", sentence);
}

static bool varies_batch(const GPtrArray *sweep)
{
    const Reading *first = sweep->pdata[0];
    EACH (const Reading, reading, sweep) {
        if (batch_of(reading) != batch_of(first)) {
            return true;
        }
    }
    return false;
}

Json *latency_study(const GPtrArray *readings)
{
    g_autoptr(GPtrArray) batched = g_ptr_array_new();
    EACH (Reading, reading, readings) {
        if (batch_of(reading) > 0) {
            g_ptr_array_add(batched, reading);
        }
    }
    Json *items = json_object_new_array();
    g_autoptr(GPtrArray) sweeps = readings_group(batched, key_of_sweep);
    EACH (const GPtrArray, sweep, sweeps) {
        if (varies_batch(sweep)) {
            report_sweep(sweep, json_append_object(items));
        }
    }
    return items;
}

static void divide(Json *object, const char *const *keys, double divisor)
{
    for (; *keys; keys++) {
        if (json_get(object, *keys)) {
            json_set_number(object, *keys, json_number(object, *keys) / divisor);
        }
    }
}

/* The other phases are about the data that all batches share. */
static void append_one_batch(Json *results, const Reading *reading)
{
    static const char *const figures[] = {"value", "low", "high", "bytes", "flops", NULL};
    static const char *const phases[] = {"submit", "kernel", "round_trip", "readback", NULL};
    Json *result = json_append_object(results);
    json_merge(result, reading->result);
    divide(result, figures, batches_of(reading));
    if (json_get(reading->result, "phases")) {
        Json *own = json_add_object(result, "phases");
        json_merge(own, json_get(reading->result, "phases"));
        divide(own, phases, batches_of(reading));
    }
}

GPtrArray *readings_of_one_batch(const GPtrArray *readings, Json *results)
{
    EACH (const Reading, reading, readings) {
        append_one_batch(results, reading);
    }
    GPtrArray *divided = readings_new(results);
    for (guint i = 0; i < divided->len; i++) {
        ((Reading *)divided->pdata[i])->uncertainty =
            ((const Reading *)readings->pdata[i])->uncertainty;
    }
    return divided;
}
