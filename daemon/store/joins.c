#include "store/joins.h"

#include "model/setup.h"
#include "store/sql.h"

bool store_put_join(Store *store, const Join *join, GError **error)
{
    const Factor *measured = &join->measured;
    return sql_run(
        store, "INSERT OR REPLACE INTO joins VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        VALUES(sql_id(join->id), sql_int(join->old.series), sql_int(join->new.series),
               sql_json(join->old.setup), sql_json(join->new.setup), sql_int(join->time),
               sql_text(join->commit), sql_int(join->is_paired), sql_id(join->result),
               sql_real(measured->old_value), sql_real(measured->new_value),
               sql_real(measured->factor.median), sql_real(measured->factor.low),
               sql_real(measured->factor.high), sql_text(join->reason)),
        error);
}

static char *copy_text(sqlite3_stmt *row, int column)
{
    return g_strdup((const char *)sqlite3_column_text(row, column));
}

static Json *parse_at(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? json_tokener_parse(text) : NULL;
}

static void read_join(sqlite3_stmt *row, void *joins)
{
    const Join join = {
        .id = sqlite3_column_int64(row, 0),
        .old = {sqlite3_column_int64(row, 1), parse_at(row, 3)},
        .new = {sqlite3_column_int64(row, 2), parse_at(row, 4)},
        .time = sqlite3_column_int64(row, 5),
        .commit = copy_text(row, 6),
        .is_paired = sqlite3_column_int(row, 7),
        .result = sqlite3_column_int64(row, 8),
        .measured = {sql_number_at(row, 9),
                     sql_number_at(row, 10),
                     {sql_number_at(row, 11), sql_number_at(row, 12), sql_number_at(row, 13)}},
        .reason = copy_text(row, 14),
        .is_withdrawn = sqlite3_column_int(row, 15),
    };
    g_ptr_array_add(joins, g_memdup2(&join, sizeof join));
}

static void join_free(void *data)
{
    Join *join = data;
    json_object_put(join->old.setup);
    json_object_put(join->new.setup);
    g_free(join->commit);
    g_free(join->reason);
    g_free(join);
}

GPtrArray *store_list_joins(Store *store, Json *series, GError **error)
{
    static const char sql[] =
        "WITH RECURSIVE family (id) AS (SELECT value FROM json_each(?)"
        "  UNION SELECT new_series FROM family JOIN joins ON old_series = family.id"
        "  UNION SELECT old_series FROM family JOIN joins ON new_series = family.id)"
        " SELECT id, old_series, new_series, old_setup, new_setup, time, commit_id, is_paired,"
        " result, old_value, new_value, factor, low, high, reason,"
        " factor NOT NULL AND NOT is_paired"
        "  AND (result IS NULL OR result IN (SELECT result FROM exclusions))"
        " FROM joins WHERE new_series IN family ORDER BY time, id";
    g_autoptr(GPtrArray) joins = g_ptr_array_new_with_free_func(join_free);
    return sql_each(store, sql, VALUES(sql_json(series)), read_join, joins, error)
               ? g_steal_pointer(&joins)
               : NULL;
}

GPtrArray *store_list_joins_of(Store *store, int64_t series, GError **error)
{
    g_autoptr(Json) ids = json_object_new_array();
    json_append(ids, json_object_new_int64(series));
    return store_list_joins(store, ids, error);
}

#define SELECT_FOOTPRINTS                                                                          \
    "SELECT r.id, r.series, r.time, r.value, runs.commit_id,"                                      \
    " (SELECT device FROM series WHERE id = r.series), json_remove(runs.environment, '$.seed')"    \
    " FROM results r CROSS JOIN runs ON runs.id = r.run"

typedef struct {
    GPtrArray *footprints;
    char *environment; /* of the last, whose set-up the next one mostly shares */
} Tracker;

static void read_footprint(sqlite3_stmt *row, void *context)
{
    Tracker *tracker = context;
    const GPtrArray *all = tracker->footprints;
    const Footprint *last = all->len > 0 ? all->pdata[all->len - 1] : NULL;
    Footprint footprint = {
        .result = sqlite3_column_int64(row, 0),
        .series = sqlite3_column_int64(row, 1),
        .time = sqlite3_column_int64(row, 2),
        .value = sql_number_at(row, 3),
        .commit = copy_text(row, 4),
    };
    if (last && last->series == footprint.series &&
        g_strcmp0(tracker->environment, (const char *)sqlite3_column_text(row, 6)) == 0) {
        footprint.setup = json_object_get(last->setup);
    } else {
        g_autoptr(Json) environment = parse_at(row, 6);
        footprint.setup = setup_new((const char *)sqlite3_column_text(row, 5), environment);
        g_free(tracker->environment);
        tracker->environment = copy_text(row, 6);
    }
    g_ptr_array_add(tracker->footprints, g_memdup2(&footprint, sizeof footprint));
}

static void footprint_free(void *data)
{
    Footprint *footprint = data;
    g_free(footprint->commit);
    json_object_put(footprint->setup);
    g_free(footprint);
}

static GPtrArray *read_footprints(Store *store, const char *sql, const Value *values,
                                  GError **error)
{
    g_autoptr(GPtrArray) footprints = g_ptr_array_new_with_free_func(footprint_free);
    Tracker tracker = {footprints, NULL};
    const bool is_read = sql_each(store, sql, values, read_footprint, &tracker, error);
    g_free(tracker.environment);
    return is_read ? g_steal_pointer(&footprints) : NULL;
}

GPtrArray *store_list_footprints(Store *store, int64_t series, GError **error)
{
    return read_footprints(
        store, SELECT_FOOTPRINTS " WHERE r.series = ? AND r.is_tracked = 1 ORDER BY r.time, r.id",
        VALUES(sql_int(series)), error);
}

GPtrArray *store_list_trail(Store *store, const WatchKey *key, const char *branch, int64_t series,
                            int64_t count, GError **error)
{
    /* Cards of one model share a series. A restore may have given this one another's nights, so
     * only those are left out whose card has a baseline of its own. */
    static const char sql[] = SELECT_FOOTPRINTS
        " CROSS JOIN jobs j ON j.id = runs.job"
        " WHERE r.id IN (SELECT id FROM results WHERE is_tracked = 1 AND series IN"
        "  (SELECT w.series FROM series s CROSS JOIN series t"
        "   USING (benchmark, project, variant, params, metric, method, unit)"
        "   CROSS JOIN watch_references w ON (w.series, w.watch, w.device) = (t.id, ?1, ?2)"
        "   WHERE s.id = ?4))"
        " AND r.status = 'ok' AND r.id NOT IN (SELECT result FROM exclusions)"
        " AND runs.branch = ?3 AND j.kind = 'watch' AND j.title = ?1"
        " AND (j.device = ?2 OR NOT EXISTS (SELECT 1 FROM watch_references"
        "  WHERE (series, watch, device) = (r.series, ?1, j.device)))"
        " ORDER BY r.id DESC LIMIT ?5";
    return read_footprints(store, sql,
                           VALUES(sql_text(key->watch), sql_text(key->device), sql_text(branch),
                                  sql_int(series), sql_int(count)),
                           error);
}

Json *store_list_other_devices(Store *store, const WatchKey *key, GError **error)
{
    return sql_rows(store,
                    "SELECT DISTINCT device FROM watch_references"
                    " WHERE watch = ? AND device != ? AND entry = ?",
                    VALUES(sql_text(key->watch), sql_text(key->device), sql_text(key->entry)),
                    error);
}
