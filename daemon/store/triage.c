#include "store/triage.h"

#include "model/spelling.h"
#include "store/history_lock.h"
#include "store/series.h"
#include "store/sql.h"

#define ANNOTATION_COLUMNS "id, project, benchmark, time AS \"time:time\", text"

bool store_mute_series(Store *store, int64_t series, int64_t until, GError **error)
{
    return sql_run(store, "UPDATE main.series SET muted_until = ? WHERE id = ?",
                   VALUES(sql_id(until), sql_int(series)), error);
}

bool store_mute_regression(Store *store, int64_t regression, int64_t until, GError **error)
{
    return sql_run(store,
                   "UPDATE main.series SET muted_until = max(?1, coalesce(muted_until, 0))"
                   " WHERE id IN (SELECT series FROM regression_cases WHERE regression = ?2)",
                   VALUES(sql_id(until), sql_int(regression)), error);
}

bool store_exclude_result(Store *store, int64_t result, const char *reason, GError **error)
{
    const Value *values = VALUES(sql_int(result), sql_text(reason));
    const char *sql = reason ? "INSERT OR REPLACE INTO exclusions VALUES (?, ?)"
                             : "DELETE FROM exclusions WHERE result = ? AND ? IS NULL";
    int64_t series;
    return sql_integer(store, "SELECT series FROM results WHERE id = ?", VALUES(sql_int(result)),
                       &series, error) &&
           store_begin(store, error) &&
           store_end(store,
                     sql_run(store, sql, values, error) &&
                         store_refresh_status(store, series, error),
                     error);
}

Json *store_annotate(Store *store, const char *project, const char *benchmark, int64_t time,
                     const char *text, GError **error)
{
    return sql_row(store, "annotation",
                   "INSERT INTO annotations (project, benchmark, time, text) VALUES (?, ?, ?, ?)"
                   " RETURNING " ANNOTATION_COLUMNS,
                   VALUES(sql_text(project), sql_text(benchmark), sql_int(time), sql_text(text)),
                   error);
}

Json *store_remove_annotation(Store *store, int64_t id, GError **error)
{
    return sql_row(store, "annotation",
                   "DELETE FROM annotations WHERE id = ? RETURNING " ANNOTATION_COLUMNS,
                   VALUES(sql_int(id)), error);
}

Json *store_list_annotations(Store *store, const char *project, const char *benchmark, Page page,
                             GError **error)
{
    return sql_page(store, "id", page,
                    "SELECT " ANNOTATION_COLUMNS " FROM annotations"
                    " WHERE project = coalesce(?, project) AND coalesce(benchmark = ?, true)"
                    " AND id > ? ORDER BY id LIMIT ?",
                    VALUES(sql_text(project), sql_text(benchmark), sql_int(page.cursor),
                           sql_int(page.limit + 1)),
                    error);
}

static bool rename_series(Store *store, const Value *names, int64_t *count, GError **error)
{
    g_autoptr(Json) pairs =
        sql_rows(store,
                 "SELECT a.id AS old, b.id AS new FROM series a JOIN series b"
                 " USING (project, variant, params, device, metric, method, unit)"
                 " WHERE project = ?1 AND a.benchmark = ?2 AND b.benchmark = ?3",
                 names, error);
    /* The old baselines' builds answer to the old name. */
    if (!pairs || !sql_run(store,
                           "DELETE FROM watch_references WHERE series IN (SELECT id FROM series"
                           " WHERE project = ?1 AND benchmark = ?2 AND benchmark != ?3)",
                           names, error)) {
        return false;
    }
    JSON_EACH (pair, pairs) {
        if (!store_join_series(store, json_int(pair, "old"), json_int(pair, "new"), error)) {
            return false;
        }
    }
    g_autoptr(Json) renamed = sql_rows(
        store,
        "UPDATE main.series SET benchmark = ?3 WHERE project = ?1 AND benchmark = ?2 RETURNING id",
        names, error);
    *count = (int64_t)json_length(renamed);
    return renamed &&
           sql_run(store,
                   "UPDATE predictions SET benchmark = ?3 WHERE project = ?1 AND benchmark = ?2",
                   names, error) &&
           sql_run(store, "UPDATE tunings SET benchmark = ?3 WHERE project = ?1 AND benchmark = ?2",
                   names, error) &&
           sql_run(store,
                   "UPDATE annotations SET benchmark = ?3 WHERE project = ?1 AND benchmark = ?2",
                   names, error);
}

bool store_rename_benchmark(Store *store, const char *project, const char *from, const char *to,
                            int64_t *count, GError **error)
{
    g_autofree char *old = name_trim(g_strdup(from));
    g_autofree char *new = name_trim(g_strdup(to));
    const Value *names = VALUES(sql_text(project), sql_text(old), sql_text(new));
    g_autoptr(HistoryLock) lock = store_lock_history(store, error);
    return lock && store_begin(store, error) &&
           store_end(store, rename_series(store, names, count, error), error);
}
