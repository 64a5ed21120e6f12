/* What a worker that is ready goes through for one case. Each answers the outcome. */
#ifndef WARPTREND_FRONTENDS_HARNESS_STEPS_H
#define WARPTREND_FRONTENDS_HARNESS_STEPS_H

#include "frontends/harness/tester.h"

/* Opens the case, checks it, and times or examines it. It stays open. */
Json *steps_from_start(Tester *tester, const Tested *tested, const Json *prepared);

Json *steps_time_again(Tester *tester, const Tested *tested, const Json *prepared);

#endif
