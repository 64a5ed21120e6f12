#include "workflows/scheduler.h"

#include "jobs/devices.h"
#include "jobs/source.h"

struct Scheduler {
    const Queue *queue;
    Store *store;
    Json *schedules;
    guint timer;
};

static Json *queue_benchmark(Scheduler *scheduler, const Json *shared, const char *benchmark,
                             const char *device, GError **error)
{
    g_autoptr(Json) request = json_object_new_object();
    json_merge(request, shared);
    json_set_text(request, "benchmark", benchmark);
    json_set_text(request, "device", device);
    json_set_flag(request, "allow_empty", true);
    return queue_add(scheduler->queue, scheduler->store, request, PRIORITY_SCHEDULED, error);
}

bool scheduler_measure_suite(Scheduler *scheduler, GError **error)
{
    g_auto(GStrv) names = suite_list();
    g_autoptr(Json) devices = devices_list();
    for (char **name = names; *name; name++) {
        JSON_EACH (device, json_get(devices, "items")) {
            g_autoptr(Json) job =
                queue_benchmark(scheduler, NULL, *name, json_text(device, "id"), error);
            if (!job) {
                return false;
            }
        }
    }
    return true;
}

/* The GPU with the fewest scheduled benchmarks. */
static char *choose_gpu(Scheduler *scheduler, GError **error)
{
    g_autoptr(Json) devices = devices_list();
    const char *chosen = NULL;
    int64_t fewest = INT64_MAX;
    JSON_EACH (device, json_get(devices, "items")) {
        int64_t count;
        if (!store_count_scheduled(scheduler->store, json_text(device, "id"), &count, error)) {
            return NULL;
        }
        if (json_text_is(device, "kind", "gpu") && count < fewest) {
            chosen = json_text(device, "id");
            fewest = count;
        }
    }
    return chosen ? g_strdup(chosen)
                  : fail_null(error, ERROR_UNAVAILABLE, "there is no GPU: %s",
                              json_text(devices, "gpu_problem"));
}

/* Queues it if it is due, and says in how many seconds it will next be. */
static bool visit(Scheduler *scheduler, const Json *schedule, const ScheduleKey *key, double *wait,
                  GError **error)
{
    *wait = json_number(schedule, "every");
    g_autoptr(Json) found = store_find_scheduled(scheduler->store, key, error);
    if (!found) {
        return false;
    }
    const Json *last = json_at(found, 0);
    const double age = (double)(g_get_real_time() - json_int(last, "created")) / G_USEC_PER_SEC;
    if (last && age >= 0 && age < *wait) {
        *wait -= age;
        return true;
    }
    if (json_flag(last, "is_pending")) {
        return true;
    }
    /* Two cards of one model differ by more than many regressions, so it stays on its first. */
    const bool is_free_to_choose = !last && strcmp(key->wanted_device, "gpu") == 0;
    g_autofree char *device = is_free_to_choose
                                  ? choose_gpu(scheduler, error)
                                  : g_strdup(json_text_or(last, "device", key->wanted_device));
    g_autoptr(Json) job = device ? queue_benchmark(scheduler, json_get(schedule, "request"),
                                                   key->benchmark, device, error)
                                 : NULL;
    return job && store_set_scheduled(scheduler->store, key, json_text(job, "device"),
                                      json_int(job, "id"), error);
}

static Json *wanted_devices(const Json *schedule)
{
    g_autoptr(Json) devices = devices_list();
    const Json *present = json_get(devices, "items");
    Json *wanted = json_object_new_array();
    JSON_EACH (name, json_get(schedule, "devices")) {
        const bool is_all = strcmp(json_object_get_string(name), "all") == 0;
        JSON_EACH (device, is_all ? present : NULL) {
            json_append_text(wanted, json_text(device, "id"));
        }
        if (!is_all) {
            json_append(wanted, json_object_get(name));
        }
    }
    if (json_length(wanted) == 0) {
        json_append_text(wanted, "cpu");
        if (json_length(present) > 1) {
            json_append_text(wanted, "gpu");
        }
    }
    return wanted;
}

static double visit_schedule(Scheduler *scheduler, const Json *schedule)
{
    g_autoptr(Json) devices = wanted_devices(schedule);
    double shortest_wait = INFINITY;
    JSON_EACH (benchmark, json_get(schedule, "benchmarks")) {
        JSON_EACH (device, devices) {
            const ScheduleKey key = {json_text(schedule, "name"), json_object_get_string(benchmark),
                                     json_object_get_string(device)};
            g_autoptr(GError) error = NULL;
            double wait;
            if (!visit(scheduler, schedule, &key, &wait, &error)) {
                say("schedule \"%s\" cannot queue %s: %s", key.schedule, key.benchmark,
                    error->message);
            }
            shortest_wait = MIN(shortest_wait, wait);
        }
    }
    return shortest_wait;
}

static gboolean on_due(void *data)
{
    Scheduler *scheduler = data;
    double wait = 86400; /* also bounds the harm of a jump in the clock */
    JSON_EACH (schedule, scheduler->schedules) {
        wait = fmin(wait, visit_schedule(scheduler, schedule));
    }
    scheduler->timer = g_timeout_add((guint)(wait * 1000) + 1, on_due, scheduler);
    return G_SOURCE_REMOVE;
}

Scheduler *scheduler_start(const Queue *queue, Json *schedules, GError **error)
{
    Store *store = store_open(queue->data_directory, error);
    if (!store) {
        return NULL;
    }
    Scheduler *scheduler = g_new(Scheduler, 1);
    *scheduler = (Scheduler){queue, store, json_object_get(schedules), 0};
    if (json_length(schedules) > 0) {
        scheduler->timer = g_idle_add(on_due, scheduler);
    }
    return scheduler;
}

void scheduler_stop(Scheduler *scheduler)
{
    g_clear_handle_id(&scheduler->timer, g_source_remove);
    json_object_put(scheduler->schedules);
    store_close(scheduler->store);
    g_free(scheduler);
}
