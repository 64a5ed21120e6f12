/* One spell of a tuning: it builds and times what the search asks for, for a while. */
#ifndef WARPTREND_MEASURE_SPELL_H
#define WARPTREND_MEASURE_SPELL_H

#include "measure/side.h"

/*
 * The side lists a measurable for each case, and was opened at `opened`. This locks the device only
 * while it times. Sets the report's `search`, also if it is cancelled, and adds to that the
 * "benchmark", the "variant" and whether it "is_over".
 */
bool spell_run(Side *side, int64_t opened, MeasureReport *report, GError **error);

#endif
