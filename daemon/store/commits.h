/* A commit's hash may arrive at any length. A project's runs keep the longest that has been seen.
 */
#ifndef WARPTREND_STORE_COMMITS_H
#define WARPTREND_STORE_COMMITS_H

#include "store/store.h"

/* After a run of that commit has been stored. */
bool store_unify_commit(Store *store, const char *project, const char *commit, GError **error);

/* Respells a commit that is searched for, in place, as the start of what is stored of it. */
bool store_respell_wanted_commit(Store *store, char *commit, GError **error);

#endif
