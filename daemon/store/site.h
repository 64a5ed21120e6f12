/* What belongs to this installation and not to its results: tokens, sick devices, and facts. */
#ifndef WARPTREND_STORE_SITE_H
#define WARPTREND_STORE_SITE_H

#include "store/store.h"

bool store_add_token(Store *store, const char *name, const char *hash, const char *role,
                     GError **error);

/* Answers the token that was. */
Json *store_remove_token(Store *store, const char *name, GError **error);

/* [{"name", "role", "created"}]: all of them, or the one with that hash. */
Json *store_list_tokens(Store *store, const char *hash, GError **error);

/* [{"device", "since", "reason"}]: all of them, or that one. */
Json *store_list_set_aside(Store *store, const char *device, GError **error);

/* Without a reason it is back in use. */
bool store_set_aside(Store *store, const char *device, const char *reason, GError **error);

/* "" if it was never set. The fact "id" is a random name for this database. */
char *store_get_fact(Store *store, const char *name, GError **error);
bool store_set_fact(Store *store, const char *name, const char *value, GError **error);

/* Of the jobs that ended before `time`. */
bool store_drop_logs(Store *store, int64_t time, GError **error);

/* The directories of the builds that campaigns, watches and open regressions need. */
Json *store_list_needed_builds(Store *store, GError **error);

#endif
