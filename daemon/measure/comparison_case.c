#include "measure/comparison_case.h"

#include "host/worker.h"
#include "measure/differences.h"

static const char *const side_keys[] = {"a", "b"};

void comparison_case_init(ComparisonCase *c, const Json *pair)
{
    *c = (ComparisonCase){.ratio = {NAN, NAN, NAN}, .noise = NAN, .failed_side = -1};
    for (int side = 0; side < SIDES; side++) {
        c->units[side] = json_get(pair, side_keys[side]);
        c->readings[side] = g_array_new(false, false, sizeof(double));
        c->steps[side] = INFINITY;
    }
}

void comparison_case_clear(void *memory)
{
    ComparisonCase *c = memory;
    for (int side = 0; side < SIDES; side++) {
        json_object_put(c->entries[side]);
        g_array_unref(c->readings[side]);
    }
}

static double median_of_samples(const Json *entry)
{
    const Json *list = json_get(entry, "samples");
    g_autofree double *samples = g_new(double, json_length(list));
    JSON_EACH (sample, list) {
        samples[sample_index] = json_object_get_double(sample);
    }
    return statistics_median(samples, json_length(list));
}

static void decide(ComparisonCase *c, size_t cases, double threshold)
{
    const bool is_reversed = json_flag(c->units[SIDE_A], "higher_is_better");
    const int under = is_reversed ? SIDE_B : SIDE_A;
    const int over = is_reversed ? SIDE_A : SIDE_B;
    const Pairs pairs = {
        .a = (void *)c->readings[under]->data,
        .b = (void *)c->readings[over]->data,
        .count = c->readings[under]->len,
        .a_step = c->steps[under],
        .b_step = c->steps[over],
        .cases = cases,
    };
    g_autofree double *scratch = g_new(double, pairs.count);
    c->ratio = paired_ratio(&pairs, scratch);
    c->noise = paired_noise(&pairs, scratch);
    c->verdict = paired_verdict(c->ratio, threshold);
    c->open_reason = NULL;
    if (c->verdict == VERDICT_INCONCLUSIVE && (pairs.a_step > 0 || pairs.b_step > 0) &&
        paired_is_limited_by_rounding(&pairs, threshold, scratch)) {
        c->open_reason = "the difference is below the printed precision; print more digits";
        c->is_closed = true;
    }
}

void comparison_case_add(ComparisonCase *c, Json *const entries[SIDES], size_t cases,
                         double threshold)
{
    bool is_disturbed = false;
    for (int side = 0; side < SIDES; side++) {
        json_object_put(c->entries[side]);
        c->entries[side] = json_object_get(entries[side]);
        if (reply_is(entries[side], "disturbed")) {
            is_disturbed = true;
        } else if (!reply_is(entries[side], "ok") &&
                   (c->failed_side < 0 || comparison_case_was_skipped(c))) {
            c->failed_side = side;
        }
    }
    if (c->failed_side >= 0) {
        c->is_closed = true;
        return;
    }
    if (is_disturbed) {
        c->open_reason = "the device was disturbed, and such rounds do not count";
        return;
    }
    const double readings[] = {median_of_samples(entries[SIDE_A]),
                               median_of_samples(entries[SIDE_B])};
    if (!(readings[SIDE_A] > 0 && readings[SIDE_B] > 0)) {
        c->open_reason = "a reading is not above zero, so there is no ratio";
        c->verdict = VERDICT_INCONCLUSIVE;
        c->ratio = (Estimate){NAN, NAN, NAN};
        c->is_closed = true;
        return;
    }
    for (int side = 0; side < SIDES; side++) {
        g_array_append_val(c->readings[side], readings[side]);
        c->steps[side] = fmin(c->steps[side], json_number_or(entries[side], "step", 0));
    }
    decide(c, cases, threshold);
}

bool comparison_case_was_skipped(const ComparisonCase *c)
{
    return c->failed_side >= 0 && reply_is(c->entries[c->failed_side], "skipped");
}

Json *unit_names(const Json *unit)
{
    Json *names = json_object_new_object();
    json_copy(names, unit, "benchmark");
    json_copy(names, unit, "variant");
    Json *params = json_add_object(names, "params");
    json_merge(params, json_get(unit, "params"));
    json_merge(params, json_get(unit, "tuning"));
    json_copy(names, unit, "metric");
    json_copy(names, unit, "unit");
    return names;
}

Json *comparison_case_entry(const ComparisonCase *c, int side)
{
    const GArray *readings = c->readings[side];
    if (!c->entries[side] || (side != c->failed_side && readings->len == 0)) {
        return NULL;
    }
    Json *entry = json_object_new_object();
    json_merge(entry, c->entries[side]);
    if (side != c->failed_side) {
        json_set_text(entry, "status", "ok");
        json_set(entry, "reason", NULL);
        Json *samples = json_add_array(entry, "samples");
        for (guint i = 0; i < readings->len; i++) {
            json_append(samples, json_new_number(g_array_index(readings, double, i)));
        }
    }
    return entry;
}

static Json *report_side(const ComparisonCase *c, int side)
{
    g_autoptr(Json) entry = comparison_case_entry(c, side);
    Json *report = unit_names(c->units[side]);
    json_set_number(report, "value", side == c->failed_side ? NAN : median_of_samples(entry));
    json_copy(report, entry, "check");
    json_copy(report, entry, "kernels");
    json_copy(report, entry, "ranges");
    json_copy(report, entry, "notes");
    json_copy(report, entry, "counters");
    json_copy(report, entry, "findings");
    json_copy(report, entry, "gated");
    json_copy(report, entry, "sanitizer");
    if (json_get(entry, "trace")) {
        json_copy(json_add_object(report, "trace"), json_get(entry, "trace"), "duration");
    }
    return report;
}

Json *comparison_case_report(const ComparisonCase *c)
{
    const Json *failure = c->failed_side >= 0 ? c->entries[c->failed_side] : NULL;
    const Estimate ratio = failure ? (Estimate){NAN, NAN, NAN} : c->ratio;
    const char *open_reason = c->open_reason ? c->open_reason : "the time was up";
    Json *report = unit_names(c->units[SIDE_B]);
    json_set_text(report, "verdict",
                  failure ? json_text(failure, "status") : verdict_name(c->verdict));
    json_set_number(report, "ratio", ratio.median);
    json_set_number(report, "low", ratio.low);
    json_set_number(report, "high", ratio.high);
    json_set_int(report, "rounds", c->readings[SIDE_A]->len);
    json_set_number(report, "noise", c->noise);
    json_set_text(report, "failed_side", failure ? side_keys[c->failed_side] : NULL);
    json_set_text(report, "reason",
                  failure || c->verdict != VERDICT_INCONCLUSIVE ? json_text(failure, "reason")
                                                                : open_reason);
    json_copy(report, failure, "difference");
    for (int side = 0; side < SIDES; side++) {
        json_set(report, side_keys[side], report_side(c, side));
    }
    json_set(report, "differences",
             failure ? json_object_new_array()
                     : differences_in_launches(json_get(c->entries[SIDE_A], "kernels"),
                                               json_get(c->entries[SIDE_B], "kernels")));
    if (!failure) {
        const bool has_moved = c->verdict == VERDICT_SLOWER || c->verdict == VERDICT_FASTER;
        differences_in_profiles(json_get(report, "differences"), c->entries[SIDE_A],
                                c->entries[SIDE_B], has_moved ? ratio.median : 1);
    }
    return report;
}
