#include "frontends/harness/harnessed.h"

#include "frontends/selection.h"
#include "host/team.h"

Harnessed *harnessed_new(Side *side, Json *build)
{
    Harnessed *own = g_new(Harnessed, 1);
    *own = (Harnessed){
        .loader = {.request = json_object_new_object()},
        .build = build,
        .checked =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)result_free),
        .examined = g_hash_table_new_full(NULL, NULL, NULL, json_release),
    };
    side->state = own;
    return own;
}

static const Json *find_variant(const Json *catalog, const char *benchmark, const char *name)
{
    JSON_EACH (variant, json_get(catalog, "variants")) {
        if (json_text_is(variant, "benchmark", benchmark) && json_text_is(variant, "name", name)) {
            return variant;
        }
    }
    return NULL;
}

static bool check_line(const Json *line, const Json *variant, GError **error)
{
    json_object_object_foreach (line, axis, value) {
        (void)value;
        if (!json_lists_text(json_get(variant, "axes"), axis)) {
            return fail(error, ERROR_INPUT, "the `tuned` line sets %s, which is no axis of %s",
                        axis, json_text(variant, "name"));
        }
    }
    return true;
}

/* A variant that is not there is no error: a build for the CPU leaves out a GPU's sources. */
static bool check_tuned(const Side *side, const Json *tuned, GError **error)
{
    const Harnessed *own = side->state;
    if (!tuned || !reply_is(own->catalog, REPLY_OK)) {
        return true;
    }
    json_object_object_foreach (tuned, benchmark, lines) {
        json_object_object_foreach (lines, name, line) {
            const Json *variant = find_variant(own->catalog, benchmark, name);
            if (!variant) {
                workspace_say(side->workspace,
                              "a `tuned` line is not used: this build has no variant %s/%s",
                              benchmark, name);
            } else if (!check_line(line, variant, error)) {
                return false;
            }
        }
    }
    return true;
}

bool harnessed_describe(Side *side, GError **error)
{
    Harnessed *own = side->state;
    own->judge = judge_new(side->workspace, &own->loader, error);
    Json *tuned = json_get(side->report->build, "tuned");
    const bool is_searched = side->whole->goal == GOAL_TUNE;
    g_autoptr(Json) reply = own->judge ? judge_describe(own->judge, tuned, is_searched) : NULL;
    if (!reply || !workspace_may_continue(side->workspace, error)) {
        return false;
    }
    const char *reason = json_text_or(reply, "reason", "");
    if (reply_is(reply, REPLY_INVALID)) {
        return fail(error, ERROR_INPUT, "%s", reason);
    }
    if (reply_is(reply, REPLY_NO_DEVICE)) {
        return fail(error, ERROR_UNAVAILABLE, "%s", reason);
    }
    if (reply_is(reply, REPLY_OK) || reply_is(reply, REPLY_SKIPPED)) {
        own->catalog = g_steal_pointer(&reply);
    } else if (reply_is(reply, REPLY_BUILD_FAILED)) {
        side_fail(side, failure_new(FAULT_COMMIT, STATUS_BUILD_FAILED, "%s", reason));
    } else {
        side_fail(side, failure_new(FAULT_COMMIT, status_from_name(json_text(reply, "status")),
                                    "the benchmark's definition failed: %s", reason));
    }
    g_autoptr(Json) on_cpu = selection_variants(own->catalog, false, NULL);
    side->report->has_cpu_variants = json_length(on_cpu) > 0;
    json_merge(side->report->axes, json_get(own->catalog, "axes"));
    return check_tuned(side, tuned, error);
}

bool harnessed_has_variant_for(const Side *side, bool gpu)
{
    const Harnessed *own = side->state;
    g_autoptr(Json) variants = selection_variants(own->catalog, gpu, side->request->patterns);
    return json_length(variants) > 0;
}

Measurable *harnessed_add_measurable(Side *side, const Json *variant, Json *c, Json *configuration)
{
    g_autofree char *method = tester_method(side->workspace);
    g_autoptr(Json) values = tested_params(&(Tested){.c = c, .configuration = configuration});
    g_autofree char *params = params_canonical(values, NULL);
    const SeriesKey key = {
        .benchmark = json_text(c, "benchmark"),
        .variant = json_text(variant, "name"),
        .params = params,
        .metric = "time",
        .method = method,
        .unit = "ns",
    };
    Measurable *measurable =
        side_add_measurable(side, result_new(&key, STATUS_SKIPPED, NULL), c, configuration);
    measurable->variant = variant;
    measurable->gpus = json_flag(variant, "takes_gpus") && json_get(configuration, "gpus")
                           ? (int)json_int(configuration, "gpus")
                           : 1;
    return measurable;
}

static void add_measurables(Side *side, const Json *variant, Json *configuration, const Json *cases)
{
    JSON_EACH (c, cases) {
        if (!json_text(c, "label") &&
            json_text_is(c, "benchmark", json_text(variant, "benchmark"))) {
            harnessed_add_measurable(side, variant, c, configuration);
        }
    }
}

static Failure *explain_empty(const Side *side)
{
    const Harnessed *own = side->state;
    const bool is_on_gpu = workspace_is_on_gpu(side->workspace);
    const char *kind = is_on_gpu ? "GPU" : "CPU";
    const char *label = side->request->label;
    g_autoptr(Json) usable = selection_variants(own->catalog, is_on_gpu, NULL);
    g_autofree char *names = selection_list_names(usable);
    if (reply_is(own->catalog, REPLY_SKIPPED)) {
        return failure_new(FAULT_MACHINE, STATUS_SKIPPED, "%s is skipped: %s", label,
                           json_text_or(own->catalog, "reason", ""));
    }
    if (json_length(usable) == 0) {
        return failure_new(FAULT_MACHINE, STATUS_SKIPPED, "%s has no %s variant", label, kind);
    }
    if (harnessed_has_variant_for(side, is_on_gpu)) {
        return failure_new(FAULT_REQUEST, STATUS_CRASHED, "%s skips every case with these params",
                           label);
    }
    return failure_new(FAULT_REQUEST, STATUS_CRASHED, "no %s variant of %s matches; there are: %s",
                       kind, label, names);
}

bool harnessed_list(Side *side, const Round *round, GError **error)
{
    (void)round;
    (void)error;
    const Harnessed *own = side->state;
    const Harnessed *defining = side->definition->state;
    g_autoptr(Json) variants = selection_variants(
        own->catalog, workspace_is_on_gpu(side->workspace), side->request->patterns);
    JSON_EACH (variant, variants) {
        JSON_EACH (configuration, json_get(variant, "configurations")) {
            add_measurables(side, variant, configuration, json_get(defining->catalog, "cases"));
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
    return g_strjoin("\n", key->benchmark, key->variant, json_print(measurable->configuration),
                     NULL);
}

/* Check cases come first, and a variant that fails one is not timed at all. */
static Result *measure_one(const Side *side, Tester *tester, Measurable *measurable, GError **error)
{
    const Harnessed *own = side->state;
    const Harnessed *defining = side->definition->state;
    const Tested tested = {measurable->listed->key, measurable->c, measurable->configuration};
    if (json_text(measurable->build, "failure")) {
        return result_new(tested.key, STATUS_BUILD_FAILED, json_text(measurable->build, "failure"));
    }
    if (tester->rebuilt != measurable->build) {
        tester_restart(tester);
        tester->rebuilt = measurable->build;
    }
    if (!tester_use_gpus(tester, measurable->gpus, error)) {
        return NULL;
    }
    g_autofree char *shortage = team_explain_shortage(side->workspace, measurable->gpus);
    if (shortage) {
        Result *skipped = result_new(tested.key, STATUS_SKIPPED, shortage);
        json_set_text(result_detail(skipped), "check", "unchecked");
        return skipped;
    }
    g_autofree char *variant = variant_name(measurable);
    if (!g_hash_table_contains(own->checked, variant)) {
        Result *failed = NULL;
        if (!tester_try_check_cases(tester, json_get(defining->catalog, "cases"), &tested, &failed,
                                    error)) {
            return NULL;
        }
        g_hash_table_insert(own->checked, g_strdup(variant), failed);
    }
    const Result *failed = g_hash_table_lookup(own->checked, variant);
    if (failed) {
        Result *result = result_new(tested.key, failed->status, failed->reason);
        result->detail = json_clone(failed->detail);
        return result;
    }

    /* Later rounds rely on the check of a timed sample, and on what the first one examined. */
    const Json *examined = g_hash_table_lookup(own->examined, measurable);
    tester->skips_first_checks = examined != NULL;
    Result *result = tester_try(tester, &tested, error);
    tester->skips_first_checks = false;
    if (result && examined) {
        json_copy(result->detail, examined, "counters");
        json_copy(result->detail, examined, "findings");
        json_copy(result->detail, examined, "sanitizer");
    } else if (result) {
        g_hash_table_insert(own->examined, measurable, json_object_get(result->detail));
    }
    return result;
}

static Tester *begin_round(Side *side, const Round *round)
{
    Harnessed *own = side->state;
    const Harnessed *defining = side->definition->state;
    Tester *tester = &own->tester;
    if (tester->worker) {
        worker_set_paused(tester->worker, false);
        return tester;
    }
    *tester = (Tester){
        .workspace = side->workspace,
        .judge = defining->judge,
        .loader = &own->loader,
        .kernels = json_get(own->build, "kernels"),
        .gpus = 1,
        .max_time = round->seconds,
        .hopeless_time = round->hopeless_time,
        .timeout = round->timeout > 0 && !own->loader.is_interpreted
                       ? fmin(round->timeout, own->loader.timeout)
                       : own->loader.timeout,
        .environment = side->report->environment,
        .leaves_case_open = round->is_turn,
        .allowance = side->request->allowance,
        .difference = &side->report->difference,
        .skipped_checks = side->report->skipped_checks,
    };
    return tester;
}

static GPtrArray *measure_all(Side *side, Tester *tester, const GPtrArray *measurables,
                              const Round *round, GError **error)
{
    json_set_int(side->report->environment, "seed", side->workspace->settings->seed);
    g_autoptr(GPtrArray) results = results_new();
    const Measurable *last = NULL;
    EACH (Measurable, measurable, measurables) {
        if (round->isolates_variants && !round->is_quiet) {
            g_autofree char *name = series_key_name(measurable->listed->key);
            workspace_progress(side->workspace, "[%u/%u] %s", measurable_index + 1,
                               measurables->len, name);
        }
        if (round->isolates_variants && last && last->configuration != measurable->configuration) {
            tester_restart(tester);
        }
        Result *result = measure_one(side, tester, measurable, error);
        if (!result) {
            return NULL;
        }
        g_ptr_array_add(results, result);
        last = measurable;
    }
    if (tester->busy_reason) {
        side_fail(side, failure_new(FAULT_MACHINE, STATUS_SKIPPED, "%s", tester->busy_reason));
    }
    return g_steal_pointer(&results);
}

GPtrArray *harnessed_run_round(Side *side, const GPtrArray *measurables, const Round *round,
                               GError **error)
{
    Tester *tester = begin_round(side, round);
    GPtrArray *results = measure_all(side, tester, measurables, round, error);
    /* Or its idle threads would spin, and take a core from the other side. */
    if (round->is_turn && tester->worker) {
        worker_set_paused(tester->worker, true);
    } else {
        tester_clear(tester);
    }
    return results;
}

void harnessed_close(Side *side)
{
    g_autofree Harnessed *own = g_steal_pointer(&side->state);
    if (own) {
        tester_clear(&own->tester);
        g_clear_pointer(&own->judge, judge_free);
        json_object_put(own->loader.request);
        json_object_put(own->build);
        json_object_put(own->catalog);
        g_hash_table_unref(own->checked);
        g_hash_table_unref(own->examined);
    }
}
