#include "campaign/attempt_outcome.h"

#include "base/wording.h"
#include "trace/findings.h"

enum { HOT_SPOTS = 5 };

G_GNUC_PRINTF(3, 4)
static void set_outcome(Json *summary, const char *outcome, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_set_text(summary, "outcome", outcome);
    json_set_text(summary, "reason", reason);
}

static bool find_fault(const Json *comparison, Json *summary)
{
    JSON_EACH (item, json_get(comparison, "comparisons")) {
        if (json_text(item, "failed_side")) {
            g_autofree char *name = case_name(item);
            const bool builds = !json_text_is(item, "verdict", "build-failed");
            set_outcome(summary, builds ? "wrong" : "build-failed", "%s%s%s", name,
                        *name ? ": " : "", json_text_or(item, "reason", ""));
            return true;
        }
    }
    const Json *dropped = json_at(json_get(comparison, "only_a"), 0);
    if (dropped) {
        g_autofree char *name = case_name(dropped);
        set_outcome(summary, "wrong", "it drops or skips %s, which the campaign measures", name);
    }
    return dropped != NULL;
}

typedef struct {
    size_t faster;
    size_t slower;
    size_t open;
    const Json *may_be_slower; /* an open case whose interval reaches past the threshold */
} Tally;

static Tally tally_cases(const Json *comparison)
{
    const double limit = 1 + json_number(comparison, "threshold");
    Tally tally = {0};
    JSON_EACH (item, json_get(comparison, "comparisons")) {
        const bool is_open = json_text_is(item, "verdict", "inconclusive");
        tally.faster += json_text_is(item, "verdict", "faster");
        tally.slower += json_text_is(item, "verdict", "slower");
        tally.open += is_open;
        if (is_open && !(json_number(item, "high") <= limit)) {
            tally.may_be_slower = item;
        }
    }
    return tally;
}

static void weigh(const Json *comparison, bool keeps_mixed, Json *summary)
{
    const Tally tally = tally_cases(comparison);
    const size_t cases = json_length(json_get(comparison, "comparisons"));
    const bool wins_overall =
        json_text_is(json_get(comparison, "geometric_mean"), "verdict", "faster");
    json_set_flag(summary, "mixed", tally.faster > 0 && tally.slower > 0);
    if (tally.faster > 0 && tally.slower > 0) {
        set_outcome(summary, keeps_mixed && wins_overall ? "improved" : "regressed",
                    "mixed: faster on %zu and slower on %zu of %zu cases", tally.faster,
                    tally.slower, cases);
    } else if (tally.slower > 0) {
        set_outcome(summary, "regressed", "slower on %zu of %zu cases", tally.slower, cases);
    } else if (tally.faster > 0 && (!tally.may_be_slower || (keeps_mixed && wins_overall))) {
        set_outcome(summary, "improved", "faster on %zu of %zu cases", tally.faster, cases);
    } else if (tally.faster > 0) {
        g_autofree char *name = case_name(tally.may_be_slower);
        set_outcome(summary, "inconclusive", "faster on %zu of %zu cases, but %s may be slower",
                    tally.faster, cases, name);
    } else if (tally.open > 0 || cases == 0) {
        set_outcome(summary, "inconclusive", "%zu of %zu cases are undecided", tally.open, cases);
    } else {
        set_outcome(summary, "no-effect", "within %g%% on every case",
                    100 * json_number(comparison, "threshold"));
    }
}

Json *attempt_outcome(const Json *comparison, bool keeps_mixed)
{
    Json *summary = json_object_new_object();
    json_set_flag(summary, "mixed", false);
    const bool is_faulty = find_fault(comparison, summary);
    if (!is_faulty) {
        weigh(comparison, keeps_mixed, summary);
    }
    const Json *mean = is_faulty ? NULL : json_get(comparison, "geometric_mean");
    json_set_number(summary, "speedup", 1 / json_number(mean, "ratio"));
    json_set_number(summary, "speedup_low", 1 / json_number(mean, "high"));
    json_set_number(summary, "speedup_high", 1 / json_number(mean, "low"));
    return summary;
}

static int compare_shares(const void *left, const void *right)
{
    const double a = json_number_or(*(Json *const *)left, "share", 0);
    const double b = json_number_or(*(Json *const *)right, "share", 0);
    return (a < b) - (a > b);
}

static Json *hot_spots(const Json *results, const char *key)
{
    g_autoptr(Json) by_name = json_object_new_object();
    Json *spots = json_object_new_array();
    JSON_EACH (result, results) {
        JSON_EACH (item, json_get(result, key)) {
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
            const double share = time /
                                 json_number_or(json_get(result, "trace"), "duration",
                                                json_number(result, "value")) /
                                 (double)json_length(results);
            json_set_number(spot, "share", json_number_or(spot, "share", 0) + share);
        }
    }
    json_object_array_sort(spots, compare_shares);
    if (json_length(spots) > HOT_SPOTS) {
        json_object_array_del_idx(spots, HOT_SPOTS, json_length(spots) - HOT_SPOTS);
    }
    return spots;
}

void attempt_add_profile(Json *summary, const Json *results)
{
    const char *unit = json_text(json_at(results, 0), "unit");
    double logs = 0;
    JSON_EACH (result, results) {
        logs += json_text_is(result, "unit", unit) ? log(json_number(result, "value")) : NAN;
    }
    json_set_number(summary, "value", unit ? exp(logs / (double)json_length(results)) : NAN);
    json_set_text(summary, "unit", unit);
    json_set(summary, "kernels", hot_spots(results, "kernels"));
    json_set(summary, "ranges", hot_spots(results, "ranges"));
    Json *findings = json_add_array(summary, "findings");
    JSON_EACH (result, results) {
        JSON_EACH (finding, json_get(result, "findings")) {
            if (!findings_include(findings, finding)) {
                json_append(findings, json_clone(finding));
            }
        }
    }
}
