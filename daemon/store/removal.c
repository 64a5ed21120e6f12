#include "store/removal.h"

#include "store/series.h"
#include "store/sql.h"

#define DOOMED_VALUES(doomed)                                                                      \
    VALUES(sql_id((doomed)->run), sql_text((doomed)->project), sql_text((doomed)->benchmark))

/* Of a table with those two columns. A run's removal matches nothing. */
#define IS_OF_DOOMED "project = ?2 AND (?3 IS NULL OR benchmark = ?3)"

#define IS_DOOMED(result) "(" result ".run IN doomed_runs AND +" result ".series IN doomed_series)"

/* Of the case `c`, whose result is `r`, when the run ?1 is removed: where it then starts, or NULL.
 */
#define NEXT_RESULT                                                                                \
    "(SELECT n.id FROM results n CROSS JOIN runs ON runs.id = n.run WHERE ?1 AND NOT c.is_fixed"   \
    " AND n.series = c.series AND n.is_tracked = 1 AND n.position >= r.position AND n.run != ?1"   \
    " AND (n.position, n.time, n.id) > (r.position, r.time, r.id)"                                 \
    " AND branch IS (SELECT branch FROM regressions WHERE id = c.regression)"                      \
    " ORDER BY n.position, n.time, n.id LIMIT 1)"

#define DOOMED_JOBS                                                                                \
    "SELECT job FROM attempts WHERE campaign IN doomed_campaigns UNION SELECT j.id FROM"           \
    " campaigns c CROSS JOIN jobs j WHERE c.id IN doomed_campaigns"                                \
    " AND j.request ->> 'campaign' IN (c.name, CAST(c.id AS TEXT))"                                \
    " UNION SELECT job FROM tunings WHERE " IS_OF_DOOMED

#define DOOMED_CHECKPOINTS "SELECT checkpoint FROM attempts WHERE campaign IN doomed_campaigns"

static bool note_doomed(Store *store, const Doomed *doomed, GError **error)
{
    static const char tables[] = "CREATE TEMP TABLE doomed_series (id INTEGER PRIMARY KEY);"
                                 "CREATE TEMP TABLE doomed_runs (id INTEGER PRIMARY KEY);"
                                 "CREATE TEMP TABLE doomed_campaigns (id INTEGER PRIMARY KEY);"
                                 "CREATE TEMP TABLE doomed_checkpoints (id INTEGER PRIMARY KEY)";
    static const char *const of_run[] = {
        "INSERT INTO doomed_runs SELECT id FROM runs WHERE id = ?1",
        "INSERT OR IGNORE INTO doomed_series SELECT series FROM results WHERE run = ?1",
        NULL,
    };
    static const char *const of_names[] = {
        "INSERT INTO doomed_series SELECT id FROM series WHERE " IS_OF_DOOMED,
        "INSERT INTO doomed_runs SELECT id FROM runs WHERE ?3 IS NULL AND project = ?2",
        "INSERT OR IGNORE INTO doomed_runs SELECT run FROM results WHERE series IN"
        " (SELECT id FROM doomed_series WHERE ?3 NOT NULL)",
        "INSERT INTO doomed_campaigns SELECT id FROM campaigns WHERE " IS_OF_DOOMED,
        "INSERT OR IGNORE INTO doomed_checkpoints " DOOMED_CHECKPOINTS " AND checkpoint NOT NULL",
        NULL,
    };
    return sql_script(store, tables, error) &&
           sql_run_all(store, doomed->run ? of_run : of_names, DOOMED_VALUES(doomed), error);
}

Json *store_plan_removal(Store *store, const Doomed *doomed, GError **error)
{
#define DOOMED_R IS_DOOMED("r")
    static const char plan[] =
        "SELECT (SELECT count(*) FROM doomed_runs d WHERE ?3 IS NULL OR NOT EXISTS"
        "  (SELECT 1 FROM results WHERE run = d.id AND +series NOT IN doomed_series)) AS runs,"
        " iif(?1, (SELECT count(*) FROM results WHERE run = ?1),"
        "  (SELECT count(*) FROM results WHERE series IN doomed_series)) AS results,"
        " (SELECT count(*) FROM doomed_series d WHERE ?1 IS NULL OR NOT EXISTS"
        "  (SELECT 1 FROM results WHERE series = d.id AND run != ?1)) AS series,"
        " (SELECT count(*) FROM (SELECT 1 FROM regression_cases c CROSS JOIN results r"
        "  ON r.id = c.result GROUP BY c.regression HAVING min(" DOOMED_R " AND " NEXT_RESULT
        " IS NULL))) AS regressions,"
        " (SELECT count(*) FROM annotations WHERE " IS_OF_DOOMED ") AS annotations,"
        " (SELECT count(*) FROM predictions WHERE " IS_OF_DOOMED ") AS predictions,"
        " (SELECT count(*) FROM tunings WHERE " IS_OF_DOOMED ") AS tunings,"
        " (SELECT json_group_array(name) FROM campaigns WHERE id IN doomed_campaigns)"
        "  AS \"campaigns:json\","
        " (SELECT json_group_array(name) FROM watches WHERE definition ->> 'project' = ?2)"
        "  AS \"watches:json\"";
    return note_doomed(store, doomed, error)
               ? sql_row(store, "plan", plan, DOOMED_VALUES(doomed), error)
               : NULL;
}

Json *store_list_jobs_in_the_way(Store *store, GError **error)
{
    return sql_rows(
        store,
        "SELECT id, title FROM jobs j WHERE state = 'running' AND (EXISTS (SELECT 1 FROM watches"
        " WHERE name = j.request ->> 'watch' AND definition ->> 'project' IN"
        "  (SELECT project FROM series WHERE id IN doomed_series))"
        " OR EXISTS (SELECT 1 FROM campaigns c WHERE c.id IN doomed_campaigns"
        "  AND j.request ->> 'campaign' IN (c.name, CAST(c.id AS TEXT))))",
        NULL, error);
}

Json *store_list_doomed_builds(Store *store, GError **error)
{
    return sql_rows(
        store,
        "SELECT directory FROM checkpoints WHERE id IN doomed_checkpoints AND directory NOT NULL",
        NULL, error);
}

static bool remove_records(Store *store, const Doomed *doomed, GError **error)
{
    static const char *const statements[] = {
        "DELETE FROM annotations WHERE " IS_OF_DOOMED,
        "DELETE FROM predictions WHERE " IS_OF_DOOMED,
        "UPDATE jobs SET result = NULL WHERE id IN (" DOOMED_JOBS ")",
        "DELETE FROM job_log WHERE job IN (" DOOMED_JOBS ")",
        "DELETE FROM tunings WHERE " IS_OF_DOOMED,
        "DELETE FROM campaign_events WHERE campaign IN doomed_campaigns",
        "DELETE FROM attempts WHERE campaign IN doomed_campaigns",
        "DELETE FROM checkpoints WHERE id IN doomed_checkpoints",
        "DELETE FROM campaigns WHERE id IN doomed_campaigns",
        "INSERT OR IGNORE INTO site SELECT 'has loose sources', '' FROM doomed_campaigns",
        /* What a watch has proved, or a person has judged, outlasts the run that first showed it.
         */
        "UPDATE regression_cases AS c SET result = coalesce((SELECT " NEXT_RESULT
        " FROM results r WHERE r.id = c.result), result)"
        " WHERE result IN (SELECT id FROM results WHERE run = ?1)",
        NULL,
    };
    return sql_run_all(store, statements, DOOMED_VALUES(doomed), error);
}

static bool remove_from_run(Store *store, int64_t run, GError **error)
{
#define ITS_RESULTS "SELECT id FROM results WHERE run = ?1 AND +series IN doomed_series"
    static const char *const statements[] = {
        "DELETE FROM regressions AS g WHERE id IN"
        " (SELECT regression FROM regression_cases WHERE result IN (" ITS_RESULTS "))"
        " AND NOT EXISTS (SELECT 1 FROM regression_cases WHERE regression = g.id"
        "  AND +result NOT IN (" ITS_RESULTS "))",
        "DELETE FROM regression_cases WHERE result IN (" ITS_RESULTS ")",
        "DELETE FROM exclusions WHERE result IN (" ITS_RESULTS ")",
        "DELETE FROM main.results WHERE id IN (" ITS_RESULTS ")",
        "UPDATE ledger SET results = results - changes(), rewrites = rewrites + 1",
        "DELETE FROM main.runs WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM results WHERE run = ?1)",
        "UPDATE ledger SET runs = runs - changes()",
        "INSERT INTO changes (kind, subject) SELECT 'run', id FROM runs WHERE id = ?1",
        NULL,
    };
    return sql_run_all(store, statements, VALUES(sql_int(run)), error);
}

static bool remove_if_empty(Store *store, int64_t series, GError **error)
{
#define IS_EMPTY "NOT EXISTS (SELECT 1 FROM results WHERE series = ?1)"
    static const char *const statements[] = {
        "DELETE FROM watch_references WHERE series = ?1 AND " IS_EMPTY,
        "DELETE FROM main.series WHERE id = ?1 AND " IS_EMPTY,
        NULL,
    };
    return sql_run_all(store, statements, VALUES(sql_int(series)), error) &&
           store_refresh_status(store, series, error);
}

typedef bool Step(Store *store, int64_t id, GError **error);

/* `next` answers the least id after the one that it is given. */
static bool step_through(Store *store, const char *next, Step *step, GError **error)
{
    for (int64_t id = 0; sql_integer(store, next, VALUES(sql_int(id)), &id, error);) {
        if (!id) {
            return true;
        }
        if (!step(store, id, error) || !store_take_turns(store, error)) {
            return false;
        }
    }
    return false;
}

static bool remove_rows(Store *store, const Doomed *doomed, GError **error)
{
    g_autoptr(Json) benchmarks =
        sql_rows(store, "SELECT DISTINCT project, benchmark FROM series WHERE id IN doomed_series",
                 NULL, error);
    if (!benchmarks || !remove_records(store, doomed, error) ||
        !step_through(store, "SELECT min(id) FROM doomed_runs WHERE id > ?", remove_from_run,
                      error) ||
        !step_through(store, "SELECT min(id) FROM doomed_series WHERE id > ?", remove_if_empty,
                      error)) {
        return false;
    }
    JSON_EACH (names, benchmarks) {
        if (!store_recount_benchmark(store, json_text(names, "project"),
                                     json_text(names, "benchmark"), error) ||
            !store_take_turns(store, error)) {
            return false;
        }
    }
    return true;
}

bool store_remove_planned(Store *store, const Doomed *doomed, GError **error)
{
    return store_begin(store, error) && store_end(store, remove_rows(store, doomed, error), error);
}

/* A running job may have stored a file that no tree names yet. */
static bool drop_loose_sources(Store *store, GError **error)
{
#define IS_DUE                                                                                     \
    "name = 'has loose sources' AND NOT EXISTS (SELECT 1 FROM jobs WHERE state = 'running')"
    return sql_script(store,
                      "DELETE FROM blobs WHERE EXISTS (SELECT 1 FROM site WHERE " IS_DUE
                      ") AND hash NOT IN"
                      " (SELECT file.value ->> 'hash' FROM (SELECT tree FROM attempts UNION"
                      "  SELECT tree FROM checkpoints), json_each(tree, '$.files') file"
                      "  WHERE file.value ->> 'hash' NOT NULL);"
                      "DELETE FROM site WHERE " IS_DUE,
                      error);
}

bool store_drop_loose_sources(Store *store, GError **error)
{
    return store_begin(store, error) && store_end(store, drop_loose_sources(store, error), error);
}
