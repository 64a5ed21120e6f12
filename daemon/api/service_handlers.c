/* Routes about the service and its machine. */
#include "api/handlers.h"

#include "base/times.h"
#include "executors/roster.h"
#include "service/doctor.h"
#include "store/history.h"
#include "store/outbox.h"
#include "store/regressions.h"
#include "store/series.h"
#include "store/site.h"
#include "store/watches.h"
#include "store/withholding.h"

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

static char *escape_label(const char *value)
{
    GString *escaped = g_string_new(value);
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, "\"", "\\\"", 0);
    g_string_replace(escaped, "\n", "\\n", 0);
    return g_string_free(escaped, false);
}

static void add_deliveries(GString *text, const Json *counts, const char *state, const char *help)
{
    g_autofree char *name = g_strconcat("deliveries_", state, NULL);
    declare_gauge(text, name, help);
    JSON_EACH (count, counts) {
        g_autofree char *channel = escape_label(json_text(count, "channel"));
        g_string_append_printf(text, "warptrend_%s{channel=\"%s\"} %" PRId64 "\n", name, channel,
                               json_int(count, state));
    }
}

/* A watch's name needs no escaping. A device that has never given a timing is infinitely late. */
static void add_watch_age(GString *text, const Json *watch, const char *device)
{
    int64_t time = 0;
    JSON_EACH (state, json_get(watch, "states")) {
        if (json_text_is(state, "device", device)) {
            time_from_json(state, "last_good", &time, NULL);
        }
    }
    g_autofree char *label = escape_label(device);
    g_autofree char *age = g_strdup_printf("%" PRId64, (g_get_real_time() - time) / G_USEC_PER_SEC);
    g_string_append_printf(text,
                           "warptrend_watch_last_good_age_seconds{watch=\"%s\",device=\"%s\"} %s\n",
                           json_text(watch, "name"), label, time ? age : "+Inf");
}

static void add_watch_ages(GString *text, const Json *watches)
{
    declare_gauge(text, "watch_last_good_age_seconds", "Time since a watch last gave a timing.");
    JSON_EACH (watch, watches) {
        const Json *devices = json_get(watch, "wanted_devices");
        JSON_EACH (device, devices) {
            add_watch_age(text, watch, json_object_get_string(device));
        }
        if (json_length(devices) == 0) {
            add_watch_age(text, watch, "");
        }
    }
}

Json *get_metrics(Call *call, GError **error)
{
    g_autoptr(Json) jobs = store_count_jobs(call->store, error);
    g_autoptr(Json) rows = jobs ? store_count_rows(call->store, error) : NULL;
    g_autoptr(Json) alerts = rows ? store_count_regressions(call->store, NULL, error) : NULL;
    g_autoptr(Json) watches = alerts ? store_list_watches(call->store, error) : NULL;
    g_autoptr(Json) undelivered =
        watches ? store_count_undelivered(call->store, NULL, error) : NULL;
    int64_t unseen;
    if (!undelivered || !store_count_unseen(call->store, &unseen, error)) {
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
    add_deliveries(text, undelivered, "pending", "Messages that a channel has yet to take.");
    add_deliveries(text, undelivered, "failed", "Messages that were given up, and not dismissed.");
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

Json *get_devices(Call *call, GError **error)
{
    /* This may take a while, so it comes before the first read. */
    g_autoptr(Json) devices = roster_list();
    g_autoptr(Json) unwell = store_list_set_aside(call->store, NULL, error);
    if (!unwell) {
        return NULL;
    }
    JSON_EACH (device, json_get(devices, "items")) {
        /* It quotes what ssh, or the host, has printed. */
        if (json_text(device, "problem") && call_withholds_source(call)) {
            json_set_text(device, "problem", WITHHELD);
        }
        JSON_EACH (entry, unwell) {
            if (json_text_is(entry, "device", json_text(device, "id"))) {
                json_set_flag(device, "set_aside", true);
            }
        }
    }
    Json *page = call_short_list(call, json_object_get(json_get(devices, "items")), error);
    if (page) {
        json_copy(page, devices, "gpu_problem");
    }
    return page;
}

Json *post_doctor(Call *call, GError **error)
{
    (void)call;
    (void)error;
    return doctor_examine();
}
