#include "store/series.h"

#include "store/sql.h"

#define SERIES_COLUMNS                                                                             \
    "id, project, benchmark, variant, params AS \"params:json\", device, metric, method, unit,"    \
    " higher_is_better AS \"higher_is_better:flag\", muted_until AS \"muted_until:time\""

static bool add_latest(Store *store, Json *series, GError **error)
{
    Json *latest = sql_row(store, "point",
                           "SELECT " POINT_COLUMNS ", r.bytes, r.flops FROM results r"
                           " JOIN runs ON runs.id = r.run WHERE r.id = " LATEST_RESULT("id", "?"),
                           VALUES(sql_int(json_int(series, "id"))), error);
    json_set(series, "latest", latest);
    return latest != NULL;
}

Json *store_list_series(Store *store, const SeriesFilter *filter, Page page, GError **error)
{
#define LIST_SERIES(benchmark_matches)                                                             \
    "SELECT " SERIES_COLUMNS " FROM series s WHERE " benchmark_matches                             \
    " AND project = coalesce(?6, project) AND variant = coalesce(?7, variant)"                     \
    " AND device = coalesce(?8, device) AND metric = coalesce(?9, metric)"                         \
    " AND method = coalesce(?10, method) AND (?11 IS NULL OR NOT EXISTS (SELECT key, value"        \
    "  FROM json_each(?11) EXCEPT SELECT key, value FROM json_each(s.params)))"                    \
    " AND (?2 IS NULL OR id IN (SELECT series FROM runs CROSS JOIN results r ON r.run = runs.id"   \
    "  WHERE runs.commit_id >= ?2 AND runs.commit_id < ?2 || x'ff'))"                              \
    " AND (NOT ?12 OR EXISTS (SELECT 1 FROM results r CROSS JOIN runs ON runs.id = r.run"          \
    "  WHERE r.series = s.id AND r.time >= ?3 AND " RUN_MATCHES                                    \
    ")) AND id > ?13 ORDER BY id LIMIT ?14"
    const RunFilter *runs = &filter->runs;
    g_autoptr(Json) list = sql_page(
        store, "id", page, filter->benchmark ? LIST_SERIES("benchmark = ?5") : LIST_SERIES("true"),
        VALUES(RUN_VALUES(runs), sql_text(filter->benchmark), sql_text(filter->project),
               sql_text(filter->variant), sql_text(filter->device), sql_text(filter->metric),
               sql_text(filter->method), sql_json(filter->params),
               sql_int(runs->branch || runs->since || runs->until), sql_int(page.cursor),
               sql_int(page.limit + 1)),
        error);
    JSON_EACH (series, json_get(list, "items")) {
        if (!add_latest(store, series, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&list);
}

Json *store_get_series(Store *store, int64_t id, GError **error)
{
    g_autoptr(Json) series =
        sql_row(store, "series", "SELECT " SERIES_COLUMNS " FROM series WHERE id = ?",
                VALUES(sql_int(id)), error);
    return series && add_latest(store, series, error) ? g_steal_pointer(&series) : NULL;
}

Json *store_count_rows(Store *store, GError **error)
{
    /* No run or result is ever deleted, so the last id is their number. */
    return sql_row(store, "table",
                   "SELECT (SELECT count(*) FROM series) AS series,"
                   " (SELECT coalesce(max(id), 0) FROM runs) AS runs,"
                   " (SELECT coalesce(max(id), 0) FROM results) AS results",
                   NULL, error);
}
