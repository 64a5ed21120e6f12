/* Routes about the service and its machine. */
#include "api/handlers.h"

#include "jobs/devices.h"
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
    if (!rows) {
        return NULL;
    }
    GString *text = g_string_new(NULL);
    add_gauge(text, "jobs_queued", "Jobs that are waiting.", json_int(jobs, "queued"));
    add_gauge(text, "jobs_running", "Jobs that are running.", json_int(jobs, "running"));
    add_gauge(text, "series", "Series in the database.", json_int(rows, "series"));
    add_gauge(text, "runs", "Runs in the database.", json_int(rows, "runs"));
    add_gauge(text, "results", "Results in the database.", json_int(rows, "results"));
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
    Json *benchmarks = jobs ? store_list_benchmarks(call->store, error) : NULL;
    if (!benchmarks) {
        return NULL;
    }
    g_autoptr(Json) devices = devices_list();
    Json *overview = json_object_new_object();
    json_set_text(overview, "version", WARPTREND_VERSION);
    json_set(overview, "devices", json_object_get(json_get(devices, "items")));
    json_copy(overview, devices, "gpu_problem");
    json_set(overview, "jobs", g_steal_pointer(&jobs));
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
