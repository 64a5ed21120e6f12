/* What the `opt` commands share. */
#ifndef WARPTREND_CLI_CAMPAIGN_H
#define WARPTREND_CLI_CAMPAIGN_H

#include "cli/command.h"

extern const Option campaign_options[];

/*
 * The campaign that --campaign names. Else the newest one of `path`, if that is not NULL, or of the
 * current directory; else the only one.
 */
Json *campaign_choose(const Invocation *invocation, const char *path, GError **error);

/* Where it stands: the best so far, and the attempts that are left. */
void print_campaign_standing(Json *campaign);

#endif
