#include "store/respelling.h"

#include "model/run.h"
#include "store/commits.h"
#include "store/series.h"
#include "store/sql.h"

static bool respell_runs(Store *store, GError **error)
{
    static const char script[] =
        "UPDATE main.runs SET project = coalesce(nullif(kept_name(project), ''), 'default'),"
        " device = coalesce(nullif(kept_name(device), ''), 'unknown'),"
        " branch = nullif(kept_branch(branch), ''), commit_id = nullif(kept_commit(commit_id), '')"
        " WHERE project != kept_name(project) OR device != kept_name(device)"
        " OR branch != kept_branch(branch) OR commit_id != kept_commit(commit_id);"
        "UPDATE regressions SET project = kept_name(project),"
        " branch = nullif(kept_branch(branch), ''),"
        " place = kept_commit(place), commit_id = kept_commit(commit_id),"
        " last_good = kept_commit(last_good), first_bad = kept_commit(first_bad);"
        "UPDATE annotations SET project = kept_name(project), benchmark = kept_name(benchmark);"
        "UPDATE predictions SET project = kept_name(project), benchmark = kept_name(benchmark);"
        "UPDATE campaigns SET cpu_reference = kept_readings(cpu_reference);"
        "UPDATE attempts SET summary = kept_readings(summary), evidence = kept_readings(evidence),"
        " final = kept_readings(final)";
    g_autoptr(Json) commits =
        sql_script(store, script, error)
            ? sql_rows(store,
                       "SELECT DISTINCT project, commit_id FROM runs WHERE length(commit_id) < 40",
                       NULL, error)
            : NULL;
    JSON_EACH (commit, commits) {
        if (!store_unify_commit(store, json_text(commit, "project"), json_text(commit, "commit_id"),
                                error)) {
            return false;
        }
    }
    return commits != NULL;
}

/* A rate that did not say which way is better was taken the wrong way round, with its regressions.
 */
static bool turn_rates(Store *store, const Json *all_series, GError **error)
{
#define TURNED "(SELECT value FROM json_each(?1))"
    static const char *const statements[] = {
        "UPDATE main.series SET higher_is_better = true WHERE id IN " TURNED,
        "UPDATE regression_cases SET ratio = 1 / ratio, detail = json_replace(detail,"
        " '$.low', 1.0 / (detail ->> 'high'), '$.high', 1.0 / (detail ->> 'low'))"
        " WHERE series IN " TURNED,
        "UPDATE regressions SET kind = iif(kind = 'slower', 'improvement', 'slower')"
        " WHERE kind IN ('slower', 'improvement') AND (SELECT min(series IN " TURNED ")"
        " FROM regression_cases WHERE regression = regressions.id)",
        /* What is left of them in a regression of other series contradicts it. */
        "DELETE FROM regression_cases WHERE series IN " TURNED " AND iif(ratio > 1, 'improvement',"
        " 'slower') = (SELECT kind FROM regressions WHERE id = regression) AND ratio NOT NULL",
        NULL,
    };
    g_autoptr(Json) ids = json_object_new_array();
    JSON_EACH (series, all_series) {
        if (!json_flag(series, "higher_is_better") &&
            unit_parse(json_text(series, "unit")).quantity == QUANTITY_RATE) {
            json_append(ids, json_object_new_int64(json_int(series, "id")));
        }
    }
    return sql_run_all(store, statements, VALUES(sql_json(ids)), error);
}

static bool convert_values(Store *store, int64_t series, const char *unit, GError **error)
{
    const Value *values = VALUES(sql_int(series), sql_text(unit));
    return sql_run(
               store,
               "UPDATE main.results SET value = kept_value(value, ?2), low = kept_value(low, ?2),"
               " high = kept_value(high, ?2), samples = kept_value(samples, ?2),"
               " detail = json_replace(detail, '$.phases', json((SELECT json_group_object(key,"
               " kept_value(phase.value, ?2)) FROM json_each(detail, '$.phases') phase)))"
               " WHERE series = ?1",
               values, error) &&
           sql_run(store,
                   "UPDATE regression_cases SET detail = json_replace(detail,"
                   " '$.before', kept_value(detail ->> 'before', ?2),"
                   " '$.after', kept_value(detail ->> 'after', ?2)) WHERE series = ?1",
                   values, error);
}

/* "0 sec" was a reading like any other. As a time it is a gap, as in an imported file. */
static bool drop_zero_times(Store *store, int64_t series, GError **error)
{
    return sql_run(
        store,
        "UPDATE main.results SET status = ?, reason = ?, value = NULL, low = NULL,"
        " high = NULL, samples = NULL WHERE series = ? AND value <= 0",
        VALUES(sql_text(status_name(STATUS_SKIPPED)), sql_text(ZERO_TIME_REASON), sql_int(series)),
        error);
}

static bool respell_series(Store *store, const Json *row, GError **error)
{
    const int64_t id = json_int(row, "id");
    const char *stored_unit = json_text(row, "unit");
    const Unit unit = unit_parse(stored_unit);
    g_autoptr(Json) params = json_tokener_parse(json_text(row, "params"));
    g_autofree char *kept_params = params_canonical(params, NULL);
    const SeriesKey stored = {json_text(row, "project"), json_text(row, "benchmark"),
                              json_text(row, "variant"), json_text(row, "params"),
                              json_text(row, "device"),  json_text(row, "metric"),
                              json_text(row, "method"),  stored_unit};
    g_autofree SeriesKey *key = series_key_copy(&stored);
    series_key_respell(key, unit.quantity);
    key->params = kept_params ? kept_params : stored.params;
    key->unit = unit.name;
    if (series_key_equal(key, &stored)) {
        return true;
    }
    int64_t twin;
    if ((unit.scale != 1 && !convert_values(store, id, stored_unit, error)) ||
        (unit.quantity == QUANTITY_TIME && !drop_zero_times(store, id, error)) ||
        !sql_integer(store, "SELECT id FROM series WHERE (" KEY_COLUMNS ") = (" KEY_MARKS ")",
                     VALUES(KEY_VALUES(key)), &twin, error) ||
        (twin && !store_join_series(store, MIN(id, twin), MAX(id, twin), error))) {
        return false;
    }
    return sql_run(store,
                   "UPDATE main.series SET (" KEY_COLUMNS ") = (" KEY_MARKS ") WHERE id = ?9",
                   VALUES(KEY_VALUES(key), sql_int(id)), error);
}

static bool recount_benchmarks(Store *store, GError **error)
{
    return store_refresh_status(store, 0, error) &&
           store_recount_benchmark(store, NULL, NULL, error);
}

/* `count` is of the runs that it changed. */
static bool redate(Store *store, size_t *count, GError **error)
{
    const int64_t now = g_get_real_time();
    g_autoptr(Json) runs = sql_rows(
        store,
        "SELECT * FROM (SELECT id, time, position, min(min(time) OVER later,"
        "  coalesce(max(time) FILTER (WHERE time <= ?1) OVER earlier, ?1)) AS arrival"
        " FROM runs WHERE EXISTS (SELECT 1 FROM runs WHERE max(time, position) > ?1)"
        " WINDOW earlier AS (PARTITION BY project ORDER BY id),"
        "  later AS (PARTITION BY project ORDER BY id DESC)) WHERE max(time, position) > ?1",
        VALUES(sql_int(now)), error);
    *count = json_length(runs);
    JSON_EACH (row, runs) {
        Run run = {.time = json_int(row, "time"), .position = json_int(row, "position")};
        if (time_is_future(run.time, now)) {
            run.time = json_int(row, "arrival");
            run.position = MIN(run.position, run.time);
        }
        const Value *values = VALUES(sql_int(run.time), sql_int(run_position(&run, now)),
                                     sql_int(json_int(row, "id")));
        if (!sql_run(store, "UPDATE main.runs SET time = ?, position = ? WHERE id = ?", values,
                     error) ||
            !sql_run(store, "UPDATE main.results SET time = ?, position = ? WHERE run = ?", values,
                     error)) {
            return false;
        }
    }
    return runs != NULL;
}

bool store_redate_future(Store *store, GError **error)
{
    size_t count;
    return redate(store, &count, error) && (count == 0 || recount_benchmarks(store, error));
}

/* A checkpoint's manifest cannot be edited, and what it prints may now be refused as a table. */
static bool keep_wall_times(Store *store, GError **error)
{
    return sql_script(
        store,
        "UPDATE checkpoints SET spec = json_patch(spec, '{\"command\": {\"results\": \"wall\"}}')"
        " WHERE id IN (SELECT a.checkpoint FROM attempts a JOIN attempts first USING (campaign)"
        "  WHERE first.number = 0 AND first.evidence ->> '$.results[0].method' = 'wall'"
        " UNION SELECT checkpoint FROM watch_builds JOIN watch_references w"
        "  USING (watch, device, entry) JOIN series s ON s.id = w.series"
        "  GROUP BY checkpoint HAVING min(s.method = 'wall'))",
        error);
}

bool store_respell(Store *store, GError **error)
{
    g_autoptr(Json) all_series = sql_rows(
        store,
        "SELECT id, " KEY_COLUMNS ", higher_is_better AS \"higher_is_better:flag\" FROM series"
        " ORDER BY id",
        NULL, error);
    size_t count;
    if (!all_series || !respell_runs(store, error) || !redate(store, &count, error) ||
        !turn_rates(store, all_series, error) || !keep_wall_times(store, error)) {
        return false;
    }
    JSON_EACH (series, all_series) {
        if (!respell_series(store, series, error)) {
            return false;
        }
    }
    return recount_benchmarks(store, error);
}
