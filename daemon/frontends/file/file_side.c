/* A benchmark file as a side. */
#include "base/files.h"
#include "frontends/file/build.h"
#include "frontends/selection.h"
#include "measure/side_kinds.h"

#define KEPT_LIBRARY "benchmark.so"

static bool describe(Side *side, GError **error)
{
    side->judge = judge_new(side->job, json_text(side->build, "library"), error);
    side->catalog = side->judge ? judge_describe(side->judge, error) : NULL;
    json_merge(side->environment, json_get(side->build, "environment"));
    return side->catalog != NULL;
}

static bool keep_library(const Side *side, const char *directory, GError **error)
{
    g_autoptr(GFile) library = g_file_new_for_path(json_text(side->build, "library"));
    g_autoptr(GFile) copy = g_file_new_build_filename(directory, KEPT_LIBRARY, NULL);
    return g_file_copy(library, copy, G_FILE_COPY_NONE, NULL, NULL, NULL, error);
}

bool file_side_build(Side *side, const char *path, const char *keep_in, GError **error)
{
    g_autoptr(GError) failure = NULL;
    side->build = build_benchmark(side->job, path, json_get(side->spec, "build"), &failure);
    if (side->build && describe(side, &failure)) {
        return !keep_in || keep_library(side, keep_in, error);
    }
    if (!is_build_error(failure)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    job_say(side->job, "%s", failure->message);
    side->failure = reply_new("build-failed", "%s", failure->message);
    return true;
}

bool file_side_load(Side *side, const Json *build, const char *kept_in)
{
    if (!build_suits(side->job, build)) {
        return false;
    }
    g_autofree char *library = g_build_filename(kept_in, KEPT_LIBRARY, NULL);
    side->build = json_clone((Json *)build);
    json_set_text(side->build, "library", library);
    if (describe(side, NULL)) {
        return true;
    }
    g_clear_pointer(&side->judge, judge_free);
    g_clear_pointer(&side->build, json_object_put);
    return false;
}

bool side_has_variant_for(const Side *side, bool gpu)
{
    g_autoptr(Json) variants = selection_variants(side->catalog, gpu, side->patterns);
    return json_length(variants) > 0;
}

static void add_units(Json *units, const Json *variant, const Json *cases)
{
    JSON_EACH (c, cases) {
        if (json_text(c, "label") ||
            !json_text_is(c, "benchmark", json_text(variant, "benchmark"))) {
            continue;
        }
        JSON_EACH (tuning, json_get(variant, "tunings")) {
            Json *unit = json_append_object(units);
            json_merge(unit, c);
            json_set_text(unit, "variant", json_text(variant, "name"));
            json_set_text(unit, "metric", "time");
            json_set_text(unit, "unit", "ns");
            json_set(unit, "tuning", json_object_get(tuning));
            json_set(unit, "case", json_object_get(c));
        }
    }
}

Json *file_side_units(Side *side, GError **error)
{
    (void)error;
    g_autoptr(Json) variants =
        selection_variants(side->catalog, job_is_on_gpu(side->job), side->patterns);
    Json *units = json_object_new_array();
    JSON_EACH (variant, variants) {
        add_units(units, variant, json_get(side->defining->catalog, "cases"));
    }
    return units;
}

static Json *measure_unit(Side *side, Tester *tester, const Json *unit, GError **error)
{
    const Trial trial = {json_get(unit, "case"), json_text(unit, "variant"),
                         json_get(unit, "tuning")};
    g_autofree char *tuning = params_text(trial.tuning);
    g_autofree char *variant_key =
        g_strjoin("\n", json_text(unit, "benchmark"), trial.variant, tuning, NULL);
    if (!json_object_object_get_ex(side->checked, variant_key, NULL)) {
        Json *failure = NULL;
        if (!tester_try_check_cases(tester, json_get(side->defining->catalog, "cases"),
                                    json_text(unit, "benchmark"), &trial, &failure, error)) {
            return NULL;
        }
        json_set(side->checked, variant_key, failure);
    }
    if (json_get(side->checked, variant_key)) {
        return tester_entry(side->job, &trial, json_get(side->checked, variant_key));
    }
    /* Later rounds rely on the check of a timed sample, and on what the first one examined. */
    g_autofree char *unit_key = g_strconcat(variant_key, "\n", json_print(trial.c), NULL);
    tester->skips_first_checks = json_object_object_get_ex(side->checked, unit_key, NULL);
    Json *entry = tester_try(tester, &trial, error);
    Json *examined = tester->skips_first_checks ? json_get(side->checked, unit_key)
                                                : json_add_object(side->checked, unit_key);
    for (const char *const *key = (const char *const[]){"counters", "findings", "sanitizer", NULL};
         entry && *key; key++) {
        json_copy(examined, entry, *key);
        json_copy(entry, examined, *key);
    }
    tester->skips_first_checks = false;
    return entry;
}

Json *file_side_round(Side *side, const Json *units, double max_time, GError **error)
{
    g_auto(Tester) tester = {
        .job = side->job,
        .judge = side->defining->judge,
        .build = side->build,
        .seed = (int64_t)json_number_or(side->job->request, "seed", 1),
        .max_time = max_time,
        .environment = side->environment,
        .allowance = side->allowance,
        .difference = &side->difference,
        .skipped_checks = side->skipped_checks,
    };
    json_set_int(side->environment, "seed", tester.seed);
    g_autoptr(Json) entries = json_object_new_array();
    JSON_EACH (unit, units) {
        Json *entry = measure_unit(side, &tester, unit, error);
        if (!entry) {
            return NULL;
        }
        json_append(entries, entry);
    }
    return tester.busy_reason ? fail_null(error, ERROR_UNAVAILABLE, "%s", tester.busy_reason)
                              : g_steal_pointer(&entries);
}
