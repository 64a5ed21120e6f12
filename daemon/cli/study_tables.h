#ifndef WARPTREND_CLI_STUDY_TABLES_H
#define WARPTREND_CLI_STUDY_TABLES_H

#include "base/base.h"

/* A study, or a prediction that was just recorded. */
void print_study(Json *study);

#endif
