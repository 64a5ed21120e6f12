/* What a command runs and reads, as a digest. */
#ifndef WARPTREND_FRONTENDS_COMMAND_COMMAND_CONTENTS_H
#define WARPTREND_FRONTENDS_COMMAND_COMMAND_CONTENTS_H

#include "frontends/front_end.h"

/* Of the project's files, just after the build. NULL if it cannot be known. */
char *command_contents_survey(const Side *side);

/* Sets the "contents" that front_end.h describes, from such a digest, which may be NULL. */
void command_contents_set(const Side *side, const char *files);

#endif
