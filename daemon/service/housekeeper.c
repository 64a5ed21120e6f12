#include "service/housekeeper.h"

#include "queue/health.h"
#include "service/retention.h"
#include "store/site.h"

enum { ROUNDS_BETWEEN_SWEEPS = 12 };
static const guint64 between_rounds = 5 * G_TIME_SPAN_MINUTE;

struct Housekeeper {
    const Queue *queue;
    Retention retention;
    Store *store;
    GAsyncQueue *stop;
    GThread *thread;
};

static void review_devices(const Housekeeper *housekeeper)
{
    g_autoptr(Json) devices = store_list_set_aside(housekeeper->store, NULL, NULL);
    JSON_EACH (device, devices) {
        if (health_probe(housekeeper->store, json_text(device, "device"), NULL)) {
            queue_wake(housekeeper->queue);
        }
    }
}

static void *work(void *data)
{
    const Housekeeper *housekeeper = data;
    unsigned round = 0;
    do {
        g_autoptr(GError) error = NULL;
        if (round++ % ROUNDS_BETWEEN_SWEEPS == 0 &&
            !retention_apply(housekeeper->queue, housekeeper->store, housekeeper->retention,
                             &error)) {
            say("cannot remove old files and logs: %s", error->message);
        }
        review_devices(housekeeper);
        if (store_is_shared_by_hosts(housekeeper->store)) {
            wake_send(housekeeper->queue->data_directory, WAKE_RESULTS);
        }
    } while (!g_async_queue_timeout_pop(housekeeper->stop, between_rounds));
    return NULL;
}

Housekeeper *housekeeper_start(const Queue *queue, const Json *retention, GError **error)
{
    g_autoptr(Store) store = store_open(queue->data_directory, error);
    /* A backup has no configuration to read it from. */
    if (!store || !store_set_fact(store, "files",
                                  queue->files_directory ? queue->files_directory : "", error)) {
        return NULL;
    }
    Housekeeper *housekeeper = g_new(Housekeeper, 1);
    *housekeeper = (Housekeeper){
        .queue = queue,
        .retention = {json_number_or(retention, "days", 90),
                      1e9 * json_number_or(retention, "gigabytes", 20)},
        .store = g_steal_pointer(&store),
        .stop = g_async_queue_new(),
    };
    housekeeper->thread = g_thread_new("housekeeper", work, housekeeper);
    return housekeeper;
}

void housekeeper_stop(Housekeeper *housekeeper)
{
    g_async_queue_push(housekeeper->stop, housekeeper);
    g_thread_join(housekeeper->thread);
    g_async_queue_unref(housekeeper->stop);
    store_close(housekeeper->store);
    g_free(housekeeper);
}
