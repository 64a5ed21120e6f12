#include "store/triage.h"

#include "store/sql.h"

#define ANNOTATION_COLUMNS "id, project, benchmark, time AS \"time:time\", text"

bool store_mute_series(Store *store, int64_t series, int64_t until, GError **error)
{
    return sql_run(store, "UPDATE series SET muted_until = ? WHERE id = ?",
                   VALUES(sql_id(until), sql_int(series)), error);
}

bool store_exclude_result(Store *store, int64_t result, const char *reason, GError **error)
{
    return reason ? sql_run(store, "INSERT OR REPLACE INTO exclusions VALUES (?, ?)",
                            VALUES(sql_int(result), sql_text(reason)), error)
                  : sql_run(store, "DELETE FROM exclusions WHERE result = ?",
                            VALUES(sql_int(result)), error);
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

static bool join_series(Store *store, const Json *pair, GError **error)
{
    static const char *const statements[] = {
        "UPDATE results SET series = ?1 WHERE series = ?2",
        "UPDATE OR REPLACE regression_cases SET series = ?1 WHERE series = ?2",
        "UPDATE watch_references SET series = ?1 WHERE series = ?2",
        "UPDATE series SET status = " LATEST_RESULT("status", "?1") " WHERE id = ?1 AND id != ?2",
        "DELETE FROM series WHERE id = ?2 AND id != ?1",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(statements); i++) {
        if (!sql_run(store, statements[i],
                     VALUES(sql_int(json_int(pair, "old")), sql_int(json_int(pair, "new"))),
                     error)) {
            return false;
        }
    }
    return true;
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
        if (!join_series(store, pair, error)) {
            return false;
        }
    }
    g_autoptr(Json) renamed = sql_rows(
        store,
        "UPDATE series SET benchmark = ?3 WHERE project = ?1 AND benchmark = ?2 RETURNING id",
        names, error);
    *count = (int64_t)json_length(renamed);
    return renamed &&
           sql_run(store,
                   "UPDATE predictions SET benchmark = ?3 WHERE project = ?1 AND benchmark = ?2",
                   names, error) &&
           sql_run(store,
                   "UPDATE annotations SET benchmark = ?3 WHERE project = ?1 AND benchmark = ?2",
                   names, error);
}

bool store_rename_benchmark(Store *store, const char *project, const char *from, const char *to,
                            int64_t *count, GError **error)
{
    const Value *names = VALUES(sql_text(project), sql_text(from), sql_text(to));
    return store_begin(store, error) &&
           store_end(store, rename_series(store, names, count, error), error);
}
