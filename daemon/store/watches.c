#include "store/watches.h"

#include "store/sql.h"

#define KEY(key) sql_text((key)->watch), sql_text((key)->device), sql_text((key)->entry)

/* Until a daemon has scheduled a watch, it is taken to want the devices that it has run on. */
#define SELECT_WATCHES                                                                             \
    "SELECT definition AS \":merge\", is_configured AS \"configured:flag\","                       \
    " coalesce(wanted_devices, (SELECT json_group_array(device) FROM watch_states"                 \
    "  WHERE watch = name)) AS \"wanted_devices:json\" FROM watches"

bool store_put_watch(Store *store, Json *definition, bool is_configured, GError **error)
{
    const Value *values = VALUES(sql_text(json_text(definition, "name")), sql_json(definition),
                                 sql_int(is_configured));
    /* Baselines mean nothing on another line of history. */
    return sql_run(store,
                   "DELETE FROM watches WHERE name = ?1 AND ?3 IS NOT NULL AND"
                   " json_extract(definition, '$.branch', '$.project')"
                   " != json_extract(?2, '$.branch', '$.project')",
                   values, error) &&
           sql_run(store,
                   "INSERT INTO watches (name, definition, is_configured) VALUES (?1, ?2, ?3)"
                   " ON CONFLICT DO UPDATE SET definition = ?2, is_configured = ?3",
                   values, error);
}

bool store_remove_watch(Store *store, const char *name, GError **error)
{
    return sql_run(store, "DELETE FROM watches WHERE name = ?", VALUES(sql_text(name)), error) &&
           sql_run(store, "DELETE FROM scheduled WHERE schedule = ? AND benchmark = ''",
                   VALUES(sql_text(name)), error);
}

static bool add_states(Store *store, Json *watch, GError **error)
{
    Json *states = sql_rows(
        store,
        "SELECT w.device, w.commit_id AS \"commit\", w.last_good AS \"last_good:time\", w.job,"
        " j.state, j.created AS \"time:time\", j.error,"
        " w.device IN (SELECT value FROM json_each(?2)) AS \"wanted:flag\""
        " FROM watch_states w JOIN jobs j ON j.id = w.job WHERE w.watch = ?1"
        " ORDER BY \"wanted:flag\" DESC, w.device",
        VALUES(sql_text(json_text(watch, "name")), sql_json(json_get(watch, "wanted_devices"))),
        error);
    json_set(watch, "states", states);
    return states != NULL;
}

Json *store_get_watch(Store *store, const char *name, GError **error)
{
    g_autoptr(Json) watch =
        sql_row(store, "watch", SELECT_WATCHES " WHERE name = ?", VALUES(sql_text(name)), error);
    return watch && add_states(store, watch, error) ? g_steal_pointer(&watch) : NULL;
}

Json *store_list_watches(Store *store, GError **error)
{
    g_autoptr(Json) watches = sql_rows(store, SELECT_WATCHES " ORDER BY name", NULL, error);
    JSON_EACH (watch, watches) {
        if (!add_states(store, watch, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&watches);
}

Json *store_list_placements(Store *store, const char *watch, GError **error)
{
    return sql_rows(store,
                    "SELECT wanted_device AS name, device, job FROM scheduled"
                    " WHERE schedule = ? AND benchmark = '' ORDER BY job",
                    VALUES(sql_text(watch)), error);
}

bool store_remove_placement(Store *store, const char *watch, const char *name, GError **error)
{
    return sql_run(
        store, "DELETE FROM scheduled WHERE schedule = ? AND benchmark = '' AND wanted_device = ?",
        VALUES(sql_text(watch), sql_text(name)), error);
}

bool store_set_wanted_devices(Store *store, const char *watch, Json *devices, GError **error)
{
    return sql_run(store, "UPDATE watches SET wanted_devices = ? WHERE name = ?",
                   VALUES(sql_json(devices), sql_text(watch)), error);
}

bool store_set_watch_state(Store *store, const WatchKey *key, int64_t job, const char *commit,
                           bool is_good, GError **error)
{
    return sql_run(store,
                   "INSERT INTO watch_states VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE"
                   " SET job = ?3, commit_id = coalesce(?4, commit_id),"
                   " last_good = coalesce(?5, last_good)",
                   VALUES(sql_text(key->watch), sql_text(key->device), sql_int(job),
                          sql_text(commit), sql_id(is_good ? g_get_real_time() : 0)),
                   error);
}

static const char *text_at(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}

static void read_baseline(sqlite3_stmt *row, void *baselines)
{
    const SeriesKey key = {
        text_at(row, 0), text_at(row, 1), text_at(row, 2), text_at(row, 3),
        text_at(row, 4), text_at(row, 5), text_at(row, 6), text_at(row, 7),
    };
    const Baseline baseline = {
        .series = sqlite3_column_int64(row, 9),
        .key = series_key_copy(&key),
        .higher_is_better = sqlite3_column_int(row, 8),
        .commit = g_strdup(text_at(row, 10)),
        .since = sqlite3_column_int64(row, 11),
        .compared = sqlite3_column_int64(row, 12),
        .selection = g_strdup(text_at(row, 13)),
    };
    g_ptr_array_add(baselines, g_memdup2(&baseline, sizeof baseline));
}

static void baseline_free(void *data)
{
    Baseline *baseline = data;
    g_free(baseline->key);
    g_free(baseline->commit);
    g_free(baseline->selection);
    g_free(baseline);
}

static GPtrArray *read_baselines(Store *store, const char *sql, const Value *values, GError **error)
{
    g_autoptr(GPtrArray) baselines = g_ptr_array_new_with_free_func(baseline_free);
    return sql_each(store, sql, values, read_baseline, baselines, error)
               ? g_steal_pointer(&baselines)
               : NULL;
}

GPtrArray *store_list_baselines(Store *store, const WatchKey *key, GError **error)
{
    return read_baselines(store,
                          "SELECT " SERIES_NAMES ", w.series, w.reference, w.since, w.compared,"
                          " w.selection FROM watch_references w JOIN series s ON s.id = w.series"
                          " WHERE w.watch = ? AND w.device = ? AND w.entry = ? ORDER BY w.series",
                          VALUES(KEY(key)), error);
}

GPtrArray *store_list_newcomers(Store *store, const WatchKey *key, int64_t run, GError **error)
{
    return read_baselines(
        store,
        "SELECT " SERIES_NAMES ", s.id, NULL, r.id, 0, NULL"
        " FROM results r JOIN series s ON s.id = r.series"
        " WHERE r.run = ?4 AND r.status = 'ok' AND NOT EXISTS (SELECT 1"
        " FROM watch_references WHERE (watch, device, entry, series) = (?1, ?2, ?3, s.id))",
        VALUES(KEY(key), sql_int(run)), error);
}

bool store_put_baseline(Store *store, const WatchKey *key, const char *branch,
                        const Baseline *baseline, GError **error)
{
    return sql_run(store,
                   "INSERT OR REPLACE INTO watch_references (watch, device, entry, series, branch,"
                   " reference, since, compared, selection) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                   VALUES(KEY(key), sql_int(baseline->series), sql_text(branch),
                          sql_text(baseline->commit), sql_int(baseline->since),
                          sql_int(baseline->compared), sql_text(baseline->selection)),
                   error);
}

bool store_ask_for_comparisons(Store *store, int64_t regression, GError **error)
{
    return sql_run(store,
                   "UPDATE watch_references SET compared = 0 WHERE (series, branch) IN"
                   " (SELECT c.series, g.branch FROM regression_cases c"
                   "  JOIN regressions g ON g.id = c.regression WHERE g.id = ?)",
                   VALUES(sql_int(regression)), error);
}

bool store_find_watch_build(Store *store, const WatchKey *key, const char *commit,
                            int64_t *checkpoint, GError **error)
{
    return sql_integer(store,
                       "SELECT checkpoint FROM watch_builds"
                       " WHERE watch = ? AND device = ? AND entry = ? AND commit_id = ?",
                       VALUES(KEY(key), sql_text(commit)), checkpoint, error);
}

bool store_add_watch_build(Store *store, const WatchKey *key, const char *commit,
                           int64_t checkpoint, GError **error)
{
    if (!checkpoint) {
        return sql_run(store,
                       "DELETE FROM watch_builds"
                       " WHERE watch = ? AND device = ? AND entry = ? AND commit_id = ?",
                       VALUES(KEY(key), sql_text(commit)), error);
    }
    return sql_run(store, "INSERT OR REPLACE INTO watch_builds VALUES (?, ?, ?, ?, ?)",
                   VALUES(KEY(key), sql_text(commit), sql_int(checkpoint)), error);
}
