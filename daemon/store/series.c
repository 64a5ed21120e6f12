#include "store/series.h"

#include "store/sql.h"

#define SERIES_COLUMNS                                                                             \
    "id, project, benchmark, variant, params AS \"params:json\", device, metric, method, unit,"    \
    " higher_is_better AS \"higher_is_better:flag\", muted_until AS \"muted_until:time\""

#define POINT_COLUMNS                                                                              \
    "r.id AS result, r.run, r.time AS \"time:time\", runs.commit_id AS \"commit\", runs.branch,"   \
    " iif(r.is_tracked, 'track', 'trial') AS purpose, r.status, r.value, r.low, r.high, r.reason," \
    " (SELECT reason FROM exclusions WHERE result = r.id) AS excluded"

#define LATEST_RESULT(series)                                                                      \
    "(SELECT id FROM results WHERE series = " series                                               \
    " ORDER BY is_tracked DESC, position DESC, time DESC, id DESC LIMIT 1)"

static bool add_latest(Store *store, Json *series, GError **error)
{
    Json *latest = sql_row(store, "point",
                           "SELECT " POINT_COLUMNS ", r.bytes, r.flops FROM results r"
                           " JOIN runs ON runs.id = r.run WHERE r.id = " LATEST_RESULT("?"),
                           VALUES(sql_int(json_int(series, "id"))), error);
    json_set(series, "latest", latest);
    return latest != NULL;
}

Json *store_list_series(Store *store, const SeriesFilter *filter, Page page, GError **error)
{
#define LIST_SERIES(benchmark_matches)                                                             \
    "SELECT " SERIES_COLUMNS " FROM series WHERE " benchmark_matches                               \
    " AND project = coalesce(?2, project) AND variant = coalesce(?3, variant)"                     \
    " AND device = coalesce(?4, device) AND id > ?5 ORDER BY id LIMIT ?6"

    g_autoptr(Json) list = sql_page(
        store, "id", page,
        filter->benchmark ? LIST_SERIES("benchmark = ?1") : LIST_SERIES("?1 IS NULL"),
        VALUES(sql_text(filter->benchmark), sql_text(filter->project), sql_text(filter->variant),
               sql_text(filter->device), sql_int(page.cursor), sql_int(page.limit + 1)),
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

Json *store_list_points(Store *store, int64_t series, const PointFilter *filter, Page page,
                        GError **error)
{
#define LIST_POINTS(purpose_matches)                                                               \
    "SELECT " POINT_COLUMNS " FROM results r JOIN runs ON runs.id = r.run"                         \
    " WHERE r.series = ?1 AND " purpose_matches " AND (?3 IS NULL OR runs.branch = ?3)"            \
    " AND (r.position, r.time, r.id) > (?4, ?5, ?6) ORDER BY r.position, r.time, r.id LIMIT ?7"

    g_autoptr(Json) start = sql_row(store, "series",
                                    "SELECT r.position, r.time FROM series s LEFT JOIN results r"
                                    " ON r.id = ?2 AND r.series = s.id WHERE s.id = ?1",
                                    VALUES(sql_int(series), sql_int(page.cursor)), error);
    if (!start) {
        return NULL;
    }
    if (page.cursor && !json_get(start, "time")) {
        return fail_null(error, ERROR_INPUT, "the cursor is not from this series");
    }
    return sql_page(store, "result", page,
                    filter->with_tracked && filter->with_trials ? LIST_POINTS("?2")
                                                                : LIST_POINTS("r.is_tracked = ?2"),
                    VALUES(sql_int(series), sql_int(filter->with_tracked), sql_text(filter->branch),
                           sql_int(json_int(start, "position")), sql_int(json_int(start, "time")),
                           sql_int(page.cursor), sql_int(page.limit + 1)),
                    error);
}

Json *store_list_benchmarks(Store *store, GError **error)
{
    return sql_rows(store,
                    "SELECT s.project, s.benchmark, count(*) AS series,"
                    " sum(r.status NOT IN ('ok', 'skipped')) AS failing,"
                    " json_group_array(DISTINCT s.device) AS \"devices:json\","
                    " max(r.time) AS \"last_time:time\""
                    " FROM series s JOIN results r ON r.id = " LATEST_RESULT(
                        "s.id") " GROUP BY s.benchmark, s.project ORDER BY s.project, s.benchmark",
                    NULL, error);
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
