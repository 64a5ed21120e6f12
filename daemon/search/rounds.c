#include "search/rounds.h"

#include "analysis/paired.h"

enum { MIN_RACE_ROUNDS = 2, MIN_FINAL_ROUNDS = 20, MAX_FINAL_ROUNDS = 100 };

static const double share_kept_in_race = 0.75;

typedef struct {
    Candidate *candidate;
    double pace;
} Runner;

size_t rounds_count(const Ladder *ladder)
{
    size_t count = 0;
    EACH (const Candidate, candidate, ladder->candidates) {
        count = MAX(count, candidate->readings->len);
    }
    return count;
}

static double reading_at(const Candidate *candidate, size_t round)
{
    return g_array_index(candidate->readings, double, round);
}

static double quickest_reading(const Candidate *candidate)
{
    double quickest = INFINITY;
    for (size_t round = 0; round < candidate->readings->len; round++) {
        quickest = fmin(quickest, reading_at(candidate, round));
    }
    return quickest;
}

static int by_pace(const void *left, const void *right)
{
    const double a = ((const Runner *)left)->pace;
    const double b = ((const Runner *)right)->pace;
    return (a > b) - (a < b);
}

/* Each reading is set against its own round, so that the machine's drift cancels. */
static void set_paces(Runner *runners, size_t count, size_t rounds)
{
    g_autofree double *usual = g_new0(double, rounds);
    g_autofree double *scratch = g_new(double, rounds);
    for (size_t round = 0; round < rounds; round++) {
        for (size_t i = 0; i < count; i++) {
            usual[round] += log(reading_at(runners[i].candidate, round)) / (double)count;
        }
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t round = 0; round < rounds; round++) {
            scratch[round] = log(reading_at(runners[i].candidate, round)) - usual[round];
        }
        runners[i].pace = statistics_median(scratch, rounds);
    }
}

GPtrArray *rounds_standings(const Ladder *ladder)
{
    g_autoptr(GArray) runners = g_array_new(false, false, sizeof(Runner));
    EACH (Candidate, candidate, ladder->candidates) {
        if (candidate->is_running) {
            const Runner runner = {candidate, candidate->time};
            g_array_append_val(runners, runner);
        }
    }
    if (rounds_count(ladder) > 0) {
        set_paces((void *)runners->data, runners->len, rounds_count(ladder));
    }
    g_array_sort(runners, by_pace);
    GPtrArray *standings = g_ptr_array_new();
    for (guint i = 0; i < runners->len; i++) {
        g_ptr_array_add(standings, g_array_index(runners, Runner, i).candidate);
    }
    return standings;
}

/* The winner is not known beforehand, so every pair shares the error rate. */
static size_t count_pairs(size_t finalists)
{
    return finalists < 2 ? 1 : finalists * (finalists - 1) / 2;
}

size_t rounds_for_interval(size_t finalists)
{
    return paired_min_count(count_pairs(finalists));
}

Estimate rounds_ratio(const Ladder *ladder, const Candidate *a, const Candidate *b)
{
    const Pairs pairs = {
        .a = (void *)a->readings->data,
        .b = (void *)b->readings->data,
        .count = MIN(a->readings->len, b->readings->len),
        .cases = count_pairs(ladder->finalists),
    };
    g_autofree double *scratch = g_new(double, pairs.count);
    return pairs.count ? paired_ratio(&pairs, scratch) : (Estimate){NAN, NAN, NAN};
}

bool rounds_thin_race(Ladder *ladder, size_t finalists)
{
    if (rounds_count(ladder) < MIN_RACE_ROUNDS) {
        return false;
    }
    g_autoptr(GPtrArray) standings = rounds_standings(ladder);
    const size_t kept = MAX(finalists, (size_t)(share_kept_in_race * standings->len));
    const double limit = CONTENDING_RATIO * candidate_time(standings->pdata[0]);
    size_t left = 0;
    EACH (Candidate, candidate, standings) {
        candidate->is_running = candidate_index < kept && quickest_reading(candidate) <= limit;
        left += candidate->is_running;
    }
    return left <= finalists;
}

bool rounds_thin_final(Ladder *ladder, const Candidate *standard, double threshold)
{
    const size_t rounds = rounds_count(ladder);
    g_autoptr(GPtrArray) standings = rounds_standings(ladder);
    bool is_open = false;
    for (guint i = 1; i < standings->len; i++) {
        Candidate *rival = standings->pdata[i];
        const Verdict verdict =
            paired_verdict(rounds_ratio(ladder, standings->pdata[0], rival), threshold);
        /* The gain over the default is reported, so it stays until its interval is narrow. */
        const bool is_needed = rival == standard && rounds < MIN_FINAL_ROUNDS;
        rival->is_running = verdict != VERDICT_SLOWER || is_needed;
        is_open |= verdict == VERDICT_INCONCLUSIVE || is_needed;
    }
    return !is_open || rounds >= MAX_FINAL_ROUNDS;
}
