/*
 * Source as JSON, so that it can be uploaded and stored: {"main": PATH, "files": {PATH: FILE}},
 * where a FILE is its text, or {"base64", "executable"}, or {"link": TARGET}.
 */
#ifndef WARPTREND_SOURCE_SNAPSHOT_H
#define WARPTREND_SOURCE_SNAPSHOT_H

#include "base/fields.h"

enum { MAX_SNAPSHOT_FILES = 20000, MAX_SNAPSHOT_SIZE = 16 << 20 };

/*
 * A benchmark file, and the sources, headers, libraries and CMake project that it reaches by
 * relative paths. `extra` adds to its recipe.
 */
Json *snapshot_benchmark(const char *path, const Json *extra, const char *data_directory,
                         GError **error);

/* Some files, the main one at `path` among them, named from `directory` or as far above it as they
 * reach. */
Json *snapshot_files(const char *path, const GPtrArray *paths, const char *directory,
                     GError **error);

/* Adds the file at `path` under `name`, and counts it against the limits in `size`. */
bool snapshot_add(Json *files, const char *name, const char *path, size_t *size, GError **error);

extern const Field snapshot_fields[];

/* Checks a snapshot that came from outside: no path may leave its directory. */
bool snapshot_check(const Json *snapshot, GError **error);

/* A FILE's bytes, or a link's target. */
GBytes *snapshot_contents(Json *file);

Json *snapshot_encode(GBytes *contents, bool is_executable);

/* Whether what is at `path` is that FILE. */
bool snapshot_is_on_disk(Json *file, const char *path);

bool snapshot_write_file(const char *directory, const char *name, Json *file, GError **error);
bool snapshot_write(const Json *snapshot, const char *directory, GError **error);

#endif
