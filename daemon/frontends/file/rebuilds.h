/* Builds a side's file again with other values of its constants, on threads of its own. */
#ifndef WARPTREND_FRONTENDS_FILE_REBUILDS_H
#define WARPTREND_FRONTENDS_FILE_REBUILDS_H

#include "frontends/front_end.h"

typedef struct Rebuilds Rebuilds;

/* `constants` are those that the side's own build was given. */
Rebuilds *rebuilds_new(const Side *side, const char *path, Json *constants);

/* Stops the builds that have not ended. */
void rebuilds_free(Rebuilds *rebuilds);

/* Does nothing if that build has been started before. */
void rebuilds_start(Rebuilds *rebuilds, Json *constants);

/* As `await_build` of a FrontEnd. The answer lasts as long as `rebuilds`. */
Json *rebuilds_await(Rebuilds *rebuilds, Json *constants, double *seconds, GError **error);

#endif
