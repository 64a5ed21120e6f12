#include "store/catalog.h"

#include "model/regression.h"
#include "store/series.h"
#include "store/sql.h"

enum { SPARKLINE_POINTS = 30 };

#define IS_ITS_SERIES "s.benchmark = b.benchmark AND s.project = b.project"
#define SLOWER_SERIES                                                                              \
    "(SELECT s.id FROM series s CROSS JOIN regression_cases c ON c.series = s.id"                  \
    " CROSS JOIN regressions g ON g.id = c.regression WHERE " IS_ITS_SERIES                        \
    " AND g.kind = ?6 AND instr(?7, g.state) AND NOT c.is_fixed LIMIT 1)"
#define PASSING_SERIES(also)                                                                       \
    "(SELECT id FROM series s WHERE " IS_ITS_SERIES " AND s.status = ?8 AND " also " LIMIT 1)"

Json *store_list_benchmarks(Store *store, const BenchmarkFilter *filter, Page page, GError **error)
{
#define LIST_BENCHMARKS(narrowed)                                                                  \
    "SELECT id, project, benchmark, series, wrong + crashed AS failing, wrong, crashed, missing,"  \
    " devices AS \"devices:json\", last_time AS \"last_time:time\","                               \
    " coalesce(" SLOWER_SERIES ", " PASSING_SERIES(HAS_TRACKED("s.id")) ", " PASSING_SERIES(       \
        "true") ") AS shown,"                                                                      \
                " " SLOWER_SERIES " NOT NULL AS \"slower:flag\" FROM benchmarks b WHERE " narrowed \
                " AND project = coalesce(?1, project) AND (?2 IS NULL OR instr(devices,"           \
                " json_quote(?2)))"                                                                \
                " AND (?3 IS NULL OR instr(lower(benchmark), lower(?3))) AND (project,"            \
                " benchmark) >"                                                                    \
                " (coalesce((SELECT project FROM benchmarks WHERE id = ?4), ''),"                  \
                "  coalesce((SELECT benchmark FROM benchmarks WHERE id = ?4), ''))"                \
                " ORDER BY project, benchmark LIMIT ?5"
    g_autoptr(Json) list = sql_page(
        store, "id", page,
        filter->only_failing ? LIST_BENCHMARKS("wrong + crashed > 0") : LIST_BENCHMARKS("true"),
        VALUES(sql_text(filter->project), sql_text(filter->device), sql_text(filter->text),
               sql_int(page.cursor), sql_int(page.limit + 1),
               sql_text(regression_kind_names[KIND_SLOWER]), sql_text(OPEN_STATES),
               sql_text(status_name(STATUS_OK))),
        error);
    JSON_EACH (benchmark, json_get(list, "items")) {
        g_autoptr(GArray) values =
            store_list_recent_values(store, json_int(benchmark, "shown"), SPARKLINE_POINTS, error);
        if (!values) {
            return NULL;
        }
        Json *recent = json_add_array(benchmark, "recent");
        for (guint i = 0; i < values->len; i++) {
            json_append(recent, json_new_number(g_array_index(values, double, i)));
        }
    }
    return g_steal_pointer(&list);
}

Json *store_list_projects(Store *store, GError **error)
{
    return sql_rows(
        store,
        "SELECT project, count(*) AS benchmarks, sum(series) AS series,"
        " sum(wrong + crashed) AS failing, (SELECT json_group_array(value) FROM (SELECT DISTINCT"
        "  value FROM benchmarks, json_each(devices) WHERE project = b.project ORDER BY value))"
        " AS \"devices:json\", max(last_time) AS \"last_time:time\""
        " FROM benchmarks b GROUP BY project ORDER BY project",
        NULL, error);
}

Json *store_list_measured_devices(Store *store, const char *project, GError **error)
{
    return sql_rows(store,
                    "SELECT value AS name, count(*) AS benchmarks,"
                    " json_group_array(DISTINCT project) AS \"projects:json\""
                    " FROM benchmarks, json_each(devices) WHERE project = coalesce(?, project)"
                    " GROUP BY value ORDER BY value",
                    VALUES(sql_text(project)), error);
}

Json *store_get_totals(Store *store, GError **error)
{
    /* The projects are found by leaping through the index, not by reading it. */
    return sql_row(
        store, "table",
        "WITH RECURSIVE projects(name) AS (SELECT min(project) FROM benchmarks UNION ALL"
        " SELECT (SELECT min(project) FROM benchmarks WHERE project > name) FROM projects"
        " WHERE name NOT NULL)"
        " SELECT (SELECT count(*) FROM benchmarks) AS benchmarks,"
        " (SELECT count(*) FROM main.series) - (SELECT count(*) FROM pending_series) AS series,"
        " (SELECT coalesce(sum(wrong + crashed), 0) FROM benchmarks"
        " WHERE wrong + crashed > 0) AS failing,"
        " (SELECT json_group_array(name) FROM projects WHERE name NOT NULL) AS \"projects:json\","
        " (SELECT time FROM runs ORDER BY id DESC LIMIT 1) AS \"last_time:time\","
        " (SELECT coalesce(max(id), 0) FROM changes) AS change",
        NULL, error);
}

Json *store_list_changes(Store *store, const char *kinds, Page page, GError **error)
{
    return sql_page(store, "id", page,
                    "SELECT id, kind, subject, CASE kind"
                    " WHEN 'job' THEN (SELECT state FROM jobs WHERE id = subject)"
                    " WHEN 'regression' THEN (SELECT state FROM regressions WHERE id = subject)"
                    " END AS state FROM changes WHERE id > ?1 AND (?2 IS NULL OR instr(?2, kind))"
                    " ORDER BY id LIMIT ?3",
                    VALUES(sql_int(page.cursor), sql_text(kinds), sql_int(page.limit + 1)), error);
}

bool store_last_change(Store *store, int64_t *id, GError **error)
{
    return sql_integer(store, "SELECT max(id) FROM changes", NULL, id, error);
}

bool store_set_flag(Store *store, const char *name, GError **error)
{
    return sql_run(store, "INSERT OR IGNORE INTO settings VALUES (?, 'true')",
                   VALUES(sql_text(name)), error);
}

bool store_get_flag(Store *store, const char *name, bool *is_set, GError **error)
{
    int64_t count;
    const bool is_read = sql_integer(store, "SELECT count(*) FROM settings WHERE name = ?",
                                     VALUES(sql_text(name)), &count, error);
    *is_set = count > 0;
    return is_read;
}
