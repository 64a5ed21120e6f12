/*
 * A process that stands between us and each child. It inherits every orphan of the child's, however
 * that was detached, and kills them all when the child ends, when it is told to, or when we die.
 */
#ifndef WARPTREND_HOST_KEEPER_H
#define WARPTREND_HOST_KEEPER_H

#include "host/confinement.h"

#include <time.h>

/* In memory that the three share. */
typedef struct {
    int failure; /* the errno for which the child could not be started, or 0 */
    struct timespec started;
    struct timespec ended;
    bool has_ended;
    int wait_status;
} KeeperReport;

typedef struct {
    const Confinement *confinement; /* or NULL */
    bool keeps_user;                /* only without one */
    int lifeline; /* a pipe: the keeper ends the child when it has a byte, or no writer */
    KeeperReport *report;
} KeeperSpec;

/* Between fork and exec: this process becomes the keeper, and the call returns in its child. */
void keeper_start(const KeeperSpec *spec);

#endif
