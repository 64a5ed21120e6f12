/* A source file without its comments and blank lines. */
#ifndef WARPTREND_FRONTENDS_FINGERPRINT_COMMENTS_H
#define WARPTREND_FRONTENDS_FINGERPRINT_COMMENTS_H

#include "base/base.h"

/* Each answers the text as it is where it has a doubt. */

/* For C, C++ and CUDA. Indentation goes too. */
GBytes *comments_strip_c(GBytes *source);
GBytes *comments_strip_python(GBytes *source);

#endif
