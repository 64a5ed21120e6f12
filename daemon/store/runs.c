#include "store/runs.h"

#include "import/run_document.h"
#include "store/sql.h"

static bool find_series(Store *store, const Run *run, const Result *result, int64_t *id,
                        GError **error)
{
    const bool higher_is_better = json_object_get_boolean(result->higher_is_better);
    const Value *values =
        VALUES(sql_text(result->benchmark), sql_text(run->project), sql_text(result->variant),
               sql_text(result->params), sql_text(result->device), sql_text(result->metric),
               sql_text(result->method), sql_text(result->unit),
               result->higher_is_better ? sql_int(higher_is_better) : sql_text(NULL));
    if (!sql_integer(store,
                     "SELECT id FROM series WHERE benchmark = ?1 AND project = ?2 AND variant = ?3"
                     " AND params = ?4 AND device = ?5 AND metric = ?6 AND method = ?7"
                     " AND unit = ?8 AND higher_is_better = coalesce(?9, higher_is_better)",
                     values, id, error)) {
        return false;
    }
    return *id ||
           sql_integer(store,
                       "INSERT INTO series (benchmark, project, variant, params, device, metric,"
                       " method, unit, higher_is_better)"
                       " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, coalesce(?9, 0))"
                       " ON CONFLICT DO UPDATE SET higher_is_better = ?9 RETURNING id",
                       values, id, error);
}

static bool insert_result(Store *store, const Run *run, int64_t run_id, const Result *result,
                          GError **error)
{
    int64_t series;
    return find_series(store, run, result, &series, error) &&
           sql_run(store,
                   "INSERT INTO results (run, series, is_tracked, position, time, status, value,"
                   " low, high, bytes, flops, reason, samples, detail)"
                   " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                   VALUES(sql_int(run_id), sql_int(series), sql_int(run->is_tracked),
                          sql_int(run->position), sql_int(run->time), sql_text(result->status),
                          sql_real(result->estimate.median), sql_real(result->estimate.low),
                          sql_real(result->estimate.high), sql_real(result->bytes),
                          sql_real(result->flops), sql_text(result->reason),
                          sql_blob(result->samples), sql_json(result->detail)),
                   error);
}

static bool insert_run(Store *store, const Run *run, int64_t job, int64_t *id, GError **error)
{
    if (!sql_integer(store,
                     "INSERT INTO runs (key, project, commit_id, branch, time, commit_time,"
                     " position, is_tracked, device, job, environment)"
                     " VALUES (?, ?, ?, ?, ?, nullif(?, -1), ?, ?, ?, ?, ?) RETURNING id",
                     VALUES(sql_text(run->key), sql_text(run->project), sql_text(run->commit),
                            sql_text(run->branch), sql_int(run->time), sql_int(run->commit_time),
                            sql_int(run->position), sql_int(run->is_tracked), sql_text(run->device),
                            sql_id(job), sql_json(run->environment)),
                     id, error)) {
        return false;
    }
    for (size_t i = 0; i < run->result_count; i++) {
        if (!insert_result(store, run, *id, &run->results[i], error)) {
            return false;
        }
    }
    return true;
}

Json *store_add_run(Store *store, Json *document, int64_t job, GError **error)
{
    g_autoptr(Run) run = run_from_document(document, error);
    if (!run || !store_begin(store, error)) {
        return NULL;
    }
    int64_t id;
    bool stored = sql_integer(store, "SELECT id FROM runs WHERE key = ?",
                              VALUES(sql_text(run->key)), &id, error);
    const bool is_new = id == 0;
    stored = stored && (!is_new || insert_run(store, run, job, &id, error));
    if (!store_end(store, stored, error)) {
        return NULL;
    }
    return sql_row(store, "run",
                   "SELECT ?1 AS id, ?2 AS \"created:flag\", count(*) AS results"
                   " FROM results WHERE run = ?1",
                   VALUES(sql_int(id), sql_int(is_new)), error);
}

#define SELECT_RESULTS                                                                             \
    "SELECT r.id, r.run, r.series, s.project, s.benchmark, s.variant,"                             \
    " s.params AS \"params:json\", s.device, s.metric, s.method, s.unit,"                          \
    " s.higher_is_better AS \"higher_is_better:flag\", r.status, r.reason, r.value, r.low,"        \
    " r.high, r.bytes, r.flops, r.detail AS \":merge\","                                           \
    " (SELECT reason FROM exclusions WHERE result = r.id) AS excluded,"                            \
    " iif(?2, r.samples, NULL) AS \"samples:doubles\""                                             \
    " FROM results r JOIN series s ON s.id = r.series"

Json *store_list_results(Store *store, int64_t run, bool with_samples, GError **error)
{
    Json *results = sql_rows(store, SELECT_RESULTS " WHERE r.run = ?1 ORDER BY r.id",
                             VALUES(sql_int(run), sql_int(with_samples)), error);
    JSON_EACH (result, with_samples ? NULL : results) {
        json_object_object_del(result, "samples");
    }
    return results;
}

Json *store_get_result(Store *store, int64_t id, GError **error)
{
    return sql_row(store, "result", SELECT_RESULTS " WHERE r.id = ?1",
                   VALUES(sql_int(id), sql_int(true)), error);
}

Json *store_get_run(Store *store, int64_t id, GError **error)
{
    g_autoptr(Json) run = sql_row(
        store, "run",
        "SELECT id, key, project, commit_id AS \"commit\", branch, time AS \"time:time\","
        " commit_time AS \"commit_time:time\", iif(is_tracked, 'track', 'trial') AS purpose,"
        " device, environment AS \"environment:json\", job FROM runs WHERE id = ?",
        VALUES(sql_int(id)), error);
    Json *results = run ? store_list_results(store, id, false, error) : NULL;
    if (!results) {
        return NULL;
    }
    json_set(run, "results", results);
    return g_steal_pointer(&run);
}
