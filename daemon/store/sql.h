/*
 * Runs statements, for the other files of the store. `sql` must be a constant: it is prepared once.
 *
 * A row becomes an object with a member for each column. A suffix on the column's name converts it:
 * "x:json", "x:flag", "x:time", "x:doubles", or ":merge" to add the members of a JSON object.
 * Any other blob becomes {"base64"}.
 *
 * `runs`, `results` and `series` are views, which leave out an import that is not published yet.
 * The tables, for writing, are `main.runs`, `main.results` and `main.series`.
 */
#ifndef WARPTREND_STORE_SQL_H
#define WARPTREND_STORE_SQL_H

#include "model/status.h"
#include "store/store.h"

#include <sqlite3.h>

/* How long a connection waits for another. */
typedef struct {
    int64_t time;
    GCancellable *until; /* if set, at least until this is cancelled */
} Patience;

struct Store {
    sqlite3 *db;
    GHashTable *statements;
    struct Lease *lease;
    GHashTable
        *passing_series;  /* of the ingesting connection, by SeriesKey: tracked ones that are ok */
    int64_t data_version; /* for which they hold */
    int depth;            /* of transactions */
    bool withholds_source;
    int log_file;  /* a descriptor, if it defers its syncs; else -1 */
    int log_pages; /* from that many in the write-ahead log, a commit is followed by a checkpoint */
    int next_restart; /* and from that many it waits for readers, so that the log can start over */
    int64_t turn_start; /* when the outermost began, or last let others in */
    int64_t wait_start; /* of the present wait for another writer */
    Patience patience;
    bool (*is_abandoned)(void *context);
    void *abandoned_context;
    Json *unwritten_log; /* a job's lines that found the database busy */
};

typedef struct {
    enum { VALUE_END, VALUE_NULL, VALUE_INT, VALUE_REAL, VALUE_TEXT, VALUE_BLOB } type;
    int64_t integer;
    double real;
    const char *text;
    GBytes *blob;
} Value;

/* NaN and NULL are stored as NULL, and so is an id of 0. */
Value sql_int(int64_t integer);
Value sql_id(int64_t id);
Value sql_real(double real);
Value sql_text(const char *text);
Value sql_json(Json *json);
Value sql_blob(GBytes *blob);

#define VALUES(...) ((const Value[]){__VA_ARGS__, {.type = VALUE_END}})

/* `values` may be NULL. */
bool sql_run(Store *store, const char *sql, const Value *values, GError **error);
Json *sql_rows(Store *store, const char *sql, const Value *values, GError **error);

/* The first row; without one, the error is that there is no such `what`. */
Json *sql_row(Store *store, const char *what, const char *sql, const Value *values, GError **error);

/* The first column of the first row; 0 without one. */
bool sql_integer(Store *store, const char *sql, const Value *values, int64_t *integer,
                 GError **error);
GBytes *sql_bytes(Store *store, const char *what, const char *sql, const Value *values,
                  GError **error);

/* {"items", "next"}, from a query for `page.limit + 1` rows whose cursor is the member `key`. */
Json *sql_page(Store *store, const char *key, Page page, const char *sql, const Value *values,
               GError **error);

/* Statements that take the same values, up to NULL. */
bool sql_run_all(Store *store, const char *const *statements, const Value *values, GError **error);

/* Any number of statements, prepared each time. */
bool sql_script(Store *store, const char *script, GError **error);

/* For rows that are too many to be worth objects. */
typedef void (*RowReader)(sqlite3_stmt *statement, void *context);
bool sql_each(Store *store, const char *sql, const Value *values, RowReader read, void *context,
              GError **error);

/* NaN for NULL. */
double sql_number_at(sqlite3_stmt *row, int column);

/* Of a row of `runs`. */
#define METHOD_VERSION "coalesce(CAST(runs.environment ->> 'method_version' AS INTEGER), 1)"

/* The columns that name the series `s`. */
#define SERIES_NAMES                                                                               \
    "s.project, s.benchmark, s.variant, s.params AS \"params:json\", s.device, s.metric,"          \
    " s.method, s.unit, s.higher_is_better AS \"higher_is_better:flag\""

/* The same as sql_page, for printing only, from rows of a cursor and an item that is JSON already.
 */
Json *sql_printed_page(Store *store, Page page, const char *sql, const Value *values,
                       GError **error);

/* The result `r` and its row in `runs`, as JSON. Points are too many to be worth objects. */
#define POINT                                                                                                              \
    "json_fill('{\"result\":?,\"run\":?,\"time\":?,\"commit\":?,\"branch\":?,\"purpose\":?,"                               \
    "\"status\":?,\"value\":?,\"low\":?,\"high\":?,\"reason\":?,\"excluded\":?,\"bytes\":?}',"                             \
    " r.id, r.run, time_text(r.time), runs.commit_id, runs.branch,"                                                        \
    " iif(r.is_tracked, 'track', 'trial'), r.status, r.value, r.low, r.high,"                                              \
    " iif(r.reason IS NULL, NULL, shown_reason(r.reason, r.status)), (SELECT reason FROM exclusions WHERE result = r.id)," \
    " r.bytes)"

/* Results `r` in full, from those tables. The second value says whether with their samples. */
#define RESULTS_FROM(series, exclusions)                                                           \
    "SELECT r.id, r.run, r.series, " SERIES_NAMES ", r.status, r.reason, r.value, r.low,"          \
    " r.high, r.bytes, r.flops, r.detail AS \":merge\","                                           \
    " iif(r.arithmetic IS NULL, NULL, json_object('arithmetic', r.arithmetic)) AS \":merge\","     \
    " (SELECT reason FROM " exclusions " WHERE result = r.id) AS excluded,"                        \
    " iif(?2, r.samples, NULL) AS \"samples:doubles\""                                             \
    " FROM results r CROSS JOIN " series " s ON s.id = r.series"

#define IS_INCLUDED(result) "NOT EXISTS (SELECT 1 FROM exclusions WHERE result = " result ")"

/* Whether a result says anything of the code that was to be measured. */
#define IS_TELLING(result)                                                                         \
    "(" result ".status != 'disturbed' AND (" result ".status != 'skipped'"                        \
    " OR instr(coalesce(" result ".reason, ''), '" TOO_FEW_GPUS "') != 1))"

#define FIRST_STATE(regression)                                                                    \
    "(SELECT state FROM regression_events WHERE regression = " regression " ORDER BY id)"

#define HAS_TRACKED(id) "EXISTS (SELECT 1 FROM results WHERE series = " id " AND is_tracked = 1)"

/* Of a series' last included result, among those that are tracked or among its trials. */
#define LATEST_RESULT(column, series, is_tracked)                                                  \
    "(SELECT l." column " FROM results l WHERE l.series = " series                                 \
    " AND l.is_tracked = " is_tracked                                                              \
    " AND " IS_INCLUDED("l.id") " ORDER BY l.position DESC, l.time DESC, l.id DESC LIMIT 1)"

/* A RunFilter on `runs`, which takes the first four values. */
#define RUN_MATCHES                                                                                \
    "(?1 IS NULL OR runs.branch = ?1) AND (?2 IS NULL OR instr(runs.commit_id, ?2) = 1)"           \
    " AND runs.time >= ?3 AND (?4 IS NULL OR runs.time < ?4)"
#define RUN_VALUES(filter)                                                                         \
    sql_text((filter)->branch), sql_text((filter)->commit), sql_int((filter)->since),              \
        sql_id((filter)->until)

/* A SeriesKey, which takes the first eight values. */
#define KEY_COLUMNS "project, benchmark, variant, params, device, metric, method, unit"
#define KEY_MARKS "?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8"
#define KEY_VALUES(key)                                                                            \
    sql_text((key)->project), sql_text((key)->benchmark), sql_text((key)->variant),                \
        sql_text((key)->params), sql_text((key)->device), sql_text((key)->metric),                 \
        sql_text((key)->method), sql_text((key)->unit)

/* Has a connection wait for other writers, for as long as its `patience` says. */
bool sql_learn_to_wait(Store *store);

/* Shortens its patience, and answers what to set it back to. */
Patience sql_hurry(Store *store, int64_t time);

/* Has a connection keep the write-ahead log short. */
void sql_tend_log(Store *store);

/* Whether to try again after that failure, which it then clears. It pauses first. */
bool sql_outwaits_full_disk(Store *store, GError **failure);

/* Adds the functions of store/functions.c to a connection. */
bool sql_add_functions(Store *store);

/* A bare connection. */
Store *store_connect(const char *path, GError **error);

#endif
