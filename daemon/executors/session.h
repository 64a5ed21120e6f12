/* One connection to an agent. */
#ifndef WARPTREND_EXECUTORS_SESSION_H
#define WARPTREND_EXECUTORS_SESSION_H

#include "executors/executor.h"
#include "wire/conduit.h"

typedef struct {
    Child *carrier; /* ssh, srun or kubectl */
    int fd;
    Conduit *conduit;
    Json *greeting; /* {"host", "devices"}, which have been checked */
} Session;

/* If another try may succeed, conduit_has_broken holds for the error. */
Session *session_open(const Allocation *allocation, GError **error);

/* The agent then ends what it is measuring, unless it was told to keep measuring. */
void session_close(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_close)

/* Why a broken session broke, in its carrier's words if it had any. */
char *session_explain(Session *session, const GError *breakage);

#endif
