#include "tuning/tuning_summary.h"

#include "analysis/paired.h"
#include "search/rounds.h"

enum { MAX_FAILURES_SHOWN = 10 };

static bool has_failed(const Candidate *candidate)
{
    return candidate->status != STATUS_OK && candidate->status != STATUS_SKIPPED;
}

static Json *describe(const Search *search, const Candidate *candidate)
{
    Json *item = json_object_new_object();
    json_set(item, "configuration", space_values(search->space, candidate->configuration));
    json_set_text(item, "status", status_name(candidate->status));
    json_set_text(item, "reason", candidate->reason);
    json_set_number(item, "value", candidate_time(candidate));
    return item;
}

Json *tuning_list_tried(const Search *search, size_t case_index)
{
    const Ladder *ladder = search->ladders->pdata[case_index];
    const Candidate *leader = search_leader(ladder);
    g_autoptr(GPtrArray) ranked = ladder_rank(ladder);
    Json *items = json_object_new_array();
    if (leader) {
        json_append(items, describe(search, leader));
    }
    EACH (const Candidate, candidate, ranked) {
        if (candidate != leader) {
            json_append(items, describe(search, candidate));
        }
    }
    return items;
}

/* Readings from before the final chose the leader, and so would flatter it. */
static Estimate ratio_to_leader(const Ladder *ladder, const Candidate *leader,
                                const Candidate *other)
{
    if (other && other == leader) {
        return (Estimate){1, 1, 1};
    }
    return leader && other && ladder->stage >= STAGE_FINAL ? rounds_ratio(ladder, leader, other)
                                                           : (Estimate){NAN, NAN, NAN};
}

static void add_gain(Json *best, const Search *search, const Ladder *ladder,
                     const Candidate *leader)
{
    const Candidate *standard = ladder_find(ladder, search->space->standard);
    const Estimate gain = ratio_to_leader(ladder, leader, standard);
    const Estimate ratio = {1 / gain.median, 1 / gain.high, 1 / gain.low};
    json_set(best, "default", standard ? describe(search, standard) : NULL);
    json_set_number(best, "speedup", gain.median);
    json_set_number(best, "speedup_low", gain.low);
    json_set_number(best, "speedup_high", gain.high);
    json_set_text(best, "verdict",
                  isnan(gain.median) ? NULL
                                     : verdict_name(paired_verdict(ratio, search->threshold)));
}

static void add_ties(Json *best, const Search *search, const Ladder *ladder,
                     const Candidate *leader)
{
    Json *ties = json_add_array(best, "ties");
    g_autoptr(GPtrArray) standings = ladder->stage >= STAGE_FINAL ? rounds_standings(ladder) : NULL;
    EACH (const Candidate, rival, standings) {
        const Estimate ratio = ratio_to_leader(ladder, leader, rival);
        const Verdict verdict = paired_verdict(ratio, search->threshold);
        if (rival == leader || verdict == VERDICT_SLOWER) {
            continue;
        }
        Json *tie = describe(search, rival);
        json_set_number(tie, "ratio", ratio.median);
        json_set_number(tie, "low", ratio.low);
        json_set_number(tie, "high", ratio.high);
        json_set_text(tie, "verdict", verdict_name(verdict));
        json_append(ties, tie);
    }
}

static void add_failures(Json *best, const Search *search, const Ladder *ladder)
{
    Json *failures = json_add_array(best, "failures");
    int64_t failed = 0;
    int64_t skipped = 0;
    EACH (const Candidate, candidate, ladder->candidates) {
        failed += has_failed(candidate);
        skipped += candidate->status == STATUS_SKIPPED;
        if (has_failed(candidate) && failed <= MAX_FAILURES_SHOWN) {
            json_append(failures, describe(search, candidate));
        }
    }
    json_set_int(best, "failed", failed);
    json_set_int(best, "skipped", skipped);
}

static void add_best(Json *list, const Search *search, const Ladder *ladder)
{
    const Candidate *leader = search_leader(ladder);
    Json *best = json_append_object(list);
    Json *values = leader ? space_values(search->space, leader->configuration) : NULL;
    Json *params = json_add_object(best, "params");
    json_merge(params, ladder->params);
    json_merge(params, values);
    json_set(best, "case", json_object_get(ladder->params));
    json_set(best, "configuration", values);
    json_set_number(best, "value", leader ? candidate_time(leader) : NAN);
    add_gain(best, search, ladder, leader);
    json_set_int(best, "rounds", ladder->stage >= STAGE_FINAL ? (int64_t)rounds_count(ladder) : 0);
    add_ties(best, search, ladder, leader);
    json_set_int(best, "tried", ladder->candidates->len);
    add_failures(best, search, ladder);
}

/* Its time over each case's best, as a geometric mean. NaN unless it has a time on all that have a
 * best. */
static double mean_slowdown(const Search *search, size_t configuration, const double *best_times)
{
    double logs = 0;
    size_t count = 0;
    EACH (const Ladder, ladder, search->ladders) {
        const Candidate *candidate = ladder_find(ladder, configuration);
        const double best = best_times[ladder_index];
        if (!isnan(best)) {
            const double ratio = (candidate ? candidate_time(candidate) : NAN) / best;
            logs += log(ratio < 1 ? 1 : ratio);
            count++;
        }
    }
    return count ? exp(logs / (double)count) : NAN;
}

/* Of the cases' winners and the default, since only those were read often enough to be trusted. */
static Json *describe_overall(const Search *search)
{
    g_autofree double *best_times = g_new(double, search->ladders->len);
    g_autoptr(GArray) contenders = g_array_new(false, false, sizeof(size_t));
    EACH (const Ladder, ladder, search->ladders) {
        const Candidate *leader = search_leader(ladder);
        best_times[ladder_index] = leader ? candidate_time(leader) : NAN;
        if (leader) {
            g_array_append_val(contenders, leader->configuration);
        }
    }
    g_array_append_val(contenders, search->space->standard);
    double least = INFINITY;
    size_t chosen = 0;
    for (guint i = 0; i < contenders->len; i++) {
        const size_t configuration = g_array_index(contenders, size_t, i);
        const double slowdown = mean_slowdown(search, configuration, best_times);
        if (slowdown < least) {
            least = slowdown;
            chosen = configuration;
        }
    }
    if (isinf(least)) {
        return NULL;
    }
    Json *overall = json_object_new_object();
    json_set(overall, "configuration", space_values(search->space, chosen));
    json_set_number(overall, "slowdown", least);
    return overall;
}

Json *tuning_summarise(const Search *search)
{
    const Space *space = search->space;
    Json *summary = json_object_new_object();
    json_set_number(summary, "seconds", search_seconds(search));
    json_set_number(summary, "budget", search->budget);
    json_set_number(summary, "threshold", search->threshold);
    json_set_int(summary, "configurations", (int64_t)space->allowed_count);
    json_set_int(summary, "ruled_out", (int64_t)(space->count - space->allowed_count));
    Json *axes = json_add_array(summary, "axes");
    json_object_object_foreach (json_get(space->description, "axes"), name, values) {
        const bool is_constant = space->axes[json_length(axes)].is_constant;
        Json *axis = json_append_object(axes);
        json_set_text(axis, "name", name);
        json_set(axis, "values", json_object_get(values));
        json_set_flag(axis, "is_constant", is_constant);
    }
    Json *best = json_add_array(summary, "best");
    EACH (const Ladder, ladder, search->ladders) {
        add_best(best, search, ladder);
    }
    json_set(summary, "overall", describe_overall(search));
    return summary;
}

/* A case that the variant skips altogether is no failure, unless they all are. */
const char *tuning_outcome(const Search *search)
{
    bool is_open = false;
    bool has_winner = false;
    bool has_broken_case = false;
    EACH (const Ladder, ladder, search->ladders) {
        const bool has_leader = search_leader(ladder) != NULL;
        is_open |= !search_has_verdict(ladder);
        has_winner |= has_leader;
        EACH (const Candidate, candidate, ladder->candidates) {
            has_broken_case |= !has_leader && has_failed(candidate);
        }
    }
    if (is_open) {
        return "inconclusive";
    }
    return has_winner && !has_broken_case ? "done" : "failed";
}
