/*
 * Lets a job on another machine use the store without opening the database. The job appends its
 * requests to a file in a shared directory, and the daemon appends the replies to another. Either
 * side can wait, so the daemon may restart meanwhile.
 */
#ifndef WARPTREND_STORE_RELAY_H
#define WARPTREND_STORE_RELAY_H

#include "store/store.h"

/* ---- The job's side ---- */

Store *store_open_relayed(const char *directory, GError **error);

/* Its last word. `failure` and `result` may be NULL. */
bool relay_end(Store *store, const GError *failure, Json *result, GError **error);

/* ---- The daemon's side ---- */

typedef struct Relay Relay;

/* Goes on where an earlier daemon stopped. */
Relay *relay_new(Store *store, const char *directory, int64_t job);
void relay_free(Relay *relay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Relay, relay_free)

/* Answers the next request, if there is one. */
bool relay_serve(Relay *relay, bool *has_served, GError **error);

/* Whether the job holds the database's write lock. It loses it after a long silence. */
bool relay_is_in_transaction(Relay *relay);

/* {"result", "error", "status"} once the job has ended, and NULL until then. */
Json *relay_outcome(const Relay *relay);

#endif
