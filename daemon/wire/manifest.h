/*
 * A tree of files, named by their hashes. It is a list in which a directory comes before what is in
 * it: {"name"} for a directory, {"name", "link"}, or {"name", "hash", "size", "executable"}. Names
 * and links are escaped as in a URL, since they need not be UTF-8.
 */
#ifndef WARPTREND_WIRE_MANIFEST_H
#define WARPTREND_WIRE_MANIFEST_H

#include "wire/cargo.h"

enum { MAX_TREE_FILES = 100000, MAX_TREE_GIBIBYTES = 4 };

/* Each adds the files to the cargo. This one leaves out git's own directories. */
Json *manifest_of_directory(Cargo *cargo, const char *directory, GError **error);
Json *manifest_of_snapshot(Cargo *cargo, const Json *snapshot);

/* Of one that came from outside: it is within the limits, and nothing leaves its tree. The rest
 * take only one that has passed. */
bool manifest_check(const Json *manifest, GError **error);

/* From the files in `blobs`. A file that is right already is not touched, for the sake of builds
 * that go by its time. Others that are there stay. */
bool manifest_unpack(const Json *manifest, const char *blobs, const char *directory,
                     GError **error);

/* Removes what only the earlier manifest has. */
void manifest_remove_stale(const Json *earlier, const Json *manifest, const char *directory);

/* The "files" of a snapshot. */
Json *manifest_to_files(const Json *manifest, const char *blobs, GError **error);

#endif
