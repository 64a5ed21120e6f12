/* Getting an allocation from an engine, and another when that one is lost. */
#ifndef WARPTREND_EXECUTORS_ALLOCATION_H
#define WARPTREND_EXECUTORS_ALLOCATION_H

#include "executors/executor.h"
#include "host/workspace.h"

typedef struct {
    Allocation allocation;
    bool may_exist;   /* it has been asked for, perhaps by an earlier daemon */
    bool is_released; /* what the engine still shows of it means nothing */
    int losses;
} Booking;

/* Until it is ready, which is at once where the machine is always there. */
bool booking_await(Booking *booking, Workspace *workspace, GError **error);

/* It can be awaited again afterwards. */
bool booking_release(Booking *booking, GError **error);

void booking_clear(Booking *booking);

/* `site` tells this data directory's allocations from another's. */
char *allocation_name(const char *site, int64_t job);

/* 0 if the name is not one of that site's. */
int64_t allocation_job(const char *site, const char *name);

#endif
