/* Why there is no reading, and whose fault that is. */
#ifndef WARPTREND_MODEL_FAILURE_H
#define WARPTREND_MODEL_FAILURE_H

#include "base/base.h"
#include "model/status.h"

typedef enum {
    FAULT_UNKNOWN,
    FAULT_COMMIT,  /* the measured code does not build, crashes or is wrong */
    FAULT_MACHINE, /* a busy or absent device, a full disk */
    FAULT_REQUEST, /* it cannot be measured as it was asked for */
} Fault;

typedef struct {
    Fault fault;
    Status status; /* of the gaps that it leaves */
    char reason[];
} Failure;

/* Each answers one block, for g_free. */
Failure *failure_new(Fault fault, Status status, const char *format, ...) G_GNUC_PRINTF(3, 4);
Failure *failure_copy(const Failure *failure);
Failure *failure_from_error(const GError *error);

/* Sets the error that failure_from_error would turn into it. Returns false. */
bool failure_to_error(const Failure *failure, GError **error);

Fault fault_of_error(const GError *error);

#endif
