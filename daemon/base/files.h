/* Paths and whole files. */
#ifndef WARPTREND_BASE_FILES_H
#define WARPTREND_BASE_FILES_H

#include "base/base.h"

/* A file that is installed beside the executable: the worker, the header, the suite. */
char *installed_path(const char *name);

/* With its parents, for the owner alone. */
bool make_directory(const char *path, GError **error);

/* A new, empty directory in `parent`, which is made if need be. */
char *make_unique_directory(const char *parent, GError **error);

/* Follows no links. What cannot be removed stays. */
void remove_tree(const char *path);

/* Both are absolute and canonical. */
char *relative_path(const char *from_directory, const char *to);
bool path_is_under(const char *path, const char *directory);

/* The deepest directory that holds both. */
char *enclosing_directory(const char *directory, const char *path);

/* Of the path that these parts make. */
bool path_exists(const char *first, ...) G_GNUC_NULL_TERMINATED;

/* The absolute path itself, or else the nearest directory above it that exists. */
char *nearest_existing_path(const char *path);

/* Whether a path is relative, and has no empty, "." or ".." part. */
bool path_stays_inside(const char *path);

/* Respells a list of paths, "./src/" as "src". One that leads out of its directory is an error. */
bool paths_normalize(Json *paths, bool allows_absolute, GError **error);

/* Whether a file is, or is under, one of those paths, which may be glob patterns. */
bool paths_cover(const Json *paths, const char *name);

GBytes *read_file(const char *path, GError **error);

/* Adds a text so that it cannot run together with the next. */
void checksum_add(GChecksum *checksum, const char *text);

/* Sorted. NULL if the directory cannot be read. */
char **list_directory(const char *path, GError **error);

/* For g_ptr_array_sort. */
int compare_text_pointers(const void *left, const void *right);

#endif
