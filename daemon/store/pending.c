#include "store/pending.h"

#include "store/commits.h"
#include "store/rows.h"
#include "store/series.h"

bool pending_read_state(Store *store, PendingState *state, GError **error)
{
    int64_t number;
    const bool is_read =
        sql_integer(store, "SELECT iif(is_published, ?, ?) FROM pending_import",
                    VALUES(sql_int(PENDING_PUBLISHED), sql_int(PENDING_HIDDEN)), &number, error);
    *state = (PendingState)number;
    return is_read;
}

/* Does one row of a table of work, and removes it from there. */
typedef bool Step(Store *store, const Json *row, GError **error);

static bool work_through(Store *store, const char *next_rows, Step *step, GError **error)
{
    for (;;) {
        g_autoptr(Json) rows = sql_rows(store, next_rows, NULL, error);
        if (json_length(rows) == 0) {
            return rows != NULL;
        }
        JSON_EACH (row, rows) {
            if (!step(store, row, error) || !store_take_turns(store, error)) {
                return false;
            }
        }
    }
}

#define SOME(table) "SELECT * FROM " table " LIMIT 256"

static Value id_of(const Json *row)
{
    return sql_int(json_int(row, "id"));
}

static bool undo_run(Store *store, const Json *row, GError **error)
{
    static const char *const statements[] = {
        "DELETE FROM main.results WHERE run = ?",
        "DELETE FROM main.runs WHERE id = ?",
        "DELETE FROM pending_runs WHERE id = ?",
        NULL,
    };
    return sql_run_all(store, statements, VALUES(id_of(row)), error);
}

/* Another writer may have admitted it since the row was read. */
static bool undo_series(Store *store, const Json *row, GError **error)
{
    static const char *const statements[] = {
        "DELETE FROM main.series WHERE id = ? AND id IN pending_series",
        "DELETE FROM pending_series WHERE id = ?",
        NULL,
    };
    return sql_run_all(store, statements, VALUES(id_of(row)), error);
}

static bool undo(Store *store, GError **error)
{
    return work_through(store, SOME("pending_runs"), undo_run, error) &&
           work_through(store, SOME("pending_series"), undo_series, error) &&
           sql_script(store, "DELETE FROM pending_effects; DELETE FROM pending_import", error);
}

bool pending_publish(Store *store, GError **error)
{
    return sql_script(store,
                      "UPDATE pending_import SET is_published = true;"
                      "UPDATE main.series AS s SET higher_is_better = e.higher_is_better FROM"
                      " pending_effects e WHERE id = e.series"
                      " AND s.higher_is_better != e.higher_is_better;"
                      "UPDATE ledger SET runs = ledger.runs + i.runs,"
                      " results = ledger.results + i.results FROM pending_import i",
                      error) &&
           store_refresh_failing(store, 0, error);
}

static bool admit_series(Store *store, const Json *row, GError **error)
{
    return sql_run(store, "DELETE FROM pending_series WHERE id = ?", VALUES(id_of(row)), error);
}

static bool note_time(Store *store, const Json *effect, bool is_tracked, GError **error)
{
    const char *key = is_tracked ? "last_tracked" : "last_trial";
    return !json_get(effect, key) ||
           rows_note_time(store, json_text(effect, "project"), json_text(effect, "benchmark"),
                          json_int(effect, key), is_tracked, error);
}

static bool apply_effect(Store *store, const Json *effect, GError **error)
{
    const int64_t id = json_int(effect, "id");
    int64_t may_change_status;
    return sql_integer(store, "SELECT ? OR status != ? FROM main.series WHERE id = ?",
                       VALUES(sql_int(json_int(effect, "has_failure")),
                              sql_text(status_name(STATUS_OK)), sql_int(id)),
                       &may_change_status, error) &&
           sql_run(store, "DELETE FROM pending_effects WHERE series = ?", VALUES(sql_int(id)),
                   error) &&
           note_time(store, effect, true, error) && note_time(store, effect, false, error) &&
           (!may_change_status || store_refresh_status(store, id, error));
}

/* A run is missing if another writer's copy has displaced it. */
static bool announce_run(Store *store, const Json *row, GError **error)
{
    static const char *const statements[] = {
        "INSERT INTO changes (kind, subject) SELECT 'run', id FROM main.runs WHERE id = ?",
        "DELETE FROM pending_runs WHERE id = ?",
        NULL,
    };
    const char *commit = json_text(row, "commit_id");
    return sql_run_all(store, statements, VALUES(id_of(row)), error) &&
           (!commit || store_unify_commit(store, json_text(row, "project"), commit, error));
}

bool pending_settle(Store *store, GError **error)
{
    static const char effects[] = "SELECT e.*, s.id, s.project, s.benchmark FROM pending_effects e"
                                  " CROSS JOIN main.series s ON s.id = e.series LIMIT 256";
    static const char runs[] = "SELECT p.id, project, commit_id FROM pending_runs p"
                               " LEFT JOIN main.runs USING (id) ORDER BY p.id LIMIT 256";
    return work_through(store, SOME("pending_series"), admit_series, error) &&
           work_through(store, effects, apply_effect, error) &&
           work_through(store, runs, announce_run, error) &&
           sql_script(store, "DELETE FROM pending_effects; DELETE FROM pending_import", error);
}

bool pending_resolve(Store *store, GError **error)
{
    PendingState state;
    if (!pending_read_state(store, &state, error)) {
        return false;
    }
    if (state == PENDING_NONE) {
        return true;
    }
    bool (*finish)(Store *, GError **) = state == PENDING_HIDDEN ? undo : pending_settle;
    return store_begin(store, error) && store_end(store, finish(store, error), error);
}
