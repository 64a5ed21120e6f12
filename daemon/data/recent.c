#include "data/recent.h"

#include "analysis/shift.h"
#include "store/history.h"
#include "store/recent.h"

enum { STRETCH = LEVEL_MOST_POINTS / 2, ENOUGH_EARLIER = 5 };

static const char *const direction_names[] = {
    [MOVED_SLOWER] = "slower",
    [MOVED_NOT] = "same",
    [MOVED_FASTER] = "faster",
};

bool recent_find_start(Store *store, int64_t days, int64_t *since, GError **error)
{
    int64_t last = 0;
    const bool is_found = store_find_last_time(store, &last, error);
    const int64_t end = (MIN(last, g_get_real_time()) / G_TIME_SPAN_HOUR + 1) * G_TIME_SPAN_HOUR;
    *since = MAX(end - days * G_TIME_SPAN_DAY, 0);
    return is_found;
}

typedef struct {
    double values[LEVEL_MOST_POINTS];
    size_t count;
    int64_t method_version;
} Values;

static void add_values(Values *to, const HistoryPoint *points, size_t count)
{
    for (const HistoryPoint *point = points; point < points + count; point++) {
        if (point->status == STATUS_OK && point->method_version == to->method_version) {
            to->values[to->count++] = point->value;
        }
    }
}

/* Adds the values from before the period, where the last stretch of points has too few of them. */
static bool add_earlier(Store *store, const RecentSeries *series, int64_t since,
                        const HistoryPoint *first_later, Values *values, GError **error)
{
    g_auto(History) before = {0};
    g_auto(History) first = {0};
    if (!store_read_last(store, series->id, series->branch, since, STRETCH, &before, error)) {
        return false;
    }
    add_values(values, before.points, before.count);
    if (values->count > 0) {
        return true;
    }
    /* It began in the period, so it is held against its own beginning. */
    if (!store_read_first(store, series->id, series->branch, ENOUGH_EARLIER, &first, error)) {
        return false;
    }
    size_t count = 0;
    while (count < first.count && first.points[count].result != first_later->result) {
        count++;
    }
    add_values(values, first.points, count);
    return true;
}

static bool measure_level(Store *store, const RecentSeries *series, int64_t since,
                          LevelChange *level, GError **error)
{
    g_auto(History) last = {0};
    if (!store_read_last(store, series->id, series->branch, INT64_MAX, STRETCH, &last, error)) {
        return false;
    }
    size_t start = last.count;
    while (start > 0 && last.points[start - 1].time >= since) {
        start--;
    }
    if (start == last.count) {
        *level = (LevelChange){.ratio = NAN};
        return true;
    }
    Values values = {.method_version = last.points[last.count - 1].method_version};
    if (last.is_whole || start >= ENOUGH_EARLIER) {
        add_values(&values, last.points, start);
    } else if (!add_earlier(store, series, since, &last.points[start], &values, error)) {
        return false;
    }
    size_t earlier = values.count;
    add_values(&values, last.points + start, last.count - start);
    if (earlier == 0) {
        earlier = MIN(values.count / 2, 3);
    }
    *level = level_change_measure(values.values, values.count, earlier, series->is_higher_better);
    return true;
}

static bool measure(Store *store, const RecentSeries *series, int64_t since, SeriesChange *change,
                    GError **error)
{
    *change = (SeriesChange){.direction = MOVED_NOT};
    if (!measure_level(store, series, since, &change->level, error)) {
        return false;
    }
    const double rise = log(change->level.ratio);
    if (isnan(rise)) {
        return true;
    }
    change->series = series->id;
    /* The detector weighs more history, and so sees smaller steps. */
    if (series->regression && fabs(rise) >= SHIFT_SMALLEST &&
        (rise > 0) == (series->found_ratio > 1)) {
        change->regression = series->regression;
    }
    if (change->level.is_plain || change->regression) {
        change->direction = rise > 0 ? MOVED_SLOWER : MOVED_FASTER;
    }
    return true;
}

int series_change_compare(const SeriesChange *a, const SeriesChange *b)
{
    if (!a->series || !b->series) {
        return !a->series - !b->series;
    }
    if (a->direction != b->direction) {
        return a->direction < b->direction ? -1 : 1;
    }
    return (a->level.ratio < b->level.ratio) - (a->level.ratio > b->level.ratio);
}

static bool find_worst(Store *store, const GArray *all, int64_t since, BenchmarkChange *found,
                       GError **error)
{
    for (guint i = 0; i < all->len; i++) {
        SeriesChange change;
        if (!measure(store, &g_array_index(all, RecentSeries, i), since, &change, error)) {
            return false;
        }
        found->slower += change.direction == MOVED_SLOWER;
        if (series_change_compare(&change, &found->worst) < 0) {
            found->worst = change;
        }
    }
    return true;
}

bool recent_measure_series(Store *store, int64_t series, int64_t since, SeriesChange *change,
                           GError **error)
{
    g_autoptr(GArray) all = store_list_recent_series(store, 0, series, since, error);
    BenchmarkChange found = {0};
    const bool is_measured = all && find_worst(store, all, since, &found, error);
    *change = found.worst;
    return is_measured;
}

bool recent_measure_benchmark(Store *store, int64_t benchmark, int64_t since,
                              BenchmarkChange *change, GError **error)
{
    g_autoptr(GArray) all = store_list_recent_series(store, benchmark, 0, since, error);
    *change = (BenchmarkChange){0};
    return all && find_worst(store, all, since, change, error);
}

Json *series_change_to_json(const SeriesChange *change)
{
    if (!change->series) {
        return NULL;
    }
    Json *json = json_object_new_object();
    json_set_text(json, "direction", direction_names[change->direction]);
    json_set_number(json, "ratio", change->level.ratio);
    json_set_number(json, "before", change->level.before);
    json_set_number(json, "after", change->level.after);
    json_set_int(json, "support", (int64_t)change->level.support);
    json_set(json, "regression",
             change->regression ? json_object_new_int64(change->regression) : NULL);
    return json;
}
