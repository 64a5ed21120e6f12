#include "service/scheduler.h"

#include "base/times.h"
#include "executors/roster.h"
#include "frontends/front_end.h"
#include "regressions/alerts.h"
#include "service/pull_poller.h"
#include "source/suite.h"
#include "store/catalog.h"
#include "store/pull_requests.h"
#include "store/watches.h"
#include "watch/placement.h"
#include "watch/tip_poller.h"
#include "watch/watch.h"

/* Bounds the harm of a jump in the clock, and of a machine that slept. */
static const int64_t longest_sleep = G_TIME_SPAN_HOUR;
static const int64_t retry_pause = 10 * G_TIME_SPAN_MINUTE;

struct Scheduler {
    const Queue *queue;
    bool is_demo; /* whose watch has no repository */
    WakeListener *listener;
    GThread *thread;

    /* From the main loop to the thread. */
    GMutex mutex;
    GCond changed;
    Json *new_plan;
    bool is_woken;
    bool is_stopping;

    /* The thread's own. */
    Store *store;
    Json *plan; /* the configuration's "schedules", "digest" and "pull_requests" */
    int64_t next_digest;
    TipPoller *poller;
    GPtrArray *pull_pollers;
    bool has_their_plan;
};

/* Something that runs again and again on one device: a watch, or a schedule's benchmark. */
typedef struct {
    ScheduleKey key;
    const Json *plan; /* the watch or the schedule */
    Json *request;
    const char *project;
} Routine;

static Json *benchmark_request(const Json *shared, const char *benchmark)
{
    Json *request = json_object_new_object();
    json_merge(request, shared);
    json_set_text(request, "benchmark", benchmark);
    json_set_flag(request, "allow_empty", true);
    return request;
}

static Json *queue_on(const Queue *queue, Store *store, Json *request, const char *device,
                      GError **error)
{
    json_set_text(request, "device", device);
    return queue_add(queue, store, request, PRIORITY_SCHEDULED, error);
}

bool scheduler_measure_suite(const Queue *queue, GError **error)
{
    g_autoptr(Store) store = store_open(queue->data_directory, error);
    g_auto(GStrv) names = suite_list();
    g_autoptr(Json) devices = roster_list();
    for (char **name = names; store && *name; name++) {
        JSON_EACH (device, json_get(devices, "items")) {
            if (json_text(device, "executor")) {
                continue;
            }
            g_autoptr(Json) request = benchmark_request(NULL, *name);
            g_autoptr(Json) job = queue_on(queue, store, request, json_text(device, "id"), error);
            if (!job) {
                return false;
            }
        }
    }
    return store != NULL;
}

static bool has_own_gpu(const Json *devices)
{
    JSON_EACH (device, devices) {
        if (json_text_is(device, "kind", "gpu") && !json_text(device, "executor")) {
            return true;
        }
    }
    return false;
}

/* The GPU with the fewest routines: one of this machine's, if it has any. */
static char *choose_gpu(Scheduler *scheduler, GError **error)
{
    g_autoptr(Json) devices = roster_list();
    const bool takes_any = !has_own_gpu(json_get(devices, "items"));
    const char *chosen = NULL;
    int64_t fewest = INT64_MAX;
    JSON_EACH (device, json_get(devices, "items")) {
        int64_t count;
        if (!store_count_scheduled(scheduler->store, json_text(device, "id"), &count, error)) {
            return NULL;
        }
        const bool may_serve = takes_any || !json_text(device, "executor");
        if (json_text_is(device, "kind", "gpu") && may_serve && count < fewest) {
            chosen = json_text(device, "id");
            fewest = count;
        }
    }
    return chosen ? g_strdup(chosen)
                  : fail_null(error, ERROR_UNAVAILABLE, "there is no GPU: %s",
                              json_text(devices, "gpu_problem"));
}

static int64_t next_daily(int64_t after, int minutes)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    return time_next_daily(after, minutes, zone);
}

static int64_t interval_of(const Json *plan)
{
    double seconds = json_number(plan, "every");
    if (json_text(plan, "every") && !interval_parse(json_text(plan, "every"), &seconds, NULL)) {
        seconds = 86400;
    }
    return (int64_t)(seconds * G_USEC_PER_SEC);
}

static const char *measured_commit(const Json *watch, const char *device)
{
    JSON_EACH (state, json_get(watch, "states")) {
        if (json_text_is(state, "device", device)) {
            return json_text(state, "commit");
        }
    }
    return NULL;
}

/* Counted from when it was last queued, so that any number of missed nights make one. */
static int64_t due_time(Scheduler *scheduler, const Json *plan, const Json *last, int64_t now,
                        bool *is_only_poll)
{
    const int64_t queued = json_int(last, "created");
    int minutes = 0;
    if (!last || queued > now) {
        return now;
    }
    if (json_text(plan, "at") && time_of_day_parse(json_text(plan, "at"), &minutes, NULL)) {
        return next_daily(queued, minutes);
    }
    if (!json_flag(plan, "each_commit")) {
        return queued + interval_of(plan);
    }
    if (json_text_is(last, "state", "failed") && !json_flag(last, "has_result")) {
        return queued + MAX(interval_of(plan), retry_pause);
    }
    /* An unreachable remote is worth a job, which records that and tells people. */
    const Tip tip = tip_poller_ask(scheduler->poller, plan, interval_of(plan));
    const bool is_fresh = tip.asked > queued;
    const bool has_moved =
        tip.commit && g_strcmp0(tip.commit, measured_commit(plan, json_text(last, "device"))) != 0;
    if ((tip.has_failed && is_fresh) ||
        (has_moved && (is_fresh || json_flag(last, "has_result")))) {
        tip_poller_forget(scheduler->poller, plan);
        return now;
    }
    *is_only_poll = true;
    return MAX(tip.asked + interval_of(plan), now + G_TIME_SPAN_SECOND);
}

static bool report_missing(Scheduler *scheduler, const Routine *routine, int64_t time,
                           const char *why, GError **error)
{
    const ScheduleKey *key = &routine->key;
    const int64_t writes = store_count_writes(scheduler->store);
    const bool is_added = alerts_report_missing(scheduler->store, routine->project, key->schedule,
                                                key->wanted_device, time, why, error);
    if (store_count_writes(scheduler->store) != writes) {
        queue_wake(scheduler->queue);
    }
    return is_added;
}

/* Queues it if it is due, and says when to look again. */
static bool visit(Scheduler *scheduler, const Routine *routine, int64_t *next, GError **error)
{
    const int64_t now = g_get_real_time();
    g_autoptr(Json) found = store_find_scheduled(scheduler->store, &routine->key, error);
    const Json *last = json_at(found, 0);
    *next = now + retry_pause;
    if (!found || json_text_is(last, "state", "queued") || json_text_is(last, "state", "running")) {
        return found != NULL;
    }
    /* A failure that left gaps in a run has had its own alert. */
    if (json_text(last, "error") && !json_flag(last, "has_run") &&
        !report_missing(scheduler, routine, json_int(last, "created"), json_text(last, "error"),
                        error)) {
        return false;
    }
    bool is_only_poll = false;
    const int64_t due = due_time(scheduler, routine->plan, last, now, &is_only_poll);
    if (due > now || is_only_poll) {
        *next = due;
        return true;
    }
    /* Two cards of one model differ by more than many regressions, so it stays on its first. */
    const char *wanted = routine->key.wanted_device;
    g_autofree char *device = !last && strcmp(wanted, "gpu") == 0
                                  ? choose_gpu(scheduler, error)
                                  : g_strdup(json_text_or(last, "device", wanted));
    g_autoptr(Json) job =
        device ? queue_on(scheduler->queue, scheduler->store, routine->request, device, error)
               : NULL;
    return job && store_set_scheduled(scheduler->store, &routine->key, json_text(job, "device"),
                                      json_int(job, "id"), error);
}

static Json *wanted_devices(const Json *plan, bool adds_cpu)
{
    g_autoptr(Json) devices = roster_list();
    const Json *present = json_get(devices, "items");
    Json *wanted = json_object_new_array();
    JSON_EACH (name, json_get(plan, "devices")) {
        const bool is_all = strcmp(json_object_get_string(name), "all") == 0;
        JSON_EACH (device, is_all ? present : NULL) {
            json_append_text(wanted, json_text(device, "id"));
        }
        if (!is_all) {
            json_append(wanted, json_object_get(name));
        }
    }
    if (json_length(wanted) == 0) {
        /* A driver that breaks overnight must not move a watch to the CPU in silence. */
        bool has_gpu = has_own_gpu(present);
        JSON_EACH (state, json_get(plan, "states")) {
            has_gpu |= !device_id_is_cpu(json_text(state, "device"));
        }
        if (adds_cpu || !has_gpu) {
            json_append_text(wanted, "cpu");
        }
        if (has_gpu) {
            json_append_text(wanted, "gpu");
        }
    }
    return wanted;
}

static int64_t visit_devices(Scheduler *scheduler, Routine routine, const Json *devices)
{
    int64_t earliest = INT64_MAX;
    JSON_EACH (device, devices) {
        routine.key.wanted_device = json_object_get_string(device);
        g_autoptr(GError) error = NULL;
        int64_t next;
        if (!visit(scheduler, &routine, &next, &error)) {
            say("cannot queue %s %s: %s", routine.key.schedule, routine.key.benchmark,
                error->message);
            report_missing(scheduler, &routine, g_get_real_time(), error->message, NULL);
        }
        earliest = MIN(earliest, next);
    }
    return earliest;
}

static int64_t visit_watch(Scheduler *scheduler, const Json *watch)
{
    const char *name = json_text(watch, "name");
    g_autoptr(Json) request = json_object_new_object();
    json_set_text(request, "kind", "watch");
    json_set_text(request, "watch", name);
    const Routine routine = {{name, "", NULL}, watch, request, json_text(watch, "project")};
    g_autoptr(Json) devices = wanted_devices(watch, false);
    g_autoptr(GError) error = NULL;
    const bool is_reviewed = placement_review(scheduler->store, watch, devices, &error);
    const int64_t next = visit_devices(scheduler, routine, devices);
    if (!is_reviewed || !placement_publish(scheduler->store, watch, devices, &error)) {
        say("cannot note the devices of %s: %s", name, error->message);
        return MIN(next, g_get_real_time() + retry_pause);
    }
    return next;
}

static int64_t visit_all(Scheduler *scheduler)
{
    int64_t earliest = INT64_MAX;
    JSON_EACH (schedule, json_get(scheduler->plan, "schedules")) {
        const Json *shared = json_get(schedule, "request");
        JSON_EACH (item, json_get(schedule, "benchmarks")) {
            const char *benchmark = json_object_get_string(item);
            g_autoptr(Json) request = benchmark_request(shared, benchmark);
            const Routine routine = {{json_text(schedule, "name"), benchmark, NULL},
                                     schedule,
                                     request,
                                     json_text_or(shared, "project", "default")};
            g_autoptr(Json) devices =
                wanted_devices(schedule, !front_end_for_path(benchmark)->finds_its_device);
            const int64_t next = visit_devices(scheduler, routine, devices);
            earliest = MIN(earliest, next);
        }
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) watches = store_list_watches(scheduler->store, &error);
    JSON_EACH (watch, scheduler->is_demo ? NULL : watches) {
        const int64_t next = visit_watch(scheduler, watch);
        earliest = MIN(earliest, next);
    }
    if (!watches) {
        say("cannot read the watches: %s", error->message);
    }
    return watches ? earliest : g_get_real_time() + retry_pause;
}

static void send_digest_if_due(Scheduler *scheduler)
{
    const int64_t now = g_get_real_time();
    if (now < scheduler->next_digest) {
        return;
    }
    g_autoptr(GError) error = NULL;
    if (!alerts_send_digest(scheduler->store, &error)) {
        say("cannot write the digest: %s", error->message);
    }
    scheduler->next_digest =
        error ? now + retry_pause : next_daily(now, (int)json_int(scheduler->plan, "digest"));
    queue_wake(scheduler->queue);
}

/* Today's, which is sent late if the daemon was down. */
static int64_t first_digest(const Json *plan)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    const int64_t since_midnight = g_date_time_get_hour(now) * G_TIME_SPAN_HOUR +
                                   (g_date_time_get_minute(now) + 1) * G_TIME_SPAN_MINUTE;
    return json_get(plan, "digest")
               ? next_daily(g_get_real_time() - since_midnight, (int)json_int(plan, "digest"))
               : INT64_MAX;
}

/* After the watches have been visited, which settles their devices. */
static void visit_pull_requests(Scheduler *scheduler)
{
    EACH (PullPoller, poller, scheduler->pull_pollers) {
        pull_poller_wake(poller);
    }
    if (scheduler->has_their_plan || !scheduler->plan) {
        return;
    }
    g_ptr_array_set_size(scheduler->pull_pollers, 0);
    g_autoptr(GError) error = NULL;
    store_drop_ungated_pulls(scheduler->store, &error);
    JSON_EACH (settings, json_get(scheduler->plan, "pull_requests")) {
        PullPoller *poller = error ? NULL : pull_poller_start(scheduler->queue, settings, &error);
        if (poller) {
            g_ptr_array_add(scheduler->pull_pollers, poller);
        }
    }
    scheduler->has_their_plan = !error;
    if (error) {
        say("cannot follow pull requests: %s", error->message);
    } else {
        queue_wake(scheduler->queue); /* for the jobs that were cancelled */
    }
}

/* Until it is woken, or for that long. Answers whether to go on. */
static bool rest(Scheduler *scheduler, int64_t span)
{
    const int64_t until = g_get_monotonic_time() + CLAMP(span, 0, longest_sleep) + 1;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scheduler->mutex);
    while (!scheduler->is_woken &&
           g_cond_wait_until(&scheduler->changed, &scheduler->mutex, until)) {
    }
    scheduler->is_woken = false;
    if (scheduler->new_plan) {
        json_object_put(scheduler->plan);
        scheduler->plan = g_steal_pointer(&scheduler->new_plan);
        scheduler->next_digest = first_digest(scheduler->plan);
        scheduler->has_their_plan = false;
    }
    return !scheduler->is_stopping;
}

static void *work(void *data)
{
    Scheduler *scheduler = data;
    for (int64_t next = INT64_MAX; rest(scheduler, next - g_get_real_time());) {
        send_digest_if_due(scheduler);
        const int64_t visit_again = visit_all(scheduler);
        visit_pull_requests(scheduler);
        next = MIN(visit_again, scheduler->next_digest);
    }
    return NULL;
}

static void on_wake(void *data)
{
    Scheduler *scheduler = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scheduler->mutex);
    scheduler->is_woken = true;
    g_cond_signal(&scheduler->changed);
}

Scheduler *scheduler_start(const Queue *queue, GError **error)
{
    g_autoptr(Scheduler) scheduler = g_new(Scheduler, 1);
    *scheduler = (Scheduler){.queue = queue,
                             .store = store_open(queue->data_directory, error),
                             .next_digest = INT64_MAX,
                             .poller = tip_poller_new(queue),
                             .pull_pollers =
                                 g_ptr_array_new_with_free_func((GDestroyNotify)pull_poller_stop)};
    g_mutex_init(&scheduler->mutex);
    g_cond_init(&scheduler->changed);
    if (!scheduler->store ||
        !store_get_flag(scheduler->store, "synthetic", &scheduler->is_demo, error)) {
        return NULL;
    }
    scheduler->listener =
        wake_listen(queue->data_directory, WAKES(WAKE_WORK), on_wake, scheduler, error);
    if (!scheduler->listener) {
        return NULL;
    }
    scheduler->thread = g_thread_new("scheduler", work, scheduler);
    return g_steal_pointer(&scheduler);
}

bool scheduler_configure(Scheduler *scheduler, const Json *config, GError **error)
{
    g_autoptr(Store) store = store_open(scheduler->queue->data_directory, error);
    if (!store || !watch_configure(store, json_get(config, "watches"), error)) {
        return false;
    }
    g_autoptr(Json) plan = json_object_new_object();
    json_copy(plan, config, "schedules");
    json_copy(plan, config, "digest");
    json_copy(plan, config, "pull_requests");
    g_mutex_lock(&scheduler->mutex);
    json_object_put(scheduler->new_plan);
    scheduler->new_plan = json_clone(plan);
    g_mutex_unlock(&scheduler->mutex);
    queue_wake(scheduler->queue);
    return true;
}

void scheduler_stop(Scheduler *scheduler)
{
    g_mutex_lock(&scheduler->mutex);
    scheduler->is_stopping = true;
    g_mutex_unlock(&scheduler->mutex);
    on_wake(scheduler);
    g_clear_pointer(&scheduler->thread, g_thread_join);
    g_clear_pointer(&scheduler->listener, wake_listener_free);
    tip_poller_free(scheduler->poller);
    g_ptr_array_unref(scheduler->pull_pollers);
    json_object_put(scheduler->plan);
    json_object_put(scheduler->new_plan);
    g_clear_pointer(&scheduler->store, store_close);
    g_mutex_clear(&scheduler->mutex);
    g_cond_clear(&scheduler->changed);
    g_free(scheduler);
}
