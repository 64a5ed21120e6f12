#include "store/watches.h"

#include "store/sql.h"

#define KEY(key) sql_text((key)->watch), sql_text((key)->device), sql_text((key)->entry)

#define SELECT_WATCHES                                                                             \
    "SELECT definition AS \":merge\", is_configured AS \"configured:flag\" FROM watches"

bool store_put_watch(Store *store, Json *definition, bool is_configured, GError **error)
{
    const Value *values = VALUES(sql_text(json_text(definition, "name")), sql_json(definition),
                                 sql_int(is_configured));
    /* References mean nothing on another line of history. */
    return sql_run(store,
                   "DELETE FROM watches WHERE name = ?1 AND ?3 IS NOT NULL AND"
                   " json_extract(definition, '$.branch', '$.project')"
                   " != json_extract(?2, '$.branch', '$.project')",
                   values, error) &&
           sql_run(store,
                   "INSERT INTO watches VALUES (?1, ?2, ?3)"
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
        " j.state, j.created AS \"time:time\", j.error FROM watch_states w"
        " JOIN jobs j ON j.id = w.job WHERE w.watch = ? ORDER BY w.device",
        VALUES(sql_text(json_text(watch, "name"))), error);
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

Json *store_list_references(Store *store, const WatchKey *key, GError **error)
{
    return sql_rows(store,
                    "SELECT w.series, w.reference, coalesce(w.known, w.reference) AS base, w.since,"
                    " w.compared, " SERIES_NAMES ","
                    " (SELECT status FROM results r JOIN runs ON runs.id = r.run"
                    "  WHERE r.series = w.series AND r.is_tracked = 1 AND runs.branch = w.branch"
                    "  ORDER BY r.position DESC, r.time DESC LIMIT 1) AS status"
                    " FROM watch_references w JOIN series s ON s.id = w.series"
                    " WHERE w.watch = ? AND w.device = ? AND w.entry = ?",
                    VALUES(KEY(key)), error);
}

bool store_add_reference(Store *store, const WatchKey *key, const Json *result, const char *branch,
                         const char *commit, GError **error)
{
    return sql_run(store,
                   "INSERT INTO watch_references (watch, device, entry, series, branch, reference,"
                   " since, compared) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE"
                   " SET entry = ?3, reference = ?6, known = NULL WHERE entry != ?3",
                   VALUES(KEY(key), sql_int(json_int(result, "series")), sql_text(branch),
                          sql_text(commit), sql_int(json_int(result, "id")),
                          sql_int(g_get_real_time())),
                   error);
}

bool store_change_reference(Store *store, const WatchKey *key, int64_t series,
                            const ReferenceChange *change, GError **error)
{
    return sql_run(store,
                   "UPDATE watch_references SET reference = coalesce(?5, reference),"
                   " known = nullif(coalesce(?6, known), coalesce(?5, reference)),"
                   " since = coalesce(?7, since), compared = coalesce(?8, compared)"
                   " WHERE watch = ?1 AND device = ?2 AND entry = ?3 AND series = ?4",
                   VALUES(KEY(key), sql_int(series), sql_text(change->reference),
                          sql_text(change->known), sql_id(change->since), sql_id(change->compared)),
                   error);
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
