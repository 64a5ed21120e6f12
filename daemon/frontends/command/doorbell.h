/* The daemon's end of kernels/probe/doorbell.h. */
#ifndef WARPTREND_FRONTENDS_COMMAND_DOORBELL_H
#define WARPTREND_FRONTENDS_COMMAND_DOORBELL_H

#include "base/base.h"
#include "probe/doorbell.h"

typedef struct Doorbell Doorbell;

/* It hears only root, and the user who owns `directory`. */
Doorbell *doorbell_new(const char *directory, GError **error);
void doorbell_free(Doorbell *doorbell);

/* Readable when someone rings. */
int doorbell_fd(const Doorbell *doorbell);

/* Takes over an environment, and adds what has the CUDA driver load the probe, and that ring. */
char **doorbell_environment(const Doorbell *doorbell, char **environment);

typedef struct {
    int connection; /* the process waits until this is closed */
    pid_t process;
    char message[DOORBELL_MESSAGE_SIZE];
} Ring;

/* False if there was nothing to hear. */
bool doorbell_listen(Doorbell *doorbell, Ring *ring);
void doorbell_answer(const Ring *ring);

#endif
