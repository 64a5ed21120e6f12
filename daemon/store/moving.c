#include "store/moving.h"

#include "store/sql.h"

bool store_doubt_builds(Store *store, bool are_all_foreign, GError **error)
{
    return sql_run(store, "UPDATE checkpoints SET built_in = '' WHERE ? OR built_in IS NULL",
                   VALUES(sql_int(are_all_foreign)), error);
}

Json *store_list_used_cards(Store *store, GError **error)
{
    return sql_rows(store,
                    "SELECT card AS id, (SELECT runs.device FROM runs CROSS JOIN jobs j"
                    "  ON j.id = runs.job WHERE j.device = card ORDER BY runs.id DESC) AS name"
                    " FROM (SELECT device AS card FROM campaigns UNION SELECT device FROM scheduled"
                    "  UNION SELECT device FROM watch_states)"
                    " WHERE card LIKE 'GPU-%' OR card LIKE 'MIG-%'",
                    NULL, error);
}

bool store_replace_card(Store *store, const Json *old, const Json *new, GError **error)
{
    static const char *const always[] = {
        "INSERT INTO campaign_events (campaign, time, kind, author, text)"
        " SELECT id, ?4, 'note', 'warptrend', 'Moved from ' || device_name || ' to ' || ?3 ||"
        " '. The times of earlier attempts are from the old model.' FROM campaigns"
        " WHERE device = ?1 AND device_name != ?3",
        "UPDATE campaigns SET device = ?2, device_name = ?3 WHERE device = ?1",
        "UPDATE OR REPLACE scheduled SET device = ?2,"
        " wanted_device = iif(wanted_device = ?1, ?2, wanted_device) WHERE device = ?1",
        "UPDATE watches SET definition = replace(definition, ?1, ?2),"
        " wanted_devices = replace(wanted_devices, ?1, ?2)",
        "UPDATE OR REPLACE watch_states SET device = ?2 WHERE device = ?1",
        "UPDATE jobs SET device = ?2 WHERE device = ?1 AND state IN ('queued', 'running')",
        "DELETE FROM set_aside WHERE device = ?1",
        NULL,
    };
    static const char *const if_alike[] = {
        "UPDATE OR REPLACE watch_references SET device = ?2 WHERE device = ?1",
        "UPDATE checkpoints SET tree = replace(tree, ?1, ?2) WHERE id IN"
        " (SELECT checkpoint FROM watch_builds WHERE device = ?1)",
        "UPDATE OR REPLACE watch_builds SET device = ?2 WHERE device = ?1",
        NULL,
    };
    /* With no last commit, its next night measures the tip whether or not that is new. */
    static const char *const if_unlike[] = {
        "UPDATE watch_states SET commit_id = NULL WHERE device = ?2",
        NULL,
    };
    const Value *values = VALUES(sql_text(json_text(old, "id")), sql_text(json_text(new, "id")),
                                 sql_text(json_text(new, "name")), sql_int(g_get_real_time()));
    const bool is_alike = json_text_is(old, "name", json_text(new, "name"));
    return sql_run_all(store, always, values, error) &&
           sql_run_all(store, is_alike ? if_alike : if_unlike, values, error);
}
