#include "store/studies.h"

#include "model/regression.h"
#include "store/sql.h"

/* Of the series `s`, from the values 5 to 7: the benchmark, the project and the metric. */
#define IS_STUDIED                                                                                 \
    "s.benchmark = ?5 AND s.project = coalesce(?6, s.project) AND s.unit = 'ns'"                   \
    " AND NOT s.higher_is_better AND s.metric = coalesce(?7, s.metric)"
#define ITS_RESULTS                                                                                \
    "SELECT x.id FROM results x CROSS JOIN runs ON runs.id = x.run WHERE x.series = s.id"          \
    " AND x.is_tracked = 1 AND " RUN_MATCHES " AND " IS_INCLUDED("x.id")
#define NEWEST_FIRST " ORDER BY x.position DESC, x.time DESC, x.id DESC"

#define FILTER_VALUES(filter)                                                                      \
    RUN_VALUES(&(filter)->runs), sql_text((filter)->benchmark), sql_text((filter)->project),       \
        sql_text((filter)->metric)

Json *store_list_timed_branches(Store *store, const SeriesFilter *filter, GError **error)
{
    return sql_rows(
        store,
        "SELECT runs.branch, s.metric, count(*) AS results, max(r.position) AS newest,"
        " runs.branch IN (SELECT definition ->> 'branch' FROM watches) AS \"watched:flag\""
        " FROM series s CROSS JOIN results r ON r.id IN (" ITS_RESULTS NEWEST_FIRST " LIMIT 300)"
        " CROSS JOIN runs ON runs.id = r.run WHERE " IS_STUDIED " GROUP BY 1, 2 ORDER BY min(s.id)",
        VALUES(FILTER_VALUES(filter)), error);
}

Json *store_list_branch_names(Store *store, const SeriesFilter *filter, GError **error)
{
    g_autoptr(Json) row = sql_row(
        store, "table",
        "SELECT json_group_array(branch) AS \"names:json\" FROM (SELECT DISTINCT branch FROM runs"
        " WHERE branch NOT NULL AND id IN (SELECT x.run FROM series s CROSS JOIN results x"
        "  ON x.series = s.id WHERE " IS_STUDIED
        " AND x.is_tracked = 1 AND " IS_INCLUDED("x.id") ") ORDER BY branch)",
        VALUES(FILTER_VALUES(filter)), error);
    return json_object_get(json_get(row, "names"));
}

Json *store_list_latest_times(Store *store, const SeriesFilter *filter, bool is_of_any_branch,
                              int64_t limit, GError **error)
{
    return sql_rows(
        store,
        "SELECT s.id AS series, " SERIES_NAMES ", r.id AS result, r.time AS measured, r.position,"
        " r.status, r.value, r.low, r.high, r.bytes, r.flops, runs.branch,"
        " r.arithmetic, runs.commit_id AS \"commit\","
        " r.detail -> 'phases' AS \"phases:json\", r.detail ->> 'twin' AS twin"
        " FROM series s CROSS JOIN results r ON r.id ="
        " (" ITS_RESULTS "  AND (?8 OR runs.branch IS ?1) AND " IS_TELLING("x") NEWEST_FIRST
        " LIMIT 1)"
        " JOIN runs ON runs.id = r.run WHERE " IS_STUDIED " ORDER BY s.id LIMIT ?9",
        VALUES(FILTER_VALUES(filter), sql_int(is_of_any_branch), sql_int(limit)), error);
}

Json *store_list_opposite_changes(Store *store, const SeriesFilter *filter, GError **error)
{
    return sql_rows(
        store,
        "WITH moved AS MATERIALIZED (SELECT g.commit_id, g.time, s.variant, s.params,"
        "  s.device, c.ratio FROM series s JOIN regression_cases c ON c.series = s.id"
        "  JOIN regressions g ON g.id = c.regression WHERE " IS_STUDIED " AND g.branch IS ?1"
        "  AND g.state != ?8 AND g.kind IN (?9, ?10))"
        " SELECT commit_id AS \"commit\", variant, params AS \"params:json\","
        "  a.device AS helps, a.ratio AS helped_ratio, b.device AS hurts, b.ratio AS hurt_ratio"
        " FROM moved a JOIN moved b USING (commit_id, variant, params)"
        " WHERE a.ratio < 1 AND b.ratio > 1 AND a.device != b.device"
        " ORDER BY a.time DESC LIMIT 100",
        VALUES(FILTER_VALUES(filter), sql_text(state_rules[STATE_DISMISSED].name),
               sql_text(regression_kind_names[KIND_SLOWER]),
               sql_text(regression_kind_names[KIND_IMPROVEMENT])),
        error);
}

#define PREDICTION_COLUMNS "id, time AS \"time:time\", regime, size, note"

Json *store_add_prediction(Store *store, const char *project, const char *benchmark,
                           const char *regime, double size, const char *note, GError **error)
{
    return sql_row(store, "prediction",
                   "INSERT INTO predictions (project, benchmark, time, regime, size, note)"
                   " VALUES (?, ?, ?, ?, ?, ?) RETURNING " PREDICTION_COLUMNS,
                   VALUES(sql_text(project), sql_text(benchmark), sql_int(g_get_real_time()),
                          sql_text(regime), sql_real(size), sql_text(note)),
                   error);
}

Json *store_list_predictions(Store *store, const char *project, const char *benchmark,
                             GError **error)
{
    return sql_rows(store,
                    "SELECT " PREDICTION_COLUMNS ", NOT EXISTS (SELECT 1 FROM series s"
                    "  JOIN results r ON r.series = s.id WHERE s.project = ?1 AND s.benchmark = ?2"
                    "  AND r.time < p.time AND r.detail -> '$.phases.submit' IS NOT NULL)"
                    "  AS \"beforehand:flag\""
                    " FROM predictions p WHERE project = ?1 AND benchmark = ?2 ORDER BY id",
                    VALUES(sql_text(project), sql_text(benchmark)), error);
}
