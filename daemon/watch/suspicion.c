#include "watch/suspicion.h"

#include "analysis/changes.h"
#include "analysis/shift.h"
#include "analysis/statistics.h"
#include "store/history.h"

/* Below this many points the noise is a guess, and any move past the threshold is looked into. */
enum { SHORT_HISTORY = 8 };

static bool is_leap(const Change *change)
{
    return change->strength >= 3 && fabs(log(change->ratio)) >= log(1.05);
}

static int compare_results(const void *left, const void *right)
{
    const HistoryPoint *a = left;
    const HistoryPoint *b = right;
    return (a->result > b->result) - (a->result < b->result);
}

static Suspicion assess(const HistoryPoint *points, size_t count, double threshold)
{
    g_autofree double *values = g_new(double, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = points[i].value;
    }
    size_t change_count = 0;
    g_autofree Change *changes = changes_find(values, count, &change_count);
    Change change = {.index = count - 1, .noise = NAN};
    Suspicion suspicion = {0};
    if (changes_last_is_suspect(values, count, &change) && (is_leap(&change) || !change_count)) {
        suspicion = (Suspicion){.is_suspect = true, .is_firm = is_leap(&change)};
    } else if (change_count > 0) {
        change = changes[change_count - 1];
        suspicion = (Suspicion){.is_suspect = true, .is_firm = change.is_certain};
    } else {
        const double last = values[count - 1];
        change.before = statistics_median(values, count - 1);
        suspicion.is_suspect = count <= SHORT_HISTORY && fabs(last / change.before - 1) > threshold;
    }
    suspicion.level = change.before;
    suspicion.noise = change.noise;
    suspicion.first = points[change.index].result;
    suspicion.last_before = change.index ? points[change.index - 1].result : 0;
    return suspicion;
}

bool suspicion_assess(Store *store, const Json *result, const char *branch, int64_t since,
                      double threshold, Suspicion *suspicion, GError **error)
{
    g_auto(History) history = {0};
    if (!store_read_history(store, json_int(result, "series"), branch, INT64_MAX, CHANGES_WINDOW,
                            &history, error)) {
        return false;
    }
    int64_t method_version = 1;
    for (size_t i = 0; i < history.count; i++) {
        if (history.points[i].result == json_int(result, "id")) {
            method_version = history.points[i].method_version;
        }
    }
    size_t count = 0;
    bool has_other_method = false;
    for (size_t i = 0; i < history.count; i++) {
        const HistoryPoint point = history.points[i];
        if (!(point.value > 0) || point.result < since || point.result > json_int(result, "id")) {
            continue;
        }
        if (point.method_version == method_version) {
            history.points[count++] = point;
        } else {
            has_other_method = true;
        }
    }
    /* The first reading by a new method says nothing of tonight's commits; a comparison does. */
    *suspicion = (Suspicion){.is_suspect = has_other_method,
                             .level = NAN,
                             .noise = NAN,
                             .first = json_int(result, "id")};
    if (count > 1) {
        /* By night: after a force-push, tonight's commit may be older than last night's. */
        qsort(history.points, count, sizeof *history.points, compare_results);
        *suspicion = assess(history.points, count, threshold);
    }
    suspicion->method_version = method_version;
    return true;
}
