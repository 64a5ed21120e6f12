#include "store/runs.h"

#include "store/commits.h"
#include "store/relay_client.h"
#include "store/sql.h"

typedef struct {
    int64_t id;
    Status status;
    bool is_higher_better;
    bool is_tracked; /* it has a tracked result */
    bool is_new;
} Series;

static void read_series(sqlite3_stmt *row, void *series)
{
    *(Series *)series = (Series){
        .id = sqlite3_column_int64(row, 0),
        .status = status_from_name((const char *)sqlite3_column_text(row, 1)),
        .is_higher_better = sqlite3_column_int(row, 2),
        .is_tracked = sqlite3_column_int(row, 3),
        .is_new = sqlite3_column_int(row, 4),
    };
}

static bool find_series(Store *store, const SeriesKey *key, Series *series, GError **error)
{
    const Series *known =
        store->passing_series ? g_hash_table_lookup(store->passing_series, key) : NULL;
    *series = known ? *known : (Series){0};
    if (!known &&
        !sql_each(store,
                  "SELECT id, status, higher_is_better, " HAS_TRACKED(
                      "s.id") ", false FROM series s WHERE (" KEY_COLUMNS ") = (" KEY_MARKS ")",
                  VALUES(KEY_VALUES(key)), read_series, series, error)) {
        return false;
    }
    enum { MAX_REMEMBERED = 20000 };
    if (!known && series->status == STATUS_OK && series->is_tracked && store->passing_series &&
        g_hash_table_size(store->passing_series) < MAX_REMEMBERED) {
        g_hash_table_insert(store->passing_series, series_key_copy(key),
                            g_memdup2(series, sizeof *series));
    }
    return series->id ||
           sql_each(store,
                    "INSERT INTO series (" KEY_COLUMNS ", higher_is_better)"
                    " VALUES (" KEY_MARKS ", 0) RETURNING id, status, false, false, true",
                    VALUES(KEY_VALUES(key)), read_series, series, error);
}

/* Another connection may have renamed a series, or changed its status. */
static bool forget_if_stale(Store *store, GError **error)
{
    const int64_t known = store->data_version;
    if (store->passing_series &&
        !sql_integer(store, "PRAGMA data_version", NULL, &store->data_version, error)) {
        return false;
    }
    if (store->data_version != known) {
        g_hash_table_remove_all(store->passing_series);
    }
    return true;
}

/* Only tracked results decide which way is better in a series that has any. */
static bool is_higher_better(const Series *series, const Run *run, const Result *result)
{
    const bool is_stated = result_stated_better(result) != BETTER_UNSTATED;
    const bool is_first = !series->is_tracked && (run->is_tracked || series->is_new);
    const bool decides = is_first || (is_stated && (run->is_tracked || !series->is_tracked));
    return decides ? result->better == BETTER_HIGHER : series->is_higher_better;
}

typedef struct {
    const Run *run;
    int64_t id;
    int64_t position;
    bool starts_tracking; /* some series */
} Insertion;

static bool insert_result(Store *store, Insertion *insertion, const Result *result, GError **error)
{
    const Run *run = insertion->run;
    SeriesKey key = *result->key;
    key.project = run->project;
    Series series;
    g_autoptr(GBytes) samples =
        result->samples->len
            ? g_bytes_new_static(result->samples->data, result->samples->len * sizeof(double))
            : NULL;
    if (!find_series(store, &key, &series, error) ||
        !sql_run(store,
                 "INSERT INTO results (run, series, is_tracked, position, time, status, value,"
                 " low, high, bytes, flops, reason, samples, detail)"
                 " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                 VALUES(sql_int(insertion->id), sql_int(series.id), sql_int(run->is_tracked),
                        sql_int(insertion->position), sql_int(run->time),
                        sql_text(status_name(result->status)), sql_real(result->estimate.median),
                        sql_real(result->estimate.low), sql_real(result->estimate.high),
                        sql_real(result->bytes), sql_real(result->flops), sql_text(result->reason),
                        sql_blob(samples), sql_json(result->detail)),
                 error)) {
        return false;
    }
    insertion->starts_tracking |= run->is_tracked && !series.is_tracked;
    const bool turns = is_higher_better(&series, run, result) != series.is_higher_better;
    const bool has_other_status = result->status != series.status;
    if (store->passing_series && (turns || has_other_status)) {
        g_hash_table_remove(store->passing_series, &key);
    }
    return (!turns ||
            sql_run(store, "UPDATE series SET higher_is_better = ? WHERE id = ?",
                    VALUES(sql_int(!series.is_higher_better), sql_int(series.id)), error)) &&
           (!has_other_status || store_refresh_status(store, series.id, error));
}

/* A trial must not make a benchmark whose nights have stopped look fresh. */
static bool note_time(Store *store, const Run *run, const char *benchmark, GError **error)
{
#define NOTE_TIME                                                                                  \
    "UPDATE benchmarks SET last_time = ?3 WHERE project = ?1 AND benchmark = ?2"                   \
    " AND last_time < ?3"
    return sql_run(store,
                   run->is_tracked ? NOTE_TIME
                                   : NOTE_TIME
                       " AND NOT EXISTS (SELECT 1 FROM series s WHERE"
                       " benchmark = ?2 AND project = ?1 AND " HAS_TRACKED("s.id") ")",
                   VALUES(sql_text(run->project), sql_text(benchmark), sql_int(run->time)), error);
}

static bool insert_run(Store *store, const Run *run, int64_t job, int64_t *id, GError **error)
{
    Insertion insertion = {.run = run, .position = run_position(run, g_get_real_time())};
    if (!forget_if_stale(store, error) ||
        !sql_run(store,
                 "INSERT INTO runs (key, project, commit_id, branch, time, commit_time,"
                 " position, is_tracked, device, job, environment)"
                 " VALUES (?, ?, ?, ?, ?, nullif(?, -1), ?, ?, ?, ?, ?)",
                 VALUES(sql_text(run->id), sql_text(run->project), sql_text(run->commit),
                        sql_text(run->branch), sql_int(run->time), sql_int(run->commit_time),
                        sql_int(insertion.position), sql_int(run->is_tracked),
                        sql_text(run->device), sql_id(job), sql_json(run->environment)),
                 error)) {
        return false;
    }
    insertion.id = sqlite3_last_insert_rowid(store->db);
    *id = insertion.id;
    if (run->commit && !store_unify_commit(store, run->project, run->commit, error)) {
        return false;
    }
    const char *benchmark = NULL;
    EACH (const Result, result, run->results) {
        const bool is_first = g_strcmp0(result->key->benchmark, benchmark) != 0;
        benchmark = result->key->benchmark;
        if (!insert_result(store, &insertion, result, error) ||
            (is_first && !note_time(store, run, benchmark, error))) {
            return false;
        }
    }
    return !insertion.starts_tracking || store_refresh_failing(store, *id, error);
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
    g_autoptr(Run) run = run_from_own_document(document, error);
    Receipt receipt;
    return run && store_begin(store, error) &&
                   store_end(store, store_insert_run(store, run, job, &receipt, error), error)
               ? receipt_to_json(&receipt)
               : NULL;
}

bool store_prepare_for_ingest(Store *store, GError **error)
{
    store->passing_series =
        g_hash_table_new_full(series_key_hash, series_key_equal, g_free, g_free);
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
        " WHERE runs.id IN (SELECT ?2 UNION SELECT id FROM runs WHERE commit_id >= ?1"
        " AND commit_id < ?1 || x'ff')"
        " AND s.project = coalesce(?3, s.project) AND s.benchmark = coalesce(?4, s.benchmark)"
        " AND " IS_INCLUDED("r.id") " ORDER BY r.is_tracked, r.time, r.id",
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
