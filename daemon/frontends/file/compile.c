#include "frontends/file/compile.h"

#include "base/files.h"
#include "frontends/file/kernel_info.h"
#include "host/child.h"
#include "host/reach.h"
#include "source/libraries.h"

#include <utime.h>

enum { MAX_COMPILE_SECONDS = 3600, MAX_COMPILER_STDOUT = 16 << 20 };

char *run_compiler(Workspace *workspace, const char *directory, const GPtrArray *command,
                   const char *const *more, bool wants_stdout, GError **error)
{
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    g_ptr_array_extend(argv, (GPtrArray *)command, NULL, NULL);
    for (; *more; more++) {
        g_ptr_array_add(argv, (void *)*more);
    }
    g_ptr_array_add(argv, NULL);
    /* A compiler that is killed leaves its temporary files where the job's end removes them. */
    g_auto(GStrv) environment =
        g_environ_setenv(child_environment(), "TMPDIR", workspace->work_directory, true);
    const ChildSpec spec = {
        .argv = (const char *const *)argv->pdata,
        .directory = directory,
        .environment = environment,
        .max_stdout = MAX_COMPILER_STDOUT,
    };
    g_autoptr(Child) child = child_run(&spec, MAX_COMPILE_SECONDS, workspace->cancellable, error);
    if (!child) {
        return NULL;
    }
    g_autofree char *log = child_take_log(child);
    if (child_exit_code(child) != 0 || !child_stdout(child)) {
        g_autofree char *messages = kernel_info_strip(log);
        g_autofree char *end = child_describe_exit(child);
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, *messages ? messages : end);
        return NULL;
    }
    return wants_stdout ? g_strdup(child_stdout(child)->str) : g_steal_pointer(&log);
}

/* By copying: a link to the job's own file, or the file itself, might be changed later. */
char *cache_put(Workspace *workspace, GBytes *contents, const char *kind, const char *name,
                GError **error)
{
    g_autofree char *directory = g_build_filename(workspace->files_directory, "cache", kind, NULL);
    g_autofree char *path = g_build_filename(directory, name, NULL);
    gsize size;
    const char *bytes = g_bytes_get_data(contents, &size);
    return make_directory(directory, error) &&
                   g_file_set_contents_full(path, size ? bytes : "", (gssize)size,
                                            G_FILE_SET_CONTENTS_CONSISTENT |
                                                G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                            0666, error)
               ? g_steal_pointer(&path)
               : NULL;
}

bool cache_copy_library(Workspace *workspace, const char *path, GPtrArray *copies, GError **error)
{
    g_autoptr(GPtrArray) paths = library_gather(path);
    g_autoptr(GPtrArray) libraries = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    EACH (const char, source, paths) {
        GBytes *contents = reach_read(source, error);
        if (!contents) {
            return false;
        }
        g_ptr_array_add(libraries, contents);
        g_autofree char *name = g_path_get_basename(source);
        g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, contents);
        checksum_add(checksum, name);
        checksum_add(checksum, hash);
    }
    g_autofree char *kind = g_build_filename("libraries", g_checksum_get_string(checksum), NULL);
    EACH (GBytes, contents, libraries) {
        g_autofree char *name = g_path_get_basename(paths->pdata[contents_index]);
        char *copy = cache_put(workspace, contents, kind, name, error);
        if (!copy) {
            return false;
        }
        g_ptr_array_add(copies, copy);
    }
    return true;
}

void command_add_words(GPtrArray *command, const char *words)
{
    g_auto(GStrv) split = g_strsplit(words, " ", -1);
    for (char **word = split; *word; word++) {
        g_ptr_array_add(command, g_strdup(*word));
    }
}

GPtrArray *parse_dependencies(const char *rule)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) path = g_string_new(NULL);
    const char *colon = strchr(rule, ':');
    for (const char *c = colon ? colon + 1 : "";; c++) {
        const bool is_escape =
            (c[0] == '\\' && (c[1] == ' ' || c[1] == '#')) || (c[0] == '$' && c[1] == '$');
        if (is_escape) {
            g_string_append_c(path, *++c);
        } else if (*c && !g_ascii_isspace(*c) && !(c[0] == '\\' && c[1] == '\n')) {
            g_string_append_c(path, *c);
        } else if (path->len) {
            g_ptr_array_add(paths, g_strdup(path->str));
            g_string_truncate(path, 0);
        }
        if (!*c) {
            return paths;
        }
    }
}

static char *compute_key(const Compilation *compilation, const GPtrArray *dependencies,
                         GError **error)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    checksum_add(checksum, compilation->identity);
    checksum_add(checksum, compilation->file);
    for (guint i = 0; i < compilation->command->len; i++) {
        checksum_add(checksum, compilation->command->pdata[i]);
    }
    for (guint i = 0; i < dependencies->len; i++) {
        const char *dependency = dependencies->pdata[i];
        g_autofree char *path = g_path_is_absolute(dependency)
                                    ? g_strdup(dependency)
                                    : g_build_filename(compilation->directory, dependency, NULL);
        g_autofree char *hash = reach_hash(path, error);
        if (!hash) {
            return NULL;
        }
        checksum_add(checksum, hash);
    }
    return g_strdup(g_checksum_get_string(checksum));
}

static Json *describe_kernels(const char *log, const char *kept_directory)
{
    Json *info = json_object_new_object();
    json_set(info, "kernels", kernel_info_parse(log));
    g_auto(GStrv) names = list_directory(kept_directory, NULL);
    g_autoptr(GString) code = g_string_new(NULL);
    for (char **name = names; name && *name; name++) {
        g_autofree char *path = g_build_filename(kept_directory, *name, NULL);
        g_autoptr(GBytes) cubin = g_str_has_suffix(path, ".cubin") ? reach_read(path, NULL) : NULL;
        g_autofree char *hash = cubin ? kernel_info_hash_code(cubin) : NULL;
        g_string_append(code, hash ? hash : "");
    }
    json_set_text(info, "code", code->len ? code->str : NULL);
    return info;
}

/* Leaves the object in `directory`. */
static Json *compile_afresh(Workspace *workspace, const Compilation *compilation,
                            const char *directory, const char *object, GError **error)
{
    const bool is_cuda = compilation->language == LANGUAGE_CUDA;
    /* Only the first header can come precompiled, and such a file would not be in the key. */
    const char *const host_words[] = {"-include", "/dev/null", "-c", compilation->file,
                                      "-o",       object,      NULL};
    const char *const cuda_words[] = {
        "--keep", "--keep-dir", directory, "-c", compilation->file, "-o", object, NULL,
    };
    workspace_progress(workspace, "compiling %s", compilation->file);
    g_autofree char *log = run_compiler(workspace, compilation->directory, compilation->command,
                                        is_cuda ? cuda_words : host_words, false, error);
    if (!log) {
        return NULL;
    }
    g_autofree char *warnings = kernel_info_strip(log);
    workspace_log_output(workspace, warnings);
    return is_cuda ? describe_kernels(log, directory) : json_object_new_object();
}

/* The description is written last, and so vouches for the object. */
static bool store_object(Workspace *workspace, const char *object, const char *key,
                         const char *info_path, Json *info, GError **error)
{
    g_autofree char *name = g_strconcat(key, ".o", NULL);
    g_autoptr(GBytes) contents = reach_read(object, error);
    g_autofree char *path =
        contents ? cache_put(workspace, contents, "objects", name, error) : NULL;
    return path && g_file_set_contents(info_path, json_print(info), -1, error);
}

Json *compile(Workspace *workspace, const Compilation *compilation, GError **error)
{
    const char *const list_words[] = {"-M", "-MT", "x", compilation->file, NULL};
    g_autofree char *rule = run_compiler(workspace, compilation->directory, compilation->command,
                                         list_words, true, error);
    g_autoptr(GPtrArray) dependencies = rule ? parse_dependencies(rule) : NULL;
    g_autofree char *key = rule ? compute_key(compilation, dependencies, error) : NULL;
    if (!key) {
        return NULL;
    }
    g_autofree char *stem =
        g_build_filename(workspace->files_directory, "cache", "objects", key, NULL);
    g_autofree char *cached_object = g_strconcat(stem, ".o", NULL);
    g_autofree char *info_path = g_strconcat(stem, ".json", NULL);
    g_autoptr(Json) info =
        g_file_test(cached_object, G_FILE_TEST_EXISTS) ? json_object_from_file(info_path) : NULL;
    if (!info) {
        g_autofree char *directory = make_unique_directory(workspace->work_directory, error);
        g_autofree char *object = directory ? g_build_filename(directory, "out.o", NULL) : NULL;
        info = object ? compile_afresh(workspace, compilation, directory, object, error) : NULL;
        g_autofree char *key_after = info ? compute_key(compilation, dependencies, error) : NULL;
        if (!key_after) {
            return NULL;
        }
        if (strcmp(key, key_after) != 0) {
            return fail_null(error, ERROR_CONFLICT, "%s or a header changed while it was compiled",
                             compilation->file);
        }
        if (!store_object(workspace, object, key, info_path, info, error)) {
            return NULL;
        }
    }
    /* Retention goes by these times. */
    (void)utime(cached_object, NULL);
    (void)utime(info_path, NULL);
    json_set_text(info, "object", cached_object);
    return g_steal_pointer(&info);
}
