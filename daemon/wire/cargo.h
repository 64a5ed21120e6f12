/*
 * The contents of files, by their SHA-256. The receiver asks for those that it lacks, and keeps
 * each as a blob: a file in one directory, named by its hash. An `entry` is a file's in a manifest.
 */
#ifndef WARPTREND_WIRE_CARGO_H
#define WARPTREND_WIRE_CARGO_H

#include "wire/conduit.h"

/* What one side has to offer. */
typedef struct Cargo Cargo;

Cargo *cargo_new(void);
void cargo_free(Cargo *cargo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cargo, cargo_free)

/* Each answers the hash. A file is read again when it is asked for. */
char *cargo_add_file(Cargo *cargo, const char *path, int64_t size, GError **error);
char *cargo_add_bytes(Cargo *cargo, GBytes *contents);

/* `text` may be NULL. */
bool cargo_is_hash(const char *text);

/* Adds a checked manifest's files to `lacking`, an object of sizes by hash, unless they are blobs
 * already or can be made from `own`, which may be NULL. */
bool cargo_find_lacking(const Cargo *own, const Json *manifest, const char *blobs, Json *lacking,
                        GError **error);

/* Turns a manifest's files, all of which the cargo has, into blobs, and offers those instead. */
bool cargo_stock(Cargo *cargo, const Json *manifest, const char *blobs, GError **error);

/* Asks for what is lacking, and stores them. */
bool cargo_fetch(Conduit *conduit, const Json *lacking, const char *blobs, GError **error);

/* The other side of that: it answers the hashes that are asked for, and then sends them. */
Json *cargo_hear_wishes(const Cargo *cargo, Conduit *conduit, int64_t *size, GError **error);
bool cargo_send(const Cargo *cargo, Conduit *conduit, const Json *hashes, GError **error);

bool cargo_file_matches(const char *path, const Json *entry);

/* A blob that turns out to be damaged is removed, so that it travels again. */
bool cargo_copy_blob(const char *blobs, const Json *entry, const char *path, GError **error);
GBytes *cargo_read_blob(const char *blobs, const Json *entry, GError **error);

#endif
