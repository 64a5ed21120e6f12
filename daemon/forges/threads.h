/* What pull requests and issues have in common. */
#ifndef WARPTREND_FORGES_THREADS_H
#define WARPTREND_FORGES_THREADS_H

#include "forges/requests.h"

bool thread_is_open(const Json *thread);
Json *thread_list_comments(Forge *forge, ThreadKind kind, int64_t number, GError **error);

#endif
