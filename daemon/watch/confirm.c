#include "watch/confirm.h"

#include "analysis/statistics.h"
#include "base/wording.h"
#include "measure/differences.h"
#include "regressions/alerts.h"
#include "regressions/detection.h"
#include "store/regressions.h"
#include "store/runs.h"
#include "watch/suspicion.h"

enum { MACHINE_READINGS = 3 };
static const int64_t week = 7 * G_TIME_SPAN_DAY;

static double cost_ratio(const Json *suspect, double after, double before)
{
    return json_flag(suspect, "higher_is_better") ? before / after : after / before;
}

static bool change_reference(Night *night, const Json *suspect, ReferenceChange change,
                             GError **error)
{
    return store_change_reference(night->job->store, &night->key, json_int(suspect, "series"),
                                  &change, error);
}

static Json *list_cases(const Night *night, const Json *suspect, GError **error)
{
    return store_list_cases(night->job->store, json_int(suspect, "series"), night->branch, error);
}

bool confirm_settle(Night *night, const Json *suspect, const char *known, GError **error)
{
    g_autoptr(Json) cases = list_cases(night, suspect, error);
    JSON_EACH (c, cases) {
        /* What the history alone suggested on a night without a verdict. */
        if (json_text_is(c, "state", "suspected") &&
            !store_remove_case(night->job->store, json_int(c, "regression"),
                               json_int(suspect, "series"), error)) {
            return false;
        }
    }
    const ReferenceChange change = {
        .known = known,
        .since = known ? json_int(suspect, "id") : 0,
        .compared = g_get_real_time(),
    };
    return cases && change_reference(night, suspect, change, error);
}

Json *confirm_describe(const Json *suspect, const Json *item)
{
    Json *detail = json_object_new_object();
    json_set_number(detail, "before", json_number(json_get(item, "a"), "value"));
    json_set_number(detail, "after", json_number(json_get(item, "b"), "value"));
    json_copy(detail, item, "low");
    json_copy(detail, item, "high");
    json_copy(detail, json_get(suspect, "noise") ? suspect : item, "noise");
    return detail;
}

Json *confirm_compare_machines(Night *night, const Json *suspect)
{
    Store *store = night->job->store;
    g_autoptr(Json) before = store_get_result(store, json_int(suspect, "last_before"), NULL);
    g_autoptr(Json) then = store_get_run(store, json_int(before, "run"), NULL);
    g_autoptr(Json) now = store_get_run(store, json_int(suspect, "run"), NULL);
    return then && now
               ? differences_in_machines(json_get(then, "environment"),
                                         json_get(now, "environment"), json_get(before, "clocks"),
                                         json_get(suspect, "clocks"))
               : NULL;
}

bool confirm_machine_change(Night *night, const Json *suspects, Json *comparison, GError **error)
{
    g_autoptr(Json) evidence = json_object_new_object();
    g_autofree char *place = g_strdup_printf("job %" PRId64, night->job->id);
    json_set(evidence, "comparison", json_object_get(comparison));
    json_copy(evidence, comparison, "differences");
    JSON_EACH (suspect, suspects) {
        json_set(evidence, "environment", confirm_compare_machines(night, suspect));
        g_autoptr(Json) detail = json_object_new_object();
        const double level = json_number_or(suspect, "level", json_number(suspect, "value"));
        json_set_number(detail, "before", level);
        json_set_number(detail, "after", json_number(suspect, "value"));
        json_copy(detail, suspect, "noise");
        const Movement movement = {
            .kind = "machine",
            .branch = night->branch,
            .place = place,
            .watch = night->key.watch,
            .is_confirmed = true,
            .evidence = evidence,
            .result = json_int(suspect, "first"),
            .ratio = cost_ratio(suspect, json_number(suspect, "value"), level),
            .is_certain = true,
            .detail = detail,
        };
        if (!store_add_movement(night->job->store, &movement, error) ||
            !change_reference(night, suspect, (ReferenceChange){.since = json_int(suspect, "id")},
                              error)) {
            return false;
        }
    }
    return true;
}

static double value_of(const Json *entry)
{
    const Json *samples = reply_is(entry, "ok") ? json_get(entry, "samples") : NULL;
    g_autofree double *values = g_new(double, json_length(samples));
    JSON_EACH (sample, samples) {
        values[sample_index] = json_object_get_double(sample);
    }
    return statistics_median(values, json_length(samples));
}

/* Both builds agree, and tonight was slow. Is the old one slow every time, measured the same way?
 */
static bool check_machine(Night *night, Side *base, Json *suspects, Json *comparison,
                          GError **error)
{
    g_autoptr(Json) left = json_object_get(suspects);
    for (int i = 0; i < MACHINE_READINGS && json_length(left) > 0; i++) {
        side_narrow(base, left);
        g_autoptr(Json) entries = night_measure(night, base, error);
        if (!entries) {
            return false;
        }
        g_autoptr(Json) tried = g_steal_pointer(&left);
        left = json_object_new_array();
        JSON_EACH (suspect, tried) {
            const double level = json_number(suspect, "level");
            const double today = value_of(night_find_case(entries, suspect));
            if (cost_ratio(suspect, today, level) >
                sqrt(cost_ratio(suspect, json_number(suspect, "value"), level))) {
                json_append(left, json_object_get(suspect));
            }
        }
    }
    return confirm_machine_change(night, left, comparison, error);
}

static bool is_back(Night *night, Side *tip, Json *suspect, const Json *c, bool *back,
                    GError **error)
{
    g_autoptr(Json) only = json_object_new_array();
    json_append(only, json_object_get(suspect));
    g_autoptr(Side) old = night_open_kept(night, json_text(c, "reference"), error);
    g_autoptr(Json) report = old ? night_compare(night, old, tip, only, 0, error) : NULL;
    const Json *item = night_find_case(json_get(report, "comparisons"), suspect);
    *back = !json_text_is(item, "verdict", "slower") &&
            json_number(item, "high") < sqrt(json_number(c, "ratio"));
    json_set(suspect, "against_reference", json_object_get((Json *)item));
    return report != NULL;
}

/* Holds the tip against what came before each slowdown that stands, newest first. */
static bool check_fixes(Night *night, Side *tip, Json *suspect, bool *stands, GError **error)
{
    g_autoptr(Json) cases = list_cases(night, suspect, error);
    for (size_t i = json_length(cases); i-- > 0;) {
        const Json *c = json_at(cases, i);
        if (!json_text(c, "reference") || json_flag(c, "fixed") ||
            json_text_is(c, "state", "accepted")) {
            continue;
        }
        bool back = false;
        if (!is_back(night, tip, suspect, c, &back, error) ||
            (back && !alerts_fix_case(night->job->store, json_int(c, "regression"),
                                      json_int(suspect, "series"), night->commit, error))) {
            return false;
        }
        *stands |= !back;
    }
    return cases != NULL;
}

static bool record_improvement(Night *night, const Json *suspect, const Json *item, GError **error)
{
    g_autoptr(Json) detail = confirm_describe(suspect, item);
    const Movement movement = {
        .kind = "improvement",
        .branch = night->branch,
        .place = night->commit,
        .last_good = json_text(suspect, "base"),
        .first_bad = night->commit,
        .watch = night->key.watch,
        .is_confirmed = true,
        .result = json_int(suspect, "first"),
        .ratio = json_number(item, "ratio"),
        .is_certain = true,
        .detail = detail,
    };
    return store_add_movement(night->job->store, &movement, error) &&
           change_reference(night, suspect, (ReferenceChange){.reference = night->commit}, error);
}

/* For a suspect that is faster than its base, or the same. */
static bool settle_not_slower(Night *night, Side *tip, Json *suspect, GError **error)
{
    const bool is_faster = json_text_is(json_get(suspect, "paired"), "verdict", "faster");
    const bool is_behind = !json_text_is(suspect, "base", json_text(suspect, "reference"));
    bool stands = false;
    if ((is_faster || (is_behind && json_flag(suspect, "is_due"))) &&
        !check_fixes(night, tip, suspect, &stands, error)) {
        return false;
    }
    const Json *item = json_get(suspect, "against_reference");
    if (!is_faster || stands) {
        const bool is_fixed = item && !stands;
        return confirm_settle(night, suspect,
                              is_faster  ? night->commit
                              : is_fixed ? json_text(suspect, "reference")
                                         : NULL,
                              error);
    }
    item = item ? item : json_get(suspect, "paired");
    if (!json_text_is(item, "verdict", "faster")) {
        return confirm_settle(night, suspect, json_text(suspect, "reference"), error);
    }
    return record_improvement(night, suspect, item, error) &&
           confirm_settle(night, suspect, night->commit, error);
}

/* Without a verdict it is compared again next time, and meanwhile judged by its history. */
static bool leave_open(Night *night, const Json *suspect, GError **error)
{
    const Examination what = {json_int(suspect, "series"), night->branch, INT64_MAX,
                              night->key.watch};
    return change_reference(night, suspect, (ReferenceChange){.compared = 1}, error) &&
           (!json_flag(suspect, "is_firm") || detection_examine(night->job->store, &what, error));
}

static bool is_machine_suspect(const Json *suspect)
{
    const double moved =
        cost_ratio(suspect, json_number(suspect, "value"), json_number(suspect, "level"));
    return json_flag(suspect, "is_firm") && moved > 1 &&
           json_number(json_get(suspect, "paired"), "high") < sqrt(moved);
}

static bool sort_out(Night *night, Side *base, Side *tip, Json *suspects, GError **error)
{
    g_autoptr(Json) report = night_compare(night, base, tip, suspects, 0, error);
    g_autoptr(Json) slower = json_object_new_array();
    g_autoptr(Json) both_slow = json_object_new_array();
    JSON_EACH (suspect, report ? suspects : NULL) {
        Json *item = night_find_case(json_get(report, "comparisons"), suspect);
        g_autofree char *name = case_name(suspect);
        g_autofree char *change = change_text(json_number(item, "ratio"));
        job_say(night->job, "%s against %.7s: %s, %s", name, json_text(suspect, "base"), change,
                json_text_or(item, "verdict", "not comparable"));
        json_set(suspect, "paired", json_object_get(item));
        if (!item || json_text_is(item, "failed_side", "a")) {
            const ReferenceChange restart = {night->commit, night->commit, json_int(suspect, "id"),
                                             0};
            if (!leave_open(night, suspect, error) ||
                !change_reference(night, suspect, restart, error)) {
                return false;
            }
        } else if (json_text_is(item, "verdict", "slower")) {
            json_append(slower, json_object_get(suspect));
        } else if (is_machine_suspect(suspect)) {
            json_append(both_slow, json_object_get(suspect));
        } else if (json_text_is(item, "verdict", "same") || json_text_is(item, "verdict", "faster")
                       ? !settle_not_slower(night, tip, suspect, error)
                       : !leave_open(night, suspect, error)) {
            return false;
        }
    }
    return report && check_machine(night, base, both_slow, report, error) &&
           bisect_suspects(night, base, slower, report, error);
}

/* A reference that no longer builds or runs gives way to tonight's build, with a note. */
static bool replace_base(Night *night, const Json *suspects, const GError *why, GError **error)
{
    job_say(night->job, "%.7s is the new reference: %s", night->commit, why->message);
    JSON_EACH (suspect, suspects) {
        const ReferenceChange restart = {.reference = night->commit, .known = night->commit};
        if (!leave_open(night, suspect, error) ||
            !change_reference(night, suspect, restart, error)) {
            return false;
        }
    }
    return true;
}

static bool investigate(Night *night, const char *commit, Json *suspects, GError **error)
{
    if (!night_has_time(night)) {
        job_say(night->job, "the budget is spent: %zu cases wait", json_length(suspects));
        JSON_EACH (suspect, suspects) {
            if (!leave_open(night, suspect, error)) {
                return false;
            }
        }
        return true;
    }
    g_autoptr(GError) fault = NULL;
    g_autoptr(Side) base = night_open_kept(night, commit, &fault);
    g_autoptr(Side) tip = base ? night_open(night, "tip", night->commit, &fault) : NULL;
    if (tip && sort_out(night, base, tip, suspects, &fault)) {
        return true;
    }
    if (night_can_survive(fault)) {
        return replace_base(night, suspects, fault, error);
    }
    g_propagate_error(error, g_steal_pointer(&fault));
    return false;
}

/* No old build can say whether a machine has recovered; its level does. */
static bool close_machine_changes(Night *night, const Json *result, int64_t method_version,
                                  GError **error)
{
    g_autoptr(Json) cases = list_cases(night, result, error);
    JSON_EACH (c, cases) {
        const double left =
            cost_ratio(result, json_number(result, "value"), json_number(c, "before"));
        if (json_text_is(c, "kind", "machine") && !json_flag(c, "fixed") &&
            json_int(c, "method_version") == method_version &&
            left < cbrt(json_number(c, "ratio")) &&
            !(alerts_fix_case(night->job->store, json_int(c, "regression"),
                              json_int(result, "series"), NULL, error) &&
              change_reference(night, result, (ReferenceChange){.since = json_int(result, "id")},
                               error))) {
            return false;
        }
    }
    return cases != NULL;
}

static bool add_if_suspect(Night *night, const Json *result, const Json *reference, Json *by_base,
                           GError **error)
{
    Suspicion suspicion;
    if (!suspicion_assess(night->job->store, result, night->branch, json_int(reference, "since"),
                          json_number_or(night->watch, "threshold", 0.01), &suspicion, error) ||
        !close_machine_changes(night, result, suspicion.method_version, error)) {
        return false;
    }
    const bool is_due = g_get_real_time() - json_int(reference, "compared") >= week;
    const char *base = json_text(reference, "base");
    if (suspicion.is_suspect || is_due) {
        Json *group = json_get(by_base, base);
        Json *suspect = json_append_object(group ? group : json_add_array(by_base, base));
        json_merge(suspect, result);
        json_copy(suspect, reference, "base");
        json_copy(suspect, reference, "reference");
        json_set_number(suspect, "level", suspicion.level);
        json_set_number(suspect, "noise", suspicion.noise);
        json_set_int(suspect, "first", suspicion.first);
        json_set_int(suspect, "last_before", suspicion.last_before);
        json_set_flag(suspect, "is_firm", suspicion.is_firm);
        json_set_flag(suspect, "is_due", is_due);
    }
    return true;
}

/* Tonight's build is kept if it has become a base, while tonight's compiler is still there. */
static bool keep_if_needed(Night *night, GError **error)
{
    g_autoptr(Json) references = store_list_references(night->job->store, &night->key, error);
    JSON_EACH (reference, references) {
        if (json_text_is(reference, "base", night->commit)) {
            g_autoptr(GError) fault = NULL;
            int64_t checkpoint;
            if (!night_keep(night, night->commit, &checkpoint, &fault)) {
                job_say(night->job, "cannot keep the build: %s", fault->message);
            }
            return job_may_continue(night->job, error);
        }
    }
    return references != NULL;
}

bool confirm_results(Night *night, const Json *results, GError **error)
{
    g_autoptr(Json) references = store_list_references(night->job->store, &night->key, error);
    g_autoptr(GHashTable) by_series = g_hash_table_new(NULL, NULL);
    g_autoptr(Json) by_base = json_object_new_object();
    JSON_EACH (reference, references) {
        g_hash_table_insert(by_series, GSIZE_TO_POINTER(json_int(reference, "series")), reference);
    }
    JSON_EACH (result, results) {
        const Json *reference =
            g_hash_table_lookup(by_series, GSIZE_TO_POINTER(json_int(result, "series")));
        if (reference && reply_is(result, "ok") &&
            !add_if_suspect(night, result, reference, by_base, error)) {
            return false;
        }
    }
    json_object_object_foreach (by_base, base, suspects) {
        if (!investigate(night, base, suspects, error)) {
            return false;
        }
    }
    return references && keep_if_needed(night, error);
}
