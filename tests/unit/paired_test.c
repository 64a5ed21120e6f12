/* The comparison's error rate, on simulated noise, looking after every pair as it really does. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/paired.h"

#include <glib.h>
#include <math.h>

enum { MAX_PAIRS = 64, TRIALS = 300 };

typedef struct {
    double scale;       /* of a Cauchy error in each reading's logarithm */
    double drift;       /* of the logarithm, from one reading to the next */
    double wander;      /* the same as a random walk */
    double first_bonus; /* for whichever side runs first in a round */
} Noise;

static const Noise noises[] = {
    {.scale = 0.003},
    {.scale = 0.002, .drift = 0.002},
    {.scale = 0.002, .wander = 0.004},
    {.scale = 0.002, .first_bonus = 0.004},
};

/* The first verdict. `missed` is whether any interval on the way left out the true ratio. */
static Verdict simulate(GRand *random, Noise noise, double ratio, size_t cases, bool *missed)
{
    double readings[2][MAX_PAIRS];
    double scratch[MAX_PAIRS];
    double level = 0;
    Verdict verdict = VERDICT_INCONCLUSIVE;
    for (size_t round = 0; round < MAX_PAIRS; round++) {
        for (size_t turn = 0; turn < 2; turn++) {
            const size_t side = (turn + round) % 2;
            const double error = noise.scale * tan(G_PI * (g_rand_double(random) - 0.5));
            level += noise.drift + noise.wander * g_rand_double_range(random, -1, 1);
            readings[side][round] = (side ? ratio : 1) * exp(level + CLAMP(error, -9, 9) -
                                                             (turn ? 0 : noise.first_bonus));
        }
        const Pairs pairs = {readings[0], readings[1], round + 1, .cases = cases};
        const Estimate estimate = paired_ratio(&pairs, scratch);
        *missed |= estimate.low > ratio || estimate.high < ratio;
        verdict = verdict == VERDICT_INCONCLUSIVE ? paired_verdict(estimate, 0.01) : verdict;
    }
    return verdict;
}

static void intervals_hold_at_every_look(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int misses = 0;
    for (size_t kind = 0; kind < G_N_ELEMENTS(noises); kind++) {
        int counts[4] = {0};
        for (int trial = 0; trial < TRIALS; trial++) {
            bool missed = false;
            counts[simulate(random, noises[kind], 1, 1, &missed)]++;
            misses += missed;
        }
        assert_int_equal(counts[VERDICT_FASTER] + counts[VERDICT_SLOWER], 0);
        assert_in_range(counts[VERDICT_SAME], TRIALS * 8 / 10, TRIALS);
    }
    assert_in_range(misses, 0, G_N_ELEMENTS(noises) * TRIALS / 100);
}

static void many_cases_share_the_error_rate(void **state)
{
    (void)state;
    enum { CASES = 8, COMPARISONS = 200 };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    int misses = 0;
    for (int comparison = 0; comparison < COMPARISONS; comparison++) {
        bool missed = false;
        for (int c = 0; c < CASES; c++) {
            simulate(random, noises[0], 1.01, CASES, &missed);
        }
        misses += missed;
    }
    assert_in_range(misses, 0, COMPARISONS / 100);
}

static void five_percent_is_found(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int trial = 0; trial < TRIALS; trial++) {
        bool missed = false;
        assert_int_equal(simulate(random, noises[trial % 4], 1.05, 1, &missed), VERDICT_SLOWER);
    }
}

static void an_interval_needs_nine_pairs_or_more(void **state)
{
    (void)state;
    assert_int_equal(paired_min_count(1), 9);
    assert_true(paired_min_count(100) > paired_min_count(10));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_hold_at_every_look),
        cmocka_unit_test(many_cases_share_the_error_rate),
        cmocka_unit_test(five_percent_is_found),
        cmocka_unit_test(an_interval_needs_nine_pairs_or_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
