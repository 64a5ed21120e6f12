/* Routes about the service and its machine. */
#include "api/handlers.h"

#include "jobs/devices.h"
#include "store/history.h"
#include "store/regressions.h"
#include "store/series.h"
#include "workflows/doctor.h"

Json *get_health(Call *call, GError **error)
{
    g_autoptr(Json) jobs = store_count_jobs(call->store, error);
    Json *health = jobs ? json_object_new_object() : NULL;
    if (health) {
        json_set_text(health, "status", "ok");
    }
    return health;
}

static void add_gauge(GString *text, const char *name, const char *help, int64_t value)
{
    g_string_append_printf(text, "# HELP warptrend_%s %s\n", name, help);
    g_string_append_printf(text, "# TYPE warptrend_%s gauge\n", name);
    g_string_append_printf(text, "warptrend_%s %" PRId64 "\n", name, value);
}

Json *get_metrics(Call *call, GError **error)
{
    g_autoptr(Json) jobs = store_count_jobs(call->store, error);
    g_autoptr(Json) rows = jobs ? store_count_rows(call->store, error) : NULL;
    g_autoptr(Json) alerts = rows ? store_count_regressions(call->store, error) : NULL;
    int64_t unseen;
    if (!alerts || !store_count_unseen(call->store, &unseen, error)) {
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
    call->response.bytes = g_string_free_to_bytes(text);
    call->response.content_type = "text/plain; version=0.0.4; charset=utf-8";
    return NULL;
}

Json *get_openapi(Call *call, GError **error)
{
    call_send_resource(call, "schema/openapi.json", error);
    return NULL;
}

Json *get_overview(Call *call, GError **error)
{
    g_autoptr(Json) jobs = store_count_jobs(call->store, error);
    g_autoptr(Json) alerts = jobs ? store_count_regressions(call->store, error) : NULL;
    Json *benchmarks = alerts ? store_list_benchmarks(call->store, error) : NULL;
    if (!benchmarks) {
        return NULL;
    }
    g_autoptr(Json) devices = devices_list();
    Json *overview = json_object_new_object();
    json_set_text(overview, "version", WARPTREND_VERSION);
    json_set(overview, "devices", json_object_get(json_get(devices, "items")));
    json_copy(overview, devices, "gpu_problem");
    json_set(overview, "jobs", g_steal_pointer(&jobs));
    json_set(overview, "alerts", g_steal_pointer(&alerts));
    json_set(overview, "benchmarks", benchmarks);
    return overview;
}

Json *get_devices(Call *call, GError **error)
{
    (void)call;
    (void)error;
    return devices_list();
}

Json *post_doctor(Call *call, GError **error)
{
    (void)call;
    (void)error;
    return doctor_examine();
}
