/* Enforces rules with Landlock, which also keeps a process from looking into any outside it. */
#ifndef WARPTREND_HOST_LANDLOCK_H
#define WARPTREND_HOST_LANDLOCK_H

#include "host/reach.h"

enum {
    LANDLOCK_LETS_FILES_MOVE = 2,  /* Linux 5.19; before it, none could change its directory */
    LANDLOCK_STOPS_TRUNCATING = 3, /* Linux 6.2 */
    LANDLOCK_STOPS_SIGNALS = 6,    /* Linux 6.12 */
};

/* 0 if the kernel has none. */
int landlock_version(void);

/*
 * Answers a descriptor, or -1. Landlock can only allow, and what it allows in a directory holds
 * for all under it. So in the directories above a rule, only what is there now stays usable.
 * With NULL for rules every file does, and only mounts and other processes are out of bounds.
 */
int landlock_prepare(const GPtrArray *rules, GError **error);

/* Between fork and exec, after PR_SET_NO_NEW_PRIVS. */
bool landlock_enter(int ruleset);

#endif
