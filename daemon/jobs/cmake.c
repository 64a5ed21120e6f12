#include "jobs/cmake.h"

#include "base/files.h"
#include "jobs/compile.h"
#include "jobs/locks.h"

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
static char *name_build(const Job *job, const GPtrArray *configure)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; i < configure->len; i++) {
        checksum_add(checksum, configure->pdata[i]);
    }
    for (Language language = 0; language < LANGUAGES; language++) {
        g_autofree char *identity = toolchain_identity(language, job->cancellable, NULL);
        checksum_add(checksum, identity ? identity : "");
    }
    return g_strdup_printf("cmake-%.32s", g_checksum_get_string(checksum));
}

static bool run_cmake(Job *job, const CmakeBuild *build, const GPtrArray *configure,
                      const char *output, GError **error)
{
    /* This asks CMake's file API to describe the targets. */
    g_autofree char *queries = g_build_filename(output, ".cmake/api/v1/query", NULL);
    g_autofree char *query = g_build_filename(queries, "codemodel-v2", NULL);
    if (!make_directory(queries, error) || !g_file_set_contents(query, "", 0, error)) {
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
    g_autofree char *configured = run_compiler(
        job, build->directory, configure, (const char *const[]){"-B", output, NULL}, false, error);
    g_autofree char *made = configured ? run_compiler(job, build->directory, make,
                                                      (const char *const[]){NULL}, false, error)
                                       : NULL;
    if (made) {
        job_log_output(job, made);
    }
    return made != NULL;
}

static Json *find_target(const char *output, const char *name)
{
    g_autofree char *replies = g_build_filename(output, ".cmake/api/v1/reply", NULL);
    g_auto(GStrv) files = list_directory(replies, NULL);
    for (char **file = files; file && *file; file++) {
        g_autofree char *path = g_build_filename(replies, *file, NULL);
        g_autoptr(Json) target =
            g_str_has_prefix(*file, "target-") ? json_object_from_file(path) : NULL;
        if (json_text_is(target, "name", name)) {
            return g_steal_pointer(&target);
        }
    }
    return NULL;
}

static bool add_target(Job *job, const char *output, const char *name, Json *built, GError **error)
{
    g_autoptr(Json) target = find_target(output, name);
    const char *artifact = json_text(json_at(json_get(target, "artifacts"), 0), "path");
    if (!artifact || (!json_text_is(target, "type", "STATIC_LIBRARY") &&
                      !json_text_is(target, "type", "SHARED_LIBRARY"))) {
        return fail(error, ERROR_INPUT, "the CMake target %s is not a static or shared library",
                    name);
    }
    JSON_EACH (group, json_get(target, "compileGroups")) {
        JSON_EACH (include, json_get(group, "includes")) {
            json_append_text(json_get(built, "includes"), json_text(include, "path"));
        }
    }
    g_autofree char *path = g_canonicalize_filename(artifact, output);
    g_autofree char *copy = cache_copy_library(job, path, error);
    json_append_text(json_get(built, "libraries"), copy);
    return copy != NULL;
}

Json *cmake_build(Job *job, const CmakeBuild *build, GError **error)
{
    const char *project = json_object_get_string(json_at(build->words, 0));
    g_autoptr(GPtrArray) targets = g_ptr_array_new_with_free_func(g_free);
    add_own_words(targets, build, false);
    if (targets->len == 0) {
        return fail_null(error, ERROR_INPUT,
                         "name the libraries to build: `// warptrend: cmake = %s TARGET`", project);
    }
    g_autofree char *source = g_canonicalize_filename(project, build->directory);
    g_autoptr(GPtrArray) configure = configure_command(build, source);
    g_autofree char *name = name_build(job, configure);
    /* A copy of the source ends with its job, and then its build directory is of no more use. */
    const bool is_shared = !path_is_under(source, job->work_directory);
    g_autofree char *output =
        is_shared ? g_build_filename(job->files_directory, "cache/objects", name, NULL)
                  : g_build_filename(job->work_directory, name, NULL);
    g_autoptr(Lock) lock = is_shared ? lock_in_data(job, name, "this CMake project", error) : NULL;
    job_progress(job, "building %s with CMake", project);
    if ((is_shared && !lock) || !run_cmake(job, build, configure, output, error)) {
        return NULL;
    }
    g_autoptr(Json) built = json_object_new_object();
    json_add_array(built, "libraries");
    json_add_array(built, "includes");
    for (guint i = 0; i < targets->len; i++) {
        if (!add_target(job, output, targets->pdata[i], built, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&built);
}
