#include "store/regressions.h"

#include "store/sql.h"

#define IS_OPEN "state IN ('suspected', 'confirmed', 'acknowledged')"

#define REGRESSION_COLUMNS                                                                         \
    "g.id, g.project, g.branch, g.kind, g.state, g.commit_id AS \"commit\", g.last_good,"          \
    " g.first_bad, g.time AS \"time:time\", g.created AS \"created:time\", g.watch,"               \
    " g.is_announced AS \"announced:flag\", g.evidence ->> 'subject' AS subject,"                  \
    " (SELECT json_group_array(series) FROM regression_cases WHERE regression = g.id)"             \
    " AS \"series:json\""

static bool add_event(Store *store, int64_t id, const char *state, const char *author,
                      const char *note, GError **error)
{
    return sql_run(store,
                   "INSERT INTO regression_events (regression, time, state, author, note)"
                   " VALUES (?, ?, ?, ?, ?)",
                   VALUES(sql_int(id), sql_int(g_get_real_time()), sql_text(state),
                          sql_text(author), sql_text(note)),
                   error);
}

static bool find_or_start(Store *store, const Movement *movement, int64_t *id, GError **error)
{
    if (!sql_integer(
            store,
            "SELECT id FROM regressions WHERE place = ?1 AND kind = ?2 AND branch IS ?3"
            " AND state != 'fixed' AND (state != 'suspected' OR NOT ?5) AND project ="
            " (SELECT project FROM results r JOIN runs ON runs.id = r.run WHERE r.id = ?4)",
            VALUES(sql_text(movement->place), sql_text(movement->kind), sql_text(movement->branch),
                   sql_int(movement->result), sql_int(movement->is_confirmed)),
            id, error)) {
        return false;
    }
    const char *state = movement->is_confirmed ? "confirmed" : "suspected";
    return *id ||
           (sql_integer(store,
                        "INSERT INTO regressions (project, time, branch, kind, place, state,"
                        " commit_id, last_good, first_bad, watch, evidence, created)"
                        " SELECT project, r.time, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?"
                        " FROM results r JOIN runs ON runs.id = r.run WHERE r.id = ? RETURNING id",
                        VALUES(sql_text(movement->branch), sql_text(movement->kind),
                               sql_text(movement->place), sql_text(state),
                               sql_text(movement->commit), sql_text(movement->last_good),
                               sql_text(movement->first_bad), sql_text(movement->watch),
                               sql_json(movement->evidence), sql_int(g_get_real_time()),
                               sql_int(movement->result)),
                        id, error) &&
            add_event(store, *id, state, NULL, NULL, error));
}

static bool add_movement(Store *store, const Movement *movement, GError **error)
{
    int64_t id;
    return find_or_start(store, movement, &id, error) &&
           sql_run(store,
                   "INSERT OR REPLACE INTO regression_cases (regression, series, result, ratio,"
                   " is_certain, reference, detail) SELECT ?, series, id, ?, ?, ?, ?"
                   " FROM results WHERE id = ?",
                   VALUES(sql_int(id), sql_real(movement->ratio), sql_int(movement->is_certain),
                          sql_text(movement->reference), sql_json(movement->detail),
                          sql_int(movement->result)),
                   error);
}

bool store_add_movement(Store *store, const Movement *movement, GError **error)
{
    return store_begin(store, error) &&
           store_end(store, add_movement(store, movement, error), error);
}

#define CASE_COLUMNS                                                                               \
    "c.result, c.ratio, c.is_certain AS \"certain:flag\", c.is_fixed AS \"fixed:flag\","           \
    " c.reference, c.detail AS \":merge\""

Json *store_list_cases(Store *store, int64_t series, const char *branch, GError **error)
{
    return sql_rows(store,
                    "SELECT c.regression, g.kind, g.state, g.is_announced AS \"announced:flag\","
                    " (SELECT " METHOD_VERSION " FROM results r JOIN runs ON runs.id = r.run"
                    "  WHERE r.id = c.result) AS method_version,"
                    " " CASE_COLUMNS " FROM regression_cases c"
                    " CROSS JOIN regressions g ON g.id = c.regression"
                    " WHERE c.series = ? AND g.branch IS ? ORDER BY g.id",
                    VALUES(sql_int(series), sql_text(branch)), error);
}

bool store_update_case(Store *store, int64_t regression, int64_t series, const Movement *movement,
                       GError **error)
{
    return sql_run(store,
                   "UPDATE regression_cases SET ratio = ?, is_certain = is_certain OR ?, detail = ?"
                   " WHERE regression = ? AND series = ?",
                   VALUES(sql_real(movement->ratio), sql_int(movement->is_certain),
                          sql_json(movement->detail), sql_int(regression), sql_int(series)),
                   error);
}

bool store_remove_case(Store *store, int64_t regression, int64_t series, GError **error)
{
    return sql_run(store, "DELETE FROM regression_cases WHERE regression = ? AND series = ?",
                   VALUES(sql_int(regression), sql_int(series)), error) &&
           sql_run(store,
                   "DELETE FROM regressions WHERE id = ?1"
                   " AND NOT EXISTS (SELECT 1 FROM regression_cases WHERE regression = ?1)",
                   VALUES(sql_int(regression)), error);
}

bool store_fix_case(Store *store, int64_t regression, int64_t series, bool *is_last, GError **error)
{
    int64_t found = 0;
    const bool is_set =
        sql_run(store,
                "UPDATE regression_cases SET is_fixed = 1 WHERE regression = ? AND series = ?",
                VALUES(sql_int(regression), sql_int(series)), error) &&
        sql_integer(store,
                    "SELECT 1 FROM regressions WHERE id = ?1 AND " IS_OPEN " AND NOT EXISTS"
                    " (SELECT 1 FROM regression_cases WHERE regression = ?1 AND NOT is_fixed)",
                    VALUES(sql_int(regression)), &found, error);
    *is_last = found;
    return is_set;
}

static bool set_state(Store *store, int64_t id, const char *state, const char *author,
                      const char *note, GError **error)
{
    g_autoptr(Json) changed =
        sql_row(store, "regression", "UPDATE regressions SET state = ? WHERE id = ? RETURNING id",
                VALUES(sql_text(state), sql_int(id)), error);
    return changed && add_event(store, id, state, author, note, error) &&
           (strcmp(state, "accepted") != 0 ||
            sql_run(store,
                    "UPDATE watch_references SET reference = known, known = NULL"
                    " WHERE known NOT NULL AND (series, branch) IN (SELECT c.series, g.branch"
                    " FROM regression_cases c JOIN regressions g ON g.id = c.regression"
                    " WHERE g.id = ? AND g.kind = 'slower' AND NOT c.is_fixed)",
                    VALUES(sql_int(id)), error));
}

bool store_set_regression_state(Store *store, int64_t id, const char *state, const char *author,
                                const char *note, GError **error)
{
    return store_begin(store, error) &&
           store_end(store, set_state(store, id, state, author, note, error), error);
}

static Json *list_cases(Store *store, Json *regression, int64_t limit, GError **error)
{
    Json *cases = sql_rows(store,
                           "SELECT c.series, " SERIES_NAMES ", " CASE_COLUMNS
                           " FROM regression_cases c JOIN series s ON s.id = c.series"
                           " WHERE c.regression = ?"
                           " ORDER BY max(c.ratio, 1 / c.ratio) DESC, c.series LIMIT ?",
                           VALUES(sql_int(json_int(regression, "id")), sql_int(limit)), error);
    json_set(regression, "ratio", json_object_get(json_get(json_at(cases, 0), "ratio")));
    json_set(regression, "worst", json_object_get(json_at(cases, 0)));
    return cases;
}

Json *store_list_regressions(Store *store, const RegressionFilter *filter, Page page,
                             GError **error)
{
#define LIST_REGRESSIONS(narrowed)                                                                 \
    "SELECT " REGRESSION_COLUMNS " FROM regressions g WHERE " narrowed " AND id < ?8"              \
    " AND project = coalesce(?1, project) AND (?3 IS NULL OR branch = ?3)"                         \
    " AND (?4 IS NULL OR instr(coalesce(commit_id, first_bad), ?4) = 1)"                           \
    " AND (?5 IS NULL OR instr(?5, state)) AND (?6 IS NULL OR instr(?6, kind))"                    \
    " ORDER BY id DESC LIMIT ?9"
    const char *sql =
        filter->series
            ? LIST_REGRESSIONS("id IN (SELECT regression FROM regression_cases WHERE series = ?7)")
        : filter->benchmark
            ? LIST_REGRESSIONS("id IN (SELECT regression FROM regression_cases c"
                               " JOIN series s ON s.id = c.series WHERE s.benchmark = ?2)")
            : LIST_REGRESSIONS("true");
    g_autoptr(Json) list =
        sql_page(store, "id", page, sql,
                 VALUES(sql_text(filter->project), sql_text(filter->benchmark),
                        sql_text(filter->branch), sql_text(filter->commit),
                        sql_text(filter->states), sql_text(filter->kinds), sql_int(filter->series),
                        sql_int(page.cursor ? page.cursor : INT64_MAX), sql_int(page.limit + 1)),
                 error);
    JSON_EACH (regression, json_get(list, "items")) {
        g_autoptr(Json) worst = list_cases(store, regression, 1, error);
        if (!worst) {
            return NULL;
        }
    }
    return g_steal_pointer(&list);
}

Json *store_get_regression(Store *store, int64_t id, GError **error)
{
    g_autoptr(Json) regression =
        sql_row(store, "regression",
                "SELECT " REGRESSION_COLUMNS ", evidence AS \"evidence:json\" FROM regressions g"
                " WHERE id = ?",
                VALUES(sql_int(id)), error);
    g_autoptr(Json) cases = regression ? list_cases(store, regression, -1, error) : NULL;
    Json *history = cases ? sql_rows(store,
                                     "SELECT time AS \"time:time\", state, author, note"
                                     " FROM regression_events WHERE regression = ? ORDER BY id",
                                     VALUES(sql_int(id)), error)
                          : NULL;
    if (!history) {
        return NULL;
    }
    json_set(regression, "cases", g_steal_pointer(&cases));
    json_set(regression, "history", history);
    return g_steal_pointer(&regression);
}

Json *store_list_unannounced(Store *store, const char *watch, GError **error)
{
    return sql_rows(store,
                    "SELECT id FROM regressions g WHERE state IN ('suspected', 'confirmed')"
                    " AND NOT is_announced AND watch IS ? AND EXISTS (SELECT 1"
                    " FROM regression_cases c JOIN series s ON s.id = c.series"
                    " WHERE c.regression = g.id AND c.is_certain AND NOT c.is_fixed"
                    " AND coalesce(s.muted_until, 0) <= ?) ORDER BY id",
                    VALUES(sql_text(watch), sql_int(g_get_real_time())), error);
}

bool store_mark_announced(Store *store, int64_t id, GError **error)
{
    return sql_run(store, "UPDATE regressions SET is_announced = 1 WHERE id = ?",
                   VALUES(sql_int(id)), error);
}

Json *store_count_regressions(Store *store, GError **error)
{
    return sql_row(store, "table",
                   "SELECT count(*) FILTER (WHERE " IS_OPEN ") AS open,"
                   " count(*) FILTER (WHERE is_announced) AS alerts,"
                   " count(*) FILTER (WHERE is_announced AND state = 'dismissed') AS dismissed"
                   " FROM regressions WHERE kind != 'improvement'",
                   NULL, error);
}
