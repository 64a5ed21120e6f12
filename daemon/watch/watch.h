/* A watch's definition, which docs/alerts.md describes, and the jobs that work for it. */
#ifndef WARPTREND_WATCH_WATCH_H
#define WARPTREND_WATCH_WATCH_H

#include "model/series_key.h"
#include "queue/job.h"

extern const JobKind watch_job_kind;
extern const JobKind backfill_job_kind;

/* The `accept` of both. */
char *watch_accept_job(Store *store, Json *request, GError **error);

/* Checks a definition and fills in its defaults. `culprit` gets the member at fault, or NULL. */
bool watch_accept(Json *definition, const char **culprit, GError **error);

/* Over REST. Each answers the watch. */
Json *watch_add(Store *store, Json *definition, GError **error);
Json *watch_remove(Store *store, const char *name, GError **error);

/* Makes the stored watches of the configuration file those of this list. */
bool watch_configure(Store *store, const Json *definitions, GError **error);

/* Its variants and params, as a text to remember. */
char *watch_selection(const Json *watch);

/* Whether a series that was measured under the selection `then` is surely still asked for. */
bool watch_still_selects(const Json *watch, const char *then, const SeriesKey *key);

/* Takes the credentials out of its repository's address. */
void watch_redact(Json *watch);

#endif
