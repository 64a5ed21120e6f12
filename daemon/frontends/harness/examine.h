/* What is learnt of a GPU variant beside its time, in untimed passes and processes of their own. */
#ifndef WARPTREND_FRONTENDS_HARNESS_EXAMINE_H
#define WARPTREND_FRONTENDS_HARNESS_EXAMINE_H

#include "frontends/harness/tester.h"

/* Adds "findings" and, as the request asks, "counters" and "sanitizer". A variant that the
 * sanitizer faults is wrong. */
void examine_result(const Tester *tester, const Tested *tested, const Json *prepared,
                    Result *result);

#endif
