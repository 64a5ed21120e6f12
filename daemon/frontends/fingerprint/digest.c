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

static bool is_hash(const char *at, const char *end)
{
    for (size_t i = 0; i < HASH_DIGITS; i++) {
        if (at + i == end || !g_ascii_isxdigit(at[i])) {
            return false;
        }
    }
    return true;
}

/* Past "_8_saxpy_cu_", a source file's name after its length; or NULL. */
static const char *skip_file_name(const char *at, const char *end)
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
            return at + length + 2;
        }
    }
    return NULL;
}

/* Past a hash, and a process id if one follows it. */
static const char *skip_hash(const char *at, const char *end)
{
    if (!is_hash(at, end)) {
        return at;
    }
    at += HASH_DIGITS;
    if (end - at > 1 && at[0] == '_' && g_ascii_isdigit(at[1])) {
        do {
            at++;
        } while (at < end && g_ascii_isdigit(*at));
    }
    return at;
}

static bool starts_with(const char *at, const char *end, const char *prefix)
{
    return (size_t)(end - at) >= strlen(prefix) && memcmp(at, prefix, strlen(prefix)) == 0;
}

static bool ends_with(const char *start, const char *at, const char *suffix)
{
    return (size_t)(at - start) >= strlen(suffix) && starts_with(at - strlen(suffix), at, suffix);
}

/* Whether the two bytes before `at` give the length of a name that may hold a process id. */
static bool follows_length(const char *start, const char *at, const char *end)
{
    if (at - start < 2 || !g_ascii_isdigit(at[-1]) || !g_ascii_isdigit(at[-2])) {
        return false;
    }
    return starts_with(at, end, "_GLOBAL__N_") || starts_with(at, end, "_INTERNAL_") ||
           starts_with(at, end, "__device_stub__") || ends_with(start, at - 2, "__nv_static_");
}

/*
 * In 40_GLOBAL__N__caa97c28_8_saxpy_cu_55d61dd4, the hashes are of the file's whole path and of its
 * first external name. A file that has no such name gets the compiler's process id as well.
 */
static void add_without_hashes(GChecksum *digest, const char *start, const char *end)
{
    for (const char *at = start; (at = memchr(at, '_', (size_t)(end - at)));) {
        const bool follows_hash = at - start >= HASH_DIGITS && is_hash(at - HASH_DIGITS, end);
        const char *after_name = follows_hash ? skip_file_name(at, end) : NULL;
        if (after_name) {
            digest_add_bytes(digest, start, (size_t)(at - HASH_DIGITS - start));
            checksum_add(digest, "hash");
            digest_add_bytes(digest, at, (size_t)(after_name - at));
            start = at = skip_hash(after_name, end);
        } else if (follows_length(start, at, end)) {
            digest_add_bytes(digest, start, (size_t)(at - 2 - start));
            checksum_add(digest, "length");
            start = at++;
        } else if (ends_with(start, at, "tmpxft") && is_hash(at + 1, end)) { /* a temporary file */
            digest_add_bytes(digest, start, (size_t)(at - start));
            checksum_add(digest, "process");
            start = at += 1 + HASH_DIGITS;
        } else {
            at++;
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
