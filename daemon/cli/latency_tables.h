/* A study's latency against throughput, for people. */
#ifndef WARPTREND_CLI_LATENCY_TABLES_H
#define WARPTREND_CLI_LATENCY_TABLES_H

#include "base/base.h"

void print_latency(const Json *study);

#endif
