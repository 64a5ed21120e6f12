/* The API's errors name a request's fields. Whoever typed options is told of those instead. */
#ifndef WARPTREND_CLI_OPTION_ERRORS_H
#define WARPTREND_CLI_OPTION_ERRORS_H

#include "cli/options.h"

/* `given` is what options_parse made of `tables`. Any other error stays as it is. */
void option_errors_reword(GError *error, const Option *const *tables, const Json *given);

#endif
