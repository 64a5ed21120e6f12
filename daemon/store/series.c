#include "store/series.h"

#include "model/device_kind.h"
#include "model/status.h"
#include "store/sql.h"

#define SERIES_COLUMNS                                                                             \
    "id, project, benchmark, variant, params AS \"params:json\", device, metric, method, unit,"    \
    " higher_is_better AS \"higher_is_better:flag\", muted_until AS \"muted_until:time\""

static bool complete(Store *store, Json *series, GError **error)
{
    const DeviceKind kind =
        device_kind_of(json_text(series, "device"), json_text(series, "method"));
    json_set_text(series, "device_kind", device_kind_name(kind));
    g_autoptr(Json) rows = sql_rows(
        store,
        "SELECT " POINT " AS \":merge\", r.flops FROM results r"
        " JOIN runs ON runs.id = r.run WHERE r.id = " LATEST_RESULT("id", "?1", HAS_TRACKED("?1")),
        VALUES(sql_int(json_int(series, "id"))), error);
    json_set(series, "latest", json_object_get(json_at(rows, 0)));
    return rows != NULL;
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
               sql_text(filter->method), sql_text(filter->params),
               sql_int(runs->branch || runs->since || runs->until), sql_int(page.cursor),
               sql_int(page.limit + 1)),
        error);
    JSON_EACH (series, json_get(list, "items")) {
        if (!complete(store, series, error)) {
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
    return series && complete(store, series, error) ? g_steal_pointer(&series) : NULL;
}

/* Trials count only while their benchmark has nothing else. */
#define BENCHMARK_IS_TRACKED                                                                       \
    "(" HAS_TRACKED("s.id") " OR EXISTS (SELECT 1 FROM series t WHERE t.benchmark = s.benchmark"   \
                            " AND t.project = s.project AND " HAS_TRACKED("t.id") "))"
#define REFRESH_STATUS(which)                                                                      \
    "UPDATE main.series AS s SET status = coalesce(" LATEST_RESULT(                                \
        "status", "s.id", BENCHMARK_IS_TRACKED) ", ?2)"                                            \
                                                " WHERE " which

bool store_refresh_status(Store *store, int64_t series, GError **error)
{
    return sql_run(store, series ? REFRESH_STATUS("id = ?1") : REFRESH_STATUS("id > ?1"),
                   VALUES(sql_int(series), sql_text(status_name(STATUS_OK))), error);
}

bool store_refresh_failing(Store *store, int64_t run, GError **error)
{
#define REFRESH_FAILING(ids)                                                                       \
    REFRESH_STATUS("status != ?2 AND (benchmark, project) IN"                                      \
                   " (SELECT benchmark, project FROM series WHERE id IN (" ids "))")
    return sql_run(
        store,
        run ? REFRESH_FAILING("SELECT series FROM results WHERE run = ?1")
            : REFRESH_FAILING("SELECT series FROM pending_effects WHERE starts_tracking"),
        VALUES(sql_int(run), sql_text(status_name(STATUS_OK))), error);
}

bool store_recount_benchmark(Store *store, const char *project, const char *benchmark,
                             GError **error)
{
#define ITS_SERIES "series s WHERE s.benchmark = b.benchmark AND s.project = b.project"
#define LAST_TIME(is_tracked)                                                                      \
    "(SELECT max((SELECT max(time) FROM results WHERE series = s.id AND is_tracked = " is_tracked  \
    ")) FROM " ITS_SERIES ")"
#define RECOUNT                                                                                    \
    "UPDATE benchmarks AS b SET devices = (SELECT json_group_array(DISTINCT device)"               \
    " FROM (SELECT device FROM " ITS_SERIES " ORDER BY id)),"                                      \
    " last_time = coalesce(" LAST_TIME("1") ", " LAST_TIME("0") ", 0)"
    return sql_run(store, project ? RECOUNT " WHERE project = ? AND benchmark = ?" : RECOUNT,
                   VALUES(sql_text(project), sql_text(benchmark)), error);
}

bool store_join_series(Store *store, int64_t kept, int64_t gone, GError **error)
{
    static const char *const statements[] = {
        "UPDATE main.results SET series = ?1 WHERE series = ?2",
        "UPDATE OR REPLACE regression_cases SET series = ?1 WHERE series = ?2",
        "DELETE FROM watch_references AS w WHERE series = ?2 AND compared < (SELECT compared"
        " FROM watch_references WHERE series = ?1 AND watch = w.watch AND device = w.device)",
        "UPDATE OR REPLACE watch_references SET series = ?1 WHERE series = ?2",
        "UPDATE joins SET old_series = iif(old_series = ?2, ?1, old_series), new_series ="
        " iif(new_series = ?2, ?1, new_series) WHERE old_series = ?2 OR new_series = ?2",
        "UPDATE main.series SET (higher_is_better, muted_until) = (SELECT max(higher_is_better),"
        " max(muted_until) FROM series WHERE id IN (?1, ?2)) WHERE id = ?1",
        "DELETE FROM main.series WHERE id = ?2 AND id != ?1",
        "UPDATE ledger SET rewrites = rewrites + (?1 != ?2)",
        NULL,
    };
    return sql_run_all(store, statements, VALUES(sql_int(kept), sql_int(gone)), error) &&
           store_refresh_status(store, kept, error);
}

Json *store_count_rows(Store *store, GError **error)
{
    return sql_row(store, "table",
                   "SELECT (SELECT coalesce(sum(series), 0) FROM benchmarks) AS series, runs,"
                   " results FROM ledger",
                   NULL, error);
}
