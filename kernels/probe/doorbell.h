/*
 * How a command's process tells the daemon that it is turning to the GPU. DOORBELL_VARIABLE names
 * an abstract Unix socket. Each connection carries one message, and the daemon answers by closing.
 */
#ifndef WARPTREND_PROBE_DOORBELL_H
#define WARPTREND_PROBE_DOORBELL_H

#include <stdbool.h>

#define DOORBELL_VARIABLE "WARPTREND_DOORBELL"

/* CUDA is starting, and there is no context yet. The process waits until the GPU is its to use. */
#define DOORBELL_START "start"

/* It has made a context. The device's UUID follows, without "GPU-" or "MIG-". */
#define DOORBELL_CONTEXT "context "

enum { DOORBELL_MESSAGE_SIZE = 64 };

/* Waits for the answer. False if nobody listens. */
bool doorbell_ring(const char *message);

#endif
