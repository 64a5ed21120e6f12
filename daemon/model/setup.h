/*
 * A set-up: the device model, the driver and the tools that a reading was taken with. It is the
 * part of a run's environment that names them, with the model as "device".
 */
#ifndef WARPTREND_MODEL_SETUP_H
#define WARPTREND_MODEL_SETUP_H

#include "base/base.h"

/* `environment` may be NULL. */
Json *setup_new(const char *device, const Json *environment);

/* What only one of them names is no difference: a build that failed names no compiler. */
bool setups_agree(const Json *a, const Json *b);

/* Whether their times were taken by one version of the method, and so can be compared. */
bool setups_share_method(const Json *a, const Json *b);

/* Whether they differ in more than that version. */
bool setup_has_moved(const Json *old, const Json *new);

/* Whether a build from the old one still runs as it did there. */
bool setups_differ_only_in_compilers(const Json *old, const Json *new);

/* A list of sentences: "driver went from 550.54 to 580.65". */
Json *setup_changes(const Json *old, const Json *new);

#endif
