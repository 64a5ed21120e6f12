#include "store/runs.h"

#include "store/relay_client.h"
#include "store/sql.h"

typedef struct {
    int64_t id;
    const char *status; /* of the result at hand */
    bool has_same_status;
} Found;

static void read_found(sqlite3_stmt *row, void *context)
{
    Found *found = context;
    found->id = sqlite3_column_int64(row, 0);
    found->has_same_status =
        g_strcmp0((const char *)sqlite3_column_text(row, 1), found->status) == 0;
}

static bool find_series(Store *store, const Run *run, const Result *result, Found *found,
                        GError **error)
{
    const Value *values = VALUES(
        sql_text(result->key->benchmark), sql_text(run->project), sql_text(result->key->variant),
        sql_text(result->key->params), sql_text(result->key->device), sql_text(result->key->metric),
        sql_text(result->key->method), sql_text(result->key->unit),
        result->better ? sql_int(result->better == BETTER_HIGHER) : sql_text(NULL));
    *found = (Found){.status = status_name(result->status)};
    if (!sql_each(
            store,
            "SELECT id, status FROM series WHERE benchmark = ?1 AND project = ?2 AND variant = ?3"
            " AND params = ?4 AND device = ?5 AND metric = ?6 AND method = ?7"
            " AND unit = ?8 AND higher_is_better = coalesce(?9, higher_is_better)",
            values, read_found, found, error)) {
        return false;
    }
    return found->id ||
           sql_each(store,
                    "INSERT INTO series (benchmark, project, variant, params, device, metric,"
                    " method, unit, higher_is_better)"
                    " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, coalesce(?9, 0))"
                    " ON CONFLICT DO UPDATE SET higher_is_better = ?9 RETURNING id, status",
                    values, read_found, found, error);
}

/* Most results are ok and belong to a series that was, which this finds without a query. */
static bool recall_series(Store *store, const Run *run, const Result *result, Found *found,
                          GError **error)
{
    enum { MAX_REMEMBERED = 20000, MAX_KEY = 256 };
    char key[MAX_KEY];
    const char *const names[] = {result->key->benchmark, run->project,        result->key->variant,
                                 result->key->params,    result->key->device, result->key->metric,
                                 result->key->method,    result->key->unit};
    char *end = store->sound_series ? key : NULL;
    for (size_t i = 0; end && i < G_N_ELEMENTS(names); i++) {
        end = memccpy(end, names[i], '\0', (size_t)(key + MAX_KEY - end));
        if (end) {
            end[-1] = i + 1 < G_N_ELEMENTS(names) ? '\xff' : '\0'; /* no byte of UTF-8 */
        }
    }
    const bool is_plain = result->status == STATUS_OK && !result->better;
    const void *id = end && is_plain ? g_hash_table_lookup(store->sound_series, key) : NULL;
    if (id) {
        *found = (Found){.id = (int64_t)GPOINTER_TO_SIZE(id), .has_same_status = true};
        return true;
    }
    if (!find_series(store, run, result, found, error)) {
        return false;
    }
    if (end && !is_plain) {
        g_hash_table_remove(store->sound_series, key);
    } else if (end && found->has_same_status &&
               g_hash_table_size(store->sound_series) < MAX_REMEMBERED) {
        g_hash_table_insert(store->sound_series, g_strdup(key), GSIZE_TO_POINTER(found->id));
    }
    return true;
}

/* Another connection may have renamed a series, or changed its status. */
static bool forget_if_stale(Store *store, GError **error)
{
    const int64_t known = store->data_version;
    if (store->sound_series &&
        !sql_integer(store, "PRAGMA data_version", NULL, &store->data_version, error)) {
        return false;
    }
    if (store->data_version != known) {
        g_hash_table_remove_all(store->sound_series);
    }
    return true;
}

static bool insert_result(Store *store, const Run *run, int64_t run_id, const Result *result,
                          GError **error)
{
    Found series;
    g_autoptr(GBytes) samples =
        result->samples->len
            ? g_bytes_new_static(result->samples->data, result->samples->len * sizeof(double))
            : NULL;
    return recall_series(store, run, result, &series, error) &&
           sql_run(store,
                   "INSERT INTO results (run, series, is_tracked, position, time, status, value,"
                   " low, high, bytes, flops, reason, samples, detail)"
                   " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                   VALUES(sql_int(run_id), sql_int(series.id), sql_int(run->is_tracked),
                          sql_int(run->position), sql_int(run->time),
                          sql_text(status_name(result->status)), sql_real(result->estimate.median),
                          sql_real(result->estimate.low), sql_real(result->estimate.high),
                          sql_real(result->bytes), sql_real(result->flops),
                          sql_text(result->reason), sql_blob(samples), sql_json(result->detail)),
                   error) &&
           (series.has_same_status ||
            sql_run(store,
                    "UPDATE series SET status = " LATEST_RESULT("status", "?1") " WHERE id = ?1",
                    VALUES(sql_int(series.id)), error));
}

static bool insert_run(Store *store, const Run *run, int64_t job, int64_t *id, GError **error)
{
    if (!forget_if_stale(store, error) ||
        !sql_integer(store,
                     "INSERT INTO runs (key, project, commit_id, branch, time, commit_time,"
                     " position, is_tracked, device, job, environment)"
                     " VALUES (?, ?, ?, ?, ?, nullif(?, -1), ?, ?, ?, ?, ?) RETURNING id",
                     VALUES(sql_text(run->id), sql_text(run->project), sql_text(run->commit),
                            sql_text(run->branch), sql_int(run->time), sql_int(run->commit_time),
                            sql_int(run->position), sql_int(run->is_tracked), sql_text(run->device),
                            sql_id(job), sql_json(run->environment)),
                     id, error)) {
        return false;
    }
    const char *benchmark = NULL;
    for (guint i = 0; i < run->results->len; i++) {
        const Result *result = run->results->pdata[i];
        const bool is_first = g_strcmp0(result->key->benchmark, benchmark) != 0;
        benchmark = result->key->benchmark;
        if (!insert_result(store, run, *id, result, error) ||
            (is_first && !sql_run(store,
                                  "UPDATE benchmarks SET last_time = ?3"
                                  " WHERE project = ?1 AND benchmark = ?2 AND last_time < ?3",
                                  VALUES(sql_text(run->project), sql_text(result->key->benchmark),
                                         sql_int(run->time)),
                                  error))) {
            return false;
        }
    }
    return true;
}

bool store_insert_run(Store *store, const Run *run, int64_t job, Receipt *receipt, GError **error)
{
    *receipt = (Receipt){.results = run->results->len};
    if (run->id && !sql_integer(store, "SELECT id FROM runs WHERE key = ?",
                                VALUES(sql_text(run->id)), &receipt->id, error)) {
        return false;
    }
    receipt->is_new = receipt->id == 0;
    return receipt->is_new ? insert_run(store, run, job, &receipt->id, error)
                           : sql_integer(store, "SELECT count(*) FROM results WHERE run = ?",
                                         VALUES(sql_int(receipt->id)), &receipt->results, error);
}

Json *receipt_to_json(const Receipt *receipt)
{
    Json *answer = json_object_new_object();
    json_set_int(answer, "id", receipt->id);
    json_set_flag(answer, "created", receipt->is_new);
    json_set_int(answer, "results", receipt->results);
    return answer;
}

Json *store_add_run(Store *store, Json *document, int64_t job, GError **error)
{
    if (store->relay) {
        return relay_add_run(store, document, error);
    }
    g_autoptr(Run) run = run_from_document(document, error);
    Receipt receipt;
    return run && store_begin(store, error) &&
                   store_end(store, store_insert_run(store, run, job, &receipt, error), error)
               ? receipt_to_json(&receipt)
               : NULL;
}

bool store_prepare_for_ingest(Store *store, GError **error)
{
    store->sound_series = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return sql_script(store, INGEST_PRAGMAS, error);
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

Json *store_list_results_at(Store *store, const char *commit, int64_t run, const char *project,
                            const char *benchmark, GError **error)
{
    return sql_rows(
        store,
        "SELECT r.id, r.run, r.series, runs.commit_id AS \"commit\", " SERIES_NAMES
        ", r.status, r.value, r.low, r.high"
        " FROM runs CROSS JOIN results r ON r.run = runs.id CROSS JOIN series s ON s.id = r.series"
        " WHERE runs.id IN (SELECT ?2 UNION SELECT id FROM runs WHERE commit_id >= ?1 AND "
        "commit_id < ?1 || x'ff')"
        " AND s.project = coalesce(?3, s.project) AND s.benchmark = coalesce(?4, s.benchmark)"
        " AND r.id NOT IN (SELECT result FROM exclusions) ORDER BY r.is_tracked, r.time, r.id",
        VALUES(sql_text(commit), sql_id(run), sql_text(project), sql_text(benchmark)), error);
}

#define SELECT_RUNS                                                                                \
    "SELECT id, key, project, commit_id AS \"commit\", branch, time AS \"time:time\","             \
    " commit_time AS \"commit_time:time\", iif(is_tracked, 'track', 'trial') AS purpose,"          \
    " device, environment AS \"environment:json\", job FROM runs"

Json *store_list_runs(Store *store, const RunFilter *filter, const char *project,
                      const char *device, const char *purpose, Page page, GError **error)
{
    return sql_page(
        store, "id", page,
        SELECT_RUNS
        " WHERE " RUN_MATCHES " AND project = coalesce(?5, project)"
        " AND device = coalesce(?6, device) AND is_tracked = coalesce(?7 = 'track', is_tracked)"
        " AND id < ?8 ORDER BY id DESC LIMIT ?9",
        VALUES(RUN_VALUES(filter), sql_text(project), sql_text(device), sql_text(purpose),
               sql_int(page.cursor ? page.cursor : INT64_MAX), sql_int(page.limit + 1)),
        error);
}

Json *store_get_run(Store *store, int64_t id, GError **error)
{
    g_autoptr(Json) run =
        sql_row(store, "run", SELECT_RUNS " WHERE id = ?", VALUES(sql_int(id)), error);
    Json *results = run ? store_list_results(store, id, false, error) : NULL;
    if (!results) {
        return NULL;
    }
    json_set(run, "results", results);
    return g_steal_pointer(&run);
}
