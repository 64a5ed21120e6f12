#include "store/coverage.h"

#include "store/coverage_sql.h"
#include "store/sql.h"

/* clang-format off */

bool store_add_watch_commit(Store *store, const WatchKey *key, const char *commit, GError **error)
{
    return sql_run(store,
                   "INSERT OR IGNORE INTO watch_commits (watch, device, commit_id)"
                   " VALUES (?, ?, ?)",
                   VALUES(sql_text(key->watch), sql_text(key->device), sql_text(commit)), error);
}

bool store_add_finding(Store *store, const WatchKey *key, int64_t series, const char *baseline,
                       const char *tip, Finding finding, GError **error)
{
    return sql_run(store,
                   "INSERT INTO watch_findings (series, tip, baseline, finding)"
                   " VALUES (?3, " COMMIT_NUMBER("?1", "?2", "?4") ","
                   "  coalesce(" COMMIT_NUMBER("?1", "?2", "?5") ", 0), ?6)"
                   " ON CONFLICT DO UPDATE SET finding = max(finding, ?6)",
                   VALUES(sql_text(key->watch), sql_text(key->device), sql_int(series),
                          sql_text(tip), sql_text(baseline), sql_int(finding)),
                   error);
}

#define NUMBER_HERE(commit) COMMIT_NUMBER("g.watch", "?2", commit)

/* The regression ?1 among the commits of the device ?2, which `lasting` are while it stood. */
#define WITH_SPAN                                                                                  \
    "WITH span AS MATERIALIZED (SELECT g.*, coalesce(" NUMBER_HERE("g.last_good") ", 0) AS good,"  \
    "  " NUMBER_HERE("g.first_bad") " AS bad,"                                                     \
    "  (SELECT min(" NUMBER_HERE("c.detail ->> 'fixed_by'") ") FROM regression_cases c"            \
    "   WHERE c.regression = g.id) AS fix FROM regressions g WHERE g.id = ?1),"                    \
    " lasting AS MATERIALIZED (SELECT k.number, k.commit_id FROM span g"                           \
    "  CROSS JOIN watch_commits k WHERE k.watch = g.watch AND k.device = ?2"                       \
    "  AND k.number >= g.bad AND (g.fix IS NULL OR k.number < g.fix))"

Json *store_get_device_progress(Store *store, int64_t regression, const char *device,
                                GError **error)
{
    enum { JOBS_SEARCHED = 10000 }; /* for a night that never started */
    return sql_row(
        store, "regression",
        WITH_SPAN
        " SELECT j.id AS job, j.state, g.fix NOT NULL AS \"has_passed_fix:flag\","
        " EXISTS (SELECT 1 FROM watch_commits WHERE watch = g.watch AND commit_id = g.first_bad)"
        "  AS \"is_traced:flag\","
        " g.bad IS NULL AND EXISTS (SELECT 1 FROM watch_commits k"
        "  WHERE k.watch = g.watch AND k.commit_id = g.first_bad"
        "  AND k.number < " COMMIT_NUMBER("g.watch", "k.device", "w.commit_id") ")"
        "  AS \"began_later:flag\","
        " EXISTS (SELECT 1 FROM lasting CROSS JOIN watch_findings ON tip = number)"
        "  AS \"has_findings:flag\","
        " (SELECT s.device FROM watch_references r CROSS JOIN series s ON s.id = r.series"
        "  WHERE r.watch = g.watch AND r.device = ?2 ORDER BY r.since DESC) AS model"
        " FROM span g LEFT JOIN watch_states w ON w.watch = g.watch AND w.device = ?2"
        " LEFT JOIN jobs j ON j.id = coalesce((SELECT id FROM jobs"
        "  WHERE id > (SELECT max(id) FROM jobs) - ?3 AND kind = 'watch' AND title = g.watch"
        "  AND device = ?2 ORDER BY id DESC), w.job)",
        VALUES(sql_int(regression), sql_text(device), sql_int(JOBS_SEARCHED)), error);
}

/* The series `t` that are the cases of the regression ?1, on any device. */
#define COUNTERPARTS                                                                               \
    "counterparts AS MATERIALIZED (SELECT t.id, t.device, t.higher_is_better,"                     \
    " min(c.ratio) AS ratio, " CASE_NAME("t") " AS name"                                           \
    " FROM " SERIES_OF("?1") " CROSS JOIN series t ON " IS_SAME_CASE " GROUP BY t.id)"

#define ITS_FINDINGS                                                                               \
    "watch_findings f CROSS JOIN lasting k ON k.number = f.tip"                                    \
    " WHERE f.series = t.id AND f.tip >= g.bad"

#define FIRST_WITH(finding)                                                                        \
    "(SELECT k.commit_id FROM " ITS_FINDINGS " AND f.baseline <= g.good"                           \
    " AND f.finding >= " finding " ORDER BY f.tip)"

Json *store_list_findings(Store *store, int64_t regression, const char *device, GError **error)
{
    /* A movement's own range may be wider than its regression's. */
    return sql_rows(
        store,
        WITH_SPAN ", " COUNTERPARTS
        " SELECT t.device AS model, t.name, t.ratio,"
        " (SELECT iif(f.finding > ?3, k.commit_id, NULL) FROM " ITS_FINDINGS
        "  ORDER BY f.tip, f.finding) AS ok_at,"
        " EXISTS (SELECT 1 FROM " ITS_FINDINGS " AND f.finding > ?3) AS \"has_value:flag\","
        " " FIRST_WITH("?4") " AS read_at, " FIRST_WITH("?5") " AS compared_at,"
        " rival.id AS rival, rival.commit_id = g.commit_id AS \"is_same_commit:flag\""
        " FROM span g CROSS JOIN counterparts t LEFT JOIN regressions rival ON rival.id ="
        " (SELECT o.id FROM regression_cases c CROSS JOIN regressions o ON o.id = c.regression"
        "  WHERE c.series = t.id AND o.id != g.id AND o.kind = g.kind AND o.branch IS g.branch"
        "  AND " NUMBER_HERE("coalesce(c.detail ->> 'range_end', o.first_bad)") " > g.good"
        "  AND coalesce(" NUMBER_HERE("coalesce(c.reference, o.last_good)") ", 0) < g.bad)"
        " WHERE EXISTS (SELECT 1 FROM " ITS_FINDINGS ") ORDER BY t.id",
        VALUES(sql_int(regression), sql_text(device), sql_int(FINDING_FAILED),
               sql_int(FINDING_READ), sql_int(FINDING_COMPARED)),
        error);
}

Json *store_list_counterparts(Store *store, int64_t regression, GError **error)
{
    return sql_rows(
        store,
        "WITH " COUNTERPARTS ", span AS MATERIALIZED (SELECT g.*, (SELECT min(position) FROM runs"
        "  WHERE commit_id = g.first_bad AND project = g.project AND branch IS g.branch"
        "  AND is_tracked) AS position FROM regressions g WHERE g.id = ?1)"
        " SELECT t.id AS series, t.device AS model, t.ratio,"
        " t.higher_is_better AS \"higher_is_better:flag\","
        " (SELECT min(r.position) FROM runs CROSS JOIN results r ON r.series = t.id"
        "  AND r.is_tracked = 1 AND r.position = runs.position AND +r.run = runs.id"
        "  WHERE runs.commit_id = g.first_bad AND runs.branch IS g.branch) AS position"
        " FROM span g CROSS JOIN counterparts t"
        " WHERE t.device NOT IN (SELECT s.device FROM " SERIES_OF("?1") ")"
        " AND EXISTS (SELECT 1 FROM results r CROSS JOIN runs ON runs.id = r.run"
        "  WHERE r.series = t.id AND r.is_tracked = 1 AND r.position < g.position"
        "  AND r.time > g.time - ?2 AND runs.branch IS g.branch) ORDER BY t.device, t.id",
        VALUES(sql_int(regression), sql_int(30 * G_TIME_SPAN_DAY)), error);
}

Json *store_list_points_from(Store *store, int64_t series, const char *branch, int64_t position,
                             int64_t count, GError **error)
{
    return sql_rows(store,
                    "SELECT iif(r.status = 'ok', r.value, NULL) AS value,"
                    " " METHOD_VERSION " AS method_version"
                    " FROM results r CROSS JOIN runs ON runs.id = r.run"
                    " WHERE r.series = ?1 AND r.is_tracked = 1 AND runs.branch IS ?2"
                    " AND r.position >= ?3 AND " IS_TELLING("r") " AND " IS_INCLUDED("r.id")
                    " ORDER BY r.position, r.time, r.id LIMIT ?4",
                    VALUES(sql_int(series), sql_text(branch), sql_int(position), sql_int(count)),
                    error);
}
