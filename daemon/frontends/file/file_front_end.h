/* A C, C++ or CUDA file, which the harness checks and times. */
#ifndef WARPTREND_FRONTENDS_FILE_FILE_FRONT_END_H
#define WARPTREND_FRONTENDS_FILE_FILE_FRONT_END_H

#include "frontends/front_end.h"

extern const FrontEnd file_front_end;

#endif
