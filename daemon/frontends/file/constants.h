/* The axes that are macros, and so need a build for each choice of their values. */
#ifndef WARPTREND_FRONTENDS_FILE_CONSTANTS_H
#define WARPTREND_FRONTENDS_FILE_CONSTANTS_H

#include "base/base.h"

/*
 * The values that `params` or the tuned lines give to constants, where the build that `catalog`
 * describes has others. `params` may be NULL. If `is_searched`, they may list several.
 */
Json *constants_to_change(const Json *catalog, const Json *params, const Json *tuned,
                          bool is_searched, GError **error);

#endif
