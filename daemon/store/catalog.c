#include "store/catalog.h"

#include "model/regression.h"
#include "store/series.h"
#include "store/sql.h"

enum { SPARKLINE_POINTS = 30 };

static void read_key(sqlite3_stmt *row, void *keys)
{
    const BenchmarkKey key = {sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                              sqlite3_column_int(row, 2)};
    g_array_append_val((GArray *)keys, key);
}

GArray *store_list_benchmarks(Store *store, const BenchmarkFilter *filter, int64_t after,
                              int64_t limit, GError **error)
{
#define LIST_BENCHMARKS(narrowed)                                                                  \
    "SELECT id, last_time, wrong + crashed > 0 FROM benchmarks WHERE " narrowed                    \
    " AND project = coalesce(?1, project) AND (?2 IS NULL OR instr(devices, json_quote(?2)))"      \
    " AND has_words(benchmark, ?3) AND (project, benchmark) >"                                     \
    " (coalesce((SELECT project FROM benchmarks WHERE id = ?4), ''),"                              \
    "  coalesce((SELECT benchmark FROM benchmarks WHERE id = ?4), ''))"                            \
    " ORDER BY project, benchmark LIMIT ?5"
    g_autoptr(GArray) keys = g_array_new(false, false, sizeof(BenchmarkKey));
    const char *sql =
        filter->only_failing ? LIST_BENCHMARKS("wrong + crashed > 0") : LIST_BENCHMARKS("true");
    return sql_each(store, sql,
                    VALUES(sql_text(filter->project), sql_text(filter->device),
                           sql_text(filter->text), sql_int(after), sql_int(limit)),
                    read_key, keys, error)
               ? g_steal_pointer(&keys)
               : NULL;
}

#define IS_ITS_SERIES "s.benchmark = b.benchmark AND s.project = b.project"
#define OPEN_SERIES(kind)                                                                          \
    "(SELECT s.id FROM series s CROSS JOIN regression_cases c ON c.series = s.id"                  \
    " CROSS JOIN regressions g ON g.id = c.regression WHERE " IS_ITS_SERIES " AND g.kind = " kind  \
    " AND instr(?4, g.state) AND NOT c.is_fixed LIMIT 1)"
#define SLOWER_SERIES OPEN_SERIES("?3")
#define PASSING_SERIES(also)                                                                       \
    "(SELECT id FROM series s WHERE " IS_ITS_SERIES " AND s.status = ?5 AND " also " LIMIT 1)"
#define FIRST_SERIES PASSING_SERIES(HAS_TRACKED("s.id")) ", " PASSING_SERIES("true")

bool store_show_benchmark(Store *store, int64_t id, int64_t shown, Json *items, GError **error)
{
    g_autoptr(Json) rows = sql_rows(
        store,
        "SELECT b.id, b.project, b.benchmark, series, wrong + crashed AS failing, wrong, crashed,"
        " missing, devices AS \"devices:json\", last_time AS \"last_time:time\", t.id AS shown,"
        " iif(t.id IS NULL, NULL, json_object('variant', t.variant, 'params', json(t.params),"
        "  'device', t.device, 'metric', t.metric, 'unit', t.unit)) AS \"shown_case:json\","
        " " SLOWER_SERIES " NOT NULL AS \"slower:flag\","
        " " OPEN_SERIES(
            "?6") " NOT NULL AS \"broken:flag\" FROM benchmarks b LEFT JOIN main.series t"
                  " ON t.id = coalesce(?2, " SLOWER_SERIES ", " FIRST_SERIES ") WHERE b.id = ?1",
        VALUES(sql_int(id), sql_id(shown), sql_text(regression_kind_names[KIND_SLOWER]),
               sql_text(OPEN_STATES), sql_text(status_name(STATUS_OK)),
               sql_text(regression_kind_names[KIND_FAILURE])),
        error);
    Json *benchmark = json_at(rows, 0);
    if (!benchmark) {
        return rows != NULL;
    }
    g_autoptr(GArray) values =
        store_list_recent_values(store, json_int(benchmark, "shown"), SPARKLINE_POINTS, error);
    if (!values) {
        return false;
    }
    Json *recent = json_add_array(benchmark, "recent");
    for (guint i = 0; i < values->len; i++) {
        json_append(recent, json_new_number(g_array_index(values, double, i)));
    }
    json_append(items, json_object_get(benchmark));
    return true;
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

Json *store_get_totals(Store *store, const char *project, GError **error)
{
    /* The projects are found by leaping through the index, not by reading it. */
    return sql_row(
        store, "table",
        "WITH RECURSIVE projects(name) AS (SELECT min(project) FROM benchmarks UNION ALL"
        " SELECT (SELECT min(project) FROM benchmarks WHERE project > name) FROM projects"
        " WHERE name NOT NULL)"
        " SELECT count(*) AS benchmarks, coalesce(sum(series), 0) AS series,"
        " coalesce(sum(wrong + crashed), 0) AS failing, max(last_time) AS \"last_time:time\","
        " (SELECT json_group_array(name) FROM projects WHERE name NOT NULL) AS \"projects:json\","
        " (SELECT coalesce(max(id), 0) FROM changes) AS change"
        " FROM benchmarks WHERE ?1 IS NULL OR project = ?1",
        VALUES(sql_text(project)), error);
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
