/* A benchmark in a .py file, or one of KernelBench's problems. */
#ifndef WARPTREND_FRONTENDS_PYTHON_PYTHON_FRONT_END_H
#define WARPTREND_FRONTENDS_PYTHON_PYTHON_FRONT_END_H

#include "frontends/front_end.h"

extern const FrontEnd python_front_end;

#endif
