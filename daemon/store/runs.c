#include "store/runs.h"

#include "store/commits.h"
#include "store/rows.h"

/* One that an import has made becomes everybody's, whatever happens to the import. */
static bool admit(Store *store, Series *series, GError **error)
{
    series->is_new = true;
    return sql_run(store, "DELETE FROM pending_series WHERE id = ?", VALUES(sql_int(series->id)),
                   error);
}

static bool find_series(Store *store, const SeriesKey *key, Series *series, GError **error)
{
    enum { MAX_REMEMBERED = 20000 };
    const Series *known =
        store->passing_series ? g_hash_table_lookup(store->passing_series, key) : NULL;
    if (known) {
        *series = *known;
        return true;
    }
    if (!rows_find_series(store, key, series, error)) {
        return false;
    }
    if (!series->id) {
        return rows_add_series(store, key, false, series, error);
    }
    if (series->is_pending) {
        return admit(store, series, error);
    }
    if (series->status == STATUS_OK && series->is_tracked && store->passing_series &&
        g_hash_table_size(store->passing_series) < MAX_REMEMBERED) {
        g_hash_table_insert(store->passing_series, series_key_copy(key),
                            g_memdup2(series, sizeof *series));
    }
    return true;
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

typedef struct {
    const Run *run;
    Place place;
    bool starts_tracking; /* some series */
} Insertion;

static bool insert_result(Store *store, Insertion *insertion, const Result *result, GError **error)
{
    const Run *run = insertion->run;
    SeriesKey key = *result->key;
    key.project = run->project;
    Series series;
    if (!find_series(store, &key, &series, error) ||
        !rows_add_result(store, run, &insertion->place, series.id, result, error)) {
        return false;
    }
    insertion->place.result++;
    insertion->starts_tracking |= run->is_tracked && !series.is_tracked;
    const bool turns = rows_decides_direction(&series, run, result) &&
                       (result->better == BETTER_HIGHER) != series.is_higher_better;
    const bool has_other_status = result->status != series.status;
    if (store->passing_series && (turns || has_other_status)) {
        g_hash_table_remove(store->passing_series, &key);
    }
    return (!turns ||
            sql_run(store, "UPDATE main.series SET higher_is_better = ? WHERE id = ?",
                    VALUES(sql_int(!series.is_higher_better), sql_int(series.id)), error)) &&
           (!has_other_status || store_refresh_status(store, series.id, error));
}

/* An import that has the same run may still fail, so this copy is the one to keep. */
static bool displace_pending_run(Store *store, const char *key, GError **error)
{
    static const char *const statements[] = {
        "UPDATE pending_import SET runs = runs - 1,"
        " results = results - (SELECT count(*) FROM main.results WHERE run = ?1)",
        "DELETE FROM main.results WHERE run = ?1",
        "DELETE FROM main.runs WHERE id = ?1",
        NULL,
    };
    int64_t id;
    return sql_integer(store, "SELECT id FROM main.runs WHERE key = ?", VALUES(sql_text(key)), &id,
                       error) &&
           (!id || sql_run_all(store, statements, VALUES(sql_int(id)), error));
}

static bool insert_run(Store *store, const Run *run, int64_t job, int64_t *id, GError **error)
{
    Insertion insertion = {.run = run, .place.position = run_position(run, g_get_real_time())};
    if (!forget_if_stale(store, error) ||
        (run->id && !displace_pending_run(store, run->id, error)) ||
        !rows_take_ids(store, run, &insertion.place, error) ||
        !rows_add_run(store, run, &insertion.place, job, error) ||
        (run->commit && !store_unify_commit(store, run->project, run->commit, error))) {
        return false;
    }
    *id = insertion.place.run;
    const char *benchmark = NULL;
    EACH (const Result, result, run->results) {
        const bool is_first = g_strcmp0(result->key->benchmark, benchmark) != 0;
        benchmark = result->key->benchmark;
        if (!insert_result(store, &insertion, result, error) ||
            (is_first &&
             !rows_note_time(store, run->project, benchmark, run->time, run->is_tracked, error))) {
            return false;
        }
    }
    return sql_run(store, "UPDATE ledger SET runs = runs + 1, results = results + ?",
                   VALUES(sql_int(run->results->len)), error) &&
           (!insertion.starts_tracking || store_refresh_failing(store, *id, error));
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

typedef struct {
    const Run *run;
    int64_t job;
    Receipt receipt;
} Addition;

static bool add_run(Store *store, void *context, GError **error)
{
    Addition *addition = context;
    return store_insert_run(store, addition->run, addition->job, &addition->receipt, error);
}

Json *store_add_run(Store *store, Json *document, int64_t job, GError **error)
{
    g_autoptr(Run) run = run_from_own_document(document, error);
    Addition addition = {.run = run, .job = job};
    return run && store_insist(store, add_run, &addition, error)
               ? receipt_to_json(&addition.receipt)
               : NULL;
}

bool store_prepare_for_ingest(Store *store, GError **error)
{
    store->passing_series =
        g_hash_table_new_full(series_key_hash, series_key_equal, g_free, g_free);
    store->log_pages = INGEST_LOG_PAGES;
    return sql_script(store, INGEST_PRAGMAS, error);
}

#define SELECT_RESULTS RESULTS_FROM("series", "exclusions")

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

Json *store_list_runs_of_job(Store *store, int64_t job, GError **error)
{
    return sql_rows(store, SELECT_RUNS " WHERE job = ? ORDER BY id", VALUES(sql_int(job)), error);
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
