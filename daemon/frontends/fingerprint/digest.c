#include "frontends/fingerprint/digest.h"

enum { HASH_DIGITS = 8 };

GChecksum *digest_new(void)
{
    return g_checksum_new(G_CHECKSUM_SHA256);
}

char *digest_text(GChecksum *digest)
{
    return g_strdup(g_checksum_get_string(digest));
}

char *digest_of(const char *const *texts, size_t count)
{
    g_autoptr(GChecksum) digest = digest_new();
    for (size_t i = 0; i < count; i++) {
        checksum_add(digest, texts[i]);
    }
    return digest_text(digest);
}

void digest_add_number(GChecksum *digest, uint64_t number)
{
    g_checksum_update(digest, (const guchar *)&number, sizeof number);
}

void digest_add_bytes(GChecksum *digest, const void *bytes, size_t size)
{
    digest_add_number(digest, size);
    g_checksum_update(digest, bytes, (gssize)size);
}

static bool is_hash(const char *text)
{
    for (size_t i = 0; i < HASH_DIGITS; i++) {
        if (!g_ascii_isxdigit(text[i])) {
            return false;
        }
    }
    return true;
}

/* As in "_8_saxpy_cu_": a file's name after its length. */
static bool is_file_name(const char *at, const char *end)
{
    static const char *const endings[] = {"_cu_", "_cpp_", "_cc_", "_cxx_", "_c_"};
    size_t length = 0;
    for (at++; at < end && g_ascii_isdigit(*at) && length < NAME_MAX; at++) {
        length = 10 * length + (size_t)(*at - '0');
    }
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        const size_t size = strlen(endings[i]);
        if (length >= size && length + 2 <= (size_t)(end - at) && *at == '_' &&
            memcmp(at + length + 2 - size, endings[i], size) == 0) {
            return true;
        }
    }
    return false;
}

/* In _GLOBAL__N__caa97c28_8_saxpy_cu_55d61dd4, the first hash is of the file's whole path. */
static void add_without_hashes(GChecksum *digest, const char *start, const char *end)
{
    for (const char *at = start; (at = memchr(at, '_', (size_t)(end - at))); at++) {
        if (at - start >= HASH_DIGITS && is_hash(at - HASH_DIGITS) && is_file_name(at, end)) {
            digest_add_bytes(digest, start, (size_t)(at - HASH_DIGITS - start));
            checksum_add(digest, "hash");
            start = at;
        }
    }
    digest_add_bytes(digest, start, (size_t)(end - start));
}

bool digest_add_placeless(GChecksum *digest, const void *bytes, size_t size, const char *top)
{
    const char *const first = size ? bytes : "";
    const char *const end = first + size;
    const char *start = first;
    for (const char *at; top && (at = memmem(start, (size_t)(end - start), top, strlen(top)));) {
        add_without_hashes(digest, start, at);
        checksum_add(digest, "top");
        start = at + strlen(top);
    }
    add_without_hashes(digest, start, end);
    checksum_add(digest, "end");
    return start != first;
}

void digest_add_name(GChecksum *digest, const char *name)
{
    digest_add_placeless(digest, name, strlen(name), NULL);
}
