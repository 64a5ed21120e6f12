#include "store/dump.h"

#include "store/sql.h"

typedef struct {
    const char *name;
    const char *rows; /* those of the moment, if the table only grows; else it is copied */
} Table;

#define LAST(column) "(SELECT " column " FROM frozen_moment)"

static const Table tables[] = {
    {"series", NULL},
    {"jobs", "id <= " LAST("job")},
    {"job_log", "id <= " LAST("line") " AND job <= " LAST("job")},
    {"blobs", "rowid <= " LAST("blob")},
    {"checkpoints", NULL},
    {"campaigns", NULL},
    {"attempts", NULL},
    {"campaign_events", NULL},
    {"regressions", NULL},
    {"regression_cases", NULL},
    {"regression_events", NULL},
    {"annotations", NULL},
    {"exclusions", NULL},
    {"settings", NULL},
    {"predictions", NULL},
    {"joins", NULL},
    {"tunings", NULL},
};

struct Dump {
    Store *store;
    char *benchmark;
    char *device;
    Json *summary;
    int64_t run;
    int64_t result; /* the last of that run that has been read */
};

const char *dump_table_name(size_t table)
{
    return table < G_N_ELEMENTS(tables) ? tables[table].name : NULL;
}

bool dump_has_table(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        if (strcmp(tables[i].name, name) == 0) {
            return true;
        }
    }
    return false;
}

static bool copy_tables(Store *store, bool with_all, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        const char *name = tables[i].name;
        const bool is_needed =
            with_all || strcmp(name, "series") == 0 || strcmp(name, "exclusions") == 0;
        g_autofree char *sql =
            g_strdup_printf("CREATE TEMP TABLE frozen_%s AS SELECT * FROM %s", name, name);
        if (is_needed && !tables[i].rows && !sql_script(store, sql, error)) {
            return false;
        }
    }
    return true;
}

static bool freeze(Store *store, const DumpFilter *filter, bool with_tables, GError **error)
{
    static const char script[] =
        "CREATE TEMP TABLE frozen_moment AS SELECT rewrites, last_run, last_result, last_series,"
        " (SELECT result FROM detector) AS examined, (SELECT max(id) FROM jobs) AS job,"
        " (SELECT max(id) FROM job_log) AS line, (SELECT max(rowid) FROM blobs) AS blob FROM ledger;"
        "CREATE TEMP TABLE frozen_unfinished (id INTEGER PRIMARY KEY);"
        "INSERT INTO frozen_unfinished SELECT id FROM jobs WHERE state IN ('queued', 'running');"
        "CREATE TEMP TABLE frozen_runs (id INTEGER PRIMARY KEY)";
    return sql_script(store, script, error) && copy_tables(store, with_tables, error) &&
           sql_run(
               store,
               "INSERT INTO frozen_runs SELECT id FROM runs WHERE " RUN_MATCHES
               " AND project = coalesce(?5, project) AND id > ?6",
               VALUES(RUN_VALUES(&filter->runs), sql_text(filter->project), sql_int(filter->after)),
               error);
}

Dump *dump_start(Store *store, const DumpFilter *filter, bool with_tables, GError **error)
{
    if (!sql_script(store, "BEGIN", error) || !freeze(store, filter, with_tables, error) ||
        !sql_script(store,
                    "COMMIT; CREATE INDEX temp.series_by_id ON frozen_series (id);"
                    "CREATE INDEX temp.exclusions_by_result ON frozen_exclusions (result)",
                    error)) {
        return NULL;
    }
    Json *summary = sql_row(store, "moment",
                            "SELECT json_object('run', last_run, 'result', last_result, 'series',"
                            " last_series) AS \"last_ids:json\", examined FROM frozen_moment",
                            NULL, error);
    if (!summary) {
        return NULL;
    }
    Dump *dump = g_new(Dump, 1);
    *dump = (Dump){
        .store = store,
        .benchmark = g_strdup(filter->benchmark),
        .device = g_strdup(filter->device),
        .summary = summary,
    };
    return dump;
}

void dump_free(Dump *dump)
{
    g_free(dump->benchmark);
    g_free(dump->device);
    json_object_put(dump->summary);
    g_free(dump);
}

const Json *dump_summary(const Dump *dump)
{
    return dump->summary;
}

/* Asked after the rows were read: if nothing has been rewritten by now, it had not been then. */
static Json *unless_rewritten(const Dump *dump, Json *rows, GError **error)
{
    g_autoptr(Json) owned = rows;
    int64_t is_rewritten;
    if (!rows || !sql_integer(dump->store, "SELECT rewrites != " LAST("rewrites") " FROM ledger",
                              NULL, &is_rewritten, error)) {
        return NULL;
    }
    return is_rewritten ? fail_null(error, ERROR_CONFLICT,
                                    "results were removed or merged during the export; start it "
                                    "again")
                        : g_steal_pointer(&owned);
}

/* A request may hold its sender's environment, a job must never start by itself in the copy, and
 * builds do not travel. */
void dump_make_inert(const char *table, Json *row)
{
    if (strcmp(table, "jobs") == 0) {
        json_set_text(row, "request", "{}");
        if (!json_text_is(row, "state", "done") && !json_text_is(row, "state", "failed")) {
            json_set_text(row, "state", "cancelled");
        }
    } else if (strcmp(table, "checkpoints") == 0) {
        json_set(row, "directory", NULL);
        json_set(row, "built_in", NULL);
    }
}

/* It may have finished since, with runs that are not in the dump. */
static bool rewind_job(Store *store, Json *job, GError **error)
{
    static const char *const ends[] = {"state", "finished", "error", "error_status", "result"};
    int64_t was_unfinished;
    const bool is_read = sql_integer(store, "SELECT ? IN frozen_unfinished",
                                     VALUES(sql_int(json_int(job, "id"))), &was_unfinished, error);
    for (size_t i = 0; was_unfinished && i < G_N_ELEMENTS(ends); i++) {
        json_set(job, ends[i], NULL);
    }
    return is_read;
}

Json *dump_next_rows(Dump *dump, size_t number, int64_t *after, GError **error)
{
    const Table *table = &tables[number];
    g_autofree char *sql = g_strdup_printf(
        "SELECT rowid AS rowid, * FROM %s%s WHERE rowid > ? AND %s ORDER BY 1 LIMIT 16",
        table->rows ? "" : "frozen_", table->name, table->rows ? table->rows : "true");
    g_autoptr(Json) rows =
        sql_rows(dump->store, g_intern_string(sql), VALUES(sql_int(*after)), error);
    JSON_EACH (row, rows) {
        *after = json_int(row, "rowid");
        json_object_object_del(row, "rowid");
        if (strcmp(table->name, "jobs") == 0 && !rewind_job(dump->store, row, error)) {
            return NULL;
        }
        dump_make_inert(table->name, row);
    }
    return unless_rewritten(dump, g_steal_pointer(&rows), error);
}

Json *dump_next_run(Dump *dump, GError **error)
{
    Json *runs = sql_rows(
        dump->store,
        "SELECT id AS run, key AS id, project, commit_id AS \"commit\", branch,"
        " time AS \"time:time\","
        " commit_time AS \"commit_time:time\", position AS \"order_time:time\", device, job,"
        " iif(is_tracked, 'track', 'trial') AS purpose, environment AS \"environment:json\""
        " FROM runs WHERE runs.id = (SELECT min(id) FROM frozen_runs WHERE id > ?)",
        VALUES(sql_int(dump->run)), error);
    if (json_length(runs) > 0) {
        dump->run = json_int(json_at(runs, 0), "run");
        dump->result = 0;
    }
    return unless_rewritten(dump, runs, error);
}

enum { RESULTS_AT_ONCE = 256, BYTES_AT_ONCE = 256 << 10 };

typedef struct {
    int64_t last;
    int64_t bytes;
    int taken;
    int seen;
} Portion;

static void add_to_portion(sqlite3_stmt *row, void *context)
{
    Portion *portion = context;
    portion->seen++;
    if (portion->bytes < BYTES_AT_ONCE) {
        portion->last = sqlite3_column_int64(row, 0);
        portion->bytes += sqlite3_column_int64(row, 1);
        portion->taken++;
    }
}

Json *dump_next_results(Dump *dump, bool *is_last, GError **error)
{
#define FROZEN_RESULTS RESULTS_FROM("frozen_series", "frozen_exclusions")
    Portion portion = {.last = dump->result};
    if (!sql_each(dump->store,
                  "SELECT id, length(samples) FROM results WHERE run = ? AND id > ? ORDER BY id"
                  " LIMIT ?",
                  VALUES(sql_int(dump->run), sql_int(dump->result), sql_int(RESULTS_AT_ONCE)),
                  add_to_portion, &portion, error)) {
        return NULL;
    }
    Json *results =
        sql_rows(dump->store,
                 FROZEN_RESULTS " WHERE r.run = ?1 AND r.id > ?3 AND r.id <= ?4"
                                " AND s.benchmark = coalesce(?5, s.benchmark)"
                                " AND s.device = coalesce(?6, s.device) ORDER BY r.id",
                 VALUES(sql_int(dump->run), sql_int(true), sql_int(dump->result),
                        sql_int(portion.last), sql_text(dump->benchmark), sql_text(dump->device)),
                 error);
    dump->result = portion.last;
    *is_last = portion.taken == portion.seen && portion.seen < RESULTS_AT_ONCE;
    return unless_rewritten(dump, results, error);
}
