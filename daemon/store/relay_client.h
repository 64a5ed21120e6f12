/* For the other files of the store, when `store->relay` is set. */
#ifndef WARPTREND_STORE_RELAY_CLIENT_H
#define WARPTREND_STORE_RELAY_CLIENT_H

#include "store/sql.h"

bool relay_each(Store *store, const char *sql, const Value *values, RowReader read, void *context,
                GError **error);
bool relay_script(Store *store, const char *script, GError **error);
Json *relay_add_run(Store *store, Json *document, GError **error);

/* Waits for nothing, so that a measurement goes on while the daemon is away. */
bool relay_log(Store *store, bool is_progress, const char *text, GError **error);

bool relay_has_transaction(const Store *store);
void relay_client_free(struct RelayClient *client);

#endif
