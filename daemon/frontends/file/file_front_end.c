#include "frontends/file/file_front_end.h"

#include "frontends/file/build.h"
#include "frontends/file/tester.h"
#include "frontends/selection.h"
#include "host/toolchain.h"
#include "source/snapshot.h"
#include "source/suite.h"

#define KEPT_LIBRARY "benchmark.so"

typedef struct {
    Json *build;
    Judge *judge;
    Json *catalog;
    GHashTable
        *checked; /* by variant and tuning: NULL, or the result of a check case that failed */
    GHashTable *examined; /* by measurable: what its first round learnt beside its time */
} BuiltFile;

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

static void put_json(void *json)
{
    json_object_put(json);
}

/* Takes over `build`, and asks it for its catalog. */
static bool open_build(Side *side, Json *build, GError **error)
{
    BuiltFile *file = g_new0(BuiltFile, 1);
    side->state = file;
    file->build = build;
    file->checked =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)result_free);
    file->examined = g_hash_table_new_full(NULL, NULL, NULL, put_json);
    file->judge = judge_new(side->workspace, json_text(build, "library"), error);
    g_autoptr(Json) reply = file->judge ? judge_describe(file->judge) : NULL;
    if (!reply || !workspace_may_continue(side->workspace, error)) {
        return false;
    }
    const char *reason = json_text_or(reply, "reason", "");
    if (reply_is(reply, REPLY_INVALID)) {
        return fail(error, ERROR_INPUT, "%s", reason);
    }
    if (reply_is(reply, REPLY_OK)) {
        file->catalog = g_steal_pointer(&reply);
    } else if (reply_is(reply, REPLY_BUILD_FAILED)) {
        side_fail(side, failure_new(FAULT_COMMIT, STATUS_BUILD_FAILED, "%s", reason));
    } else {
        side_fail(side, failure_new(FAULT_COMMIT, status_from_name(json_text(reply, "status")),
                                    "the benchmark's definition failed: %s", reason));
    }
    g_autoptr(Json) on_cpu = selection_variants(file->catalog, false, NULL);
    side->report->has_cpu_variants = json_length(on_cpu) > 0;
    side->identity = json_text(build, "library");
    json_merge(side->report->environment, json_get(build, "environment"));
    json_merge(side->report->axes, json_get(file->catalog, "axes"));
    json_merge(side->report->build, build);
    json_object_object_del(side->report->build, "library");
    return true;
}

static bool keep_library(const Side *side, GError **error)
{
    const BuiltFile *file = side->state;
    g_autoptr(GFile) library = g_file_new_for_path(json_text(file->build, "library"));
    g_autoptr(GFile) copy = g_file_new_build_filename(side->request->keep_in, KEPT_LIBRARY, NULL);
    return g_file_copy(library, copy, G_FILE_COPY_NONE, NULL, NULL, NULL, error);
}

static bool build(Side *side, const char *path, GError **error)
{
    g_autoptr(GError) problem = NULL;
    Json *built = build_benchmark(side->workspace, path, side->request->recipe, &problem);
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

static bool has_variant_for(const Side *side, bool gpu)
{
    const BuiltFile *file = side->state;
    g_autoptr(Json) variants = selection_variants(file->catalog, gpu, side->request->patterns);
    return json_length(variants) > 0;
}

static void add_measurables(Side *side, const Json *variant, Json *tuning, const Json *cases)
{
    g_autofree char *method = tester_method(side->workspace);
    JSON_EACH (c, cases) {
        if (json_text(c, "label") ||
            !json_text_is(c, "benchmark", json_text(variant, "benchmark"))) {
            continue;
        }
        g_autoptr(Json) values = tested_params(&(Tested){.c = c, .tuning = tuning});
        g_autofree char *params = params_canonical(values, NULL);
        const SeriesKey key = {
            .benchmark = json_text(c, "benchmark"),
            .variant = json_text(variant, "name"),
            .params = params,
            .metric = "time",
            .method = method,
            .unit = "ns",
        };
        side_add_measurable(side, result_new(&key, STATUS_SKIPPED, NULL), c, tuning);
    }
}

static Failure *explain_empty(const Side *side)
{
    const BuiltFile *file = side->state;
    const bool is_on_gpu = workspace_is_on_gpu(side->workspace);
    const char *kind = is_on_gpu ? "GPU" : "CPU";
    const char *label = side->request->label;
    g_autoptr(Json) usable = selection_variants(file->catalog, is_on_gpu, NULL);
    g_autofree char *names = selection_list_names(usable);
    if (json_length(usable) == 0) {
        return failure_new(FAULT_MACHINE, STATUS_SKIPPED, "%s has no %s variant", label, kind);
    }
    if (has_variant_for(side, is_on_gpu)) {
        return failure_new(FAULT_REQUEST, STATUS_CRASHED, "%s skips every case with these params",
                           label);
    }
    return failure_new(FAULT_REQUEST, STATUS_CRASHED, "no %s variant of %s matches; there are: %s",
                       kind, label, names);
}

static bool list(Side *side, const Round *round, GError **error)
{
    (void)round;
    (void)error;
    const BuiltFile *file = side->state;
    const BuiltFile *defining = side->definition->state;
    g_autoptr(Json) variants = selection_variants(
        file->catalog, workspace_is_on_gpu(side->workspace), side->request->patterns);
    JSON_EACH (variant, variants) {
        JSON_EACH (tuning, json_get(variant, "tunings")) {
            add_measurables(side, variant, tuning, json_get(defining->catalog, "cases"));
        }
    }
    if (side->measurables->len == 0) {
        side->report->why_empty = explain_empty(side);
    }
    return true;
}

static char *variant_name(const Measurable *measurable)
{
    const SeriesKey *key = measurable->listed->key;
    return g_strjoin("\n", key->benchmark, key->variant, json_print(measurable->tuning), NULL);
}

/* Check cases come first, and a variant that fails one is not timed at all. */
static Result *measure_one(const Side *side, Tester *tester, Measurable *measurable, GError **error)
{
    const BuiltFile *file = side->state;
    const BuiltFile *defining = side->definition->state;
    const Tested tested = {measurable->listed->key, measurable->c, measurable->tuning};
    g_autofree char *variant = variant_name(measurable);
    if (!g_hash_table_contains(file->checked, variant)) {
        Result *failed = NULL;
        if (!tester_try_check_cases(tester, json_get(defining->catalog, "cases"), &tested, &failed,
                                    error)) {
            return NULL;
        }
        g_hash_table_insert(file->checked, g_strdup(variant), failed);
    }
    const Result *failed = g_hash_table_lookup(file->checked, variant);
    if (failed) {
        Result *result = result_new(tested.key, failed->status, failed->reason);
        result->detail = json_clone(failed->detail);
        return result;
    }

    /* Later rounds rely on the check of a timed sample, and on what the first one examined. */
    const Json *examined = g_hash_table_lookup(file->examined, measurable);
    tester->skips_first_checks = examined != NULL;
    Result *result = tester_try(tester, &tested, error);
    tester->skips_first_checks = false;
    if (result && examined) {
        json_copy(result->detail, examined, "counters");
        json_copy(result->detail, examined, "findings");
        json_copy(result->detail, examined, "sanitizer");
    } else if (result) {
        g_hash_table_insert(file->examined, measurable, json_object_get(result->detail));
    }
    return result;
}

static GPtrArray *run_round(Side *side, const GPtrArray *measurables, const Round *round,
                            GError **error)
{
    const BuiltFile *file = side->state;
    const BuiltFile *defining = side->definition->state;
    g_auto(Tester) tester = {
        .workspace = side->workspace,
        .judge = defining->judge,
        .build = file->build,
        .max_time = round->seconds,
        .environment = side->report->environment,
        .allowance = side->request->allowance,
        .difference = &side->report->difference,
        .skipped_checks = side->report->skipped_checks,
    };
    json_set_int(side->report->environment, "seed", side->workspace->settings->seed);
    g_autoptr(GPtrArray) results = results_new();
    const Measurable *last = NULL;
    EACH (Measurable, measurable, measurables) {
        if (round->isolates_variants) {
            g_autofree char *name = series_key_name(measurable->listed->key);
            workspace_progress(side->workspace, "[%u/%u] %s", measurable_index + 1,
                               measurables->len, name);
            if (last && last->tuning != measurable->tuning) {
                tester_restart(&tester);
            }
        }
        Result *result = measure_one(side, &tester, measurable, error);
        if (!result) {
            return NULL;
        }
        g_ptr_array_add(results, result);
        last = measurable;
    }
    if (tester.busy_reason) {
        side_fail(side, failure_new(FAULT_MACHINE, STATUS_SKIPPED, "%s", tester.busy_reason));
    }
    return g_steal_pointer(&results);
}

static void close_side(Side *side)
{
    g_autofree BuiltFile *file = g_steal_pointer(&side->state);
    if (file) {
        g_clear_pointer(&file->judge, judge_free);
        json_object_put(file->build);
        json_object_put(file->catalog);
        g_hash_table_unref(file->checked);
        g_hash_table_unref(file->examined);
    }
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
    .has_variant_for = has_variant_for,
    .list = list,
    .run_round = run_round,
    .close = close_side,
};
