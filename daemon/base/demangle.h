#ifndef WARPTREND_BASE_DEMANGLE_H
#define WARPTREND_BASE_DEMANGLE_H

#include "base/base.h"

/* A C++ symbol as its source spells it. Any other name is answered as it is. */
char *demangle(const char *name);

#endif
