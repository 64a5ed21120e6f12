#include "data/benchmark_list.h"

#include "base/times.h"

typedef struct {
    BenchmarkKey key;
    BenchmarkChange change;
} Row;

/* Rows start in the order of their names, and sorting keeps that among equals. */
static int worst_first(const void *left, const void *right)
{
    const Row *a = left;
    const Row *b = right;
    if (a->key.is_failing != b->key.is_failing) {
        return a->key.is_failing ? -1 : 1;
    }
    return series_change_compare(&a->change.worst, &b->change.worst);
}

static int slowest_first(const void *left, const void *right)
{
    return series_change_compare(&((const Row *)left)->change.worst,
                                 &((const Row *)right)->change.worst);
}

static int newest_first(const void *left, const void *right)
{
    const int64_t a = ((const Row *)left)->key.last_time;
    const int64_t b = ((const Row *)right)->key.last_time;
    return (a < b) - (a > b);
}

typedef struct {
    Store *store;
    RecentCache *cache;
    const BenchmarkQuery *query;
    int64_t since;
} Listing;

static bool measure(const Listing *listing, Row *row, GError **error)
{
    return row->key.last_time < listing->since ||
           recent_cache_get(listing->cache, listing->store, row->key.id, listing->since,
                            &row->change, error);
}

static GArray *list_rows(const Listing *listing, GError **error)
{
    const BenchmarkQuery *query = listing->query;
    const int64_t after = query->order == ORDER_BY_NAME ? query->page.cursor : 0;
    g_autoptr(GArray) keys =
        store_list_benchmarks(listing->store, &query->filter, after, -1, error);
    if (!keys) {
        return NULL;
    }
    const bool needs_changes = query->only_slower || query->order == ORDER_BY_CHANGE;
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(Row));
    for (guint i = 0; i < keys->len; i++) {
        Row row = {.key = g_array_index(keys, BenchmarkKey, i)};
        if (needs_changes && !measure(listing, &row, error)) {
            return NULL;
        }
        if (!query->only_slower || row.change.slower > 0) {
            g_array_append_val(rows, row);
        }
    }
    if (query->order == ORDER_BY_CHANGE) {
        g_array_sort(rows, query->only_slower ? slowest_first : worst_first);
    } else if (query->order == ORDER_BY_TIME) {
        g_array_sort(rows, newest_first);
    }
    return g_steal_pointer(&rows);
}

static bool show(const Listing *listing, Row *row, Json *items, GError **error)
{
    const SeriesChange *worst = &row->change.worst;
    if (!measure(listing, row, error) ||
        !store_show_benchmark(listing->store, row->key.id, worst->series, items, error)) {
        return false;
    }
    Json *item = json_at(items, json_length(items) - 1);
    if (json_int(item, "id") != row->key.id) {
        return true;
    }
    json_set_int(item, "slower_series", row->change.slower);
    json_set(item, "change", series_change_to_json(worst));
    if (worst->series) {
        json_set(item, "recent",
                 recent_list_values(listing->store, worst->series, listing->since, error));
    }
    return json_get(item, "recent") != NULL;
}

Json *benchmark_list(Store *store, RecentCache *cache, const BenchmarkQuery *query, GError **error)
{
    Listing listing = {store, cache, query, 0};
    if (!recent_find_start(store, query->days, &listing.since, error) ||
        !recent_cache_update(cache, store, error)) {
        return NULL;
    }
    g_autoptr(GArray) rows = list_rows(&listing, error);
    if (!rows) {
        return NULL;
    }
    const bool is_by_name = query->order == ORDER_BY_NAME;
    const int64_t start = is_by_name ? 0 : MIN(query->page.cursor, rows->len);
    const int64_t end = MIN(start + query->page.limit, rows->len);
    g_autoptr(Json) list = json_object_new_object();
    Json *items = json_add_array(list, "items");
    for (int64_t i = start; i < end; i++) {
        if (!show(&listing, &g_array_index(rows, Row, i), items, error)) {
            return NULL;
        }
    }
    json_set(list, "next", NULL);
    if (end < rows->len) {
        json_set_format(list, "next", "%" PRId64,
                        is_by_name ? g_array_index(rows, Row, end - 1).key.id : end);
    }
    json_set_int(list, "remaining", rows->len - end);
    json_set(list, "since", time_to_json(listing.since));
    return g_steal_pointer(&list);
}
