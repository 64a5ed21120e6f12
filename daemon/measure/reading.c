#include "measure/reading.h"

#include "measure/side.h"

bool reading_counts_listing(const MeasureRequest *request)
{
    return request->goal != GOAL_COMPARE && request->reading.warmups == 0;
}

static bool was_run_by_listing(const Side *side)
{
    EACH (const Measurable, measurable, side->measurables) {
        if (measurable->listed->status != STATUS_SKIPPED) {
            return true;
        }
    }
    return false;
}

/* Answers whether more rounds are worth their time. */
static bool add_round(GPtrArray *sums, const GPtrArray *results)
{
    bool has_survived = results != NULL;
    EACH (const Result, result, results) {
        has_survived &= result->status != STATUS_CRASHED && result->status != STATUS_TIMEOUT;
        if (result_index < sums->len) {
            result_merge(sums->pdata[result_index], result);
        } else {
            g_ptr_array_add(sums, result_copy(result));
        }
    }
    return has_survived;
}

static bool add_rounds(Side *side, int64_t done, int64_t count, bool keeps_timeline,
                       GPtrArray *sums, GError **error)
{
    const MeasureRequest *request = side->whole;
    Round round = {
        .seconds = request->goal == GOAL_CHECK ? 0 : request->reading.seconds,
        .isolates_variants = request->reading.isolates_variants,
        .keeps_timeline = keeps_timeline,
    };
    bool goes_on = true;
    for (int64_t i = done; i < count && goes_on && !side->report->failure; i++) {
        if (count > 1) {
            workspace_progress(side->workspace, "measuring %s: %" PRId64 " of %" PRId64,
                               side->request->label, i + 1, count);
        }
        g_autoptr(GPtrArray) results = NULL;
        if (!side_run_round(side, side->measurables, &round, &results, error)) {
            return false;
        }
        goes_on = add_round(sums, results);
        round.keeps_timeline = false;
    }
    return true;
}

bool reading_take(Side *side, GError **error)
{
    const ReadingRules *rules = &side->whole->reading;
    GPtrArray *sums = side->report->results;
    if (side->measurables->len == 0) {
        return true;
    }
    const bool counts_listing = reading_counts_listing(side->whole) && was_run_by_listing(side);
    EACH (const Measurable, measurable, counts_listing ? side->measurables : NULL) {
        g_ptr_array_add(sums, result_copy(measurable->listed));
    }
    const int64_t rounds = rules->rounds ? rules->rounds : side->front_end->reading_rounds;
    const bool keeps_timeline = !counts_listing && !side->whole->only;
    const int64_t done = counts_listing;
    g_autoptr(GPtrArray) discarded = results_new();
    if (!add_rounds(side, 1, rules->warmups, false, discarded, error) ||
        !add_rounds(side, done, rounds, keeps_timeline, sums, error)) {
        return false;
    }
    EACH (Result, result, sums) {
        result_estimate(result);
    }
    return true;
}
