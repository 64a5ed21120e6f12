#include "wire/cargo.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utime.h>

/* Where some contents are: in memory, in a file, or on their way. */
typedef struct {
    int64_t size;
    GBytes *bytes;
    char *path;
    Conduit *conduit;
} Source;

/* Where they go, beside being hashed: to any of these, or to none. */
typedef struct {
    FILE *file;
    GByteArray *bytes;
    Conduit *conduit;
} Sink;

struct Cargo {
    GHashTable *sources; /* by hash */
};

static void source_free(void *data)
{
    Source *source = data;
    g_clear_pointer(&source->bytes, g_bytes_unref);
    g_free(source->path);
    g_free(source);
}

Cargo *cargo_new(void)
{
    Cargo *cargo = g_new(Cargo, 1);
    cargo->sources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, source_free);
    return cargo;
}

void cargo_free(Cargo *cargo)
{
    g_hash_table_unref(cargo->sources);
    g_free(cargo);
}

bool cargo_is_hash(const char *text)
{
    enum { DIGITS = 64 };
    return text && strspn(text, "0123456789abcdef") == DIGITS && text[DIGITS] == '\0';
}

/* At least one byte, and no more than are left. */
static GBytes *take_chunk(const Source *source, int fd, int64_t offset, GError **error)
{
    const size_t most = (size_t)MIN(source->size - offset, MAX_CHUNK_SIZE);
    if (source->bytes) {
        return g_bytes_new_from_bytes(source->bytes, (gsize)offset, most);
    }
    if (source->conduit) {
        g_autoptr(GBytes) chunk = conduit_receive_chunk(source->conduit, error);
        if (chunk && (g_bytes_get_size(chunk) == 0 || g_bytes_get_size(chunk) > most)) {
            return fail_null(error, ERROR_FAILED, "a file is not of the size that it announced");
        }
        return g_steal_pointer(&chunk);
    }
    g_autofree char *bytes = g_malloc(most);
    const ssize_t count = pread(fd, bytes, most, offset);
    return count > 0 ? g_bytes_new_take(g_steal_pointer(&bytes), (gsize)count)
                     : fail_null(error, ERROR_FAILED, "cannot read %s: %s", source->path,
                                 count < 0 ? g_strerror(errno) : "it has shrunk");
}

static bool failed_to_write(GError **error)
{
    return fail(error, errno == ENOSPC || errno == EDQUOT ? ERROR_FULL : ERROR_FAILED,
                "cannot write a file that has travelled: %s", g_strerror(errno));
}

static bool give_chunk(Sink sink, const guint8 *bytes, size_t size, GError **error)
{
    if (sink.bytes) {
        g_byte_array_append(sink.bytes, bytes, (guint)size);
    }
    return (!sink.file || fwrite(bytes, 1, size, sink.file) == size || failed_to_write(error)) &&
           (!sink.conduit || conduit_send_chunk(sink.conduit, bytes, size, error));
}

static char *pour_open(const Source *source, int fd, Sink sink, GError **error)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (int64_t offset = 0; offset < source->size;) {
        g_autoptr(GBytes) chunk = take_chunk(source, fd, offset, error);
        gsize size = 0;
        const guint8 *bytes = chunk ? g_bytes_get_data(chunk, &size) : NULL;
        if (!chunk || !give_chunk(sink, bytes, size, error)) {
            return NULL;
        }
        g_checksum_update(checksum, bytes, (gssize)size);
        offset += (int64_t)size;
    }
    return g_strdup(g_checksum_get_string(checksum));
}

/* Answers the hash of what went by. */
static char *pour(const Source *source, Sink sink, GError **error)
{
    if (!source->path) {
        return pour_open(source, -1, sink, error);
    }
    const int fd = open(source->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) {
        return fail_null(error, ERROR_FAILED, "cannot read %s: %s", source->path,
                         g_strerror(errno));
    }
    char *hash = pour_open(source, fd, sink, error);
    close(fd);
    return hash;
}

static bool pour_checked(const Source *source, const char *hash, Sink sink, GError **error)
{
    g_autofree char *found = pour(source, sink, error);
    return found && (strcmp(found, hash) == 0 ||
                     fail(error, ERROR_CONFLICT, "%s has changed since it was listed",
                          source->path ? source->path : "a file"));
}

/* The file appears whole, or not at all. */
static bool write_file(const Source *source, const char *hash, const char *path, int mode,
                       GError **error)
{
    g_autofree char *directory = g_path_get_dirname(path);
    g_autofree char *partial = g_build_filename(directory, ".partial-XXXXXX", NULL);
    const int fd = g_mkstemp_full(partial, O_WRONLY | O_CLOEXEC, mode);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    if (!file) {
        return failed_to_write(error);
    }
    const bool is_poured = pour_checked(source, hash, (Sink){.file = file}, error);
    const bool is_written = fclose(file) == 0 && is_poured && rename(partial, path) == 0;
    if (!is_written) {
        failed_to_write(is_poured ? error : NULL);
        unlink(partial);
    }
    return is_written;
}

static char *add_source(Cargo *cargo, Source source, GError **error)
{
    char *hash = pour(&source, (Sink){0}, error);
    if (hash) {
        source.path = g_strdup(source.path);
        source.bytes = source.bytes ? g_bytes_ref(source.bytes) : NULL;
        g_hash_table_insert(cargo->sources, g_strdup(hash), g_memdup2(&source, sizeof source));
    }
    return hash;
}

char *cargo_add_file(Cargo *cargo, const char *path, int64_t size, GError **error)
{
    return add_source(cargo, (Source){.size = size, .path = (char *)path}, error);
}

char *cargo_add_bytes(Cargo *cargo, GBytes *contents)
{
    const Source source = {.size = (int64_t)g_bytes_get_size(contents), .bytes = contents};
    return add_source(cargo, source, NULL);
}

static bool store_blob(const Source *source, const char *hash, const char *blobs, GError **error)
{
    g_autofree char *path = g_build_filename(blobs, hash, NULL);
    return make_directory(blobs, error) && write_file(source, hash, path, 0600, error);
}

/* Retention goes by its time. A crash of the machine may have left it short. */
static bool touch_blob(const char *blobs, const Json *entry)
{
    g_autofree char *path = g_build_filename(blobs, json_text(entry, "hash"), NULL);
    struct stat status;
    return stat(path, &status) == 0 && status.st_size == json_int(entry, "size") &&
           utime(path, NULL) == 0;
}

bool cargo_find_lacking(const Cargo *own, const Json *manifest, const char *blobs, Json *lacking,
                        GError **error)
{
    JSON_EACH (entry, manifest) {
        const char *hash = json_text(entry, "hash");
        if (!hash || touch_blob(blobs, entry)) {
            continue;
        }
        const Source *source = own ? g_hash_table_lookup(own->sources, hash) : NULL;
        if (!source) {
            json_set_int(lacking, hash, json_int(entry, "size"));
        } else if (!store_blob(source, hash, blobs, error)) {
            return false;
        }
    }
    return true;
}

bool cargo_stock(Cargo *cargo, const Json *manifest, const char *blobs, GError **error)
{
    g_autoptr(Json) lacking = json_object_new_object();
    if (!cargo_find_lacking(cargo, manifest, blobs, lacking, error)) {
        return false;
    }
    JSON_EACH (entry, manifest) {
        const char *hash = json_text(entry, "hash");
        Source *source = hash ? g_hash_table_lookup(cargo->sources, hash) : NULL;
        if (source) {
            g_free(source->path);
            source->path = g_build_filename(blobs, hash, NULL);
        }
    }
    return true;
}

bool cargo_fetch(Conduit *conduit, const Json *lacking, const char *blobs, GError **error)
{
    g_autoptr(Json) wishes = conduit_message("wishes");
    Json *hashes = json_add_array(wishes, "hashes");
    json_object_object_foreach (lacking, name, size) {
        (void)size;
        json_append_text(hashes, name);
    }
    if (!conduit_send(conduit, wishes, error)) {
        return false;
    }
    JSON_EACH (item, hashes) {
        const char *hash = json_object_get_string(item);
        const Source source = {.size = json_int(lacking, hash), .conduit = conduit};
        if (!store_blob(&source, hash, blobs, error)) {
            return false;
        }
    }
    return true;
}

Json *cargo_hear_wishes(const Cargo *cargo, Conduit *conduit, int64_t *size, GError **error)
{
    g_autoptr(Json) wishes = conduit_receive(conduit, "wishes", error);
    g_autoptr(Json) hashes = wishes ? json_object_new_array() : NULL;
    *size = 0;
    JSON_EACH (item, json_get(wishes, "hashes")) {
        const char *hash = item ? json_object_get_string(item) : "";
        const Source *source = g_hash_table_lookup(cargo->sources, hash);
        if (!source || item_index >= g_hash_table_size(cargo->sources)) {
            return fail_null(error, ERROR_FAILED, "it has asked for a file that was not offered");
        }
        json_append_text(hashes, hash);
        *size += source->size;
    }
    return g_steal_pointer(&hashes);
}

bool cargo_send(const Cargo *cargo, Conduit *conduit, const Json *hashes, GError **error)
{
    JSON_EACH (item, hashes) {
        const char *hash = json_object_get_string(item);
        const Source *source = g_hash_table_lookup(cargo->sources, hash);
        if (!pour_checked(source, hash, (Sink){.conduit = conduit}, error)) {
            return false;
        }
    }
    return true;
}

bool cargo_file_matches(const char *path, const Json *entry)
{
    const Source source = {.size = json_int(entry, "size"), .path = (char *)path};
    return pour_checked(&source, json_text(entry, "hash"), (Sink){0}, NULL);
}

static bool use_blob(const char *blobs, const Json *entry, const char *copy, GByteArray *bytes,
                     GError **error)
{
    const char *hash = json_text(entry, "hash");
    g_autofree char *path = g_build_filename(blobs, hash, NULL);
    const Source source = {.size = json_int(entry, "size"), .path = path};
    const int mode = json_flag(entry, "executable") ? 0777 : 0666;
    const bool is_used = copy ? write_file(&source, hash, copy, mode, error)
                              : pour_checked(&source, hash, (Sink){.bytes = bytes}, error);
    if (!is_used && !cargo_file_matches(path, entry)) {
        unlink(path);
    }
    return is_used;
}

bool cargo_copy_blob(const char *blobs, const Json *entry, const char *path, GError **error)
{
    return use_blob(blobs, entry, path, NULL, error);
}

GBytes *cargo_read_blob(const char *blobs, const Json *entry, GError **error)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    return use_blob(blobs, entry, NULL, bytes, error)
               ? g_byte_array_free_to_bytes(g_steal_pointer(&bytes))
               : NULL;
}
