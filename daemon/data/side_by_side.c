#include "data/side_by_side.h"

#include "analysis/shift.h"
#include "model/spelling.h"
#include "store/checkpoints.h"
#include "store/commits.h"
#include "store/runs.h"

enum { HISTORY = 40, SHORTEST_HISTORY = 6 };
static const double z_99 = 2.576;
static const double z_95 = 1.96;
static const double least_noise = 1e-4;
static const double least_change = 0.01;

static SeriesKey *key_of(const Json *result, bool ignores_device)
{
    SeriesKey *key = series_key_from_json(result);
    key->device = ignores_device ? "" : key->device;
    return key;
}

/* The result that counts for each key. It is NULL where those of two devices would share a key. */
static GHashTable *index_results(const Json *results, bool ignores_device)
{
    GHashTable *index = g_hash_table_new_full(series_key_hash, series_key_equal, g_free, NULL);
    JSON_EACH (result, results) {
        SeriesKey *key = key_of(result, ignores_device);
        void *earlier = NULL;
        const bool is_shared = g_hash_table_lookup_extended(index, key, NULL, &earlier) &&
                               json_int(earlier, "series") != json_int(result, "series");
        g_hash_table_insert(index, key, is_shared ? NULL : result);
    }
    return index;
}

static bool is_ok(const Json *result)
{
    return status_from_name(json_text(result, "status")) == STATUS_OK;
}

/* Values are compared by their logarithms. Zero and below have none, and go by their difference. */
static double on_scale(double value, bool is_positive)
{
    return is_positive ? log(value) : value;
}

static double standard_error(const Json *result, bool is_positive)
{
    return (on_scale(json_number(result, "high"), is_positive) -
            on_scale(json_number(result, "low"), is_positive)) /
           (2 * z_95);
}

static bool is_count(const Json *result)
{
    const Quantity quantity = unit_parse(json_text(result, "unit")).quantity;
    const double value = json_number(result, "value");
    return quantity != QUANTITY_TIME && quantity != QUANTITY_RATE && value == rint(value);
}

/* Of the change. The samples of one process share its luck, so the history comes first. */
static double find_noise(const Json *recent, const Json *a, const Json *b, bool is_positive,
                         const char **source)
{
    double points[HISTORY];
    size_t count = 0;
    JSON_EACH (value, recent) {
        points[count] = on_scale(json_object_get_double(value), is_positive);
        count += isfinite(points[count]) != 0;
    }
    const double within = hypot(standard_error(a, is_positive), standard_error(b, is_positive));
    if (count >= SHORTEST_HISTORY) {
        *source = "history";
        return fmax(G_SQRT2 * shift_noise(points, count, count / 2), within);
    }
    const bool is_exact = !isfinite(within) && is_count(a) && is_count(b);
    *source = is_exact ? "exact" : isfinite(within) ? "samples" : NULL;
    return is_exact ? 0 : isfinite(within) ? within : NAN;
}

static const char *read_change(double change, double excess, bool is_positive)
{
    if (isnan(excess)) {
        return "unknown";
    }
    if (excess < 1 || (is_positive && fabs(expm1(change)) < least_change)) {
        return "within noise";
    }
    return change > 0 ? "worse" : "better";
}

static bool add_pair(Store *store, Json *rows, Json *a, Json *b, GError **error)
{
    g_autoptr(Json) recent = store_list_recent_values(store, json_int(b, "series"), HISTORY, error);
    const double before = is_ok(a) ? json_number(a, "value") : NAN;
    const double after = is_ok(b) ? json_number(b, "value") : NAN;
    const bool is_positive = !(before <= 0 || after <= 0);
    const double change = (json_flag(b, "higher_is_better") ? -1 : 1) *
                          (on_scale(after, is_positive) - on_scale(before, is_positive));
    const char *source;
    const double noise = find_noise(recent, a, b, is_positive, &source);
    const double floor = least_noise * (is_positive ? 1 : fmax(fabs(before), fabs(after)));
    const double excess = change == 0 && !is_positive
                              ? 0
                              : fabs(change) / (z_99 * (isnan(noise) ? NAN : fmax(noise, floor)));
    const double cost = json_flag(b, "higher_is_better") ? before / after : after / before;
    const double ratio = is_positive ? cost : change == 0 ? 1 : NAN;
    Json *row = json_append_object(rows);
    json_set(row, "a", json_object_get(a));
    json_set(row, "b", json_object_get(b));
    json_set_number(row, "ratio", ratio);
    json_set_number(row, "low", is_positive ? ratio * exp(-z_99 * noise) : NAN);
    json_set_number(row, "high", is_positive ? ratio * exp(z_99 * noise) : NAN);
    json_set_number(row, "excess", excess);
    json_set_text(row, "noise_from", source);
    json_set_text(row, "reading",
                  is_ok(a) && !is_ok(b) ? "failed" : read_change(change, excess, is_positive));
    return recent != NULL;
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

/* The results that count, one for each series. */
static Json *keep_last(const Json *results)
{
    g_autoptr(GHashTable) index = index_results(results, false);
    Json *last = json_object_new_array();
    JSON_EACH (result, results) {
        g_autofree SeriesKey *key = key_of(result, false);
        if (g_hash_table_lookup(index, key) == result) {
            json_append(last, json_object_get(result));
        }
    }
    return last;
}

static Json *find_partner(const Json *result, GHashTable *own, GHashTable *other,
                          bool ignores_device)
{
    g_autofree SeriesKey *key = key_of(result, ignores_device);
    return g_hash_table_lookup(own, key) ? g_hash_table_lookup(other, key) : NULL;
}

static Json *pair_up(Store *store, const Json *a_results, const Json *b_results,
                     bool ignores_device, GError **error)
{
    g_autoptr(GHashTable) a_by_key = index_results(a_results, ignores_device);
    g_autoptr(GHashTable) b_by_key = index_results(b_results, ignores_device);
    g_autoptr(Json) report = json_object_new_object();
    Json *rows = json_add_array(report, "rows");
    Json *only_a = json_add_array(report, "only_a");
    Json *only_b = json_add_array(report, "only_b");
    JSON_EACH (a, a_results) {
        Json *b = find_partner(a, a_by_key, b_by_key, ignores_device);
        if (!b) {
            json_append(only_a, json_object_get(a));
        } else if (!add_pair(store, rows, a, b, error)) {
            return NULL;
        }
    }
    JSON_EACH (b, b_results) {
        if (!find_partner(b, b_by_key, a_by_key, ignores_device)) {
            json_append(only_b, json_object_get(b));
        }
    }
    json_object_array_sort(rows, compare_rows);
    json_set_text(report, "warning",
                  ignores_device && json_length(rows) ? "The two sides ran on different devices."
                                                      : NULL);
    return g_steal_pointer(&report);
}

/* Of the results whose commits start with `wanted`, those of the one commit that it means. */
static Json *keep_one_commit(const Json *results, const char *wanted, GError **error)
{
    const char *meant = json_text(json_at(results, 0), "commit");
    JSON_EACH (result, results) {
        meant = json_text_is(result, "commit", wanted) ? wanted : meant;
    }
    g_autoptr(Json) kept = json_object_new_array();
    JSON_EACH (result, results) {
        const char *commit = json_text(result, "commit");
        if (strcmp(commit, meant) == 0 || commit_abbreviates(commit, meant) ||
            commit_abbreviates(meant, commit)) {
            json_append(kept, json_object_get(result));
        } else if (meant != wanted) {
            return fail_null(error, ERROR_INPUT, "%s could be %s or %s", wanted, meant, commit);
        }
    }
    return g_steal_pointer(&kept);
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
    g_autofree char *commit = is_run ? NULL : g_strdup(side);
    g_autoptr(Json) found =
        is_run || store_respell_wanted_commit(store, commit, error)
            ? store_list_results_at(store, commit, run, project, benchmark, error)
            : NULL;
    g_autoptr(Json) results =
        found && commit ? keep_one_commit(found, commit, error) : json_object_get(found);
    if (results && json_length(results) == 0) {
        return fail_null(error, ERROR_NOT_FOUND, "there are no results of %s", side);
    }
    return results ? keep_last(results) : NULL;
}

Json *side_by_side(Store *store, const char *a, const char *b, const char *project,
                   const char *benchmark, GError **error)
{
    g_autoptr(Json) a_results = load_side(store, a, project, benchmark, error);
    g_autoptr(Json) b_results = a_results ? load_side(store, b, project, benchmark, error) : NULL;
    g_autoptr(Json) report = b_results ? pair_up(store, a_results, b_results, false, error) : NULL;
    return report && json_length(json_get(report, "rows")) == 0
               ? pair_up(store, a_results, b_results, true, error)
               : g_steal_pointer(&report);
}
