/*
 * Keeps two hosts from sharing a write-ahead log. Its index is shared memory, so each would write
 * over what the other has committed.
 */
#ifndef WARPTREND_STORE_LEASE_H
#define WARPTREND_STORE_LEASE_H

#include "base/base.h"

typedef struct Lease Lease;

/* Held for as long as the database is open. It fails if another host's use rules ours out. */
Lease *lease_take(const char *data_directory, GError **error);
void lease_free(Lease *lease);

/* On a network's file system, where the database must do with a rollback journal. */
bool lease_is_shared(const Lease *lease);

#endif
