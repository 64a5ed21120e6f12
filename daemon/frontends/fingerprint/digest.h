/* Adding to a checksum, so that no two parts can run together. */
#ifndef WARPTREND_FRONTENDS_FINGERPRINT_DIGEST_H
#define WARPTREND_FRONTENDS_FINGERPRINT_DIGEST_H

#include "base/files.h"

GChecksum *digest_new(void);
char *digest_text(GChecksum *digest);

/* Of a few texts, any of which may be NULL. */
char *digest_of(const char *const *texts, size_t count);

void digest_add_number(GChecksum *digest, uint64_t number);
void digest_add_bytes(GChecksum *digest, const void *bytes, size_t size);

/*
 * Leaves out what depends on where a tree was built: the path `top`, which may be NULL, and the
 * hashes by which nvcc makes a file's names unique. Answers whether `top` was there.
 */
bool digest_add_placeless(GChecksum *digest, const void *bytes, size_t size, const char *top);
void digest_add_name(GChecksum *digest, const char *name);

#endif
