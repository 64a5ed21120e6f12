#include "cli/requests.h"

#include "base/files.h"
#include "cli/follow.h"
#include "executors/roster.h"
#include "frontends/front_end.h"
#include "frontends/python/interpreter.h"
#include "frontends/selection.h"
#include "host/devices.h"
#include "source/git.h"
#include "source/libraries.h"

const Option measuring_options[] = {
    {"variant", 0, OPTION_LIST, "job.variants", "V",
     "Only this [BENCHMARK/]VARIANT; may be a glob"},
    {"param", 0, OPTION_LIST, "params", "n=1,2", "Replace an axis's values"},
    {"python", 0, OPTION_TEXT, "job.python", "PATH", "The interpreter for a .py file"},
    {"timer", 0, OPTION_TEXT, "job.timer", "cupti|events", "The GPU's timer (default: cupti)"},
    {"cache", 0, OPTION_TEXT, "job.cache", "cold|warm", "The GPU's L2 (default: cold)"},
    {"seed", 0, OPTION_NUMBER, "job.seed", "N", "Seed the inputs"},
    {"timeout", 0, OPTION_NUMBER, "job.timeout", "S", "Seconds after which a call counts as hung"},
    {"wait", 0, OPTION_NUMBER, "job.wait", "S", "Seconds to wait for a busy GPU (default: 600)"},
    {"allow-busy", 0, OPTION_FLAG, "job.allow_busy", NULL, "Measure on a busy GPU, as disturbed"},
    {"project", 0, OPTION_TEXT, "job.project", "NAME", "The project (default: default)"},
    {0},
};

const Option comparing_options[] = {
    {"device", 0, OPTION_TEXT, "job.device", "D", "cpu, an index, a UUID or ssh://HOST/0"},
    {"threshold", 0, OPTION_FRACTION, "job.threshold", "1%", "The smallest change that matters"},
    {"max-time", 0, OPTION_NUMBER, "job.max_time", "S", "Seconds after which to stop comparing"},
    {0},
};

const Option result_options[] = {
    {"results", 0, OPTION_TEXT, "program.results", "wall|json|import",
     "Where a command's results are"},
    {"result-file", 0, OPTION_TEXT, "program.result_file", "FILE", "Read them from this file"},
    {"pattern", 0, OPTION_TEXT, "program.pattern", "REGEX", "Find them by its named groups"},
    {"unit", 0, OPTION_TEXT, "program.unit", "UNIT", "The unit of what the pattern finds"},
    {"higher-is-better", 0, OPTION_FLAG, "program.higher_is_better", NULL, "As for a throughput"},
    {"unbounded", 0, OPTION_FLAG, "program.unbounded", NULL,
     "Its figures may pass this machine's limits"},
    {"trace", 0, OPTION_FLAG, "program.trace", NULL, "Record its CUDA work and NVTX ranges"},
    {"range", 0, OPTION_TEXT, "program.range", "NAME", "Trace; each such range is a sample"},
    {"kernel", 0, OPTION_TEXT, "program.kernel", "NAME", "Trace; each such launch is a sample"},
    {"profiler", 0, OPTION_FLAG, "program.profiler", NULL,
     "Trace; cudaProfilerStart to Stop is one"},
    {"skip", 0, OPTION_NUMBER, "program.skip", "N", "Samples of a trace to leave out first"},
    {"domain", 0, OPTION_TEXT, "program.domain", "NAME", "Only this NVTX domain's ranges"},
    {"env", 0, OPTION_LIST, "program.environment", "NAME=VALUE", "Add to its environment"},
    {"build", 0, OPTION_TEXT, "program.build", "COMMAND", "Run this first"},
    {"test", 0, OPTION_TEXT, "program.test", "COMMAND", "Results count only if this succeeds"},
    {0},
};

const Option directory_options[] = {
    {"run", 0, OPTION_TEXT, "program.run", "COMMAND", "A directory's benchmark command"},
    {"artifact", 0, OPTION_LIST, "program.artifacts", "PATH", "What a checkpoint keeps of a build"},
    {"shared", 0, OPTION_LIST, "program.shared", "PATH", "Data to fingerprint, and not to copy"},
    {0},
};

const Option build_options[] = {
    {"source", 0, OPTION_LIST, "build.sources", "FILE", "Compile this file too"},
    {"include", 'I', OPTION_LIST, "build.includes", "DIR", "Look for headers here too"},
    {"library", 'l', OPTION_LIST, "build.libraries", "NAME|FILE", "Link this library"},
    {"cflag", 0, OPTION_LIST, "build.cflags", "FLAG", "A flag for the C and C++ compilers"},
    {"nvccflag", 0, OPTION_LIST, "build.nvccflags", "FLAG", "A flag for nvcc"},
    {"ldflag", 0, OPTION_LIST, "build.ldflags", "FLAG", "A flag for the linker"},
    {0},
};

/* A comparison can also find its files by a benchmark's name, or by searching. */
static bool may_run_python(const Json *request, const Invocation *invocation)
{
    if (json_text(request, "python") || json_text_is(request, "kind", "compare") ||
        json_text_is(request, "kind", "noise")) {
        return true;
    }
    if (json_text_is(request, "kind", "opt-try")) {
        return false; /* the campaign has its own */
    }
    JSON_EACH (argument, invocation->arguments) {
        if (strstr(json_object_get_string(argument), ".py")) {
            return true;
        }
    }
    return false;
}

static bool lists_remote_device(const Json *names)
{
    JSON_EACH (name, names) {
        if (device_name_is_remote(json_object_get_string(name))) {
            return true;
        }
    }
    return false;
}

/* Where this machine's interpreter is of no use. A watch's `all` takes in any executors, and so
 * does its `gpu` if there is none here. */
static bool may_run_elsewhere(const Json *request, const Invocation *invocation)
{
    const Json *watched = json_get(request, "devices");
    if (device_name_is_remote(json_text_or(request, "device", "")) ||
        lists_remote_device(json_get(invocation->options, "devices")) ||
        lists_remote_device(watched)) {
        return true;
    }
    g_autoptr(Json) gpu = json_lists_text(watched, "gpu") ? devices_first_local_gpu() : NULL;
    const bool is_open =
        json_lists_text(watched, "all") || (json_lists_text(watched, "gpu") && !gpu);
    return is_open && !json_text(request, "python");
}

/* The daemon of this machine may have been started outside the user's virtual environment. */
static void choose_interpreter(Json *request, const Invocation *invocation)
{
    const char *wanted = json_text(request, "python");
    if (!client_is_remote(invocation->client) && may_run_python(request, invocation) &&
        !may_run_elsewhere(request, invocation)) {
        g_autofree char *found = interpreter_find(wanted, NULL);
        if (found) {
            json_set_text(request, "python", found);
        }
    }
}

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
    choose_interpreter(request, invocation);
    if (params) {
        json_set(request, "params", params);
    }
    return request;
}

/* Whether an argument means a file, and not a bundled benchmark. */
static bool names_a_file(const char *argument)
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
        const bool is_name = strcmp(key, "libraries") == 0 && !library_is_path(word);
        json_append_text(rebased, is_name || g_path_is_absolute(path) || !*path ? word : joined);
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
        rebase_paths(build, "libraries", "", directory);
        rebase_paths(build, "ldflags", "-L", directory);
    }
    return build;
}

static bool check_options(const Invocation *invocation, const FrontEnd *front_end, GError **error)
{
    static const char *const groups[][3] = {
        {"build", "build", "compiler options go with a file; a directory has --build"},
        {"program", "command", "a command's options go with a directory, not with a file"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
        if (json_get(invocation->options, groups[i][0]) &&
            strcmp(groups[i][1], front_end->options) != 0) {
            return fail(error, ERROR_INPUT, "%s", groups[i][2]);
        }
    }
    return true;
}

bool request_set_path(Json *spec, const Invocation *invocation, const char *path, bool uploads,
                      GError **error)
{
    const FrontEnd *front_end = front_end_for_path(path);
    if (!check_options(invocation, front_end, error)) {
        return false;
    }
    if (json_get(invocation->options, "program")) {
        Json *command = json_clone(json_get(invocation->options, "program"));
        json_merge(command, json_get(spec, "command"));
        json_set(spec, "command", command);
    }
    json_set(spec, "build", request_build_options(invocation, path));
    if (!uploads) {
        json_set_text(spec, "benchmark", path);
        return true;
    }
    g_autoptr(Revision) revision = git_describe(path, NULL, error);
    json_set(spec, "source",
             revision ? front_end->snapshot(path, spec, invocation->data_directory, error) : NULL);
    json_set(spec, "revision", revision_to_json(revision));
    json_set_text(spec, "origin", path);
    return json_get(spec, "source") != NULL;
}

bool request_set_benchmark(Json *request, const Invocation *invocation, const char *argument,
                           GError **error)
{
    if (!names_a_file(argument)) {
        json_set_text(request, "benchmark", argument);
        json_copy(request, invocation->options, "build");
        return check_options(invocation, front_end_for(argument), error);
    }
    g_autofree char *path = g_canonicalize_filename(argument, NULL);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR)) {
        return fail(error, ERROR_INPUT, "there is no file %s", argument);
    }
    return request_set_path(request, invocation, path, client_is_remote(invocation->client), error);
}

Json *request_await(const Invocation *invocation, Json *request, GError **error)
{
    Client *client = invocation->client;
    return follow_job(client, client_post(client, request, error, "jobs"), error);
}
