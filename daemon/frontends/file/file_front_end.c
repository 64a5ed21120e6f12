#include "frontends/file/file_front_end.h"

#include "frontends/file/build.h"
#include "frontends/harness/harnessed.h"
#include "host/toolchain.h"
#include "source/snapshot.h"
#include "source/suite.h"

#define KEPT_LIBRARY "benchmark.so"

static const double call_seconds = 60;

static bool recognises(const char *main_file)
{
    Language language;
    return main_file && language_of(main_file, &language, NULL);
}

static char *accept_side(const Json *spec, GError **error)
{
    const char *benchmark = json_text(spec, "benchmark");
    if (json_get(spec, "command")) {
        return fail_null(error, ERROR_INPUT, "a command goes with a directory, not with a file");
    }
    /* A file need not exist in the working tree to be in a revision. */
    if (json_text(spec, "ref")) {
        return g_path_get_basename(benchmark);
    }
    g_autofree char *path = benchmark ? suite_find(benchmark, error)
                                      : g_strdup(json_text(json_get(spec, "source"), "main"));
    Language language;
    if (!path || !language_of(path, &language, error)) {
        return NULL;
    }
    *strrchr(path, '.') = '\0';
    return g_path_get_basename(path);
}

static Json *snapshot(const char *path, const Json *spec, const char *data_directory,
                      GError **error)
{
    return snapshot_benchmark(path, json_get(spec, "build"), data_directory, error);
}

static Worker *start_worker(const Loader *loader, const WorkerSpec *spec, GError **error)
{
    (void)loader;
    return worker_start(spec, error);
}

/* Takes over `build`. */
static bool open_build(Side *side, Json *build, GError **error)
{
    Harnessed *harnessed = harnessed_new(side, build);
    harnessed->loader.start = start_worker;
    harnessed->loader.timeout = call_seconds;
    json_set_text(harnessed->loader.request, "path", json_text(build, "library"));
    side->identity = json_text(build, "library");
    json_merge(side->report->environment, json_get(build, "environment"));
    json_merge(side->report->build, build);
    json_object_object_del(side->report->build, "library");
    return harnessed_describe(side, error);
}

static bool keep_library(const Side *side, GError **error)
{
    const Harnessed *harnessed = side->state;
    g_autoptr(GFile) library = g_file_new_for_path(json_text(harnessed->build, "library"));
    g_autoptr(GFile) copy = g_file_new_build_filename(side->request->keep_in, KEPT_LIBRARY, NULL);
    return g_file_copy(library, copy, G_FILE_COPY_NONE, NULL, NULL, NULL, error);
}

static bool build(Side *side, const char *path, GError **error)
{
    g_autoptr(GError) problem = NULL;
    const BuildRequest request = {path, side->request->recipe, side_needs_fingerprint(side),
                                  side->top};
    Json *built = build_benchmark(side->workspace, &request, &problem);
    if (is_build_error(problem)) {
        side_fail(side, failure_new(FAULT_COMMIT, STATUS_BUILD_FAILED, "%s", problem->message));
    } else if (!propagate_if_set(error, &problem) || !open_build(side, built, error)) {
        return false;
    }
    if (side->report->failure) {
        workspace_say(side->workspace, "%s", side->report->failure->reason);
        return true;
    }
    return !side->request->keep_in || keep_library(side, error);
}

static bool load(Side *side, GError **error)
{
    const KeptBuild *kept = &side->request->kept;
    if (!build_suits(side->workspace, kept->build)) {
        return false;
    }
    g_autofree char *library = g_build_filename(kept->path, KEPT_LIBRARY, NULL);
    Json *built = json_clone((Json *)kept->build);
    json_set_text(built, "library", library);
    const bool is_open = open_build(side, built, NULL) && !side->report->failure;
    return workspace_may_continue(side->workspace, error) && is_open;
}

const FrontEnd file_front_end = {
    .name = "a file",
    .options = "build",
    .takes_definition = true,
    .reading_rounds = 1,
    .min_rounds = {[PRECISION_ATTEMPT] = 20, [PRECISION_REPORT] = 40},
    .recognises = recognises,
    .accept = accept_side,
    .snapshot = snapshot,
    .build = build,
    .load = load,
    .has_variant_for = harnessed_has_variant_for,
    .list = harnessed_list,
    .run_round = harnessed_run_round,
    .close = harnessed_close,
};
