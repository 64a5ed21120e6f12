#include "cli/requests.h"

#include "base/files.h"
#include "jobs/git.h"
#include "jobs/selection.h"
#include "jobs/snapshot.h"

const Option measuring_options[] = {
    {"variant", 0, OPTION_LIST, "job.variants", "V", "Only this variant; a name or glob pattern"},
    {"param", 0, OPTION_LIST, "params", "n=1,2", "Replace an axis's values"},
    {"timer", 0, OPTION_TEXT, "job.timer", "cupti|events", "The GPU's timer (default: cupti)"},
    {"cache", 0, OPTION_TEXT, "job.cache", "cold|warm", "The GPU's L2 (default: cold)"},
    {"seed", 0, OPTION_NUMBER, "job.seed", "N", "Seed the inputs"},
    {"timeout", 0, OPTION_NUMBER, "job.timeout", "S", "Seconds after which a call counts as hung"},
    {"wait", 0, OPTION_NUMBER, "job.wait", "S", "Seconds to wait for a busy GPU (default: 600)"},
    {"allow-busy", 0, OPTION_FLAG, "job.allow_busy", NULL, "Measure on a busy GPU, as disturbed"},
    {"project", 0, OPTION_TEXT, "job.project", "NAME", "The project (default: default)"},
    {0},
};

const Option build_options[] = {
    {"source", 0, OPTION_LIST, "build.sources", "FILE", "Compile this file too"},
    {"include", 'I', OPTION_LIST, "build.includes", "DIR", "Look for headers here too"},
    {"library", 'l', OPTION_LIST, "build.libraries", "NAME", "Link this library"},
    {"cflag", 0, OPTION_LIST, "build.cflags", "FLAG", "A flag for the C and C++ compilers"},
    {"nvccflag", 0, OPTION_LIST, "build.nvccflags", "FLAG", "A flag for nvcc"},
    {"ldflag", 0, OPTION_LIST, "build.ldflags", "FLAG", "A flag for the linker"},
    {0},
};

Json *request_new(const Invocation *invocation, const char *kind, GError **error)
{
    const Json *assignments = json_get(invocation->options, "params");
    Json *params = assignments ? selection_parse_params(assignments, error) : NULL;
    if (assignments && !params) {
        return NULL;
    }
    Json *request = json_object_new_object();
    json_set_text(request, "kind", kind);
    json_merge(request, json_get(invocation->options, "job"));
    if (params) {
        json_set(request, "params", params);
    }
    return request;
}

bool names_a_file(const char *argument)
{
    return strpbrk(argument, "./") != NULL;
}

static void rebase_paths(Json *build, const char *key, const char *prefix, const char *directory)
{
    Json *rebased = json_object_new_array();
    JSON_EACH (item, json_get(build, key)) {
        const char *word = json_object_get_string(item);
        const char *path = g_str_has_prefix(word, prefix) ? word + strlen(prefix) : "/";
        g_autofree char *absolute = g_canonicalize_filename(path, NULL);
        g_autofree char *relative = relative_path(directory, absolute);
        g_autofree char *joined = g_strconcat(prefix, relative, NULL);
        json_append_text(rebased, g_path_is_absolute(path) || !*path ? word : joined);
    }
    json_set(build, key, rebased);
}

Json *request_build_options(const Invocation *invocation, const char *path)
{
    Json *build = json_clone(json_get(invocation->options, "build"));
    if (build) {
        g_autofree char *directory = g_path_get_dirname(path);
        rebase_paths(build, "sources", "", directory);
        rebase_paths(build, "includes", "", directory);
        rebase_paths(build, "ldflags", "-L", directory);
    }
    return build;
}

bool request_set_benchmark(Json *request, const Invocation *invocation, const char *argument,
                           GError **error)
{
    if (!names_a_file(argument)) {
        json_set_text(request, "benchmark", argument);
        json_copy(request, invocation->options, "build");
        return true;
    }
    g_autofree char *path = g_canonicalize_filename(argument, NULL);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        return fail(error, ERROR_INPUT, "there is no file %s", argument);
    }
    json_set(request, "build", request_build_options(invocation, path));
    if (!client_is_remote(invocation->client)) {
        json_set_text(request, "benchmark", path);
        return true;
    }
    Json *snapshot = snapshot_benchmark(path, json_get(request, "build"), NULL, error);
    json_set(request, "source", snapshot);
    json_set(request, "revision", git_describe(path));
    return snapshot != NULL;
}
