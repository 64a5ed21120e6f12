/*
 * GLib's locks are made of futexes, which ThreadSanitizer cannot see inside a library that was
 * built without it. These wrappers, linked into its build alone, tell it what they guarantee.
 */
#include <glib.h>
#include <sanitizer/tsan_interface.h>

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp,
 * bugprone-macro-parentheses, readability-identifier-naming) */
#define WRAP(result, name, parameters, body)                                                       \
    result __real_##name parameters;                                                               \
    result __wrap_##name parameters;                                                               \
    result __wrap_##name parameters body

WRAP(void, g_mutex_lock, (GMutex * mutex), {
    __real_g_mutex_lock(mutex);
    __tsan_acquire(mutex);
})

WRAP(void, g_mutex_unlock, (GMutex * mutex), {
    __tsan_release(mutex);
    __real_g_mutex_unlock(mutex);
})

WRAP(void, g_cond_wait, (GCond * condition, GMutex *mutex), {
    __tsan_release(mutex);
    __real_g_cond_wait(condition, mutex);
    __tsan_acquire(mutex);
})

WRAP(gboolean, g_cond_wait_until, (GCond * condition, GMutex *mutex, gint64 time), {
    __tsan_release(mutex);
    const gboolean was_signalled = __real_g_cond_wait_until(condition, mutex, time);
    __tsan_acquire(mutex);
    return was_signalled;
})

WRAP(void, g_async_queue_push_front, (GAsyncQueue * queue, void *item), {
    __tsan_release(item);
    __real_g_async_queue_push_front(queue, item);
})

WRAP(void *, g_async_queue_pop, (GAsyncQueue * queue), {
    void *item = __real_g_async_queue_pop(queue);
    __tsan_acquire(item);
    return item;
})
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp, bugprone-macro-parentheses,
 * readability-identifier-naming) */
