/* A directory, and a command that is built, tested and run in it. */
#ifndef WARPTREND_FRONTENDS_COMMAND_COMMAND_FRONT_END_H
#define WARPTREND_FRONTENDS_COMMAND_COMMAND_FRONT_END_H

#include "frontends/front_end.h"

extern const FrontEnd command_front_end;

#endif
