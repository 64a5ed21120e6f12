/* What a gate must know of the checkout that a CI job made in the current directory. */
#ifndef WARPTREND_GATE_CI_CHECKOUT_H
#define WARPTREND_GATE_CI_CHECKOUT_H

#include "forges/ci.h"

/* That it is the job's head, or a merge of it. A verdict on anything else would not be the head's.
 */
bool ci_checkout_check_head(const CiJob *job, GError **error);

/* That git's settings do not show the job's token to a fork's code. Whoever can push to the
 * repository itself can also edit the job, so nothing would be kept from them. */
bool ci_checkout_check_token(const CiJob *job, GError **error);

/* The revision whose merge base shows the pull request's own changes alone. It may be fetched. */
char *ci_checkout_find_base(const CiJob *job, GError **error);

#endif
