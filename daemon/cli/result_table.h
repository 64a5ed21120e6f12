#ifndef WARPTREND_CLI_RESULT_TABLE_H
#define WARPTREND_CLI_RESULT_TABLE_H

#include "base/base.h"

/* Prints {"results"}: a table for each benchmark, then the reasons and notes. */
void print_results(Json *output);

#endif
