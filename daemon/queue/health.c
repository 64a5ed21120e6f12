#include "queue/health.h"

#include "host/locks.h"
#include "host/worker.h"
#include "store/site.h"

static const double probe_seconds = 60;
static HealthAnnouncer announce;

void health_set_announcer(HealthAnnouncer announcer)
{
    announce = announcer;
}

static Json *probe(const char *uuid, GError **error)
{
    g_autoptr(Worker) worker =
        worker_start(&(WorkerSpec){.visible_gpus = uuid, .inputs_fd = -1}, error);
    g_autoptr(Json) request = json_object_new_object();
    json_set_text(request, "uuid", uuid);
    json_set_text(request, "timer", "events");
    /* A kernel that has outlived its process is the very load that this is to find out about. */
    json_set_flag(request, "follows_own_work", true);
    return worker ? worker_call(worker, "probe", request, probe_seconds) : NULL;
}

static bool record(Store *store, const char *uuid, const char *problem, GError **error)
{
    g_autoptr(Json) message = json_object_new_object();
    json_set_format(message, "key", "health %s %" PRId64, uuid, g_get_real_time());
    json_set_text(message, "kind", "machine");
    json_set_format(message, "title", "%s on %s %s", uuid, g_get_host_name(),
                    problem ? "is set aside" : "is back in use");
    Json *lines = json_add_array(message, "lines");
    if (problem) {
        json_append_format(lines, "It failed a probe after a process on it was killed: %s.",
                           problem);
        json_append_text(
            lines,
            "Its jobs fail until it passes one. It may need a reset, which warptrend never does.");
    }
    say("%s", json_text(message, "title"));
    return store_begin(store, error) && store_end(store,
                                                  store_set_aside(store, uuid, problem, error) &&
                                                      announce(store, message, error),
                                                  error);
}

bool health_probe(Store *store, const char *uuid, GError **error)
{
    /* A GPU that someone is using is left alone, and nothing is learnt. */
    g_autoptr(Lock) lock = lock_try_device(uuid, NULL);
    g_autoptr(Json) reply = lock ? probe(uuid, error) : reply_new(REPLY_BUSY, "%s", "");
    g_autoptr(Json) known = reply ? store_list_set_aside(store, uuid, error) : NULL;
    if (!known) {
        return false;
    }
    const char *before = json_text(json_at(known, 0), "reason");
    const char *problem = reply_is(reply, REPLY_BUSY) ? before
                          : reply_is(reply, REPLY_OK) ? NULL
                                                      : json_text_or(reply, "reason", "");
    return (!before == !problem || record(store, uuid, problem, error)) &&
           (!problem || fail(error, ERROR_UNAVAILABLE, "%s is set aside: %s", uuid, problem));
}

bool health_review(Store *store, const char *uuid, GError **error)
{
    g_autoptr(Json) known = store_list_set_aside(store, uuid, error);
    return known && (json_length(known) == 0 || health_probe(store, uuid, error));
}
