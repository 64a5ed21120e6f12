#include "frontends/file/compile.h"

#include "base/files.h"
#include "frontends/file/kernel_info.h"
#include "host/child.h"
#include "source/libraries.h"

#include <errno.h>
#include <stdio.h>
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

char *cache_adopt(Workspace *workspace, const char *file, const char *kind, const char *name,
                  GError **error)
{
    g_autofree char *directory = g_build_filename(workspace->files_directory, "cache", kind, NULL);
    g_autofree char *path = g_build_filename(directory, name, NULL);
    if (!make_directory(directory, error)) {
        return NULL;
    }
    if (rename(file, path) != 0) {
        return fail_null(error, ERROR_FAILED, "cannot write %s: %s", path, g_strerror(errno));
    }
    return g_steal_pointer(&path);
}

static char *copy_into(Workspace *workspace, const char *path, const char *kind, GError **error)
{
    g_autofree char *temporary = g_build_filename(workspace->work_directory, "library", NULL);
    g_autofree char *name = g_path_get_basename(path);
    g_autoptr(GFile) from = g_file_new_for_path(path);
    g_autoptr(GFile) to = g_file_new_for_path(temporary);
    return g_file_copy(from, to, G_FILE_COPY_OVERWRITE, workspace->cancellable, NULL, NULL, error)
               ? cache_adopt(workspace, temporary, kind, name, error)
               : NULL;
}

bool cache_copy_library(Workspace *workspace, const char *path, GPtrArray *copies, GError **error)
{
    g_autoptr(GPtrArray) paths = library_gather(path);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *hash = hash_file(paths->pdata[i], error);
        if (!hash) {
            return false;
        }
        checksum_add(checksum, hash);
    }
    g_autofree char *kind = g_build_filename("libraries", g_checksum_get_string(checksum), NULL);
    for (guint i = 0; i < paths->len; i++) {
        char *copy = copy_into(workspace, paths->pdata[i], kind, error);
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
        g_autofree char *hash = hash_file(path, error);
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
        g_autoptr(GBytes) cubin = g_str_has_suffix(path, ".cubin") ? read_file(path, NULL) : NULL;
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
    const char *const host_words[] = {"-c", compilation->file, "-o", object, NULL};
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
    g_autofree char *path = cache_adopt(workspace, object, "objects", name, error);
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
