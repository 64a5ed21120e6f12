/* Keeps other sites' pages out, when they run in the browser of someone who can reach the daemon.
 */
#ifndef WARPTREND_API_ORIGINS_H
#define WARPTREND_API_ORIGINS_H

#include "base/base.h"

/* `names` is a list of the host names that the daemon goes by. Headers that are absent are NULL. */

/* A name that an attacker has pointed at us is none of them. An address cannot be so pointed. */
bool origins_allow_host(const Json *names, const char *host);

bool origins_allow_write(const Json *names, const char *host, const char *origin);

#endif
