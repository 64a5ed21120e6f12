#include "frontends/file/file_front_end.h"

#include "frontends/file/build.h"
#include "frontends/file/constants.h"
#include "frontends/file/rebuilds.h"
#include "frontends/harness/harnessed.h"
#include "host/locks.h"
#include "host/toolchain.h"
#include "source/snapshot.h"
#include "source/suite.h"
#include "source/tuned_line.h"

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

static bool build_with(Side *side, const char *path, Json *tuned, const Json *constants,
                       GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(Lock) lock = lock_for_building(side->workspace, &problem);
    const BuildRequest request = {path, side->request->recipe, constants,
                                  side_needs_fingerprint(side), side->top};
    Json *built = lock ? build_benchmark(side->workspace, &request, &problem) : NULL;
    g_clear_pointer(&lock, lock_release);
    if (is_build_error(problem)) {
        side_fail(side, failure_new(FAULT_COMMIT, STATUS_BUILD_FAILED, "%s", problem->message));
        return true;
    }
    if (!built) {
        return propagate_if_set(error, &problem);
    }
    if (json_object_object_length(tuned) > 0) {
        json_set(built, "tuned", json_object_get(tuned));
    }
    return open_build(side, built, error);
}

static Json *find_changes(const Side *side, GError **error)
{
    const Harnessed *harnessed = side->state;
    if (side->report->failure) {
        return json_object_new_object();
    }
    return constants_to_change(harnessed->catalog, side->whole->settings.params,
                               json_get(side->report->build, "tuned"),
                               side->whole->goal == GOAL_TUNE, error);
}

/* Only a build can say which names are constants, so giving them values takes a second one. */
static bool build_again(Side *side, const char *path, Json *tuned, const Json *constants,
                        GError **error)
{
    side->identity = NULL;
    harnessed_close(side);
    g_autoptr(Json) left =
        build_with(side, path, tuned, constants, error) ? find_changes(side, error) : NULL;
    if (!left) {
        return false;
    }
    json_object_object_foreach (left, name, value) {
        return fail(error, ERROR_INPUT,
                    "%s cannot be built as %s: put its #define under #ifndef %s", name,
                    json_object_get_string(value), name);
    }
    return true;
}

static bool build(Side *side, const char *path, GError **error)
{
    g_autoptr(Json) tuned = tuned_lines_read(path, error);
    g_autoptr(Json) constants =
        tuned && build_with(side, path, tuned, NULL, error) ? find_changes(side, error) : NULL;
    if (!constants || (json_object_object_length(constants) > 0 &&
                       !build_again(side, path, tuned, constants, error))) {
        return false;
    }
    if (side->report->failure) {
        workspace_say(side->workspace, "%s", side->report->failure->reason);
        return true;
    }
    if (side->whole->goal == GOAL_TUNE) {
        ((Harnessed *)side->state)->loader.owner = rebuilds_new(side, path, constants);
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
    g_autoptr(Json) changes = is_open ? find_changes(side, NULL) : NULL;
    return workspace_may_continue(side->workspace, error) && changes &&
           json_object_object_length(changes) == 0;
}

static Rebuilds *rebuilds_of(const Side *side)
{
    const Harnessed *harnessed = side->state;
    return harnessed ? harnessed->loader.owner : NULL;
}

static void start_build(Side *side, Json *constants)
{
    rebuilds_start(rebuilds_of(side), constants);
}

static Json *await_build(Side *side, Json *constants, double *seconds, GError **error)
{
    return rebuilds_await(rebuilds_of(side), constants, seconds, error);
}

static void close_side(Side *side)
{
    if (rebuilds_of(side)) {
        rebuilds_free(rebuilds_of(side));
    }
    harnessed_close(side);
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
    .start_build = start_build,
    .await_build = await_build,
    .close = close_side,
};
