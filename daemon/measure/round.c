#include "measure/round.h"

enum { MAX_TURNS = 9, CALLS_IN_A_TURN = 16 };

/* Sampling in one process. The evidence is in the number of processes, so it is kept to about
 * what starting one costs. */
static const double cpu_round_seconds = 0.001;
static const double gpu_round_seconds = 0.05;
static const double all_turns_ns = 60e6;

/* AB, BA, AB: whatever drifts, or favours the first, falls on both sides alike. */
static bool run_both(Side sides[SIDES], size_t number, const Round *round, Bout *bouts,
                     size_t count, GError **error)
{
    for (size_t turn = 0; turn < SIDES && !sides_have_failed(sides); turn++) {
        const size_t index = (turn + number) % SIDES;
        g_autoptr(GPtrArray) measurables = g_ptr_array_new();
        for (size_t i = 0; i < count; i++) {
            g_ptr_array_add(measurables, (void *)bouts[i].measurables[index]);
        }
        g_autoptr(GPtrArray) results = NULL;
        if (!side_run_round(&sides[index], measurables, round, &results, error)) {
            return false;
        }
        for (size_t i = 0; results && i < count; i++) {
            bouts[i].results[index] = result_copy(results->pdata[i]);
        }
    }
    return true;
}

static bool is_timed(const Bout *bout)
{
    Result *const *results = bout->results;
    return results[SIDE_A] && results[SIDE_A]->status == STATUS_OK && results[SIDE_B] &&
           results[SIDE_B]->status == STATUS_OK;
}

static int by_ratio(const void *left, const void *right)
{
    Result *const *a = ((const Bout *)left)->results;
    Result *const *b = ((const Bout *)right)->results;
    const double difference = a[SIDE_B]->estimate.median / a[SIDE_A]->estimate.median -
                              b[SIDE_B]->estimate.median / b[SIDE_A]->estimate.median;
    return (difference > 0) - (difference < 0);
}

/* The reading is the pair of turns with the median ratio, or else the pair that failed. */
static bool take_turns(Side sides[SIDES], size_t number, Bout *bout, GError **error)
{
    const Round round = {.seconds = cpu_round_seconds, .is_turn = true};
    const double affordable = all_turns_ns / (CALLS_IN_A_TURN * bout->call_time);
    const size_t wanted = isnan(affordable) ? 1 : (size_t)fmin(affordable, MAX_TURNS) | 1;
    Bout turns[MAX_TURNS];
    size_t count = 0;
    bool has_run;
    do {
        turns[count] = *bout;
        has_run = run_both(sides, number + count, &round, &turns[count], 1, error);
        count++;
    } while (has_run && count < wanted && is_timed(&turns[count - 1]));

    size_t chosen = count - 1;
    if (is_timed(&turns[chosen])) {
        qsort(turns, count, sizeof *turns, by_ratio);
        chosen = count / 2;
    }
    *bout = turns[chosen];
    for (size_t i = 0; i < count; i++) {
        if (i != chosen) {
            bout_clear(&turns[i]);
        }
    }
    return has_run;
}

void bout_clear(Bout *bout)
{
    g_clear_pointer(&bout->results[SIDE_A], result_free);
    g_clear_pointer(&bout->results[SIDE_B], result_free);
}

bool round_run(Side sides[SIDES], size_t number, Bout *bouts, size_t count, GError **error)
{
    const bool is_on_gpu = workspace_is_on_gpu(sides->workspace);
    const Round whole = {.seconds = is_on_gpu ? gpu_round_seconds : cpu_round_seconds};
    if (is_on_gpu || !sides->front_end->takes_turns) {
        return run_both(sides, number, &whole, bouts, count, error);
    }
    for (size_t i = 0; i < count; i++) {
        if (!take_turns(sides, number, &bouts[i], error)) {
            return false;
        }
    }
    /* With nothing to measure, this only ends the processes. */
    return run_both(sides, number, &whole, NULL, 0, error);
}
