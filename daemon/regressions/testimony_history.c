/* What the histories of other devices say of a regression's commit. */
#include "regressions/testimony.h"

#include "model/regression.h"
#include "store/coverage.h"
#include "store/history.h"

enum {
    FEWEST_BEFORE = 8, /* points, below which the noise is too much of a guess */
    MOST_BEFORE = 20,
    FEWEST_AFTER = 3,
    MOST_AFTER = 5, /* so that a revert cannot outvote a change that lasted its three points */
};

/* The values on one side of the commit, by one method. */
typedef struct {
    double values[MOST_BEFORE];
    size_t count;
} Side;

/* As a fraction, from the distances to the median. */
static double estimate_noise(const Side *side, double median)
{
    const double deviations_per_median_distance = 1.483;
    double distances[MOST_BEFORE];
    for (size_t i = 0; i < side->count; i++) {
        distances[i] = fabs(side->values[i] / median - 1);
    }
    return deviations_per_median_distance * statistics_median(distances, side->count);
}

/* Whether there is no room for half of that slowdown, nor for a step. */
static bool rules_out(Side *before, Side *after, double ratio, bool higher_is_better)
{
    const double standard_errors = 3;
    const double median_inefficiency = 1.253;
    if (before->count < FEWEST_BEFORE || after->count < FEWEST_AFTER) {
        return false;
    }
    const double old = statistics_median(before->values, before->count);
    const double new = statistics_median(after->values, after->count);
    const double moved = cost_ratio(old, new, higher_is_better);
    if (isnan(moved)) {
        return old == new;
    }
    const double error = median_inefficiency * estimate_noise(before, old) *
                         sqrt(1.0 / (double)before->count + 1.0 / (double)after->count);
    return moved * exp(standard_errors * error) < fmin(sqrt(ratio), SMALLEST_STEP);
}

static bool has_kept_level(const History *earlier, const Json *later, const Json *counterpart)
{
    const int64_t version = json_int(json_at(later, 0), "method_version");
    Side before = {0};
    Side after = {0};
    for (size_t i = 0; i < earlier->count; i++) {
        if (isfinite(earlier->points[i].value) && earlier->points[i].method_version == version) {
            before.values[before.count++] = earlier->points[i].value;
        }
    }
    JSON_EACH (point, later) {
        if (json_get(point, "value") && json_int(point, "method_version") == version) {
            after.values[after.count++] = json_number(point, "value");
        }
    }
    return rules_out(&before, &after, json_number(counterpart, "ratio"),
                     json_flag(counterpart, "higher_is_better"));
}

/* Leaves `doubt` alone if the series has none. */
static bool find_doubt(Store *store, const Json *regression, const Json *counterpart,
                       const char **doubt, GError **error)
{
    if (!json_get(counterpart, "position")) {
        *doubt = "it has not been measured at this commit";
        return true;
    }
    const int64_t series = json_int(counterpart, "series");
    const char *branch = json_text(regression, "branch");
    const HistoryEnd end = {INT64_MAX, json_int(counterpart, "position")};
    g_auto(History) earlier = {0};
    g_autoptr(Json) later =
        store_list_points_from(store, series, branch, end.position, MOST_AFTER, error);
    if (!later || !store_read_last(store, series, branch, end, MOST_BEFORE, &earlier, error)) {
        return false;
    }
    if (!json_get(json_at(later, 0), "value")) {
        *doubt = DOUBT_FAILING;
    } else if (json_text_is(regression, "kind", "slower") &&
               !has_kept_level(&earlier, later, counterpart)) {
        *doubt = DOUBT_UNDECIDED;
    }
    return true;
}

bool testimony_of_history(Store *store, Json *regression, Listener *listen, GError **error)
{
    /* Without a commit that came with it, nothing says which runs had the same code. */
    const char *commit = json_text(regression, "commit");
    if (!commit || json_text_is(regression, "last_good", commit)) {
        return true;
    }
    g_autoptr(Json) counterparts =
        store_list_counterparts(store, json_int(regression, "id"), error);
    Testimony testimony = {.commit = commit};
    JSON_EACH (counterpart, counterparts) {
        testimony.model = json_text(counterpart, "model");
        testimony.cases++;
        if (!testimony.doubt &&
            !find_doubt(store, regression, counterpart, &testimony.doubt, error)) {
            return false;
        }
        if (!json_text_is(json_at(counterparts, counterpart_index + 1), "model", testimony.model)) {
            listen(regression, &testimony);
            testimony = (Testimony){.commit = commit};
        }
    }
    return counterparts != NULL;
}
