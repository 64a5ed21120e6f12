/* Routes about the service and its machine. */
#include "api/handlers.h"

#include "base/times.h"
#include "host/devices.h"
#include "regressions/alerts.h"
#include "service/doctor.h"
#include "store/catalog.h"
#include "store/history.h"
#include "store/regressions.h"
#include "store/series.h"
#include "store/site.h"
#include "store/watches.h"
#include "watch/watch.h"

enum { OVERVIEW_BENCHMARKS = 30, OVERVIEW_REGRESSIONS = 10, OVERVIEW_IMPROVEMENTS = 5 };

Json *get_health(Call *call, GError **error)
{
    g_autoptr(Json) jobs = store_count_jobs(call->store, error);
    Json *health = jobs ? json_object_new_object() : NULL;
    if (health) {
        json_set_text(health, "status", "ok");
    }
    return health;
}

static void declare_gauge(GString *text, const char *name, const char *help)
{
    g_string_append_printf(text, "# HELP warptrend_%s %s\n", name, help);
    g_string_append_printf(text, "# TYPE warptrend_%s gauge\n", name);
}

static void add_gauge(GString *text, const char *name, const char *help, int64_t value)
{
    declare_gauge(text, name, help);
    g_string_append_printf(text, "warptrend_%s %" PRId64 "\n", name, value);
}

/* Names of watches and devices need no escaping. One that has never run is infinitely late. */
static void add_watch_ages(GString *text, const Json *watches)
{
    declare_gauge(text, "watch_last_good_age_seconds", "Time since a watch last gave a timing.");
    JSON_EACH (watch, watches) {
        const Json *states = json_get(watch, "states");
        for (size_t i = 0; i < MAX(json_length(states), 1); i++) {
            int64_t time = 0;
            time_from_json(json_at(states, i), "last_good", &time, NULL);
            g_autofree char *age =
                g_strdup_printf("%" PRId64, (g_get_real_time() - time) / G_USEC_PER_SEC);
            g_string_append_printf(
                text, "warptrend_watch_last_good_age_seconds{watch=\"%s\",device=\"%s\"} %s\n",
                json_text(watch, "name"), json_text_or(json_at(states, i), "device", ""),
                time ? age : "+Inf");
        }
    }
}

Json *get_metrics(Call *call, GError **error)
{
    g_autoptr(Json) jobs = store_count_jobs(call->store, error);
    g_autoptr(Json) rows = jobs ? store_count_rows(call->store, error) : NULL;
    g_autoptr(Json) alerts = rows ? store_count_regressions(call->store, error) : NULL;
    g_autoptr(Json) watches = alerts ? store_list_watches(call->store, error) : NULL;
    int64_t unseen;
    if (!watches || !store_count_unseen(call->store, &unseen, error)) {
        return NULL;
    }
    GString *text = g_string_new(NULL);
    add_gauge(text, "jobs_queued", "Jobs that are waiting.", json_int(jobs, "queued"));
    add_gauge(text, "jobs_running", "Jobs that are running.", json_int(jobs, "running"));
    add_gauge(text, "series", "Series in the database.", json_int(rows, "series"));
    add_gauge(text, "runs", "Runs in the database.", json_int(rows, "runs"));
    add_gauge(text, "results", "Results in the database.", json_int(rows, "results"));
    add_gauge(text, "results_unexamined", "Results that the detector has yet to see.", unseen);
    add_gauge(text, "regressions_open", "Regressions that are open.", json_int(alerts, "open"));
    add_gauge(text, "alerts", "Regressions that people were told of.", json_int(alerts, "alerts"));
    add_gauge(text, "alerts_dismissed", "Alerts that people dismissed.",
              json_int(alerts, "dismissed"));
    add_watch_ages(text, watches);
    call->response.bytes = g_string_free_to_bytes(text);
    call->response.content_type = "text/plain; version=0.0.4; charset=utf-8";
    return NULL;
}

Json *get_openapi(Call *call, GError **error)
{
    call_send_resource(call, "schema/openapi.json", error);
    return NULL;
}

/* Takes over `value`, which is NULL after an error. */
static bool put(Json *overview, const char *key, Json *value)
{
    json_set(overview, key, value);
    return value != NULL;
}

static Json *list_open(Store *store, const char *kinds, int64_t limit, GError **error)
{
    const RegressionFilter filter = {.states = OPEN_STATES, .kinds = kinds};
    g_autoptr(Json) list = store_list_regressions(store, &filter, (Page){.limit = limit}, error);
    JSON_EACH (regression, json_get(list, "items")) {
        alerts_describe(regression);
    }
    return json_object_get(json_get(list, "items"));
}

Json *get_devices(Call *call, GError **error)
{
    g_autoptr(Json) unwell = store_list_set_aside(call->store, NULL, error);
    Json *devices = unwell ? devices_list() : NULL;
    JSON_EACH (device, json_get(devices, "items")) {
        JSON_EACH (entry, unwell) {
            if (json_text_is(entry, "device", json_text(device, "id"))) {
                json_set_flag(device, "set_aside", true);
            }
        }
    }
    return devices;
}

Json *get_overview(Call *call, GError **error)
{
    Store *store = call->store;
    g_autoptr(Json) devices = get_devices(call, error);
    if (!devices) {
        return NULL;
    }
    g_autoptr(Json) overview = json_object_new_object();
    g_autoptr(Json) benchmarks = store_list_benchmarks(store, &(BenchmarkFilter){0},
                                                       (Page){.limit = OVERVIEW_BENCHMARKS}, error);
    bool is_synthetic;
    if (!benchmarks || !store_get_flag(store, "synthetic", &is_synthetic, error) ||
        !put(overview, "jobs", store_count_jobs(store, error)) ||
        !put(overview, "totals", store_get_totals(store, error)) ||
        !put(overview, "alerts", store_count_regressions(store, error)) ||
        !put(overview, "regressions",
             list_open(store, "slower,failure,machine", OVERVIEW_REGRESSIONS, error)) ||
        !put(overview, "improvements",
             list_open(store, "improvement", OVERVIEW_IMPROVEMENTS, error)) ||
        !put(overview, "watches", store_list_watches(store, error))) {
        return NULL;
    }
    JSON_EACH (watch, json_get(overview, "watches")) {
        watch_redact(watch);
    }
    json_set_text(overview, "version", WARPTREND_VERSION);
    json_set_flag(overview, "synthetic", is_synthetic);
    json_set(overview, "devices", json_object_get(json_get(devices, "items")));
    json_copy(overview, devices, "gpu_problem");
    json_set(overview, "benchmarks", json_object_get(json_get(benchmarks, "items")));
    json_set(overview, "more_benchmarks", json_object_get(json_get(benchmarks, "next")));
    return g_steal_pointer(&overview);
}

Json *post_doctor(Call *call, GError **error)
{
    (void)call;
    (void)error;
    return doctor_examine();
}
