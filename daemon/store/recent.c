#include "store/recent.h"

#include "store/sql.h"

#define LAST_BRANCHES(count)                                                                       \
    "(SELECT runs.branch, r.time FROM results r CROSS JOIN runs ON runs.id = r.run"                \
    " WHERE r.series = s.id AND r.is_tracked = 1 ORDER BY r.position DESC, r.time DESC"            \
    " LIMIT " count ")"
#define IS_TRUNK "branch IN ('main', 'master', 'trunk')"
#define IS_LASTING                                                                                 \
    "coalesce(" IS_TRUNK " OR branch IN (SELECT definition ->> 'branch' FROM watches"              \
    " WHERE definition ->> 'project' = s.project), false)"

#define STEADY_TRUNK                                                                               \
    "SELECT branch FROM " LAST_BRANCHES("3") " WHERE " IS_TRUNK                                    \
                                             " GROUP BY branch HAVING count(*) = 3"
#define BRANCH_COUNTS                                                                              \
    "SELECT branch, count(*) AS results, max(time) AS newest, " IS_LASTING " AS is_lasting"        \
    " FROM " LAST_BRANCHES("100") " GROUP BY branch"

/* Neither a pull request's results nor a stray import say what got slower. The first choice is the
 * usual case, and costs little. */
#define MAIN_LINE                                                                                  \
    "coalesce((" STEADY_TRUNK "), (SELECT branch FROM (" BRANCH_COUNTS ")"                         \
    " ORDER BY is_lasting AND results > 1 AND newest >= ?2 DESC,"                                  \
    " results * iif(is_lasting, 5, 1) DESC, newest DESC))"

#define LIST_SERIES(which)                                                                         \
    "WITH chosen AS MATERIALIZED (SELECT s.id, s.higher_is_better, " MAIN_LINE " AS branch,"       \
    " NOT EXISTS (SELECT 1 FROM results WHERE series = s.id AND is_tracked = 1 AND time < ?2)"     \
    " AS is_new FROM series s WHERE " which ")"                                                    \
    " SELECT s.id, s.higher_is_better, s.is_new, s.branch, g.id, g.state, g.kind, c.is_certain,"   \
    " c.ratio, c.detail ->> 'before', c.detail ->> 'after', c.detail ->> 'noise' FROM chosen s"    \
    " LEFT JOIN regression_cases c ON c.series = s.id AND c.regression ="                          \
    " (SELECT max(g.id) FROM regression_cases c CROSS JOIN regressions g ON g.id = c.regression"   \
    "  CROSS JOIN results r ON r.id = c.result WHERE c.series = s.id AND NOT c.is_fixed"           \
    "  AND g.branch IS s.branch AND g.state != ?3 AND g.kind != ?4"                                \
    "  AND iif(s.is_new, r.position, r.time) >= ?2)"                                               \
    " LEFT JOIN regressions g ON g.id = c.regression"

static StandingChange read_found(sqlite3_stmt *row, int first)
{
    const int64_t regression = sqlite3_column_int64(row, first);
    if (!regression) {
        return (StandingChange){0};
    }
    const RegressionKind kind =
        regression_kind_from_name((const char *)sqlite3_column_text(row, first + 2));
    const double ratio = sql_number_at(row, first + 4);
    return (StandingChange){
        .regression = regression,
        .state = regression_state_from_name((const char *)sqlite3_column_text(row, first + 1)),
        .is_worse = isnan(ratio) ? kind != KIND_IMPROVEMENT : ratio > 1,
        .is_certain = sqlite3_column_int(row, first + 3),
        .ratio = ratio,
        .before = sql_number_at(row, first + 5),
        .after = sql_number_at(row, first + 6),
        .noise = sql_number_at(row, first + 7),
    };
}

static void read_series(sqlite3_stmt *row, void *all)
{
    const RecentSeries series = {
        .id = sqlite3_column_int64(row, 0),
        .is_higher_better = sqlite3_column_int(row, 1),
        .is_new = sqlite3_column_int(row, 2),
        .branch = g_strdup((const char *)sqlite3_column_text(row, 3)),
        .found = read_found(row, 4),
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
                           sql_text(state_rules[STATE_DISMISSED].name),
                           sql_text(regression_kind_names[KIND_FAILURE])),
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
