#include "service/detector.h"

#include "regressions/detection.h"
#include "store/holds.h"

/* Each pass covers all that came meanwhile, so resting under a flood costs only a little delay. */
static const double rest_per_work = 4;
static const int64_t shortest_rest = 100 * G_TIME_SPAN_MILLISECOND;
static const int64_t longest_rest = 20 * G_TIME_SPAN_SECOND;

/* For the same reason it waits for a burst to end, though not for a flood to. */
static const int64_t lull = 100 * G_TIME_SPAN_MILLISECOND;
static const int64_t longest_burst = 5 * G_TIME_SPAN_SECOND;

/* Bounds the harm of a jump in the clock, and of a machine that slept. */
static const int64_t longest_sleep = 10 * G_TIME_SPAN_MINUTE;

struct Detector {
    const Queue *queue;
    Store *store;
    WakeListener *listener;
    GCancellable *cancellable;
    GThread *thread;
    GMutex mutex;
    GCond changed;
    bool has_work;
    int64_t first_wake; /* since the last pass */
    int64_t last_wake;
};

static void on_wake(void *data)
{
    Detector *detector = data;
    g_mutex_lock(&detector->mutex);
    detector->last_wake = g_get_monotonic_time();
    if (!detector->has_work) {
        detector->has_work = true;
        detector->first_wake = detector->last_wake;
        g_cond_signal(&detector->changed);
    }
    g_mutex_unlock(&detector->mutex);
}

/* `release` is the time of day at which a message has waited long enough, or 0. */
static bool await_work(Detector *detector, int64_t not_before, int64_t release)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&detector->mutex);
    while (!g_cancellable_is_cancelled(detector->cancellable)) {
        const int64_t calm = MIN(detector->last_wake + lull, detector->first_wake + longest_burst);
        const int64_t due = MAX(not_before, calm);
        const int64_t left = release - g_get_real_time();
        if (!detector->has_work && !release) {
            g_cond_wait(&detector->changed, &detector->mutex);
        } else if (!detector->has_work && left > 0) {
            g_cond_wait_until(&detector->changed, &detector->mutex,
                              g_get_monotonic_time() + MIN(left, longest_sleep));
        } else if (g_get_monotonic_time() < due) {
            g_cond_wait_until(&detector->changed, &detector->mutex, due);
        } else {
            detector->has_work = false;
            return true;
        }
    }
    return false;
}

static bool is_stopping(void *data)
{
    const Detector *detector = data;
    return g_cancellable_is_cancelled(detector->cancellable);
}

static bool catch_up(Detector *detector, int64_t *release, GError **error)
{
    const int64_t start = g_get_real_time();
    return detection_catch_up(detector->store, detector->cancellable, error) &&
           store_find_next_release(detector->store, start, release, error);
}

static void *work(void *data)
{
    Detector *detector = data;
    int64_t release = 0;
    for (int64_t not_before = 0; await_work(detector, not_before, release);) {
        const int64_t start = g_get_monotonic_time();
        g_autoptr(GError) error = NULL;
        const int64_t writes = store_count_writes(detector->store);
        if (!catch_up(detector, &release, &error) &&
            !g_cancellable_is_cancelled(detector->cancellable)) {
            say("cannot examine the new results: %s", error->message);
            on_wake(detector);
        }
        /* One write is the detector's own place; any more may be a message. */
        if (store_count_writes(detector->store) > writes + 1) {
            queue_wake(detector->queue);
        }
        const int64_t end = g_get_monotonic_time();
        const int64_t rest =
            error ? longest_rest : (int64_t)((double)(end - start) * rest_per_work);
        not_before = end + CLAMP(rest, shortest_rest, longest_rest);
    }
    return NULL;
}

Detector *detector_start(const Queue *queue, GError **error)
{
    g_autoptr(Detector) detector = g_new0(Detector, 1);
    detector->queue = queue;
    detector->cancellable = g_cancellable_new();
    detector->has_work = true;
    g_mutex_init(&detector->mutex);
    g_cond_init(&detector->changed);
    detector->store = store_open(queue->data_directory, error);
    if (detector->store) {
        store_stop_when(detector->store, is_stopping, detector);
    }
    /* A job that ends or is cancelled may be what a message was waiting for. */
    detector->listener = detector->store
                             ? wake_listen(queue->data_directory, WAKES(WAKE_RESULTS, WAKE_WORK),
                                           on_wake, detector, error)
                             : NULL;
    if (!detector->listener) {
        return NULL;
    }
    detector->thread = g_thread_new("detector", work, detector);
    return g_steal_pointer(&detector);
}

void detector_stop(Detector *detector)
{
    g_cancellable_cancel(detector->cancellable);
    g_mutex_lock(&detector->mutex);
    g_cond_signal(&detector->changed);
    g_mutex_unlock(&detector->mutex);
    g_clear_pointer(&detector->thread, g_thread_join);
    g_clear_pointer(&detector->listener, wake_listener_free);
    g_clear_pointer(&detector->store, store_close);
    g_object_unref(detector->cancellable);
    g_mutex_clear(&detector->mutex);
    g_cond_clear(&detector->changed);
    g_free(detector);
}
