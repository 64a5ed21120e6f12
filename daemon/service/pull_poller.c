#include "service/pull_poller.h"

#include "config/config.h"
#include "gate/gatekeeper.h"
#include "regressions/alerts.h"
#include "store/pull_requests.h"

enum { FAILED_POLLS_BEFORE_A_MESSAGE = 10 };

struct PullPoller {
    Json *settings;
    Gatekeeper keeper;
    GCancellable *stopping;
    GAsyncQueue *wakes;
    GThread *thread;
    int64_t failed_polls; /* in a row */
    char *last_problem;
};

static bool tell_operator(PullPoller *poller, const char *problem, GError **error)
{
    const Gatekeeper *keeper = &poller->keeper;
    if (g_strcmp0(problem, poller->last_problem) != 0) {
        say("the pull requests of %s: %s", keeper->watch, problem ? problem : "all is well again");
        g_free(poller->last_problem);
        poller->last_problem = g_strdup(problem);
    }
    if (!store_record_pull_poll(keeper->store, keeper->watch, problem, error)) {
        return false;
    }
    if (poller->failed_polls < FAILED_POLLS_BEFORE_A_MESSAGE) {
        return true;
    }
    const int64_t writes = store_count_writes(keeper->store);
    const bool is_added =
        alerts_report_missing(keeper->store, json_text(poller->settings, "project"), keeper->watch,
                              "pull requests", g_get_real_time(), problem, error);
    if (store_count_writes(keeper->store) != writes) {
        queue_wake(keeper->queue); /* which wakes this thread too */
    }
    return is_added;
}

static void take_turn(PullPoller *poller, bool is_poll)
{
    g_autoptr(GError) problem = NULL;
    if (is_poll) {
        gatekeeper_poll(&poller->keeper, &problem);
        poller->failed_polls = problem ? poller->failed_polls + 1 : 0;
    } else if (gatekeeper_report(&poller->keeper, &problem)) {
        return;
    }
    g_autoptr(GError) error = NULL;
    if (!g_cancellable_is_cancelled(poller->stopping) &&
        !tell_operator(poller, problem ? problem->message : NULL, &error)) {
        say("cannot note the pull requests of %s: %s", poller->keeper.watch, error->message);
    }
}

static void *work(void *data)
{
    PullPoller *poller = data;
    for (int64_t due = 0; !g_cancellable_is_cancelled(poller->stopping);) {
        const bool is_poll = g_get_monotonic_time() >= due;
        take_turn(poller, is_poll);
        if (is_poll) {
            const int64_t limit = forge_retry_after(poller->keeper.forge) * G_USEC_PER_SEC;
            due = g_get_monotonic_time() + MAX(poller->keeper.interval, limit);
        }
        const int64_t left = due - g_get_monotonic_time();
        g_async_queue_timeout_pop(poller->wakes, (guint64)MAX(left, 0));
    }
    return NULL;
}

PullPoller *pull_poller_start(const Queue *queue, Json *settings, GError **error)
{
    g_autoptr(PullPoller) poller = g_new(PullPoller, 1);
    *poller = (PullPoller){.settings = json_clone(settings),
                           .stopping = g_cancellable_new(),
                           .wakes = g_async_queue_new()};
    Gatekeeper *keeper = &poller->keeper;
    keeper->queue = queue;
    keeper->watch = json_text(poller->settings, "watch");
    keeper->public_url = json_text(poller->settings, "public_url");
    keeper->interval = (int64_t)(json_number(settings, "every") * G_USEC_PER_SEC);
    keeper->store = store_open(queue->data_directory, error);
    keeper->forge = keeper->store ? config_open_forge(settings, poller->stopping, error) : NULL;
    if (!keeper->forge) {
        return NULL;
    }
    if (!keeper->public_url) {
        say("There is no public_url, so the pull requests of %s get no links.", keeper->watch);
    }
    poller->thread = g_thread_new("pulls", work, poller);
    return g_steal_pointer(&poller);
}

void pull_poller_wake(PullPoller *poller)
{
    if (g_async_queue_length(poller->wakes) <= 0) {
        g_async_queue_push(poller->wakes, poller);
    }
}

void pull_poller_stop(PullPoller *poller)
{
    g_cancellable_cancel(poller->stopping);
    pull_poller_wake(poller);
    g_clear_pointer(&poller->thread, g_thread_join);
    g_clear_pointer(&poller->keeper.forge, forge_free);
    g_clear_pointer(&poller->keeper.store, store_close);
    g_async_queue_unref(poller->wakes);
    g_object_unref(poller->stopping);
    json_object_put(poller->settings);
    g_free(poller->last_problem);
    g_free(poller);
}
