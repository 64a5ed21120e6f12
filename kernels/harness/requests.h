/*
 * The daemon starts one worker as a judge and others to be timed, and sends each a request at a
 * time. Every reply has a "status", and a "reason" unless that is "ok".
 */
#ifndef WARPTREND_HARNESS_REQUESTS_H
#define WARPTREND_HARNESS_REQUESTS_H

#include "harness/language.h"

/* Ends the process when the daemon hangs up. */
_Noreturn void requests_serve(const Language *own);

#endif
