#include "data/side_by_side.h"

#include "analysis/shift.h"
#include "analysis/statistics.h"
#include "base/wording.h"
#include "store/checkpoints.h"
#include "store/runs.h"
#include "store/series.h"

enum { HISTORY = 40, SHORTEST_HISTORY = 6 };
static const double z_99 = 2.576;
static const double z_95 = 1.96;

/* The latest result of each series, by its names. */
static Json *index_results(const Json *results, bool ignores_device)
{
    Json *index = json_object_new_object();
    JSON_EACH (result, results) {
        g_autofree char *names = case_name(result);
        g_autofree char *key =
            g_strjoin("\n", names, json_text(result, "project"), json_text(result, "method"),
                      ignores_device ? "" : json_text(result, "device"), NULL);
        json_set(index, key, json_object_get(result));
    }
    return index;
}

static double standard_error(const Json *result)
{
    return log(json_number(result, "high") / json_number(result, "low")) / (2 * z_95);
}

/* Of the ratio's logarithm. The samples of one process share its luck, so the history comes first.
 */
static double find_noise(Store *store, const Json *a, const Json *b, const char **source)
{
    g_autoptr(Json) recent = store_list_recent_values(store, json_int(b, "series"), HISTORY, NULL);
    double logs[HISTORY];
    size_t count = 0;
    JSON_EACH (value, recent) {
        logs[count] = log(json_object_get_double(value));
        count += isfinite(logs[count]) != 0;
    }
    const double within = hypot(standard_error(a), standard_error(b));
    *source = count >= SHORTEST_HISTORY ? "history" : isnan(within) ? NULL : "samples";
    return count >= SHORTEST_HISTORY ? fmax(G_SQRT2 * shift_noise(logs, count, count / 2), within)
                                     : within;
}

static Json *describe_pair(Store *store, Json *a, Json *b)
{
    const bool are_ok = json_text_is(a, "status", "ok") && json_text_is(b, "status", "ok");
    const double change = json_number(b, "value") / json_number(a, "value");
    const double ratio = !are_ok || !(change > 0)           ? NAN
                         : json_flag(b, "higher_is_better") ? 1 / change
                                                            : change;
    const char *source;
    const double noise = find_noise(store, a, b, &source);
    const double excess = fabs(log(ratio)) / (z_99 * (isnan(noise) ? NAN : fmax(noise, 1e-4)));
    Json *row = json_object_new_object();
    json_set(row, "a", json_object_get(a));
    json_set(row, "b", json_object_get(b));
    json_set_number(row, "ratio", ratio);
    json_set_number(row, "low", ratio * exp(-z_99 * noise));
    json_set_number(row, "high", ratio * exp(z_99 * noise));
    json_set_number(row, "excess", excess);
    json_set_text(row, "noise_from", source);
    json_set_text(row, "reading",
                  json_text_is(a, "status", "ok") && !are_ok ? "failed"
                  : isnan(excess)                            ? "unknown"
                  : excess < 1 || fabs(ratio - 1) < 0.01     ? "within noise"
                  : ratio > 1                                ? "worse"
                                                             : "better");
    return row;
}

static double urgency(const Json *row)
{
    return json_text_is(row, "reading", "failed") ? INFINITY : json_number_or(row, "excess", -1);
}

static int compare_rows(const void *left, const void *right)
{
    const double a = urgency(*(Json *const *)left);
    const double b = urgency(*(Json *const *)right);
    return (a < b) - (a > b);
}

static Json *pair_up(Store *store, const Json *a_results, const Json *b_results,
                     bool ignores_device)
{
    g_autoptr(Json) a_index = index_results(a_results, ignores_device);
    g_autoptr(Json) b_index = index_results(b_results, ignores_device);
    Json *report = json_object_new_object();
    Json *rows = json_add_array(report, "rows");
    Json *only_a = json_add_array(report, "only_a");
    Json *only_b = json_add_array(report, "only_b");
    json_object_object_foreach (a_index, a_key, a) {
        Json *b = json_get(b_index, a_key);
        json_append(b ? rows : only_a, b ? describe_pair(store, a, b) : json_object_get(a));
    }
    json_object_object_foreach (b_index, b_key, b) {
        if (!json_get(a_index, b_key)) {
            json_append(only_b, json_object_get(b));
        }
    }
    json_object_array_sort(rows, compare_rows);
    json_set_text(report, "warning",
                  ignores_device && json_length(rows) ? "The two sides ran on different devices."
                                                      : NULL);
    return report;
}

static Json *load_side(Store *store, const char *side, const char *project, const char *benchmark,
                       GError **error)
{
    if (g_str_has_prefix(side, "checkpoint:")) {
        const int64_t id = g_ascii_strtoll(strchr(side, ':') + 1, NULL, 10);
        g_autoptr(Json) found = store_list_checkpoints(store, id ? id : -1, NULL, NULL, error);
        const Json *checkpoint = json_at(found, 0);
        if (!checkpoint) {
            return found ? fail_null(error, ERROR_NOT_FOUND, "there is no %s", side) : NULL;
        }
        g_autofree char *its_run = g_strdup_printf("run:%" PRId64, json_int(checkpoint, "run"));
        return load_side(store, json_text_or(checkpoint, "commit", its_run), project, benchmark,
                         error);
    }
    gint64 run = 0;
    const bool is_run = g_str_has_prefix(side, "run:") &&
                        g_ascii_string_to_signed(side + 4, 10, 1, G_MAXINT64, &run, NULL);
    g_autoptr(Json) results =
        store_list_results_at(store, is_run ? NULL : side, run, project, benchmark, error);
    const char *first = json_text(json_at(results, 0), "commit");
    JSON_EACH (result, is_run ? NULL : results) {
        const char *commit = json_text(result, "commit");
        if (!g_str_has_prefix(commit, first) && !g_str_has_prefix(first, commit)) {
            return fail_null(error, ERROR_INPUT, "%s could be %s or %s", side, first, commit);
        }
    }
    return results && json_length(results) == 0
               ? fail_null(error, ERROR_NOT_FOUND, "there are no results of %s", side)
               : g_steal_pointer(&results);
}

Json *side_by_side(Store *store, const char *a, const char *b, const char *project,
                   const char *benchmark, GError **error)
{
    g_autoptr(Json) a_results = load_side(store, a, project, benchmark, error);
    g_autoptr(Json) b_results = a_results ? load_side(store, b, project, benchmark, error) : NULL;
    g_autoptr(Json) report = b_results ? pair_up(store, a_results, b_results, false) : NULL;
    return report && json_length(json_get(report, "rows")) == 0
               ? pair_up(store, a_results, b_results, true)
               : g_steal_pointer(&report);
}
