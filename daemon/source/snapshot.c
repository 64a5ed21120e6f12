#include "source/snapshot.h"

#include "base/files.h"
#include "base/matches.h"
#include "host/reach.h"
#include "source/directory_snapshot.h"
#include "source/libraries.h"
#include "source/recipe.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

const Field snapshot_fields[] = {
    {.name = "main", .type = FIELD_NAME},
    {.name = "files", .type = FIELD_OBJECT, .is_required = true},
    {0},
};

static const Field file_fields[] = {
    {.name = "base64", .type = FIELD_ANY},
    {.name = "executable", .type = FIELD_FLAG},
    {.name = "link", .type = FIELD_NAME},
    {0},
};

Json *snapshot_encode(GBytes *contents, bool is_executable)
{
    gsize size = 0;
    const char *bytes = g_bytes_get_data(contents, &size);
    if (!is_executable && (size == 0 || g_utf8_validate_len(bytes, size, NULL))) {
        return json_object_new_string_len(size ? bytes : "", (int)size);
    }
    g_autofree char *encoded = g_base64_encode((const guchar *)bytes, size);
    Json *file = json_object_new_object();
    json_set_text(file, "base64", encoded);
    json_set_flag(file, "executable", is_executable);
    return file;
}

bool snapshot_add(Json *files, const char *name, const char *path, size_t *size, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        return fail(error, ERROR_INPUT, "cannot read %s: %s", path, g_strerror(errno));
    }
    *size += (size_t)status.st_size;
    if (*size > MAX_SNAPSHOT_SIZE || json_object_object_length(files) >= MAX_SNAPSHOT_FILES) {
        return fail(error, ERROR_TOO_LARGE, "with %s the source passes %d MiB or %d files", name,
                    MAX_SNAPSHOT_SIZE >> 20, MAX_SNAPSHOT_FILES);
    }
    if (!g_utf8_validate(name, -1, NULL)) {
        return fail(error, ERROR_INPUT, "the name of %s is not UTF-8", path);
    }
    g_autoptr(GBytes) contents = reach_read(path, error);
    if (contents) {
        json_set(files, name, snapshot_encode(contents, status.st_mode & S_IXUSR));
    }
    return contents != NULL;
}

static bool add_if_file(GPtrArray *paths, GHashTable *seen, const char *directory, const char *name)
{
    g_autofree char *path = g_canonicalize_filename(name, directory);
    if (g_path_is_absolute(name) || !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        return false;
    }
    if (g_hash_table_add(seen, g_strdup(path))) {
        g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    return true;
}

/* By reading, not by preprocessing: the machine that uploads may have no compiler. */
static bool add_includes(GPtrArray *paths, GHashTable *seen, const char *path,
                         const GPtrArray *include_directories, GError **error)
{
    g_autofree char *text = reach_read_text(path, error);
    if (!text) {
        return false;
    }
    g_autofree char *directory = g_path_get_dirname(path);
    g_autoptr(GPtrArray) includes =
        find_matches("#[ \t]*include[ \t]*[\"<]([^\">\r\n]+)[\">]", text);
    EACH (char *, match, includes) {
        const char *name = match[1];
        add_if_file(paths, seen, directory, name);
        for (guint i = 0; i < include_directories->len; i++) {
            add_if_file(paths, seen, include_directories->pdata[i], name);
        }
    }
    return true;
}

/* An absolute path names a directory on the machine that builds. */
static void add_if_relative(GPtrArray *directories, const char *directory, const char *name)
{
    if (name && !g_path_is_absolute(name)) {
        g_ptr_array_add(directories, g_canonicalize_filename(name, directory));
    }
}

static void add_flagged_directories(GPtrArray *directories, const char *directory,
                                    const Json *flags)
{
    for (size_t i = 0; i < json_length(flags); i++) {
        const char *flag = json_object_get_string(json_at(flags, i));
        if (strcmp(flag, "-I") == 0 || strcmp(flag, "-isystem") == 0) {
            add_if_relative(directories, directory, json_object_get_string(json_at(flags, i + 1)));
        } else if (g_str_has_prefix(flag, "-I")) {
            add_if_relative(directories, directory, flag + strlen("-I"));
        }
    }
}

static void add_libraries(GPtrArray *paths, GHashTable *seen, const char *directory,
                          const Json *recipe, const char *key)
{
    JSON_EACH (word, json_get(recipe, key)) {
        g_autofree char *file = library_find(directory, recipe, json_object_get_string(word));
        if (!file || g_path_is_absolute(file)) {
            continue;
        }
        g_autofree char *path = g_canonicalize_filename(file, directory);
        g_autoptr(GPtrArray) needed = library_gather(path);
        for (guint i = 0; i < needed->len; i++) {
            g_autofree char *name = relative_path(directory, needed->pdata[i]);
            add_if_file(paths, seen, directory, name);
        }
    }
}

static bool add_cmake_project(GPtrArray *paths, GHashTable *seen, const char *directory,
                              const Json *recipe, const char *data_directory, GError **error)
{
    const char *project = json_object_get_string(json_at(json_get(recipe, "cmake"), 0));
    if (!project || g_path_is_absolute(project)) {
        return true;
    }
    g_autofree char *root = g_canonicalize_filename(project, directory);
    g_autoptr(Json) source = snapshot_directory(root, NULL, NULL, data_directory, error);
    if (!source) {
        return false;
    }
    json_object_object_foreach (json_get(source, "files"), name, file) {
        (void)file;
        add_if_file(paths, seen, root, name);
    }
    return true;
}

static GPtrArray *find_files(const char *path, const Json *recipe, const char *data_directory,
                             GError **error)
{
    g_autofree char *directory = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) include_directories = g_ptr_array_new_with_free_func(g_free);
    add_if_file(paths, seen, directory, name);
    JSON_EACH (source, json_get(recipe, "sources")) {
        add_if_file(paths, seen, directory, json_object_get_string(source));
    }
    JSON_EACH (include, json_get(recipe, "includes")) {
        add_if_relative(include_directories, directory, json_object_get_string(include));
    }
    add_flagged_directories(include_directories, directory, json_get(recipe, "cflags"));
    add_flagged_directories(include_directories, directory, json_get(recipe, "nvccflags"));
    for (guint i = 0; i < paths->len && i <= MAX_SNAPSHOT_FILES; i++) {
        if (!add_includes(paths, seen, paths->pdata[i], include_directories, error)) {
            return NULL;
        }
    }
    add_libraries(paths, seen, directory, recipe, "libraries");
    add_libraries(paths, seen, directory, recipe, "gpulibraries");
    return add_cmake_project(paths, seen, directory, recipe, data_directory, error)
               ? g_steal_pointer(&paths)
               : NULL;
}

Json *snapshot_benchmark(const char *path, const Json *extra, const char *data_directory,
                         GError **error)
{
    g_autoptr(Json) recipe = recipe_read(path, extra, error);
    g_autoptr(GPtrArray) paths = recipe ? find_files(path, recipe, data_directory, error) : NULL;
    g_autofree char *directory = g_path_get_dirname(path);
    return paths ? snapshot_files(path, paths, directory, error) : NULL;
}

Json *snapshot_files(const char *path, const GPtrArray *paths, const char *directory,
                     GError **error)
{
    g_autofree char *top = g_strdup(directory);
    EACH (const char, each, paths) {
        g_autofree char *lower = top;
        top = enclosing_directory(lower, each);
    }
    g_autoptr(Json) snapshot = json_object_new_object();
    g_autofree char *main_name = relative_path(top, path);
    json_set_text(snapshot, "main", main_name);
    Json *files = json_add_object(snapshot, "files");
    size_t size = 0;
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *name = relative_path(top, paths->pdata[i]);
        if (!snapshot_add(files, name, paths->pdata[i], &size, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&snapshot);
}

/* A file under a link could be written anywhere. */
static bool is_under_another(const Json *files, const char *name)
{
    for (const char *slash = name; (slash = strchr(slash, '/')); slash++) {
        g_autofree char *parent = g_strndup(name, (gsize)(slash - name));
        if (json_get(files, parent)) {
            return true;
        }
    }
    return false;
}

bool snapshot_check(const Json *snapshot, GError **error)
{
    const Json *files = json_get(snapshot, "files");
    if (json_object_object_length(files) > MAX_SNAPSHOT_FILES) {
        return fail(error, ERROR_TOO_LARGE, "the source has over %d files", MAX_SNAPSHOT_FILES);
    }
    json_object_object_foreach (files, name, file) {
        if (strlen(name) > MAX_NAME_LENGTH || !path_stays_inside(name) ||
            is_under_another(files, name)) {
            return fail(error, ERROR_INPUT, "\"%.200s\" is not a path inside the source", name);
        }
        const bool is_encoded = fields_check_all(file, file_fields, NULL) &&
                                !json_text(file, "base64") != !json_text(file, "link");
        if (!json_object_is_type(file, json_type_string) && !is_encoded) {
            return fail(error, ERROR_INPUT,
                        "the file %s must be text, {\"base64\", \"executable\"} or {\"link\"}",
                        name);
        }
    }
    const char *main_name = json_text(snapshot, "main");
    return !main_name || json_get(files, main_name) ||
           fail(error, ERROR_INPUT, "the source's files do not include its main one, %s",
                main_name);
}

GBytes *snapshot_contents(Json *file)
{
    if (json_text(file, "base64")) {
        gsize size = 0;
        guchar *bytes = g_base64_decode(json_text(file, "base64"), &size);
        return g_bytes_new_take(bytes, size);
    }
    Json *text = json_get(file, "link") ? json_get(file, "link") : file;
    return g_bytes_new(json_object_get_string(text), (gsize)json_object_get_string_len(text));
}

bool snapshot_is_on_disk(Json *file, const char *path)
{
    g_autofree char *target = g_file_read_link(path, NULL);
    if (json_text(file, "link")) {
        return json_text_is(file, "link", target);
    }
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        ((status.st_mode & S_IXUSR) != 0) != json_flag(file, "executable")) {
        return false;
    }
    g_autoptr(GBytes) wanted = snapshot_contents(file);
    g_autoptr(GBytes) found = reach_read(path, NULL);
    return found && g_bytes_equal(wanted, found);
}

bool snapshot_write_file(const char *directory, const char *name, Json *file, GError **error)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    if (g_mkdir_with_parents(parent, 0777) != 0) {
        return fail(error, ERROR_FAILED, "cannot make %s: %s", parent, g_strerror(errno));
    }
    if (json_text(file, "link")) {
        unlink(path);
        return symlink(json_text(file, "link"), path) == 0 ||
               fail(error, ERROR_FAILED, "cannot make %s: %s", path, g_strerror(errno));
    }
    g_autoptr(GBytes) contents = snapshot_contents(file);
    gsize size;
    const char *bytes = g_bytes_get_data(contents, &size);
    return g_file_set_contents_full(path, bytes ? bytes : "", (gssize)size,
                                    G_FILE_SET_CONTENTS_CONSISTENT |
                                        G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                    json_flag(file, "executable") ? 0777 : 0666, error);
}

bool snapshot_write(const Json *snapshot, const char *directory, GError **error)
{
    json_object_object_foreach (json_get(snapshot, "files"), name, file) {
        if (!snapshot_write_file(directory, name, file, error)) {
            return false;
        }
    }
    return true;
}
