/* Locks that every warptrend process on the host respects, whatever its user or data directory. */
#ifndef WARPTREND_HOST_LOCKS_H
#define WARPTREND_HOST_LOCKS_H

#include "host/workspace.h"

typedef struct Lock Lock;

/* The job's device, for it alone. */
Lock *lock_device(Workspace *workspace, GError **error);

/* For a job that holds the CPU by lock_device: a GPU too, until that lock is released. Sets
 * `had_to_wait` if it was not free. */
bool lock_add_gpu(Workspace *workspace, const char *uuid, bool *had_to_wait, GError **error);

/* Each gives up one of those two, and does nothing unless both are held. */
void lock_drop_gpu(Workspace *workspace);
void lock_keep_only_gpu(Workspace *workspace);

/* For a job that holds a GPU by lock_device: just these, of which that is one, until that lock is
 * released. It first gives up all that it has, so another job may come between. */
bool lock_gpus(Workspace *workspace, const char *const *uuids, GError **error);

/* The CPU, shared with other builds but not with a measurement on it. */
Lock *lock_for_building(Workspace *workspace, GError **error);

/* Something of this data directory, such as a campaign. Take it before any device. */
Lock *lock_in_data(Workspace *workspace, const char *name, const char *waiting_for, GError **error);

/* A device, if it is free now. */
Lock *lock_try_device(const char *device, GError **error);

void lock_release(Lock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lock, lock_release)

#endif
