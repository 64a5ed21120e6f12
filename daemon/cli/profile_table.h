#ifndef WARPTREND_CLI_PROFILE_TABLE_H
#define WARPTREND_CLI_PROFILE_TABLE_H

#include "base/base.h"

/* Prints what a result says beside its value: a trace's summaries, counters and findings. */
void print_profile(const Json *result);
void print_findings(const Json *findings);

#endif
