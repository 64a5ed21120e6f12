/* One measurement on the far side. It has a thread of its own, and so can outlast a connection. */
#ifndef WARPTREND_AGENT_STEP_H
#define WARPTREND_AGENT_STEP_H

#include "wire/conduit.h"

typedef struct Step Step;

/* Takes over `order`, whose files must have been fetched. It uses `left_gpu` until it is freed. */
Step *step_start(Json *order, int64_t *left_gpu, GError **error);

/* Cancels it, and waits until its children have gone. */
void step_free(Step *step);

/* Whether an order asks for what it is measuring. */
bool step_is(const Step *step, const Json *order);
bool step_has_ended(const Step *step);

/* Sends its log as that grows, then its answer, and then the files that are asked for. If there is
 * no report, the error says why. */
bool step_relate(Step *step, Conduit *conduit, GError **error);

#endif
