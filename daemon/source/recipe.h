/* What a benchmark's build adds to the defaults: lists of words, in a JSON object. */
#ifndef WARPTREND_SOURCE_RECIPE_H
#define WARPTREND_SOURCE_RECIPE_H

#include "base/fields.h"

/* A list of words for each NAME that a directive may have. */
extern const Field recipe_fields[];

/* Each list, from the file's `// warptrend: NAME = WORDS` lines and then from `extra`. */
Json *recipe_read(const char *path, const Json *extra, GError **error);

#endif
