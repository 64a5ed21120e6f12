#include "store/rows.h"

static void read_series(sqlite3_stmt *row, void *series)
{
    *(Series *)series = (Series){
        .id = sqlite3_column_int64(row, 0),
        .status = status_from_name((const char *)sqlite3_column_text(row, 1)),
        .is_higher_better = sqlite3_column_int(row, 2),
        .is_tracked = sqlite3_column_int(row, 3),
        .is_pending = sqlite3_column_int(row, 4),
    };
}

bool rows_find_series(Store *store, const SeriesKey *key, Series *series, GError **error)
{
#define IS_TRACKED HAS_TRACKED("s.id")
    *series = (Series){0};
    return sql_each(store,
                    "SELECT id, status, higher_is_better, " IS_TRACKED ", id IN pending_series"
                    " FROM main.series s WHERE (" KEY_COLUMNS ") = (" KEY_MARKS ")",
                    VALUES(KEY_VALUES(key)), read_series, series, error);
}

#define LAST_ID(column, table) "max(" column ", (SELECT coalesce(max(id), 0) FROM main." table "))"

bool rows_add_series(Store *store, const SeriesKey *key, bool is_pending, Series *series,
                     GError **error)
{
    *series = (Series){.status = STATUS_OK, .is_new = true, .is_pending = is_pending};
    return sql_run(store, "UPDATE ledger SET last_series = 1 + " LAST_ID("last_series", "series"),
                   NULL, error) &&
           sql_integer(store, "SELECT last_series FROM ledger", NULL, &series->id, error) &&
           (!is_pending || sql_run(store, "INSERT INTO pending_series VALUES (?)",
                                   VALUES(sql_int(series->id)), error)) &&
           sql_run(store,
                   "INSERT INTO main.series (" KEY_COLUMNS ", higher_is_better, id)"
                   " VALUES (" KEY_MARKS ", 0, ?9)",
                   VALUES(KEY_VALUES(key), sql_int(series->id)), error);
}

/* Only tracked results decide in a series that has any. */
bool rows_decides_direction(const Series *series, const Run *run, const Result *result)
{
    const bool is_stated = result_stated_better(result) != BETTER_UNSTATED;
    const bool is_first = !series->is_tracked && (run->is_tracked || series->is_new);
    return is_first || (is_stated && (run->is_tracked || !series->is_tracked));
}

static void read_ids(sqlite3_stmt *row, void *context)
{
    Place *place = context;
    if (!place->run) {
        place->run = sqlite3_column_int64(row, 0) + 1;
    }
    place->result = sqlite3_column_int64(row, 1) + 1;
}

bool rows_take_ids(Store *store, const Run *run, Place *place, GError **error)
{
#define LAST_RUN LAST_ID("last_run", "runs")
#define LAST_RESULT LAST_ID("last_result", "results")
    return sql_each(store, "SELECT " LAST_RUN ", " LAST_RESULT " FROM ledger", NULL, read_ids,
                    place, error) &&
           sql_run(store, "UPDATE ledger SET last_run = max(last_run, ?), last_result = ?",
                   VALUES(sql_int(place->run), sql_int(place->result + run->results->len - 1)),
                   error);
}

bool rows_add_run(Store *store, const Run *run, const Place *place, int64_t job, GError **error)
{
    return sql_run(store,
                   "INSERT INTO main.runs (id, key, project, commit_id, branch, time, commit_time,"
                   " position, is_tracked, device, job, environment)"
                   " VALUES (?, ?, ?, ?, ?, ?, nullif(?, -1), ?, ?, ?, ?, ?)",
                   VALUES(sql_int(place->run), sql_text(run->id), sql_text(run->project),
                          sql_text(run->commit), sql_text(run->branch), sql_int(run->time),
                          sql_int(run->commit_time), sql_int(place->position),
                          sql_int(run->is_tracked), sql_text(run->device), sql_id(job),
                          sql_json(run->environment)),
                   error);
}

bool rows_add_result(Store *store, const Run *run, const Place *place, int64_t series,
                     const Result *result, GError **error)
{
    g_autoptr(GBytes) samples =
        result->samples->len
            ? g_bytes_new_static(result->samples->data, result->samples->len * sizeof(double))
            : NULL;
    return sql_run(store,
                   "INSERT INTO main.results (id, run, series, is_tracked, position, time, status,"
                   " value, low, high, bytes, flops, arithmetic, reason, samples, detail)"
                   " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                   VALUES(sql_int(place->result), sql_int(place->run), sql_int(series),
                          sql_int(run->is_tracked), sql_int(place->position), sql_int(run->time),
                          sql_text(status_name(result->status)), sql_real(result->estimate.median),
                          sql_real(result->estimate.low), sql_real(result->estimate.high),
                          sql_real(result->bytes), sql_real(result->flops),
                          sql_text(arithmetic_name(result->arithmetic)), sql_text(result->reason),
                          sql_blob(samples), sql_json(result->detail)),
                   error);
}

/* A trial must not make a benchmark whose nights have stopped look fresh. */
bool rows_note_time(Store *store, const char *project, const char *benchmark, int64_t time,
                    bool is_tracked, GError **error)
{
#define NOTE_TIME                                                                                  \
    "UPDATE benchmarks SET last_time = ?3 WHERE project = ?1 AND benchmark = ?2"                   \
    " AND last_time < ?3"
#define HAS_ONLY_TRIALS                                                                            \
    "NOT EXISTS (SELECT 1 FROM series s WHERE benchmark = ?2 AND project = ?1 AND " IS_TRACKED ")"
    return sql_run(store, is_tracked ? NOTE_TIME : NOTE_TIME " AND " HAS_ONLY_TRIALS,
                   VALUES(sql_text(project), sql_text(benchmark), sql_int(time)), error);
}
