#include "service/tender.h"

#include "executors/allocation.h"
#include "executors/roster.h"
#include "executors/session.h"

static const double unsettled_seconds = 30;
static const double settled_seconds = 600;

struct Tender {
    const Queue *queue;
    GCancellable *stopping;
    GPtrArray *threads; /* one for each executor, so that a silent one holds up no other */
};

typedef struct {
    const Tender *tender;
    const Executor *executor;
} Charge;

static bool survey(const Charge *charge, GError **error)
{
    const Allocation host = {.executor = charge->executor, .cancellable = charge->tender->stopping};
    g_autoptr(GError) failure = NULL;
    g_autoptr(Session) session = session_open(&host, &failure);
    roster_note(charge->executor, session ? json_get(session->greeting, "devices") : NULL,
                session ? NULL : failure->message);
    return propagate_if_set(error, &failure);
}

/* `holds_any` is set if a job that has not ended has one, since it may be cancelled while it waits
 * in the queue. */
static bool release_ended(const Charge *charge, bool *holds_any, GError **error)
{
    const Executor *executor = charge->executor;
    const Queue *queue = charge->tender->queue;
    g_auto(GStrv) names = executor->type->list(executor, charge->tender->stopping, error);
    g_autoptr(Store) store = names ? store_open(queue->data_directory, error) : NULL;
    g_autofree char *site = store ? queue_site(queue, store, error) : NULL;
    for (char **name = names; site && *name; name++) {
        const int64_t id = allocation_job(site, *name);
        bool has_ended = false;
        if (id && (!store_job_has_ended(store, id, &has_ended, error) ||
                   (has_ended && !executor->type->release(executor, *name, error)))) {
            return false;
        }
        *holds_any |= id && !has_ended;
    }
    return site != NULL;
}

static void *tend(void *data)
{
    g_autofree Charge *charge = data;
    const bool is_host = executor_is_host(charge->executor);
    Workspace resting = {.cancellable = charge->tender->stopping};
    double pause = settled_seconds;
    for (bool was_well = true;;) {
        g_autoptr(GError) error = NULL;
        bool holds_any = false;
        const bool is_well =
            is_host ? survey(charge, &error) : release_ended(charge, &holds_any, &error);
        if (is_well && is_host) {
            queue_wake(charge->tender->queue); /* `all` may now mean more */
            return NULL;
        }
        if (!is_well && was_well && workspace_may_continue(&resting, NULL)) {
            say("Executor %s: %s", executor_label(charge->executor), error->message);
        }
        if (is_well) {
            pause = holds_any ? unsettled_seconds : settled_seconds;
        } else {
            /* A host may shut out whoever fails to log in again and again. */
            pause = was_well ? unsettled_seconds : fmin(2 * pause, settled_seconds);
        }
        was_well = is_well;
        if (!workspace_sleep(&resting, pause, NULL)) {
            return NULL;
        }
    }
}

Tender *tender_start(const Queue *queue)
{
    Tender *tender = g_new(Tender, 1);
    *tender = (Tender){queue, g_cancellable_new(), g_ptr_array_new()};
    for (size_t i = 0; roster_executor(i); i++) {
        const Charge charge = {tender, roster_executor(i)};
        g_ptr_array_add(tender->threads,
                        g_thread_new("tender", tend, g_memdup2(&charge, sizeof charge)));
    }
    return tender;
}

void tender_stop(Tender *tender)
{
    g_cancellable_cancel(tender->stopping);
    EACH (GThread, thread, tender->threads) {
        g_thread_join(thread);
    }
    g_ptr_array_unref(tender->threads);
    g_object_unref(tender->stopping);
    g_free(tender);
}
