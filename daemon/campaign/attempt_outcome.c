#include "campaign/attempt_outcome.h"

#include "trace/findings.h"

enum { HOT_SPOTS = 5 };

static const char *const outcome_names[] = {
    [OUTCOME_INCONCLUSIVE] = "inconclusive",
    [OUTCOME_IMPROVED] = "improved",
    [OUTCOME_NO_EFFECT] = "no-effect",
    [OUTCOME_REGRESSED] = "regressed",
    [OUTCOME_WRONG] = "wrong",
    [OUTCOME_BUILD_FAILED] = "build-failed",
    [OUTCOME_BASELINE] = "baseline",
    [OUTCOME_RUNNING] = "running",
    [OUTCOME_INTERRUPTED] = "interrupted",
};

const char *outcome_name(AttemptOutcome outcome)
{
    return outcome_names[outcome];
}

AttemptOutcome outcome_of(const Json *attempt)
{
    return (AttemptOutcome)find_name(outcome_names, G_N_ELEMENTS(outcome_names),
                                     json_text(attempt, "outcome"), OUTCOME_INTERRUPTED);
}

bool outcome_is_broken(AttemptOutcome outcome)
{
    return outcome == OUTCOME_WRONG || outcome == OUTCOME_BUILD_FAILED;
}

bool attempt_was_accepted(const Json *attempt)
{
    return outcome_of(attempt) == OUTCOME_IMPROVED || json_flag(attempt, "approved");
}

AttemptFate attempt_fate(const Json *attempt)
{
    const bool is_kept = json_flag(attempt, "kept");
    if (json_text_is(attempt, "review", "fail")) {
        return FATE_FAILED_REVIEW;
    }
    if (attempt_was_accepted(attempt) && !is_kept) {
        return FATE_SET_ASIDE;
    }
    if (json_get(attempt, "trade_off")) {
        return json_flag(attempt, "approved") ? FATE_APPROVED : FATE_TRADE_OFF;
    }
    return json_flag(attempt, "mixed") && !is_kept ? FATE_MIXED : FATE_AS_MEASURED;
}

const char *attempt_standing(const Json *attempt)
{
    static const char *const fate_names[] = {
        [FATE_FAILED_REVIEW] = "failed-review",
        [FATE_SET_ASIDE] = "set-aside",
        [FATE_APPROVED] = "approved",
        [FATE_TRADE_OFF] = "trade-off",
        [FATE_MIXED] = "mixed",
    };
    const AttemptFate fate = attempt_fate(attempt);
    return fate == FATE_AS_MEASURED ? outcome_name(outcome_of(attempt)) : fate_names[fate];
}

G_GNUC_PRINTF(2, 3)
static Judgement judgement_new(AttemptOutcome outcome, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const Judgement judgement = {.outcome = outcome, .reason = g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    return judgement;
}

typedef struct {
    guint cases;
    guint faster;
    guint slower;
    guint open;
    const Compared *may_be_slower; /* an open case whose interval reaches past the threshold */
} Tally;

static Tally tally_cases(const MeasureReport *report)
{
    Tally tally = {.cases = report->compared->len};
    EACH (const Compared, compared, report->compared) {
        const bool is_open = compared->verdict == VERDICT_INCONCLUSIVE;
        tally.faster += compared->verdict == VERDICT_FASTER;
        tally.slower += compared->verdict == VERDICT_SLOWER;
        tally.open += is_open;
        if (is_open && !(compared->ratio.high <= 1 + report->threshold)) {
            tally.may_be_slower = compared;
        }
    }
    return tally;
}

static Judgement weigh(const MeasureReport *report, Tally tally, bool keeps_mixed)
{
    const bool is_kept_anyway = keeps_mixed && report->mean_verdict == VERDICT_FASTER;
    if (tally.faster > 0 && tally.slower > 0) {
        return judgement_new(is_kept_anyway ? OUTCOME_IMPROVED : OUTCOME_REGRESSED,
                             "mixed: faster on %u and slower on %u of %u cases", tally.faster,
                             tally.slower, tally.cases);
    }
    if (tally.slower > 0) {
        return judgement_new(OUTCOME_REGRESSED, "slower on %u of %u cases", tally.slower,
                             tally.cases);
    }
    if (tally.faster > 0 && (!tally.may_be_slower || is_kept_anyway)) {
        return judgement_new(OUTCOME_IMPROVED, "faster on %u of %u cases", tally.faster,
                             tally.cases);
    }
    if (tally.faster > 0) {
        g_autofree char *name = series_key_name(tally.may_be_slower->sides[SIDE_B]->key);
        return judgement_new(OUTCOME_INCONCLUSIVE, "faster on %u of %u cases, but %s may be slower",
                             tally.faster, tally.cases, name);
    }
    if (tally.open > 0 || tally.cases == 0) {
        return judgement_new(OUTCOME_INCONCLUSIVE, "%u of %u cases are undecided", tally.open,
                             tally.cases);
    }
    return judgement_new(OUTCOME_NO_EFFECT, "within %g%% on every case", 100 * report->threshold);
}

static const char *find_skipped_check(const MeasureReport *report)
{
    json_object_object_foreach (report->sides[SIDE_B].skipped_checks, label, flag) {
        (void)flag;
        if (!json_get(report->sides[SIDE_A].skipped_checks, label)) {
            return label;
        }
    }
    return NULL;
}

Judgement attempt_judge(const MeasureReport *report, bool keeps_mixed)
{
    g_autofree Failure *failure = measure_report_find_failure(report, SIDE_B);
    if (failure) {
        const bool builds = failure->status != STATUS_BUILD_FAILED;
        return judgement_new(builds ? OUTCOME_WRONG : OUTCOME_BUILD_FAILED, "%s", failure->reason);
    }
    if (report->unpaired[SIDE_A]->len > 0) {
        const Result *dropped = report->unpaired[SIDE_A]->pdata[0];
        g_autofree char *name = series_key_name(dropped->key);
        return judgement_new(OUTCOME_WRONG, "it drops or skips %s, which the campaign measures",
                             name);
    }
    const Tally tally = tally_cases(report);
    const char *skipped = find_skipped_check(report);
    Judgement judgement =
        skipped ? judgement_new(OUTCOME_WRONG, "it skips the check case \"%s\"", skipped)
                : weigh(report, tally, keeps_mixed);
    judgement.is_mixed = tally.faster > 0 && tally.slower > 0;
    judgement.was_timed = true;
    return judgement;
}

static int compare_shares(const void *left, const void *right)
{
    const double a = json_number_or(*(Json *const *)left, "share", 0);
    const double b = json_number_or(*(Json *const *)right, "share", 0);
    return (a < b) - (a > b);
}

static Json *hot_spots(const GPtrArray *results, const char *key)
{
    g_autoptr(Json) by_name = json_object_new_object();
    Json *spots = json_object_new_array();
    EACH (const Result, result, results) {
        const double duration =
            json_number_or(json_get(result->detail, "trace"), "duration", result->estimate.median);
        JSON_EACH (item, json_get(result->detail, key)) {
            const char *name = json_text_or(item, "name", "");
            Json *spot = json_get(by_name, name);
            if (!spot) {
                spot = json_append_object(spots);
                json_set(by_name, name, json_object_get(spot));
                json_copy(spot, item, "name");
                json_copy(spot, item, "registers");
                json_copy(spot, item, "spill_bytes");
                json_copy(spot, item, "shared_memory");
            }
            /* A range around a launch ends long before the work that it started. */
            const double launched = json_number_or(item, "gpu_time", 0);
            const double time = launched > 0 ? launched : json_number(item, "total");
            const double share = time / duration / results->len;
            json_set_number(spot, "share", json_number_or(spot, "share", 0) + share);
        }
    }
    json_object_array_sort(spots, compare_shares);
    if (json_length(spots) > HOT_SPOTS) {
        json_object_array_del_idx(spots, HOT_SPOTS, json_length(spots) - HOT_SPOTS);
    }
    return spots;
}

void attempt_add_profile(Json *summary, const GPtrArray *results)
{
    const char *unit = NULL;
    double logs = 0;
    EACH (const Result, result, results) {
        unit = unit ? unit : result->key->unit;
        logs += strcmp(result->key->unit, unit) == 0 ? log(result->estimate.median) : NAN;
    }
    json_set_number(summary, "value", unit ? exp(logs / results->len) : NAN);
    json_set_text(summary, "unit", unit);
    json_set(summary, "kernels", hot_spots(results, "kernels"));
    json_set(summary, "ranges", hot_spots(results, "ranges"));
    Json *findings = json_add_array(summary, "findings");
    EACH (const Result, result, results) {
        JSON_EACH (finding, json_get(result->detail, "findings")) {
            if (!findings_include(findings, finding)) {
                json_append(findings, json_clone(finding));
            }
        }
    }
}
