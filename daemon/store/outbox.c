#include "store/outbox.h"

#include "model/regression.h"
#include "store/sql.h"

/* When a delivery `d` to the channel `c` may be tried. Someone is waiting for a test. */
#define DUE "iif(d.is_test, d.due, max(d.due, c.quiet_until))"

/* It should have reached people, and has not. Whoever sent a test has seen what became of it. */
#define IS_UNDELIVERED "(state IN ('pending', 'failed') AND NOT is_test AND NOT is_dismissed)"

#define IS_CONFIGURED "channel IN (SELECT name FROM channels)"

/* A DeliveryChoice, which takes the first two values. */
#define IS_CHOSEN                                                                                  \
    "state IN ('pending', 'failed') AND channel = coalesce(?2, channel)"                           \
    " AND iif(?1 IS NULL, state = 'failed' AND " IS_UNDELIVERED ", message = ?1)"
#define CHOICE_VALUES(choice) sql_id((choice)->message), sql_text((choice)->channel)

/* The regression that a message `m` announces. */
#define ITS_REGRESSION "m.content ->> '$.data.id'"

/* It counts as open while it only recovers, so that a flaky failure does not keep reopening. */
#define STANDING                                                                                   \
    "coalesce((SELECT iif(instr('" OPEN_STATES "', g.state) OR g.state = 'fixed' AND EXISTS"       \
    " (SELECT 1 FROM regression_cases WHERE regression = g.id AND is_recovering), 'open',"         \
    " g.state) FROM regressions g WHERE g.id = " ITS_REGRESSION "), 'removed')"

#define LAST_EVENT(column)                                                                         \
    "(SELECT " column " FROM regression_events WHERE regression = " ITS_REGRESSION                 \
    " ORDER BY id DESC LIMIT 1)"

/* Makes due at ?1 the deliveries of the chosen messages whose issue was last given another state.
 */
#define REQUEUE_ISSUES(more, chosen)                                                               \
    "UPDATE deliveries SET state = 'pending', streak = 0, due = ?1" more " WHERE " chosen          \
    " AND NOT is_test AND NOT is_dismissed"                                                        \
    " AND channel IN (SELECT name FROM channels WHERE type = 'issue') AND reached ->> '$[#-1]'"    \
    " IS NOT (SELECT " STANDING " FROM messages m WHERE m.id = deliveries.message)"

static bool replace_channels(Store *store, const Json *channels, GError **error)
{
    g_autoptr(Json) names = json_object_new_array();
    JSON_EACH (channel, channels) {
        json_append_text(names, json_text(channel, "name"));
        if (!sql_run(store,
                     "INSERT INTO channels (name, type, projects, kinds) VALUES (?1, ?2, ?3, ?4)"
                     " ON CONFLICT DO UPDATE SET type = ?2, projects = ?3, kinds = ?4",
                     VALUES(sql_text(json_text(channel, "name")),
                            sql_text(json_text(channel, "type")),
                            sql_json(json_get(channel, "projects")),
                            sql_json(json_get(channel, "kinds"))),
                     error)) {
            return false;
        }
    }
    return sql_run(store, "DELETE FROM channels WHERE name NOT IN (SELECT value FROM json_each(?))",
                   VALUES(sql_json(names)), error);
}

bool store_set_channels(Store *store, const Json *channels, GError **error)
{
    return store_begin(store, error) &&
           store_end(store, replace_channels(store, channels, error), error);
}

Json *store_list_channels(Store *store, GError **error)
{
#define COUNT(state)                                                                               \
    "(SELECT count(*) FROM deliveries WHERE channel = name AND state = '" state "') AS " state

    return sql_rows(
        store,
        "SELECT name, type, projects AS \"projects:json\", kinds AS \"kinds:json\","
        " " COUNT("pending") ", " COUNT("sent") ", " COUNT("failed") " FROM channels ORDER BY name",
        NULL, error);
}

/* A message of no project concerns them all. */
#define IS_OF_PROJECT(value, message)                                                              \
    "(" value " IS NULL OR (SELECT coalesce(content ->> 'project' = " value ", true)"              \
    " FROM messages WHERE id = " message "))"

Json *store_count_undelivered(Store *store, const char *project, GError **error)
{
    return sql_rows(
        store,
        "SELECT channel, sum(state = 'pending') AS pending,"
        " sum(state = 'failed') AS failed"
        " FROM (SELECT channel, state FROM deliveries WHERE " IS_UNDELIVERED " AND " IS_OF_PROJECT(
            "?1",
            "message") "  UNION ALL SELECT name, '' FROM channels) GROUP BY channel ORDER BY channel",
        VALUES(sql_text(project)), error);
}

static bool insert_message(Store *store, Json *message, const char *only_channel, int64_t expires,
                           int64_t *id, GError **error)
{
    return sql_integer(store,
                       "INSERT INTO messages (key, content) VALUES (?, ?)"
                       " ON CONFLICT (key) DO NOTHING RETURNING id",
                       VALUES(sql_text(json_text(message, "key")), sql_json(message)), id, error) &&
           (*id == 0 ||
            sql_run(store,
                    "INSERT INTO deliveries (message, channel, is_test, due, expires)"
                    " SELECT ?1, name, ?2 = 'test', ?5, ?6 FROM channels"
                    " WHERE name = coalesce(?4, name) AND (?2 = 'test' OR"
                    "  ?2 IN (SELECT value FROM json_each(kinds)) AND (?3 IS NULL OR"
                    "   projects IS NULL OR ?3 IN (SELECT value FROM json_each(projects)))"
                    "  AND (type != 'issue' OR EXISTS (SELECT 1 FROM regressions WHERE id = ?7"
                    "   AND watch NOT NULL AND state != 'suspected')))",
                    VALUES(sql_int(*id), sql_text(json_text(message, "kind")),
                           sql_text(json_text(message, "project")), sql_text(only_channel),
                           sql_int(g_get_real_time()), sql_int(expires),
                           sql_int(json_int(json_get(message, "data"), "id"))),
                    error));
}

bool store_add_message(Store *store, Json *message, const char *only_channel, int64_t expires,
                       int64_t *id, GError **error)
{
    return store_begin(store, error) &&
           store_end(store, insert_message(store, message, only_channel, expires, id, error),
                     error);
}

static bool add_deliveries(Store *store, Json *message, GError **error)
{
    Json *deliveries =
        sql_rows(store,
                 "SELECT d.channel, d.state, d.attempts, d.attempted AS \"last_attempt:time\","
                 " iif(d.state = 'pending', " DUE ", NULL) AS \"next_attempt:time\", d.problem,"
                 " d.is_dismissed AS \"dismissed:flag\""
                 " FROM deliveries d LEFT JOIN channels c ON c.name = d.channel"
                 " WHERE d.message = ? ORDER BY d.channel",
                 VALUES(sql_int(json_int(message, "id"))), error);
    json_set(message, "deliveries", deliveries);
    return deliveries != NULL;
}

Json *store_get_message(Store *store, int64_t id, GError **error)
{
    g_autoptr(Json) message =
        sql_row(store, "message", "SELECT id, content AS \":merge\" FROM messages WHERE id = ?",
                VALUES(sql_int(id)), error);
    return message && add_deliveries(store, message, error) ? g_steal_pointer(&message) : NULL;
}

Json *store_list_messages(Store *store, bool only_undelivered, const char *project, Page page,
                          GError **error)
{
    static const char all[] = "SELECT id, content AS \":merge\" FROM messages m WHERE id < ?1"
                              " AND " IS_OF_PROJECT("?3", "m.id") " ORDER BY id DESC LIMIT ?2";
    static const char undelivered[] =
        "SELECT id, content AS \":merge\" FROM messages m WHERE id < ?1"
        " AND id IN (SELECT message FROM deliveries WHERE " IS_UNDELIVERED ")"
        " AND " IS_OF_PROJECT("?3", "m.id") " ORDER BY id DESC LIMIT ?2";
    g_autoptr(Json) list = sql_page(store, "id", page, only_undelivered ? undelivered : all,
                                    VALUES(sql_int(page.cursor ? page.cursor : INT64_MAX),
                                           sql_int(page.limit + 1), sql_text(project)),
                                    error);
    JSON_EACH (message, json_get(list, "items")) {
        if (!add_deliveries(store, message, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&list);
}

Json *store_list_backlogs(Store *store, GError **error)
{
    return sql_rows(store,
                    "SELECT d.channel, min(iif(c.name IS NULL, NULL, " DUE ")) AS due,"
                    " min(d.expires) AS expires"
                    " FROM deliveries d LEFT JOIN channels c ON c.name = d.channel"
                    " WHERE d.state = 'pending' GROUP BY d.channel",
                    NULL, error);
}

Json *store_find_due_delivery(Store *store, const char *channel, int64_t now, GError **error)
{
    return sql_rows(
        store,
        "SELECT m.id, m.content AS \"message:json\", d.streak,"
        " d.reached AS \"reached:json\", d.is_test AS \"is_test:flag\","
        " iif(c.type = 'issue' AND NOT d.is_test, json_object('state', " STANDING ","
        "  'author', " LAST_EVENT("author") ", 'note', " LAST_EVENT(
            "note") "), NULL)"
                    " AS \"standing:json\" FROM deliveries d"
                    " JOIN channels c ON c.name = d.channel JOIN messages m ON m.id = d.message"
                    " WHERE d.state = 'pending' AND d.channel = ? AND " DUE " <= ?"
                    " ORDER BY d.is_test DESC, iif(d.streak > 1, d.due, 0), d.message LIMIT 1",
        VALUES(sql_text(channel), sql_int(now)), error);
}

static bool update_delivery(Store *store, const AttemptRecord *record, GError **error)
{
    return sql_run(store,
                   "UPDATE deliveries SET problem = ?4, due = ?5, attempted = ?6, reached = ?7,"
                   " attempts = attempts + 1, streak = streak + 1,"
                   " state = iif(is_dismissed AND ?3 = 'pending', 'failed', ?3),"
                   " is_dismissed = is_dismissed AND ?3 != 'sent'"
                   " WHERE message = ?1 AND channel = ?2",
                   VALUES(sql_int(record->message), sql_text(record->channel),
                          sql_text(record->state), sql_text(record->problem), sql_int(record->due),
                          sql_int(g_get_real_time()), sql_json(record->reached)),
                   error) &&
           sql_run(store, "UPDATE channels SET quiet_until = max(quiet_until, ?) WHERE name = ?",
                   VALUES(sql_int(record->quiet_until), sql_text(record->channel)), error);
}

/* The regression may have moved on while its issue was being written. */
static bool record_attempt(Store *store, const AttemptRecord *record, GError **error)
{
    return update_delivery(store, record, error) &&
           sql_run(store, REQUEUE_ISSUES("", "message = ?2 AND state = 'sent'"),
                   VALUES(sql_int(g_get_real_time()), sql_int(record->message)), error);
}

bool store_record_attempt(Store *store, const AttemptRecord *record, GError **error)
{
    return store_begin(store, error) &&
           store_end(store, record_attempt(store, record, error), error);
}

bool store_requeue_issues(Store *store, int64_t regression, int64_t expires, GError **error)
{
    return sql_run(store,
                   REQUEUE_ISSUES(", expires = ?2", "message IN (SELECT id FROM messages WHERE key"
                                                    " IN ('regression/' || ?3, 'failure/' || ?3))"),
                   VALUES(sql_int(g_get_real_time()), sql_int(expires), sql_int(regression)),
                   error);
}

bool store_requeue_all_issues(Store *store, int64_t expires, GError **error)
{
    return sql_run(store, REQUEUE_ISSUES(", expires = ?2", "true"),
                   VALUES(sql_int(g_get_real_time()), sql_int(expires)), error);
}

Json *store_expire_deliveries(Store *store, const char *channel, int64_t now, GError **error)
{
    return sql_rows(store,
                    "UPDATE deliveries SET state = 'failed',"
                    " problem = 'expired' || coalesce(', after: ' || problem, ' untried')"
                    " WHERE state = 'pending' AND channel = ? AND expires <= ? RETURNING message",
                    VALUES(sql_text(channel), sql_int(now)), error);
}

bool store_hasten_deliveries(Store *store, GError **error)
{
    return sql_run(store, "UPDATE deliveries SET due = ? WHERE state = 'pending'",
                   VALUES(sql_int(g_get_real_time())), error);
}

static bool end_quiet(Store *store, const char *channel, GError **error)
{
    return sql_run(store, "UPDATE channels SET quiet_until = 0 WHERE name = ?",
                   VALUES(sql_text(channel)), error);
}

bool store_reopen_channel(Store *store, const char *channel, GError **error)
{
    return end_quiet(store, channel, error) &&
           sql_run(store,
                   "UPDATE deliveries SET state = 'pending', streak = 0, due = ?2"
                   " WHERE channel = ?1 AND expires > ?2 AND " IS_UNDELIVERED,
                   VALUES(sql_text(channel), sql_int(g_get_real_time())), error);
}

static bool requeue(Store *store, const DeliveryChoice *choice, int64_t expires, int64_t *count,
                    GError **error)
{
    g_autoptr(Json) queued = sql_rows(
        store,
        "UPDATE deliveries SET state = 'pending', streak = 0, is_dismissed = 0, due = ?3,"
        " expires = ?4 WHERE " IS_CHOSEN " AND " IS_CONFIGURED " RETURNING channel",
        VALUES(CHOICE_VALUES(choice), sql_int(g_get_real_time()), sql_int(expires)), error);
    JSON_EACH (delivery, queued) {
        if (!end_quiet(store, json_text(delivery, "channel"), error)) {
            return false;
        }
    }
    *count = (int64_t)json_length(queued);
    return queued != NULL;
}

bool store_requeue_deliveries(Store *store, const DeliveryChoice *choice, int64_t expires,
                              int64_t *count, GError **error)
{
    return store_begin(store, error) &&
           store_end(store, requeue(store, choice, expires, count, error), error);
}

bool store_dismiss_deliveries(Store *store, const DeliveryChoice *choice, int64_t *count,
                              GError **error)
{
    g_autoptr(Json) dismissed = sql_rows(store,
                                         "UPDATE deliveries SET state = 'failed', is_dismissed = 1"
                                         " WHERE " IS_CHOSEN " RETURNING channel",
                                         VALUES(CHOICE_VALUES(choice)), error);
    *count = (int64_t)json_length(dismissed);
    return dismissed != NULL;
}
