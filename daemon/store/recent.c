#include "store/recent.h"

#include "model/regression.h"
#include "store/sql.h"

#define LAST_BRANCHES                                                                              \
    "(SELECT runs.branch FROM results r CROSS JOIN runs ON runs.id = r.run"                        \
    " WHERE r.series = s.id AND r.is_tracked = 1 ORDER BY r.position DESC, r.time DESC LIMIT 200)"

/* A pull request's results say nothing of what got slower. '' stands for no branch. */
#define MAIN_LINE                                                                                  \
    "nullif(coalesce((SELECT coalesce(branch, '') FROM " LAST_BRANCHES " WHERE branch IS NULL"     \
    " OR branch IN ('main', 'master', 'trunk')"                                                    \
    " OR branch IN (SELECT definition ->> 'branch' FROM watches)),"                                \
    " (SELECT branch FROM " LAST_BRANCHES ")), '')"

#define LIST_SERIES(which)                                                                         \
    "SELECT s.id, s.higher_is_better, " MAIN_LINE ", found.regression, found.ratio FROM series s"  \
    " LEFT JOIN regression_cases found ON found.series = s.id AND found.regression ="              \
    " (SELECT max(g.id) FROM regression_cases c CROSS JOIN regressions g ON g.id = c.regression"   \
    "  WHERE c.series = s.id AND NOT c.is_fixed AND c.ratio NOT NULL AND g.time >= ?2"             \
    "  AND g.state != ?3) WHERE " which

static void read_series(sqlite3_stmt *row, void *all)
{
    const RecentSeries series = {
        .id = sqlite3_column_int64(row, 0),
        .is_higher_better = sqlite3_column_int(row, 1),
        .branch = g_strdup((const char *)sqlite3_column_text(row, 2)),
        .regression = sqlite3_column_int64(row, 3),
        .found_ratio = sqlite3_column_double(row, 4),
    };
    g_array_append_val((GArray *)all, series);
}

static void clear_series(void *series)
{
    g_free(((RecentSeries *)series)->branch);
}

GArray *store_list_recent_series(Store *store, int64_t benchmark, int64_t series, int64_t since,
                                 GError **error)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(RecentSeries));
    g_array_set_clear_func(all, clear_series);
    const char *sql =
        series ? LIST_SERIES("s.id = ?1")
               : LIST_SERIES("(s.benchmark, s.project) ="
                             " (SELECT benchmark, project FROM benchmarks WHERE id = ?1)");
    return sql_each(store, sql,
                    VALUES(sql_int(series ? series : benchmark), sql_int(since),
                           sql_text(state_rules[STATE_DISMISSED].name)),
                    read_series, all, error)
               ? g_steal_pointer(&all)
               : NULL;
}

bool store_find_last_time(Store *store, int64_t *time, GError **error)
{
    return sql_integer(store, "SELECT max(last_time) FROM benchmarks", NULL, time, error);
}

static void read_id(sqlite3_stmt *row, void *ids)
{
    const int64_t id = sqlite3_column_int64(row, 0);
    g_array_append_val((GArray *)ids, id);
}

GArray *store_list_touched_benchmarks(Store *store, int64_t after, int64_t last, bool *is_more,
                                      GError **error)
{
#define IN_STRETCH "changes c WHERE c.id > ?1 AND c.id <= ?2"
    const Value *stretch = VALUES(sql_int(after), sql_int(last));
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(int64_t));
    int64_t others;
    if (!sql_integer(store,
                     "SELECT count(*) FROM " IN_STRETCH " AND kind NOT IN ('job', 'annotation')"
                     " AND (kind != 'run' OR NOT EXISTS (SELECT 1 FROM runs WHERE id = subject))",
                     stretch, &others, error) ||
        !sql_each(store,
                  "SELECT DISTINCT b.id FROM results r CROSS JOIN series s ON s.id = r.series"
                  " CROSS JOIN benchmarks b USING (project, benchmark)"
                  " WHERE r.run IN (SELECT subject FROM " IN_STRETCH " AND kind = 'run')",
                  stretch, read_id, ids, error)) {
        return NULL;
    }
    *is_more = others > 0;
    return g_steal_pointer(&ids);
}
