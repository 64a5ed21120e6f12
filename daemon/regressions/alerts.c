#include "regressions/alerts.h"

#include "base/times.h"
#include "base/wording.h"
#include "outbox/outbox.h"
#include "regressions/spread.h"
#include "store/regressions.h"
#include "store/watches.h"

enum { DIGEST_LENGTH = 20 };

G_GNUC_PRINTF(2, 3)
static Json *message_new(const char *kind, const char *key_format, ...)
{
    va_list arguments;
    va_start(arguments, key_format);
    g_autofree char *key = g_strdup_vprintf(key_format, arguments);
    va_end(arguments);
    Json *message = json_object_new_object();
    json_set_text(message, "key", key);
    json_set_text(message, "kind", kind);
    json_add_array(message, "lines");
    json_add_array(message, "links");
    return message;
}

static void add_link(Json *message, const char *label, const char *path)
{
    Json *link = json_append_object(json_get(message, "links"));
    json_set_text(link, "label", label);
    json_set_text(link, "path", path);
}

static Json *message_about(const Json *regression, const char *kind)
{
    static const char *const shared[] = {"id",     "kind",      "state",     "commit",
                                         "branch", "last_good", "first_bad", "ratio",
                                         "series", "worst",     "devices"};
    const int64_t id = json_int(regression, "id");
    g_autofree char *path = g_strdup_printf("#/regressions/%" PRId64, id);
    Json *message = message_new(kind, "%s/%" PRId64, kind, id);
    json_copy(message, regression, "project");
    add_link(message, "Chart", path);
    Json *data = json_add_object(message, "data");
    for (size_t i = 0; i < G_N_ELEMENTS(shared); i++) {
        json_set(data, shared[i], json_object_get(json_get(regression, shared[i])));
    }
    json_copy(data, json_get(regression, "evidence"), "author");
    json_copy(data, json_get(regression, "evidence"), "files");
    return message;
}

Json *alerts_get_regression(Store *store, int64_t id, GError **error)
{
    g_autoptr(Json) regression = store_get_regression(store, id, error);
    if (!regression || !spread_add(store, regression, error)) {
        return NULL;
    }
    alerts_describe(regression);
    return g_steal_pointer(&regression);
}

bool alerts_report_regression(Store *store, int64_t id, GError **error)
{
    g_autoptr(Json) regression = alerts_get_regression(store, id, error);
    if (!regression) {
        return false;
    }
    const RegressionKind kind = regression_kind_from_name(json_text(regression, "kind"));
    g_autoptr(Json) message =
        message_about(regression, kind == KIND_SLOWER ? "regression" : regression_kind_names[kind]);
    json_copy(message, regression, "title");
    json_copy(message, regression, "lines");
    json_copy(message, regression, "command");
    if (kind != KIND_IMPROVEMENT) {
        g_autofree char *path = g_strdup_printf("#/regressions/%" PRId64 "?do=acknowledged", id);
        add_link(message, "Acknowledge", path);
    }
    return outbox_add(store, message, error) && store_mark_announced(store, id, error);
}

bool alerts_report_fixed(Store *store, int64_t id, const char *note, GError **error)
{
    g_autoptr(Json) regression = alerts_get_regression(store, id, error);
    if (!regression) {
        return false;
    }
    g_autoptr(Json) message = message_about(regression, "fixed");
    json_set_format(message, "title", "Fixed: %s", json_text(regression, "title"));
    json_append_text(json_get(message, "lines"), note);
    spread_describe(json_get(message, "lines"), regression);
    return outbox_add(store, message, error);
}

static char *local_date(int64_t time)
{
    g_autoptr(GDateTime) moment = g_date_time_new_from_unix_local(time / G_USEC_PER_SEC);
    return g_date_time_format(moment, "%F");
}

bool alerts_report_missing(Store *store, const char *project, const char *name, const char *device,
                           int64_t time, const char *why, GError **error)
{
    g_autofree char *date = local_date(time);
    g_autoptr(Json) message = message_new("missing", "missing/%s/%s/%.200s", date, device, name);
    json_set_text(message, "project", project);
    json_set_format(message, "title", "The run of %s on %s did not complete", name, device);
    json_append_text(json_get(message, "lines"), why);
    add_link(message, "Jobs", "#/jobs");
    return outbox_add(store, message, error);
}

static bool list_in_digest(Store *store, const char *kinds, int64_t since, Json *lines,
                           GError **error)
{
    const RegressionFilter filter = {
        .states = OPEN_STATES, .kinds = kinds, .omits_backfilled = true};
    g_autoptr(Json) list =
        store_list_regressions(store, &filter, (Page){.limit = DIGEST_LENGTH}, error);
    JSON_EACH (regression, json_get(list, "items")) {
        int64_t created = 0;
        if (time_from_json(regression, "created", &created, NULL) && created >= since) {
            alerts_describe(regression);
            json_append_format(lines, "#%" PRId64 " %s (%s)", json_int(regression, "id"),
                               json_text(regression, "title"), json_text(regression, "state"));
        }
    }
    if (since == 0 && json_get(list, "next")) {
        json_append_format(lines, "Those are the newest %d.", DIGEST_LENGTH);
    }
    return list != NULL;
}

bool alerts_send_digest(Store *store, GError **error)
{
    const int64_t now = g_get_real_time();
    g_autofree char *date = local_date(now);
    g_autoptr(Json) counts = store_count_regressions(store, NULL, error);
    g_autoptr(Json) watches = counts ? store_list_watches(store, error) : NULL;
    g_autoptr(Json) message = message_new("digest", "digest/%s", date);
    Json *lines = json_get(message, "lines");
    const int64_t open = json_int(counts, "open");
    json_set_format(message, "title", "warptrend on %s: %" PRId64 " open regression%s", date, open,
                    open == 1 ? "" : "s");
    JSON_EACH (watch, watches) {
        JSON_EACH (state, json_get(watch, "states")) {
            if (!json_flag(state, "wanted")) {
                continue;
            }
            json_append_format(
                lines, "%s on %s: the run of %.10s is %s%s%s.", json_text(watch, "name"),
                json_text(state, "device"), json_text(state, "time"), json_text(state, "state"),
                json_text(state, "error") ? ": " : "", json_text_or(state, "error", ""));
        }
    }
    add_link(message, "Dashboard", "");
    const size_t start = json_length(lines);
    if (!watches || !list_in_digest(store, "slower,failure,machine", 0, lines, error)) {
        return false;
    }
    const int64_t listed = (int64_t)(json_length(lines) - start);
    if (listed <= DIGEST_LENGTH && listed < open) {
        json_append_format(lines, "Old steps from a backfill, not listed: %" PRId64 ".",
                           open - listed);
    }
    return list_in_digest(store, "improvement", now - G_TIME_SPAN_DAY, lines, error) &&
           outbox_add(store, message, error);
}
