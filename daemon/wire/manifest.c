#include "wire/manifest.h"

#include "base/files.h"
#include "source/snapshot.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const int64_t max_tree_size = (int64_t)MAX_TREE_GIBIBYTES << 30;

static void set_escaped(Json *entry, const char *key, const char *text)
{
    g_autofree char *escaped = g_uri_escape_string(text, "/", true);
    json_set_text(entry, key, escaped);
}

/* NULL if it is absent or malformed. */
static char *unescaped(const Json *entry, const char *key)
{
    return g_uri_unescape_string(json_text(entry, key), NULL);
}

static Json *add_entry(Json *manifest, const char *name)
{
    Json *entry = json_append_object(manifest);
    set_escaped(entry, "name", name);
    return entry;
}

static void describe_file(Json *entry, const char *hash, int64_t size, bool is_executable)
{
    json_set_text(entry, "hash", hash);
    json_set_int(entry, "size", size);
    json_set_flag(entry, "executable", is_executable);
}

static bool check_limits(size_t count, int64_t size, GError **error)
{
    return (count <= MAX_TREE_FILES && size <= max_tree_size) ||
           fail(error, ERROR_TOO_LARGE, "it has more than the %d files or %d GiB that may travel",
                MAX_TREE_FILES, MAX_TREE_GIBIBYTES);
}

typedef struct {
    Cargo *cargo;
    const char *top;
    Json *manifest;
    int64_t size;
} Walk;

static bool walk_directory(Walk *walk, const char *prefix, GError **error);

static bool walk_entry(Walk *walk, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(walk->top, name, NULL);
    struct stat status;
    if (lstat(path, &status) != 0) {
        return fail(error, ERROR_FAILED, "cannot read %s: %s", path, g_strerror(errno));
    }
    walk->size += S_ISREG(status.st_mode) ? status.st_size : 0;
    if (!check_limits(json_length(walk->manifest) + 1, walk->size, error)) {
        return false;
    }
    if (S_ISDIR(status.st_mode)) {
        add_entry(walk->manifest, name);
        return walk_directory(walk, name, error);
    }
    if (S_ISLNK(status.st_mode)) {
        g_autofree char *target = g_file_read_link(path, error);
        set_escaped(add_entry(walk->manifest, name), "link", target ? target : "");
        return target != NULL;
    }
    if (!S_ISREG(status.st_mode)) {
        return true;
    }
    g_autofree char *hash = cargo_add_file(walk->cargo, path, status.st_size, error);
    describe_file(add_entry(walk->manifest, name), hash, status.st_size, status.st_mode & S_IXUSR);
    return hash != NULL;
}

static bool walk_directory(Walk *walk, const char *prefix, GError **error)
{
    g_autofree char *directory = g_build_filename(walk->top, prefix, NULL);
    g_auto(GStrv) base_names = list_directory(directory, error);
    for (char **base_name = base_names; base_name && *base_name; base_name++) {
        g_autofree char *name = g_build_filename(prefix, *base_name, NULL);
        if (strcmp(*base_name, ".git") != 0 && !walk_entry(walk, name, error)) {
            return false;
        }
    }
    return base_names != NULL;
}

Json *manifest_of_directory(Cargo *cargo, const char *directory, GError **error)
{
    g_autoptr(Json) manifest = json_object_new_array();
    Walk walk = {.cargo = cargo, .top = directory, .manifest = manifest};
    return walk_directory(&walk, "", error) ? g_steal_pointer(&manifest) : NULL;
}

Json *manifest_of_snapshot(Cargo *cargo, const Json *snapshot)
{
    Json *manifest = json_object_new_array();
    g_autoptr(GHashTable) directories =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    json_object_object_foreach (json_get(snapshot, "files"), name, file) {
        for (const char *slash = name; (slash = strchr(slash, '/')); slash++) {
            char *parent = g_strndup(name, (gsize)(slash - name));
            if (g_hash_table_add(directories, parent)) {
                add_entry(manifest, parent);
            }
        }
        Json *entry = add_entry(manifest, name);
        if (json_text(file, "link")) {
            set_escaped(entry, "link", json_text(file, "link"));
            continue;
        }
        g_autoptr(GBytes) contents = snapshot_contents(file);
        g_autofree char *hash = cargo_add_bytes(cargo, contents);
        describe_file(entry, hash, (int64_t)g_bytes_get_size(contents),
                      json_flag(file, "executable"));
    }
    return manifest;
}

static bool is_directory(const Json *entry)
{
    return !json_get(entry, "link") && !json_get(entry, "hash");
}

/* `seen` has the entries before it, by name. */
static bool is_sound(const Json *entry, const char *name, GHashTable *seen)
{
    if (!name || strlen(name) > MAX_NAME_LENGTH || !path_stays_inside(name) ||
        g_hash_table_contains(seen, name)) {
        return false;
    }
    g_autofree char *parent = g_path_get_dirname(name);
    g_autofree char *base_name = g_path_get_basename(name);
    const Json *above = g_hash_table_lookup(seen, parent);
    /* Git would take a repository's settings for commands to run. */
    if ((strcmp(parent, ".") != 0 && !(above && is_directory(above))) ||
        (strcmp(base_name, ".git") == 0)) {
        return false;
    }
    if (json_get(entry, "link")) {
        g_autofree char *target = unescaped(entry, "link");
        return target && *target && !json_get(entry, "hash");
    }
    return is_directory(entry) ||
           (cargo_is_hash(json_text(entry, "hash")) && json_int(entry, "size") >= 0 &&
            json_int(entry, "size") <= max_tree_size);
}

bool manifest_check(const Json *manifest, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    int64_t size = 0;
    JSON_EACH (entry, manifest) {
        g_autofree char *name = unescaped(entry, "name");
        if (!is_sound(entry, name, seen)) {
            return fail(error, ERROR_FAILED, "its list of files is malformed");
        }
        g_hash_table_insert(seen, g_steal_pointer(&name), entry);
        size += json_get(entry, "hash") ? json_int(entry, "size") : 0;
        if (!check_limits(entry_index + 1, size, error)) {
            return false;
        }
    }
    return true;
}

static bool is_in_place(const Json *entry, const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0) {
        return false;
    }
    if (is_directory(entry)) {
        return S_ISDIR(status.st_mode);
    }
    if (json_get(entry, "link")) {
        g_autofree char *wanted = unescaped(entry, "link");
        g_autofree char *found = g_file_read_link(path, NULL);
        return g_strcmp0(wanted, found) == 0;
    }
    return S_ISREG(status.st_mode) && status.st_size == json_int(entry, "size") &&
           ((status.st_mode & S_IXUSR) != 0) == json_flag(entry, "executable") &&
           cargo_file_matches(path, entry);
}

static bool place(const Json *entry, const char *blobs, const char *path, GError **error)
{
    remove_tree(path);
    if (json_get(entry, "hash")) {
        return cargo_copy_blob(blobs, entry, path, error);
    }
    g_autofree char *target = unescaped(entry, "link");
    return (target ? symlink(target, path) : mkdir(path, 0777)) == 0 ||
           fail(error, ERROR_FAILED, "cannot make %s: %s", path, g_strerror(errno));
}

bool manifest_unpack(const Json *manifest, const char *blobs, const char *directory, GError **error)
{
    if (!make_directory(directory, error)) {
        return false;
    }
    JSON_EACH (entry, manifest) {
        g_autofree char *name = unescaped(entry, "name");
        g_autofree char *path = g_build_filename(directory, name, NULL);
        if (!is_in_place(entry, path) && !place(entry, blobs, path, error)) {
            return false;
        }
    }
    return true;
}

void manifest_remove_stale(const Json *earlier, const Json *manifest, const char *directory)
{
    g_autofree char *top = realpath(directory, NULL);
    g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);
    JSON_EACH (entry, manifest) {
        g_hash_table_add(wanted, (void *)json_text(entry, "name"));
    }
    for (size_t i = top ? json_length(earlier) : 0; i-- > 0;) {
        const Json *entry = json_at(earlier, i);
        if (g_hash_table_contains(wanted, json_text(entry, "name"))) {
            continue;
        }
        g_autofree char *name = unescaped(entry, "name");
        g_autofree char *path = g_build_filename(top, name, NULL);
        g_autofree char *parent = g_path_get_dirname(path);
        g_autofree char *real_parent = realpath(parent, NULL);
        /* A build may have put a link where a directory was. */
        if (g_strcmp0(parent, real_parent) == 0) {
            (void)remove(path); /* a directory stays if a build has left something in it */
        }
    }
}

Json *manifest_to_files(const Json *manifest, const char *blobs, GError **error)
{
    g_autoptr(Json) files = json_object_new_object();
    JSON_EACH (entry, manifest) {
        g_autofree char *name = unescaped(entry, "name");
        g_autofree char *target = unescaped(entry, "link");
        if (target) {
            json_set_text(json_add_object(files, name), "link", target);
        } else if (!is_directory(entry)) {
            g_autoptr(GBytes) contents = cargo_read_blob(blobs, entry, error);
            if (!contents) {
                return NULL;
            }
            json_set(files, name, snapshot_encode(contents, json_flag(entry, "executable")));
        }
    }
    return g_steal_pointer(&files);
}
