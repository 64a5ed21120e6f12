/* The route that a dashboard polls. It reads no series' history, and so is always quick. */
#include "api/handlers.h"

#include "regressions/alerts.h"
#include "store/catalog.h"
#include "store/outbox.h"
#include "store/regressions.h"
#include "store/watches.h"
#include "watch/watch.h"

enum { BENCHMARKS = 30, REGRESSIONS = 10, IMPROVEMENTS = 5, MESSAGES = 5 };

/* Takes over `value`, which is NULL after an error. */
static bool put(Json *overview, const char *key, Json *value)
{
    json_set(overview, key, value);
    return value != NULL;
}

static Json *list_open(Store *store, const char *project, const char *kinds, int64_t limit,
                       GError **error)
{
    const RegressionFilter filter = {
        .project = project, .states = OPEN_STATES, .kinds = kinds, .is_by_time = true};
    g_autoptr(Json) list = store_list_regressions(store, &filter, (Page){.limit = limit}, error);
    JSON_EACH (regression, json_get(list, "items")) {
        alerts_describe(regression);
    }
    return json_object_get(json_get(list, "items"));
}

static Json *describe_undelivered(Store *store, const char *project, GError **error)
{
    g_autoptr(Json) counts = store_count_undelivered(store, project, error);
    g_autoptr(Json) list =
        counts ? store_list_messages(store, true, project, (Page){.limit = MESSAGES}, error) : NULL;
    if (!list) {
        return NULL;
    }
    int64_t pending = 0;
    int64_t failed = 0;
    JSON_EACH (count, counts) {
        pending += json_int(count, "pending");
        failed += json_int(count, "failed");
    }
    Json *undelivered = json_object_new_object();
    json_set_int(undelivered, "pending", pending);
    json_set_int(undelivered, "failed", failed);
    json_set(undelivered, "messages", json_object_get(json_get(list, "items")));
    return undelivered;
}

static Json *list_redacted_watches(Store *store, const char *project, GError **error)
{
    g_autoptr(Json) all = store_list_watches(store, error);
    Json *watches = all ? json_object_new_array() : NULL;
    JSON_EACH (watch, all) {
        if (!project || json_text_is(watch, "project", project)) {
            watch_redact(watch);
            json_append(watches, json_object_get(watch));
        }
    }
    return watches;
}

static bool add_benchmarks(Json *overview, Store *store, const char *project, GError **error)
{
    const BenchmarkFilter filter = {.project = project};
    g_autoptr(GArray) keys = store_list_benchmarks(store, &filter, 0, BENCHMARKS + 1, error);
    if (!keys) {
        return false;
    }
    Json *items = json_add_array(overview, "benchmarks");
    for (guint i = 0; i < MIN(keys->len, BENCHMARKS); i++) {
        if (!store_show_benchmark(store, g_array_index(keys, BenchmarkKey, i).id, 0, items,
                                  error)) {
            return false;
        }
    }
    json_set(overview, "more_benchmarks", NULL);
    if (keys->len > BENCHMARKS) {
        json_set_format(overview, "more_benchmarks", "%" PRId64,
                        g_array_index(keys, BenchmarkKey, BENCHMARKS - 1).id);
    }
    return true;
}

Json *get_overview(Call *call, GError **error)
{
    Store *store = call->store;
    const char *project = call_query(call, "project");
    g_autoptr(Json) devices = get_devices(call, error);
    g_autoptr(Json) overview = json_object_new_object();
    bool is_synthetic;
    if (!devices || !store_get_flag(store, "synthetic", &is_synthetic, error) ||
        !put(overview, "jobs", store_count_jobs(store, error)) ||
        !put(overview, "totals", store_get_totals(store, project, error)) ||
        !put(overview, "alerts", store_count_regressions(store, project, error)) ||
        !put(overview, "regressions",
             list_open(store, project, "slower,failure,machine", REGRESSIONS, error)) ||
        !put(overview, "improvements",
             list_open(store, project, "improvement", IMPROVEMENTS, error)) ||
        !put(overview, "undelivered", describe_undelivered(store, project, error)) ||
        !put(overview, "watches", list_redacted_watches(store, project, error)) ||
        !add_benchmarks(overview, store, project, error)) {
        return NULL;
    }
    json_set_text(overview, "version", WARPTREND_VERSION);
    json_set_flag(overview, "synthetic", is_synthetic);
    json_set(overview, "devices", json_object_get(json_get(devices, "items")));
    json_copy(overview, devices, "gpu_problem");
    return g_steal_pointer(&overview);
}
