#include "measure/comparison.h"

#include "analysis/paired.h"
#include "base/times.h"
#include "host/team.h"
#include "measure/compared.h"
#include "measure/differences.h"
#include "measure/pairing.h"
#include "measure/round.h"

enum { MAX_ROUNDS = 5000 };

static const double default_seconds = 30;

typedef struct {
    Pairing pairing;
    Compared *compared;
    double call_time; /* as in a Bout */
    bool is_closed;
    bool is_skipped_by_both;
    bool is_beyond_host; /* it takes more GPUs than this job can ever have */
} Contest;

typedef struct {
    Side *sides;
    const ComparisonRules *rules;
    MeasureReport *report;
    GPtrArray *contests;
    int64_t started;
} Comparison;

static void contest_free(Contest *contest)
{
    g_clear_pointer(&contest->compared, compared_free);
    g_free(contest);
}

static bool is_open(const Comparison *comparison, const Contest *contest)
{
    const ComparisonRules *rules = comparison->rules;
    const size_t min_rounds = comparison->sides->front_end->min_rounds[rules->precision];
    return !contest->is_closed && (contest->compared->verdict == VERDICT_INCONCLUSIVE ||
                                   rules->uses_all_time || comparison->report->rounds < min_rounds);
}

static bool has_failed(const Comparison *comparison)
{
    EACH (const Contest, contest, comparison->contests) {
        if (comparison->rules->stops_at_failure && !contest->is_skipped_by_both &&
            contest->compared->verdict == VERDICT_FAILED) {
            return true;
        }
    }
    return sides_have_failed(comparison->sides);
}

/* By default a slow benchmark gets the rounds that a clear verdict takes, however long they are. */
static bool is_out_of_time(const Comparison *comparison)
{
    const ComparisonRules *rules = comparison->rules;
    const size_t rounds = comparison->report->rounds;
    if (rounds == MAX_ROUNDS || (rules->deadline && g_get_monotonic_time() >= rules->deadline)) {
        return true;
    }
    if (rules->max_time > 0) {
        return seconds_since(comparison->started) >= rules->max_time;
    }
    return seconds_since(comparison->started) >= default_seconds &&
           rounds >= 2 * paired_min_count(comparison->contests->len);
}

/* A shortage says nothing of either side's code, so it neither fails the case nor passes it. */
static void review_shortage(Workspace *workspace, Contest *contest)
{
    const SideIndex side = contest->compared->failed_side;
    const Measurable *const *measurables = contest->pairing.measurables;
    const bool was_skipped = contest->compared->verdict == VERDICT_FAILED &&
                             contest->compared->sides[side]->status == STATUS_SKIPPED;
    g_autofree char *shortage =
        was_skipped ? team_explain_shortage(workspace, measurables[side]->gpus) : NULL;
    if (!shortage) {
        return;
    }
    g_autofree char *name = series_key_name(measurables[side]->listed->key);
    workspace_say(workspace, "%s is not compared: %s", name, shortage);
    compared_free(contest->compared);
    contest->compared = compared_new(measurables[SIDE_A]->listed, measurables[SIDE_B]->listed);
    contest->compared->open_reason = OPEN_TOO_FEW_GPUS;
    contest->is_beyond_host = !team_could_reach(workspace, measurables[side]->gpus);
}

static void add_bout(const Comparison *comparison, Contest *contest, const Bout *bout)
{
    const Result *const results[] = {bout->results[SIDE_A], bout->results[SIDE_B]};
    contest->is_closed = !compared_add_round(contest->compared, results, comparison->contests->len,
                                             comparison->report->threshold);
    contest->is_skipped_by_both =
        results[SIDE_A]->status == STATUS_SKIPPED && results[SIDE_B]->status == STATUS_SKIPPED;
    contest->call_time = fmax(results[SIDE_A]->estimate.median, results[SIDE_B]->estimate.median);
    review_shortage(comparison->sides->workspace, contest);
}

static bool run_round(const Comparison *comparison, const GPtrArray *open, GError **error)
{
    MeasureReport *report = comparison->report;
    g_autofree Bout *bouts = g_new(Bout, open->len);
    EACH (const Contest, contest, open) {
        bouts[contest_index] =
            (Bout){contest->pairing.measurables, .call_time = contest->call_time};
    }
    const bool has_run = round_run(comparison->sides, report->rounds, bouts, open->len, error);
    const bool counts = has_run && !has_failed(comparison);
    EACH (Contest, contest, open) {
        if (counts) {
            add_bout(comparison, contest, &bouts[contest_index]);
        }
        bout_clear(&bouts[contest_index]);
    }
    report->rounds += counts;
    return has_run;
}

static bool run_rounds(const Comparison *comparison, GError **error)
{
    double next_progress = 0;
    do {
        g_autoptr(GPtrArray) open = g_ptr_array_new();
        EACH (Contest, contest, comparison->contests) {
            if (is_open(comparison, contest)) {
                g_ptr_array_add(open, contest);
            }
        }
        if (open->len == 0) {
            break;
        }
        if (seconds_since(comparison->started) >= next_progress) {
            workspace_progress(comparison->sides->workspace, "round %zu: %u of %u cases open",
                               comparison->report->rounds + 1, open->len,
                               comparison->contests->len);
            next_progress = seconds_since(comparison->started) * 1.5 + 1;
        }
        if (!run_round(comparison, open, error)) {
            return false;
        }
    } while (!has_failed(comparison) && !is_out_of_time(comparison));
    return true;
}

static void add_unpaired(MeasureReport *report, SideIndex side, const Result *result,
                         const char *why)
{
    g_ptr_array_add(report->unpaired[side], result_new(result->key, STATUS_SKIPPED, why));
}

static void report_contest(MeasureReport *report, Contest *contest)
{
    Compared *compared = contest->compared;
    const Result *failed = compared->sides[compared->failed_side];
    if (compared->verdict == VERDICT_FAILED && failed->status == STATUS_SKIPPED) {
        const SideIndex other = compared->failed_side == SIDE_A ? SIDE_B : SIDE_A;
        if (!contest->is_skipped_by_both) {
            add_unpaired(report, other, compared->sides[other], failed->reason);
        }
        return;
    }
    compared_finish(compared);
    for (int i = 0; i < SIDES; i++) {
        if (compared->sides[i]->status != STATUS_SKIPPED) {
            g_ptr_array_add(report->sides[i].results, result_copy(compared->sides[i]));
        }
    }
    g_ptr_array_add(report->compared, g_steal_pointer(&contest->compared));
}

/* Those that this host can never measure are left out, or no comparison on it could be decided.
 * If they are all there is, they stay, so that it does not pass without a reading. */
static void report_contests(MeasureReport *report, const GPtrArray *contests)
{
    EACH (Contest, contest, contests) {
        if (!contest->is_beyond_host) {
            report_contest(report, contest);
        }
    }
    const bool has_nothing = report->compared->len == 0;
    EACH (Contest, contest, contests) {
        if (contest->is_beyond_host && has_nothing) {
            report_contest(report, contest);
        }
    }
}

/* The cases' intervals hold all at once, so the mean of their bounds bounds their mean. */
static void report_mean(MeasureReport *report)
{
    Estimate logs = {0, 0, 0};
    size_t count = 0;
    EACH (const Compared, compared, report->compared) {
        /* Only a count that has stayed at zero can be left out. */
        if (compared->verdict != VERDICT_SAME || !isnan(compared->ratio.median)) {
            logs.median += log(compared->ratio.median);
            logs.low += log(compared->ratio.low);
            logs.high += log(compared->ratio.high);
            count++;
        }
    }
    const double cases = count ? (double)count : NAN;
    report->mean =
        (Estimate){exp(logs.median / cases), exp(logs.low / cases), exp(logs.high / cases)};
    report->mean_verdict = paired_verdict(report->mean, report->threshold);
}

bool comparison_run(Side sides[SIDES], MeasureReport *report, GError **error)
{
    const ComparisonRules *rules = &sides->whole->comparison;
    g_autoptr(GPtrArray) contests = g_ptr_array_new_with_free_func((GDestroyNotify)contest_free);
    g_autoptr(GArray) pairings =
        pairing_match(sides[SIDE_A].measurables, sides[SIDE_B].measurables, rules->may_rename);
    for (guint i = 0; i < pairings->len; i++) {
        const Pairing pairing = g_array_index(pairings, Pairing, i);
        const Measurable *a = pairing.measurables[SIDE_A];
        const Measurable *b = pairing.measurables[SIDE_B];
        if (a && b) {
            Contest *contest = g_new(Contest, 1);
            *contest = (Contest){pairing, compared_new(a->listed, b->listed), .call_time = NAN};
            g_ptr_array_add(contests, contest);
        } else {
            const SideIndex side = a ? SIDE_A : SIDE_B;
            add_unpaired(report, side, pairing.measurables[side]->listed, NULL);
        }
    }
    const Comparison comparison = {sides, rules, report, contests, g_get_monotonic_time()};
    if (!run_rounds(&comparison, error)) {
        return false;
    }
    report->seconds = seconds_since(comparison.started);
    report_contests(report, contests);
    report_mean(report);
    return true;
}

static const Json *find_variant(const MeasureReport *report, const Compared *compared,
                                SideIndex index)
{
    const SeriesKey *key = compared->sides[index]->key;
    g_autofree char *name = g_strjoin("/", key->benchmark, key->variant, NULL);
    return json_get(json_get(report->sides[index].build, "variants"), name);
}

static CodeLikeness compare_code(const MeasureReport *report, const Compared *compared)
{
    if (report->is_identical) {
        return CODE_IDENTICAL;
    }
    const Json *a = find_variant(report, compared, SIDE_A);
    const Json *b = find_variant(report, compared, SIDE_B);
    if (!json_text(a, "code") || !json_text(b, "code")) {
        return CODE_UNKNOWN;
    }
    const bool has_other_values =
        strcmp(compared->sides[SIDE_A]->key->params, compared->sides[SIDE_B]->key->params) != 0;
    if (has_other_values || !json_text_is(a, "code", json_text(b, "code"))) {
        return CODE_DIFFERENT;
    }
    /* If it has not even moved, whatever else differs may still bear on its time. */
    return json_text_is(a, "place", json_text_or(b, "place", "")) ? CODE_UNKNOWN : CODE_MOVED;
}

void comparison_describe_builds(MeasureReport *report)
{
    const SideReport *a = &report->sides[SIDE_A];
    const SideReport *b = &report->sides[SIDE_B];
    const char *a_code = json_text(a->build, "code");
    const char *b_code = json_text(b->build, "code");
    report->differences = differences_in_builds(a->build, b->build, a->environment, b->environment);
    if (a_code && b_code) {
        report->gpu_code = strcmp(a_code, b_code) == 0 ? CODE_IDENTICAL : CODE_DIFFERENT;
    }
    EACH (Compared, compared, report->compared) {
        compared->code = compare_code(report, compared);
    }
}
