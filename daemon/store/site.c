#include "store/site.h"

#include "store/sql.h"

#define TOKEN_COLUMNS "name, role, created AS \"created:time\""

bool store_add_token(Store *store, const char *name, const char *hash, const char *role,
                     GError **error)
{
    int64_t is_new;
    return sql_integer(
               store, "INSERT INTO tokens VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING 1",
               VALUES(sql_text(name), sql_text(hash), sql_text(role), sql_int(g_get_real_time())),
               &is_new, error) &&
           (is_new || fail(error, ERROR_CONFLICT, "there is a token named %s already", name));
}

Json *store_remove_token(Store *store, const char *name, GError **error)
{
    return sql_row(store, "token", "DELETE FROM tokens WHERE name = ? RETURNING " TOKEN_COLUMNS,
                   VALUES(sql_text(name)), error);
}

Json *store_list_tokens(Store *store, const char *hash, GError **error)
{
    return sql_rows(store,
                    hash ? "SELECT " TOKEN_COLUMNS " FROM tokens WHERE hash = ?"
                         : "SELECT " TOKEN_COLUMNS " FROM tokens WHERE ? IS NULL ORDER BY name",
                    VALUES(sql_text(hash)), error);
}

Json *store_list_set_aside(Store *store, const char *device, GError **error)
{
    return sql_rows(store, "SELECT * FROM set_aside WHERE device = coalesce(?, device)",
                    VALUES(sql_text(device)), error);
}

bool store_set_aside(Store *store, const char *device, const char *reason, GError **error)
{
    return reason ? sql_run(store, "INSERT OR IGNORE INTO set_aside VALUES (?, ?, ?)",
                            VALUES(sql_text(device), sql_int(g_get_real_time()), sql_text(reason)),
                            error)
                  : sql_run(store, "DELETE FROM set_aside WHERE device = ?",
                            VALUES(sql_text(device)), error);
}

char *store_get_fact(Store *store, const char *name, GError **error)
{
    g_autoptr(Json) rows =
        sql_rows(store, "SELECT value FROM site WHERE name = ?", VALUES(sql_text(name)), error);
    return rows ? g_strdup(json_text_or(json_at(rows, 0), "value", "")) : NULL;
}

bool store_set_fact(Store *store, const char *name, const char *value, GError **error)
{
    return sql_run(
        store,
        "INSERT INTO site VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = ?2 WHERE value != ?2",
        VALUES(sql_text(name), sql_text(value)), error);
}

bool store_drop_logs(Store *store, int64_t time, GError **error)
{
    return sql_run(store,
                   "DELETE FROM job_log WHERE job IN (SELECT id FROM jobs WHERE finished < ?)",
                   VALUES(sql_int(time)), error);
}

Json *store_list_needed_builds(Store *store, GError **error)
{
    /* The best is the last that improved, or a trade-off after it that may be approved. */
    return sql_rows(store,
                    "SELECT directory FROM checkpoints WHERE directory NOT NULL AND id IN ("
                    " SELECT checkpoint FROM attempts a"
                    " WHERE number = 0 OR number >= (SELECT coalesce(max(number), 0)"
                    "  FROM attempts WHERE campaign = a.campaign AND outcome = 'improved'"
                    " AND NOT is_superseded)"
                    " UNION SELECT checkpoint FROM watch_builds WHERE commit_id IN ("
                    "  SELECT reference FROM watch_references"
                    "  UNION SELECT value FROM regressions g LEFT JOIN regression_cases c"
                    " ON c.regression = g.id,"
                    "   json_each(json_array(g.commit_id, g.last_good, g.first_bad, c.reference))"
                    "   WHERE g.state IN ('suspected', 'confirmed', 'acknowledged')))",
                    NULL, error);
}
