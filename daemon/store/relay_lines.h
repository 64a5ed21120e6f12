/* The files of a relay: one JSON object a line. */
#ifndef WARPTREND_STORE_RELAY_LINES_H
#define WARPTREND_STORE_RELAY_LINES_H

#include "store/sql.h"

/* `end` gets the file's new size. */
bool lines_append(const char *path, Json *object, int64_t *end, GError **error);

/* The next whole line at `offset`, which it moves on, or NULL. */
Json *lines_next(const char *path, int64_t *offset);

/* A blob is {"base64"}. */
Json *value_to_json(const Value *value);

/* Its text is borrowed, and its blob is added to `blobs`. */
Value value_from_json(Json *json, GPtrArray *blobs);

#endif
