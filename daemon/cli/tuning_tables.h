/* Tunings, for people. */
#ifndef WARPTREND_CLI_TUNING_TABLES_H
#define WARPTREND_CLI_TUNING_TABLES_H

#include "base/base.h"

void print_tuning(Json *tuning);
void print_tunings(const Json *tunings);

#endif
