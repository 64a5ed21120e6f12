#include "measure/compared.h"

#include "analysis/paired.h"
#include "measure/differences.h"
#include "model/units.h"

Compared *compared_new(const Result *a, const Result *b)
{
    Compared *compared = g_new(Compared, 1);
    *compared = (Compared){
        .sides = {result_new(a->key, STATUS_SKIPPED, NULL),
                  result_new(b->key, STATUS_SKIPPED, NULL)},
        .ratio = {NAN, NAN, NAN},
        .values = {NAN, NAN},
        .noise = NAN,
    };
    return compared;
}

static bool decide(Compared *compared, size_t cases, double threshold)
{
    const bool is_reversed = compared->sides[SIDE_A]->better == BETTER_HIGHER;
    const Result *under = compared->sides[is_reversed ? SIDE_B : SIDE_A];
    const Result *over = compared->sides[is_reversed ? SIDE_A : SIDE_B];
    const Pairs pairs = {
        .a = (void *)under->samples->data,
        .b = (void *)over->samples->data,
        .count = compared->rounds,
        .a_step = under->step,
        .b_step = over->step,
        .cases = cases,
    };
    g_autofree double *scratch = g_new(double, pairs.count);
    compared->open_reason = OPEN_TIME_UP;
    if (!paired_has_ratio(&pairs)) {
        compared->ratio = (Estimate){NAN, NAN, NAN};
        compared->noise = NAN;
        compared->verdict = paired_verdict_without_ratio(&pairs, threshold, scratch);
        return true;
    }
    compared->ratio = paired_ratio(&pairs, scratch);
    compared->noise = paired_noise(&pairs, scratch);
    compared->verdict = paired_verdict(compared->ratio, threshold);
    if (compared->verdict == VERDICT_INCONCLUSIVE && (pairs.a_step > 0 || pairs.b_step > 0) &&
        paired_is_limited_by_rounding(&pairs, threshold, scratch)) {
        compared->open_reason = OPEN_ROUNDING;
        return false;
    }
    return true;
}

/* The side's result becomes the latest, with the readings of all rounds as its samples. */
static void add_reading(Result **side, const Result *latest)
{
    g_autoptr(Result) earlier = *side;
    *side = result_copy(latest);
    g_array_set_size((*side)->samples, 0);
    g_array_append_vals((*side)->samples, earlier->samples->data, earlier->samples->len);
    g_array_append_val((*side)->samples, latest->estimate.median);
    (*side)->step = earlier->samples->len ? fmin(earlier->step, latest->step) : latest->step;
}

static bool is_failure(const Result *result)
{
    return result->status != STATUS_OK && result->status != STATUS_DISTURBED;
}

bool compared_add_round(Compared *compared, const Result *const results[SIDES], size_t cases,
                        double threshold)
{
    if (is_failure(results[SIDE_A]) || is_failure(results[SIDE_B])) {
        /* A side that fails outweighs one that only skips. */
        const bool is_b =
            is_failure(results[SIDE_B]) &&
            (!is_failure(results[SIDE_A]) || results[SIDE_A]->status == STATUS_SKIPPED);
        compared->verdict = VERDICT_FAILED;
        compared->failed_side = is_b ? SIDE_B : SIDE_A;
        compared->ratio = (Estimate){NAN, NAN, NAN};
        result_free(compared->sides[compared->failed_side]);
        compared->sides[compared->failed_side] = result_copy(results[compared->failed_side]);
        return false;
    }
    if (results[SIDE_A]->status == STATUS_DISTURBED ||
        results[SIDE_B]->status == STATUS_DISTURBED) {
        compared->open_reason = OPEN_DISTURBED;
        return true;
    }
    add_reading(&compared->sides[SIDE_A], results[SIDE_A]);
    add_reading(&compared->sides[SIDE_B], results[SIDE_B]);
    compared->rounds++;
    return decide(compared, cases, threshold);
}

void compared_finish(Compared *compared)
{
    const Result *a = compared->sides[SIDE_A];
    const Result *b = compared->sides[SIDE_B];
    for (int i = 0; i < SIDES; i++) {
        result_estimate(compared->sides[i]);
        compared->values[i] = compared->sides[i]->estimate.median;
    }
    if (compared->verdict == VERDICT_FAILED) {
        compared->differences = json_object_new_array();
        return;
    }
    /* On a machine that drifts, two medians can be further apart than any round's two readings. */
    const double ratio = compared->ratio.median;
    if (isfinite(ratio)) {
        compared->values[SIDE_B] =
            round_scaled(a->estimate.median * (a->better == BETTER_HIGHER ? 1 / ratio : ratio));
    }
    const bool has_moved =
        compared->verdict == VERDICT_SLOWER || compared->verdict == VERDICT_FASTER;
    compared->differences =
        differences_in_launches(json_get(a->detail, "kernels"), json_get(b->detail, "kernels"));
    differences_in_profiles(compared->differences, a->detail, b->detail, has_moved ? ratio : 1);
}
