#include "frontends/file/cmake.h"

#include "base/files.h"
#include "frontends/file/compile.h"
#include "host/locks.h"
#include "host/reach.h"

#include <utime.h>

static void add_own_words(GPtrArray *command, const CmakeBuild *build, bool are_options)
{
    JSON_EACH (item, build->words) {
        const char *word = json_object_get_string(item);
        if (item_index > 0 && (*word == '-') == are_options) {
            g_ptr_array_add(command, g_strdup(word));
        }
    }
}

/* Its libraries end up inside a shared object, so they must be position-independent. */
static GPtrArray *configure_command(const CmakeBuild *build, const char *source)
{
    static const char *const start[] = {"cmake", "--no-warn-unused-cli",
                                        "-DCMAKE_BUILD_TYPE=Release",
                                        "-DCMAKE_POSITION_INDEPENDENT_CODE=ON"};
    GPtrArray *command = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(start); i++) {
        g_ptr_array_add(command, g_strdup(start[i]));
    }
    g_autoptr(GPtrArray) nvcc = toolchain_command(LANGUAGE_CUDA, NULL);
    if (nvcc && nvcc->len == 1) {
        g_ptr_array_add(command, g_strconcat("-DCMAKE_CUDA_COMPILER=", nvcc->pdata[0], NULL));
    }
    if (build->architecture) {
        g_ptr_array_add(command, g_strconcat("-DCMAKE_CUDA_ARCHITECTURES=",
                                             build->architecture + strlen("sm_"), NULL));
    }
    add_own_words(command, build, true);
    g_ptr_array_add(command, g_strconcat("-S", source, NULL));
    return command;
}

/* CMake notices neither a new compiler behind the same name, nor an option that has gone. */
static char *name_build(const Workspace *workspace, const GPtrArray *configure)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; i < configure->len; i++) {
        checksum_add(checksum, configure->pdata[i]);
    }
    for (Language language = 0; language < LANGUAGES; language++) {
        g_autofree char *identity = toolchain_identity(language, workspace->cancellable, NULL);
        checksum_add(checksum, identity ? identity : "");
    }
    return g_strdup_printf("cmake-%.32s", g_checksum_get_string(checksum));
}

static bool run_cmake(Workspace *workspace, const CmakeBuild *build, const GPtrArray *configure,
                      const char *output, GError **error)
{
    /* This asks CMake's file API to describe the targets. */
    g_autofree char *queries = g_build_filename(output, ".cmake/api/v1/query", NULL);
    g_autofree char *query = g_build_filename(queries, "codemodel-v2", NULL);
    if (!reach_check(query, ACCESS_WRITE, error) || !make_directory(queries, error) ||
        !g_file_set_contents(query, "", 0, error)) {
        return false;
    }
    (void)utime(output, NULL); /* for retention */
    g_autoptr(GPtrArray) make = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(make, g_strdup("cmake"));
    g_ptr_array_add(make, g_strdup("--build"));
    g_ptr_array_add(make, g_strdup(output));
    g_ptr_array_add(make, g_strdup_printf("-j%u", g_get_num_processors()));
    g_ptr_array_add(make, g_strdup("--target"));
    add_own_words(make, build, false);
    g_autofree char *configured =
        run_compiler(workspace, build->directory, configure,
                     (const char *const[]){"-B", output, NULL}, false, error);
    g_autofree char *made = configured ? run_compiler(workspace, build->directory, make,
                                                      (const char *const[]){NULL}, false, error)
                                       : NULL;
    if (made) {
        workspace_log_output(workspace, made);
    }
    return made != NULL;
}

/* What the file API says of each target, by its id. */
static Json *read_targets(const char *output)
{
    Json *targets = json_object_new_object();
    g_autofree char *replies = g_build_filename(output, ".cmake/api/v1/reply", NULL);
    g_auto(GStrv) files = list_directory(replies, NULL);
    for (char **file = files; file && *file; file++) {
        g_autofree char *path = g_build_filename(replies, *file, NULL);
        g_autofree char *text =
            g_str_has_prefix(*file, "target-") ? reach_read_text(path, NULL) : NULL;
        g_autoptr(Json) target = text ? json_tokener_parse(text) : NULL;
        if (json_text(target, "id")) {
            json_set(targets, json_text(target, "id"), json_object_get(target));
        }
    }
    return targets;
}

static bool is_library(const Json *target)
{
    return json_text_is(target, "type", "STATIC_LIBRARY") ||
           json_text_is(target, "type", "SHARED_LIBRARY");
}

static Json *find_library(const Json *targets, const char *name, GError **error)
{
    json_object_object_foreach (targets, id, target) {
        (void)id;
        if (json_text_is(target, "name", name) && is_library(target)) {
            return target;
        }
    }
    return fail_null(error, ERROR_INPUT, "the CMake target %s is not a static or shared library",
                     name);
}

/* The named libraries, and after them those that they depend on. Borrowed from `targets`. */
static GPtrArray *choose_libraries(const Json *targets, const GPtrArray *names, GError **error)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (guint i = 0; i < names->len; i++) {
        Json *library = find_library(targets, names->pdata[i], error);
        if (!library) {
            return NULL;
        }
        g_ptr_array_add(chosen, library);
    }
    for (guint i = 0; i < chosen->len; i++) {
        JSON_EACH (dependency, json_get(chosen->pdata[i], "dependencies")) {
            Json *target = json_get(targets, json_text_or(dependency, "id", ""));
            if (is_library(target) && !g_ptr_array_find(chosen, target, NULL)) {
                g_ptr_array_add(chosen, target);
            }
        }
    }
    return g_steal_pointer(&chosen);
}

static bool add_library(Workspace *workspace, const char *output, const Json *target,
                        GPtrArray *libraries, Json *includes, GError **error)
{
    JSON_EACH (group, json_get(target, "compileGroups")) {
        JSON_EACH (include, json_get(group, "includes")) {
            json_append_text(includes, json_text(include, "path"));
        }
    }
    const char *artifact = json_text_or(json_at(json_get(target, "artifacts"), 0), "path", "");
    g_autofree char *path = g_canonicalize_filename(artifact, output);
    return cache_copy_library(workspace, path, libraries, error);
}

bool cmake_build(Workspace *workspace, const CmakeBuild *build, GPtrArray *libraries,
                 Json *includes, GError **error)
{
    const char *project = json_object_get_string(json_at(build->words, 0));
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    add_own_words(names, build, false);
    if (names->len == 0) {
        return fail(error, ERROR_INPUT,
                    "name the libraries to build: `// warptrend: cmake = %s TARGET`", project);
    }
    g_autofree char *source = g_canonicalize_filename(project, build->directory);
    if (!reach_check(source, ACCESS_READ, error)) {
        return false;
    }
    g_autoptr(GPtrArray) configure = configure_command(build, source);
    g_autofree char *name = name_build(workspace, configure);
    /* A copy of the source ends with its job, and then its build directory is of no more use. */
    const bool is_shared = !path_is_under(source, workspace->work_directory);
    g_autofree char *output =
        is_shared ? g_build_filename(workspace->files_directory, "cache/objects", name, NULL)
                  : g_build_filename(workspace->work_directory, name, NULL);
    g_autoptr(Lock) lock =
        is_shared ? lock_in_data(workspace, name, "this CMake project", error) : NULL;
    workspace_progress(workspace, "building %s with CMake", project);
    g_auto(ReachScope) scope = reach_grant(is_shared ? output : NULL, ACCESS_WRITE);
    if ((is_shared && !lock) || !make_directory(output, error) ||
        !run_cmake(workspace, build, configure, output, error)) {
        return false;
    }
    g_autoptr(Json) targets = read_targets(output);
    g_autoptr(GPtrArray) chosen = choose_libraries(targets, names, error);
    for (guint i = 0; chosen && i < chosen->len; i++) {
        if (!add_library(workspace, output, chosen->pdata[i], libraries, includes, error)) {
            return false;
        }
    }
    return chosen != NULL;
}
