#include "analysis/paired.h"

#include <math.h>

/*
 * If m is the true median, each ratio falls above or below it like a fair coin. This is the wealth
 * of a gambler who started with 1 and spread it over bets that the coin is biased, by each of these
 * amounts and to either side. By Ville's inequality it ever reaches 1/alpha with probability at
 * most alpha. The all-in bet lets nine unanimous pairs decide; the timid ones pay off in long runs.
 */
static double wealth(size_t below, size_t count)
{
    static const struct {
        double bias;
        double share;
    } bets[] = {{1, 0.4}, {0.87, 0.12}, {0.75, 0.16}, {0.66, 0.16}, {0.59, 0.1}, {0.54, 0.06}};
    double total = 0;
    for (size_t i = 0; i < sizeof bets / sizeof *bets; i++) {
        const double win = log(2 * bets[i].bias);
        const double loss = log(2 * (1 - bets[i].bias));
        const size_t wins[] = {below, count - below};
        for (size_t side = 0; side < 2; side++) {
            const size_t losses = count - wins[side];
            total += bets[i].share / 2 *
                     exp((double)wins[side] * win + (losses ? (double)losses * loss : 0));
        }
    }
    return total;
}

/* The interval runs from the ratio of this rank to the one of this rank from the top; 0 if none. */
static size_t bounding_rank(size_t count, size_t cases)
{
    const double needed = (double)cases / PAIRED_ERROR_RATE;
    size_t low = 0;
    size_t high = count / 2;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (wealth(middle, count) >= needed) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

size_t paired_min_count(size_t cases)
{
    size_t count = 1;
    while (bounding_rank(count, cases) == 0) {
        count++;
    }
    return count;
}

/* Sorted ratios, with each reading moved by `lean` half steps in favour of a high ratio. */
static void sort_ratios(const Pairs *pairs, double lean, double *ratios)
{
    for (size_t i = 0; i < pairs->count; i++) {
        ratios[i] = fmax(pairs->b[i] + lean * pairs->b_step / 2, 0) /
                    fmax(pairs->a[i] - lean * pairs->a_step / 2, 0);
    }
    statistics_sort(ratios, pairs->count);
}

Estimate paired_ratio(const Pairs *pairs, double *scratch)
{
    const size_t count = pairs->count;
    Estimate ratio = {NAN, NAN, NAN};
    if (count == 0) {
        return ratio;
    }
    sort_ratios(pairs, 0, scratch);
    ratio.median = sqrt(scratch[(count - 1) / 2] * scratch[count / 2]);
    const size_t rank = bounding_rank(count, pairs->cases);
    const bool is_rounded = pairs->a_step > 0 || pairs->b_step > 0;
    if (rank > 0) {
        if (is_rounded) {
            sort_ratios(pairs, -1, scratch);
        }
        ratio.low = scratch[rank - 1];
        if (is_rounded) {
            sort_ratios(pairs, 1, scratch);
        }
        ratio.high = scratch[count - rank];
    }
    return ratio;
}

bool paired_is_limited_by_rounding(const Pairs *pairs, double threshold, double *scratch)
{
    Pairs exact = *pairs;
    exact.a_step = exact.b_step = 0;
    const Estimate as_printed = paired_ratio(&exact, scratch);
    const bool has_settled = as_printed.low == as_printed.high ||
                             paired_verdict(as_printed, threshold) != VERDICT_INCONCLUSIVE;
    if (!has_settled) {
        return false;
    }
    /* The interval that endless pairs would leave. */
    Estimate limit = {.median = as_printed.median};
    sort_ratios(pairs, -1, scratch);
    limit.low = scratch[pairs->count / 2];
    sort_ratios(pairs, 1, scratch);
    limit.high = scratch[pairs->count / 2];
    return limit.low < limit.high && paired_verdict(limit, threshold) == VERDICT_INCONCLUSIVE;
}

double paired_noise(const Pairs *pairs, double *scratch)
{
    const double normal_deviations_per_mad = 1.4826;
    if (pairs->count < 2) {
        return NAN;
    }
    sort_ratios(pairs, 0, scratch);
    const double median = statistics_median(scratch, pairs->count);
    for (size_t i = 0; i < pairs->count; i++) {
        scratch[i] = fabs(log(scratch[i] / median));
    }
    return normal_deviations_per_mad * statistics_median(scratch, pairs->count);
}

Verdict paired_verdict(Estimate ratio, double threshold)
{
    if (ratio.low > 1 + threshold) {
        return VERDICT_SLOWER;
    }
    if (ratio.high < 1 - threshold) {
        return VERDICT_FASTER;
    }
    const bool is_inside = ratio.low >= 1 - threshold && ratio.high <= 1 + threshold;
    return is_inside ? VERDICT_SAME : VERDICT_INCONCLUSIVE;
}

bool paired_has_ratio(const Pairs *pairs)
{
    for (size_t i = 0; i < pairs->count; i++) {
        if (!(pairs->a[i] > 0 && pairs->b[i] > 0)) {
            return false;
        }
    }
    return true;
}

Verdict paired_verdict_without_ratio(const Pairs *pairs, double threshold, double *scratch)
{
    const size_t rank = bounding_rank(pairs->count, pairs->cases);
    if (rank == 0) {
        return VERDICT_INCONCLUSIVE;
    }
    /* What the ratio is for positive readings. From zero, any difference is infinite. */
    for (size_t i = 0; i < pairs->count; i++) {
        const double difference = pairs->b[i] - pairs->a[i];
        scratch[i] = difference == 0 ? 1 : 1 + difference / fabs(pairs->a[i]);
    }
    statistics_sort(scratch, pairs->count);
    return paired_verdict((Estimate){NAN, scratch[rank - 1], scratch[pairs->count - rank]},
                          threshold);
}
