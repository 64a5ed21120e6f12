#include "data/recent.h"

#include "analysis/shift.h"
#include "store/history.h"

enum { STRETCH = LEVEL_MOST_POINTS / 2, ENOUGH_EARLIER = 10, SPARKLINE_POINTS = 30 };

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
        if (point->value > 0 && point->method_version == to->method_version) {
            to->values[to->count++] = point->value;
        }
    }
}

/* A history that was filled in during the period goes by when its commits were made. */
static HistoryEnd end_of_earlier(const RecentSeries *series, int64_t since)
{
    return series->is_new ? (HistoryEnd){INT64_MAX, since} : (HistoryEnd){since, INT64_MAX};
}

static bool is_before(const HistoryPoint *point, HistoryEnd end)
{
    return point->time < end.time && point->position < end.position;
}

/* Adds the values from before the period, where the last stretch of points has too few of them.
 * If it began in the period, they are its first. */
static bool add_earlier(Store *store, const RecentSeries *series, HistoryEnd end,
                        const HistoryPoint *first_later, Values *values, GError **error)
{
    g_auto(History) before = {0};
    g_auto(History) first = {0};
    if (!store_read_last(store, series->id, series->branch, end, STRETCH, &before, error)) {
        return false;
    }
    add_values(values, before.points, before.count);
    if (values->count > 0) {
        return true;
    }
    if (!store_read_first(store, series->id, series->branch, SHIFT_SHORTEST_LEVEL, &first, error)) {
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
    if (!store_read_last(store, series->id, series->branch, HISTORY_NO_END, STRETCH, &last,
                         error)) {
        return false;
    }
    const HistoryEnd end = end_of_earlier(series, since);
    size_t start = last.count;
    while (start > 0 && !is_before(&last.points[start - 1], end)) {
        start--;
    }
    if (start == last.count || last.points[last.count - 1].value <= 0) {
        *level = (LevelChange){.ratio = NAN};
        return true;
    }
    Values values = {.method_version = last.points[last.count - 1].method_version};
    if (last.is_whole || start >= ENOUGH_EARLIER) {
        add_values(&values, last.points, start);
    } else if (!add_earlier(store, series, end, &last.points[start], &values, error)) {
        return false;
    }
    const size_t earlier = MAX(values.count, 1);
    add_values(&values, last.points + start, last.count - start);
    *level = level_change_measure(values.values, values.count, earlier, series->is_higher_better);
    return true;
}

/* It doubts even a large step while the last result disagrees. */
static bool is_convincing(const StandingChange *found)
{
    static const double far = 5; /* standard deviations */
    return found->is_certain || fabs(log(found->ratio)) > far * found->noise;
}

/* The detector weighs more history, so it sees smaller steps and is not misled by one night. Its
 * figures stand unless the level has plainly gone further since, or back past where it was. */
static void weigh_detector(const StandingChange *found, SeriesChange *change)
{
    static const double further = 1.25;
    const Direction direction = found->is_worse ? MOVED_SLOWER : MOVED_FASTER;
    const bool is_plain = change->direction != MOVED_NOT;
    if (!found->regression || (is_plain ? change->direction != direction : !is_convincing(found))) {
        return;
    }
    change->regression = found->regression;
    change->state = found->state;
    change->direction = direction;
    const bool has_gone_further =
        is_plain && fabs(log(change->level.ratio)) > further * fabs(log(found->ratio));
    if (!has_gone_further) {
        change->level.ratio = found->ratio;
        change->level.before = found->before;
        change->level.after = found->after;
    }
}

static bool measure(Store *store, const RecentSeries *series, int64_t since, SeriesChange *change,
                    GError **error)
{
    *change = (SeriesChange){.direction = MOVED_NOT};
    if (!measure_level(store, series, since, &change->level, error)) {
        return false;
    }
    if (change->level.is_plain) {
        change->direction = change->level.ratio > 1 ? MOVED_SLOWER : MOVED_FASTER;
    }
    weigh_detector(&series->found, change);
    if (change->regression || !isnan(change->level.ratio)) {
        change->series = series->id;
    }
    return true;
}

/* A change to or from zero is beyond any ratio. */
static double size_of(const SeriesChange *change)
{
    if (isnan(change->level.ratio)) {
        return change->direction == MOVED_SLOWER ? INFINITY : 0;
    }
    return change->level.ratio;
}

int series_change_compare(const SeriesChange *a, const SeriesChange *b)
{
    if (!a->series || !b->series) {
        return !a->series - !b->series;
    }
    if (a->direction != b->direction) {
        return a->direction < b->direction ? -1 : 1;
    }
    return (size_of(a) < size_of(b)) - (size_of(a) > size_of(b));
}

bool recent_measure_benchmark(Store *store, int64_t benchmark, int64_t since,
                              BenchmarkChange *change, GError **error)
{
    g_autoptr(GArray) all = store_list_recent_series(store, benchmark, 0, since, error);
    *change = (BenchmarkChange){0};
    for (guint i = 0; all && i < all->len; i++) {
        SeriesChange one;
        if (!measure(store, &g_array_index(all, RecentSeries, i), since, &one, error)) {
            return false;
        }
        change->slower += one.direction == MOVED_SLOWER;
        if (series_change_compare(&one, &change->worst) < 0) {
            change->worst = one;
        }
    }
    return all != NULL;
}

bool recent_describe_series(Store *store, Json *series, int64_t since, GError **error)
{
    g_autoptr(GArray) found =
        store_list_recent_series(store, 0, json_int(series, "id"), since, error);
    if (!found || found->len == 0) {
        return found != NULL;
    }
    const RecentSeries *recent = &g_array_index(found, RecentSeries, 0);
    SeriesChange change;
    const bool is_measured = measure(store, recent, since, &change, error);
    json_set_text(series, "main_line", recent->branch);
    json_set(series, "change", series_change_to_json(&change));
    return is_measured;
}

Json *recent_list_values(Store *store, int64_t series, int64_t since, GError **error)
{
    g_autoptr(GArray) found = store_list_recent_series(store, 0, series, since, error);
    const char *branch = found && found->len ? g_array_index(found, RecentSeries, 0).branch : NULL;
    g_auto(History) last = {0};
    if (!found ||
        !store_read_last(store, series, branch, HISTORY_NO_END, SPARKLINE_POINTS, &last, error)) {
        return NULL;
    }
    Json *values = json_object_new_array();
    for (size_t i = 0; i < last.count; i++) {
        if (last.points[i].status == STATUS_OK) {
            json_append(values, json_new_number(last.points[i].value));
        }
    }
    return values;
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
    json_set_id(json, "regression", change->regression);
    json_set_text(json, "state", change->regression ? state_rules[change->state].name : NULL);
    return json;
}
