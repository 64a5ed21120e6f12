/* One device's roofline in a study, on stdout. */
#ifndef WARPTREND_CLI_ROOFLINE_TABLE_H
#define WARPTREND_CLI_ROOFLINE_TABLE_H

#include "base/base.h"

void print_roofline(const Json *item);

#endif
