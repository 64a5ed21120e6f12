/* How processes on one data directory tell each other that the database has news: they touch a
 * file. */
#ifndef WARPTREND_QUEUE_WAKE_H
#define WARPTREND_QUEUE_WAKE_H

#include "base/base.h"

#define WAKE_WORK "wake" /* jobs, messages or watches */
#define WAKE_RESULTS                                                                               \
    "wake-results" /* apart, so that a flood of results disturbs only the detector */

char *wake_path(const char *data_directory, const char *name);
void wake_send(const char *data_directory, const char *name);

typedef struct WakeListener WakeListener;

/* Calls back on GLib's main context, once for any number of wakes. `names` go up to NULL. */
WakeListener *wake_listen(const char *data_directory, const char *const *names,
                          void (*callback)(void *data), void *data, GError **error);
void wake_listener_free(WakeListener *listener);

#define WAKES(...) ((const char *const[]){__VA_ARGS__, NULL})

#endif
