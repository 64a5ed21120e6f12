/*
 * One step on a conduit, from the near side. The turns are: our "step"; its "wishes", and the
 * files; its "log" lines and its "answer"; our "wishes", and the files; our "done", and its "done".
 */
#ifndef WARPTREND_EXECUTORS_EXCHANGE_H
#define WARPTREND_EXECUTORS_EXCHANGE_H

#include "executors/shipping.h"
#include "model/measure_report.h"

/* `device` gets the one that the far side ended on. Once this has answered, the far side has
 * forgotten the report, so no later daemon can be given it again. */
MeasureReport *exchange_step(Conduit *conduit, const Shipping *shipping, Json *step,
                             const char *far_name, Json **device, GError **error);

#endif
