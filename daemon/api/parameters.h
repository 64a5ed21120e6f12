/* A route takes the query parameters that schema/openapi.json gives it, and no others: a filter
 * that was passed over would answer with everything. */
#ifndef WARPTREND_API_PARAMETERS_H
#define WARPTREND_API_PARAMETERS_H

#include "api/call.h"

/* `query` may be NULL. */
bool parameters_check(const Route *route, GHashTable *query, GError **error);

#endif
