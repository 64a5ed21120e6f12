#include "store/regressions.h"

#include "store/coverage_sql.h"
#include "store/sql.h"

#define MODELS "(SELECT json_group_array(DISTINCT s.device) FROM " SERIES_OF("g.id") ")"
#define DISTINCT_CASES "(SELECT count(DISTINCT " CASE_NAME("s") ") FROM " SERIES_OF("g.id") ")"

#define WORST_FIRST                                                                                \
    " ORDER BY c.is_fixed, c.detail ->> 'unchanged_code' IS 1,"                                    \
    " max(c.ratio, 1 / c.ratio) DESC NULLS FIRST, c.series"

#define IS_BACKFILLED                                                                              \
    "NOT EXISTS (SELECT 1 FROM regression_cases WHERE regression = g.id"                           \
    " AND detail ->> 'backfilled' IS NOT 1)"

#define REGRESSION_COLUMNS                                                                         \
    "g.id, g.project, g.branch, g.kind, g.state, g.commit_id AS \"commit\", g.last_good,"          \
    " g.first_bad, g.time AS \"time:time\", g.created AS \"created:time\", g.watch,"               \
    " g.is_announced AS \"announced:flag\", g.evidence ->> 'subject' AS subject,"                  \
    " (SELECT iif(count(muted_until) = count(*), min(muted_until), NULL) FROM regression_cases c"  \
    "  CROSS JOIN series s ON s.id = c.series WHERE regression = g.id) AS \"muted_until:time\","   \
    " (SELECT json_group_array(series) FROM regression_cases WHERE regression = g.id)"             \
    " AS \"series:json\", " MODELS " AS \"models:json\", " DISTINCT_CASES                          \
    " AS distinct_cases, " IS_BACKFILLED " AS \"backfilled:flag\""

#define SELECT_MOVEMENTS                                                                           \
    "SELECT g.id, g.kind, g.state, g.is_announced, g.branch, g.watch, g.place, g.commit_id,"       \
    " g.last_good, g.first_bad, c.series, c.result, c.ratio, c.is_certain, c.is_fixed,"            \
    " c.is_recovering, c.reference, c.detail,"                                                     \
    " (SELECT " METHOD_VERSION " FROM results r JOIN runs ON runs.id = r.run"                      \
    "  WHERE r.id = c.result), g.created"

static const char *keep_text(GStringChunk *texts, const void *text)
{
    return text ? g_string_chunk_insert(texts, text) : NULL;
}

static void read_movement(sqlite3_stmt *row, void *movements)
{
    GStringChunk *texts = g_string_chunk_new(256);
    const char *detail_text = (const char *)sqlite3_column_text(row, 17);
    g_autoptr(Json) detail = detail_text ? json_tokener_parse(detail_text) : NULL;
    const Standing when_fixed = sqlite3_column_int(row, 15) ? MOVEMENT_RECOVERS : MOVEMENT_FIXED;
    const Regression regression = {
        .id = sqlite3_column_int64(row, 0),
        .kind = regression_kind_from_name((const char *)sqlite3_column_text(row, 1)),
        .state = regression_state_from_name((const char *)sqlite3_column_text(row, 2)),
        .is_announced = sqlite3_column_int(row, 3),
        .created = sqlite3_column_int64(row, 19),
        .branch = keep_text(texts, sqlite3_column_text(row, 4)),
        .watch = keep_text(texts, sqlite3_column_text(row, 5)),
        .place = keep_text(texts, sqlite3_column_text(row, 6)),
        .commit = keep_text(texts, sqlite3_column_text(row, 7)),
        .last_good = keep_text(texts, sqlite3_column_text(row, 8)),
        .first_bad = keep_text(texts, sqlite3_column_text(row, 9)),
    };
    const Movement movement = {
        .regression = regression,
        .series = sqlite3_column_int64(row, 10),
        .result = sqlite3_column_int64(row, 11),
        .method_version = sqlite3_column_int64(row, 18),
        .standing = sqlite3_column_int(row, 14) ? when_fixed : MOVEMENT_STANDS,
        .before = json_number(detail, "before"),
        .after = json_number(detail, "after"),
        .ratio = {sql_number_at(row, 12), json_number(detail, "low"), json_number(detail, "high")},
        .noise = json_number(detail, "noise"),
        .is_drift = json_flag(detail, "drift"),
        .has_unchanged_code = json_flag(detail, "unchanged_code"),
        .is_backfilled = json_flag(detail, "backfilled"),
        .is_confirmed = !json_flag(detail, "unconfirmed"),
        .is_certain = sqlite3_column_int(row, 13),
        .baseline = keep_text(texts, sqlite3_column_text(row, 16)),
        .range_end = keep_text(texts, json_text(detail, "range_end")),
        .fixed_by = keep_text(texts, json_text(detail, "fixed_by")),
        .status = status_from_name(json_text(detail, "status")),
        .reason = keep_text(texts, json_text(detail, "reason")),
        .texts = texts,
    };
    g_ptr_array_add(movements, g_memdup2(&movement, sizeof movement));
}

static void movement_free(void *movement)
{
    g_string_chunk_free(((Movement *)movement)->texts);
    g_free(movement);
}

static GPtrArray *read_movements(Store *store, const char *sql, const Value *values, GError **error)
{
    g_autoptr(GPtrArray) movements = g_ptr_array_new_with_free_func(movement_free);
    return sql_each(store, sql, values, read_movement, movements, error)
               ? g_steal_pointer(&movements)
               : NULL;
}

GPtrArray *store_list_movements(Store *store, int64_t series, const char *branch, GError **error)
{
    return read_movements(store,
                          SELECT_MOVEMENTS " FROM regression_cases c"
                                           " CROSS JOIN regressions g ON g.id = c.regression"
                                           " WHERE c.series = ? AND g.branch IS ? ORDER BY g.id",
                          VALUES(sql_int(series), sql_text(branch)), error);
}

GPtrArray *store_list_movements_of(Store *store, int64_t regression, GError **error)
{
    return read_movements(store,
                          SELECT_MOVEMENTS " FROM regressions g"
                                           " CROSS JOIN regression_cases c ON c.regression = g.id"
                                           " WHERE g.id = ? ORDER BY c.series",
                          VALUES(sql_int(regression)), error);
}

GPtrArray *store_list_movements_beside(Store *store, const Movement *like, GError **error)
{
    const Regression *regression = &like->regression;
    return read_movements(
        store,
        SELECT_MOVEMENTS " FROM regressions g CROSS JOIN regression_cases c ON c.rowid ="
                         " (SELECT rowid FROM regression_cases WHERE regression = g.id)"
                         " WHERE g.place = ? AND g.kind = ? AND g.branch IS ?"
                         " AND g.project = (SELECT project FROM series WHERE id = ?) ORDER BY g.id",
        VALUES(sql_text(regression->place), sql_text(regression_kind_names[regression->kind]),
               sql_text(regression->branch), sql_int(like->series)),
        error);
}

GPtrArray *store_list_unannounced(Store *store, const char *watch, GError **error)
{
    return read_movements(store,
                          SELECT_MOVEMENTS " FROM regressions g"
                                           " CROSS JOIN regression_cases c ON c.regression = g.id"
                                           " CROSS JOIN series s ON s.id = c.series"
                                           " WHERE NOT g.is_announced AND g.watch IS ?"
                                           " AND c.is_certain AND coalesce(s.muted_until, 0) <= ?"
                                           " ORDER BY g.id",
                          VALUES(sql_text(watch), sql_int(g_get_real_time())), error);
}

static bool add_event(Store *store, int64_t id, RegressionState state, const char *author,
                      const char *note, GError **error)
{
    return sql_run(store,
                   "INSERT INTO regression_events (regression, time, state, author, note)"
                   " VALUES (?, ?, ?, ?, ?)",
                   VALUES(sql_int(id), sql_int(g_get_real_time()),
                          sql_text(state_rules[state].name), sql_text(author), sql_text(note)),
                   error);
}

#define WHEREABOUTS(movement)                                                                      \
    sql_int((movement)->result), sql_text((movement)->regression.place),                           \
        sql_text((movement)->regression.commit), sql_text((movement)->regression.last_good),       \
        sql_text((movement)->regression.first_bad), sql_json((movement)->regression.evidence)

bool store_add_regression(Store *store, Movement *movement, GError **error)
{
    Regression *regression = &movement->regression;
    return sql_integer(store,
                       "INSERT INTO regressions (project, time, place, commit_id, last_good,"
                       " first_bad, evidence, branch, kind, state, watch, created)"
                       " SELECT project, r.time, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11"
                       " FROM results r JOIN runs ON runs.id = r.run WHERE r.id = ?1 RETURNING id",
                       VALUES(WHEREABOUTS(movement), sql_text(regression->branch),
                              sql_text(regression_kind_names[regression->kind]),
                              sql_text(state_rules[regression->state].name),
                              sql_text(regression->watch), sql_int(g_get_real_time())),
                       &regression->id, error) &&
           add_event(store, regression->id, regression->state, NULL, NULL, error);
}

bool store_move_regression(Store *store, const Movement *movement, GError **error)
{
    return sql_run(store,
                   "UPDATE regressions SET time = (SELECT time FROM results WHERE id = ?1),"
                   " place = ?2, commit_id = ?3, last_good = ?4, first_bad = ?5,"
                   " evidence = coalesce(?6, evidence) WHERE id = ?7",
                   VALUES(WHEREABOUTS(movement), sql_int(movement->regression.id)), error);
}

bool store_offer_evidence(Store *store, const Movement *movement, GError **error)
{
    const Regression *regression = &movement->regression;
    return sql_run(
        store,
        "UPDATE regressions SET evidence = ?2 WHERE id = ?1 AND ?2 NOT NULL AND ?3 ="
        " (SELECT series FROM regression_cases c WHERE regression = ?1" WORST_FIRST " LIMIT 1)",
        VALUES(sql_int(regression->id), sql_json(regression->evidence), sql_int(movement->series)),
        error);
}

static Json *describe(const Movement *movement)
{
    Json *detail = json_object_new_object();
    if (movement->range_end) {
        json_set_text(detail, "range_end", movement->range_end);
    }
    if (movement->fixed_by && movement->standing != MOVEMENT_STANDS) {
        json_set_text(detail, "fixed_by", movement->fixed_by);
    }
    if (movement->regression.kind == KIND_FAILURE) {
        json_set_text(detail, "status", status_name(movement->status));
        json_set_text(detail, "reason", movement->reason);
        return detail;
    }
    json_set_number(detail, "before", movement->before);
    json_set_number(detail, "after", movement->after);
    if (isfinite(movement->ratio.low) && isfinite(movement->ratio.high)) {
        json_set_number(detail, "low", movement->ratio.low);
        json_set_number(detail, "high", movement->ratio.high);
    }
    json_set_number(detail, "noise", movement->noise);
    json_set_flag(detail, "drift", movement->is_drift);
    json_set_flag(detail, "unchanged_code", movement->has_unchanged_code);
    json_set_flag(detail, "backfilled", movement->is_backfilled);
    json_set_flag(detail, "unconfirmed", !movement->is_confirmed);
    return detail;
}

bool store_put_movement(Store *store, const Movement *movement, GError **error)
{
    g_autoptr(Json) detail = describe(movement);
    return sql_run(store,
                   "INSERT OR REPLACE INTO regression_cases (regression, series, result, ratio,"
                   " is_certain, is_fixed, is_recovering, reference, detail)"
                   " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                   VALUES(sql_int(movement->regression.id), sql_int(movement->series),
                          sql_int(movement->result), sql_real(movement->ratio.median),
                          sql_int(movement->is_certain),
                          sql_int(movement->standing != MOVEMENT_STANDS),
                          sql_int(movement->standing == MOVEMENT_RECOVERS),
                          sql_text(movement->baseline), sql_json(detail)),
                   error);
}

bool store_remove_movement(Store *store, const Movement *movement, GError **error)
{
    const Value id = sql_int(movement->regression.id);
    return sql_run(store, "DELETE FROM regression_cases WHERE regression = ? AND series = ?",
                   VALUES(id, sql_int(movement->series)), error) &&
           sql_run(store,
                   "DELETE FROM regressions WHERE id = ?1"
                   " AND NOT EXISTS (SELECT 1 FROM regression_cases WHERE regression = ?1)",
                   VALUES(id), error);
}

bool store_revive_movements(Store *store, int64_t id, GError **error)
{
    return sql_run(store,
                   "UPDATE regression_cases SET is_fixed = 0, is_recovering = 0,"
                   " detail = json_remove(detail, '$.fixed_by') WHERE regression = ?",
                   VALUES(sql_int(id)), error);
}

bool store_tally_regression(Store *store, int64_t id, RegressionTally *tally, GError **error)
{
#define ITS_MOVEMENTS "SELECT 1 FROM regression_cases WHERE regression = ?1"
    g_autoptr(Json) row = sql_row(
        store, "regression",
        "SELECT state, is_announced, EXISTS (" ITS_MOVEMENTS " AND NOT is_fixed) AS standing,"
        " EXISTS (" ITS_MOVEMENTS " AND is_recovering) AS recovering,"
        " (SELECT count(*) FROM (" ITS_MOVEMENTS " LIMIT 2)) AS movements,"
        " " FIRST_STATE("?1") " AS first_state"
                              " FROM regressions WHERE id = ?1",
        VALUES(sql_int(id)), error);
    *tally = (RegressionTally){
        .state = regression_state_from_name(json_text(row, "state")),
        .first_state = regression_state_from_name(json_text(row, "first_state")),
        .is_announced = json_int(row, "is_announced"),
        .has_several = json_int(row, "movements") > 1,
        .has_standing = json_int(row, "standing"),
        .has_recovering = json_int(row, "recovering"),
    };
    return row != NULL;
}

bool store_find_largest_step(Store *store, int64_t id, double *ratio, GError **error)
{
    g_autoptr(Json) row = sql_row(store, "regression",
                                  "SELECT coalesce(max(coalesce(ratio, 1e300)), 0) AS ratio"
                                  " FROM regression_cases"
                                  " WHERE regression = ? AND detail ->> 'drift' IS NOT 1",
                                  VALUES(sql_int(id)), error);
    *ratio = json_number(row, "ratio");
    return row != NULL;
}

bool store_set_regression_state(Store *store, int64_t id, RegressionState state, const char *author,
                                const char *note, GError **error)
{
    return sql_run(store, "UPDATE regressions SET state = ? WHERE id = ?",
                   VALUES(sql_text(state_rules[state].name), sql_int(id)), error) &&
           add_event(store, id, state, author, note, error);
}

static Json *show_movements(Store *store, Json *regression, int64_t limit, GError **error)
{
    Json *movements =
        sql_rows(store,
                 "SELECT c.series, " SERIES_NAMES ", c.result, c.ratio, c.reference,"
                 " c.is_certain AS \"certain:flag\", c.is_fixed AS \"fixed:flag\","
                 " s.muted_until AS \"muted_until:time\","
                 " c.detail AS \":merge\" FROM regression_cases c JOIN series s ON s.id = c.series"
                 " WHERE c.regression = ?" WORST_FIRST " LIMIT ?",
                 VALUES(sql_int(json_int(regression, "id")), sql_int(limit)), error);
    json_set(regression, "ratio", json_object_get(json_get(json_at(movements, 0), "ratio")));
    json_set(regression, "worst", json_object_get(json_at(movements, 0)));
    return movements;
}

Json *store_list_regressions(Store *store, const RegressionFilter *filter, Page page,
                             GError **error)
{
#define LIST_REGRESSIONS(narrowed)                                                                 \
    "SELECT " REGRESSION_COLUMNS " FROM regressions g WHERE id IN"                                 \
    " (SELECT id FROM regressions g WHERE " narrowed " AND id < ?8"                                \
    " AND project = coalesce(?1, project) AND (?3 IS NULL OR branch = ?3)"                         \
    " AND (?4 IS NULL OR instr(coalesce(commit_id, first_bad), ?4) = 1)"                           \
    " AND (?5 IS NULL OR instr(?5, state)) AND (?6 IS NULL OR instr(?6, kind))"                    \
    " AND time >= ?11 AND (?12 IS NULL OR time < ?12) AND (coalesce(?2, ?13) IS NULL OR EXISTS"    \
    "  (SELECT 1 FROM regression_cases c CROSS JOIN series s ON s.id = c.series"                   \
    "  WHERE c.regression = g.id AND s.benchmark = coalesce(?2, s.benchmark)"                      \
    "  AND s.device = coalesce(?13, s.device)))"                                                   \
    " AND NOT (?16 AND " IS_BACKFILLED ")"                                                         \
    " AND (?10 IS NULL OR watch = ?10) ORDER BY iif(?14, time, 0) DESC, id DESC"                   \
    " LIMIT ?9 OFFSET ?15) ORDER BY iif(?14, time, 0) DESC, id DESC"
    const char *sql =
        filter->series
            ? LIST_REGRESSIONS("id IN (SELECT regression FROM regression_cases WHERE series = ?7)")
        : filter->benchmark
            ? LIST_REGRESSIONS("id IN (SELECT regression FROM regression_cases c"
                               " JOIN series s ON s.id = c.series WHERE s.benchmark = ?2)")
            : LIST_REGRESSIONS("true");
    const int64_t skipped = filter->is_by_time ? page.cursor : 0;
    const int64_t below = page.cursor && !filter->is_by_time ? page.cursor : INT64_MAX;
    g_autoptr(Json) list = sql_page(
        store, "id", page, sql,
        VALUES(sql_text(filter->project), sql_text(filter->benchmark),
               sql_text(filter->runs.branch), sql_text(filter->runs.commit),
               sql_text(filter->states), sql_text(filter->kinds), sql_int(filter->series),
               sql_int(below), sql_int(page.limit + 1), sql_text(filter->watch),
               sql_int(filter->runs.since), sql_id(filter->runs.until), sql_text(filter->device),
               sql_int(filter->is_by_time), sql_int(skipped), sql_int(filter->omits_backfilled)),
        error);
    if (filter->is_by_time && json_get(list, "next")) {
        json_set_format(list, "next", "%" PRId64, skipped + page.limit);
    }
    JSON_EACH (regression, json_get(list, "items")) {
        g_autoptr(Json) worst = show_movements(store, regression, 1, error);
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
    g_autoptr(Json) movements = regression ? show_movements(store, regression, -1, error) : NULL;
    Json *history = movements ? sql_rows(store,
                                         "SELECT time AS \"time:time\", state, author, note"
                                         " FROM regression_events WHERE regression = ? ORDER BY id",
                                         VALUES(sql_int(id)), error)
                              : NULL;
    if (!history) {
        return NULL;
    }
    json_set(regression, "cases", g_steal_pointer(&movements));
    json_set(regression, "history", history);
    return g_steal_pointer(&regression);
}

bool store_mark_announced(Store *store, int64_t id, GError **error)
{
    return sql_run(store, "UPDATE regressions SET is_announced = 1 WHERE id = ?",
                   VALUES(sql_int(id)), error) &&
           sql_run(store, "DELETE FROM held_alerts WHERE regression = ?", VALUES(sql_int(id)),
                   error);
}

Json *store_count_regressions(Store *store, const char *project, GError **error)
{
    return sql_row(
        store, "table",
        "SELECT count(*) FILTER (WHERE instr('" OPEN_STATES "', state)) AS open,"
        " count(*) FILTER (WHERE is_announced) AS alerts,"
        " count(*) FILTER (WHERE is_announced AND state = 'dismissed') AS dismissed"
        " FROM regressions WHERE kind != 'improvement' AND project = coalesce(?, project)",
        VALUES(sql_text(project)), error);
}
