/* One run of a watch on one device. docs/alerts.md gives the rules. */
#ifndef WARPTREND_WATCH_NIGHT_H
#define WARPTREND_WATCH_NIGHT_H

#include "store/store.h"
#include "watch/lab.h"

typedef struct {
    char *commit;
    GArray *runs;     /* int64_t: the ids of those that it stored */
    size_t undecided; /* series that are to be compared again */
} NightReport;

void night_report_clear(NightReport *report);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NightReport, night_report_clear)

/* `watch` is as store_get_watch answers it. What was found before an error is still announced. */
bool night_run(Lab *lab, Store *store, const Json *watch, const char *device, int64_t job,
               NightReport *report, GError **error);

#endif
