/*
 * What a reader without a token is not told: source, diffs, and whatever a build or a program
 * printed. It is taken out as rows leave the store, so that no text that is made from them has it
 * either.
 */
#ifndef WARPTREND_STORE_WITHHOLDING_H
#define WARPTREND_STORE_WITHHOLDING_H

#include "base/base.h"

#define WITHHELD "(shown with a token)"

/* Whether the reason for a result of that status may quote a program. NULL stands for any other. */
bool status_reason_may_quote(const char *status);

/* Replaces such members, at any depth. */
void withhold_source(Json *value);

#endif
