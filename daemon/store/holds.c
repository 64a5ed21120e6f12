#include "store/holds.h"

#include "model/regression.h"
#include "store/coverage_sql.h"
#include "store/sql.h"

/* clang-format off */

/*
 * The jobs `j` that may still add to the regression ?1: the nights of its watch, or the scheduled
 * runs of the benchmarks that showed it, on other devices. ?2 is the asker's horizon.
 */
#define WITH_PENDING                                                                               \
    "WITH origins AS MATERIALIZED (SELECT DISTINCT j.title, j.device FROM regression_cases c"      \
    "  CROSS JOIN results r ON r.id = c.result CROSS JOIN runs ON runs.id = r.run"                 \
    "  CROSS JOIN jobs j ON j.id = runs.job WHERE c.regression = ?1 AND j.kind = 'run'),"          \
    " pending AS (SELECT j.id, j.device, j.created FROM regressions g CROSS JOIN jobs j"           \
    "  WHERE g.id = ?1 AND j.state IN ('queued', 'running') AND j.kind = 'watch'"                  \
    "  AND j.title = g.watch"                                                                      \
    " UNION ALL SELECT j.id, j.device, j.created FROM scheduled CROSS JOIN jobs j ON j.id = job"   \
    "  WHERE j.kind = 'run' AND (j.state IN ('queued', 'running') OR j.finished >= ?2)"            \
    "  AND EXISTS (SELECT 1 FROM origins o WHERE o.title = j.title AND o.device != j.device))"

bool store_hold_alert(Store *store, int64_t regression, const Asker *asker, int64_t longest,
                      GError **error)
{
    return sql_run(store,
                   WITH_PENDING
                   " INSERT OR IGNORE INTO held_alerts SELECT ?1, ?4, ?4 + ?5 WHERE EXISTS"
                   " (SELECT 1 FROM pending"
                   "  WHERE device IS NOT (SELECT device FROM jobs WHERE id = ?3))",
                   VALUES(sql_int(regression), sql_int(asker->horizon), sql_int(asker->job),
                          sql_int(g_get_real_time()), sql_int(longest)),
                   error);
}

bool store_find_hold(Store *store, int64_t regression, const Asker *asker, Hold *hold,
                     GError **error)
{
    g_autoptr(Json) rows =
        sql_rows(store,
                 WITH_PENDING
                 " SELECT h.until > ?4 AND EXISTS (SELECT 1 FROM pending"
                 "  WHERE created <= h.since AND id != ?3) AS waits"
                 " FROM held_alerts h WHERE h.regression = ?1",
                 VALUES(sql_int(regression), sql_int(asker->horizon),
                        sql_int(asker->has_ended ? asker->job : 0), sql_int(g_get_real_time())),
                 error);
    const Json *row = json_at(rows, 0);
    const Hold if_held = json_int(row, "waits") ? HOLD_WAITS : HOLD_OVER;
    *hold = row ? if_held : HOLD_NONE;
    return rows != NULL;
}

bool store_find_next_release(Store *store, int64_t after, int64_t *time, GError **error)
{
    return sql_integer(store, "SELECT min(until) FROM held_alerts WHERE until > ?",
                       VALUES(sql_int(after)), time, error);
}

Json *store_list_holding_watches(Store *store, GError **error)
{
    return sql_rows(store,
                    "SELECT DISTINCT watch FROM held_alerts CROSS JOIN regressions ON id = regression"
                    " WHERE watch NOT NULL",
                    NULL, error);
}

#define NUMBER_THERE(commit) COMMIT_NUMBER("g.watch", "k.device", commit)

/* On a device that has got past both regressions, `g` and `o`. */
#define DO_RANGES_OVERLAP                                                                          \
    "EXISTS (SELECT 1 FROM watch_commits k WHERE k.watch = g.watch AND k.commit_id = g.first_bad"  \
    " AND coalesce(" NUMBER_THERE("o.last_good") ", 0) < k.number"                                 \
    " AND coalesce(" NUMBER_THERE("g.last_good") ", 0) < " NUMBER_THERE("o.first_bad") ")"

#define DO_SHARE_CASE                                                                              \
    "EXISTS (SELECT 1 FROM " SERIES_OF("g.id") " CROSS JOIN series t ON " IS_SAME_CASE             \
    " CROSS JOIN regression_cases d ON d.regression = o.id AND d.series = t.id)"

#define DO_SHARE_MODEL                                                                             \
    "EXISTS (SELECT s.device FROM " SERIES_OF("g.id")                                              \
    " INTERSECT SELECT s.device FROM " SERIES_OF("o.id") ")"

bool store_find_same_regression(Store *store, int64_t regression, int64_t *same, GError **error)
{
    /* A drift is no one commit's, and a suspicion that may yet melt away takes in nothing. */
    return sql_integer(
        store,
        "SELECT o.id FROM regressions g CROSS JOIN regressions o"
        " WHERE g.id = ?1 AND o.id != g.id AND instr('" OPEN_STATES "', o.state)"
        " AND o.kind = g.kind AND o.project = g.project AND o.branch IS g.branch"
        " AND o.watch IS g.watch"
        " AND (o.place = g.place AND NOT " DO_SHARE_MODEL
        "  OR " DO_RANGES_OVERLAP " AND " DO_SHARE_CASE ")"
        " AND (g.state = 'suspected' OR " FIRST_STATE("o.id") " = 'confirmed')"
        " AND EXISTS (SELECT 1 FROM regression_cases WHERE regression = o.id AND is_certain)"
        " AND NOT EXISTS (SELECT 1 FROM regression_cases WHERE regression IN (g.id, o.id)"
        "  AND detail ->> 'drift')"
        " ORDER BY o.commit_id IS NULL, o.id",
        VALUES(sql_int(regression)), same, error);
}

bool store_pass_on_blame(Store *store, int64_t from, int64_t to, bool *is_passed, GError **error)
{
    int64_t id = 0;
    const bool is_written =
        sql_integer(store,
                    "UPDATE regressions AS g SET (place, commit_id, last_good, first_bad, evidence)"
                    " = (o.place, o.commit_id, o.last_good, o.first_bad, o.evidence)"
                    " FROM regressions o WHERE o.id = ?1 AND g.id = ?2"
                    " AND g.commit_id IS NULL AND o.commit_id NOT NULL RETURNING id",
                    VALUES(sql_int(from), sql_int(to)), &id, error);
    *is_passed = id != 0;
    return is_written;
}

Json *store_find_series_in(Store *store, int64_t regression, int64_t series, GError **error)
{
    return sql_row(store, "series",
                   "SELECT t.device AS model,"
                   " EXISTS (SELECT 1 FROM regression_cases WHERE regression = ?1 AND series = ?2)"
                   "  AS \"has_series:flag\","
                   " EXISTS (SELECT 1 FROM " SERIES_OF("?1") " WHERE s.device = t.device)"
                   "  AS \"has_model:flag\""
                   " FROM series t WHERE t.id = ?2",
                   VALUES(sql_int(regression), sql_int(series)), error);
}
