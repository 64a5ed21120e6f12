#include "store/campaigns.h"

#include "store/sql.h"

#define CAMPAIGN_COLUMNS                                                                           \
    "id, name, project, benchmark, created AS \"created:time\", device, device_name, origin,"      \
    " settings AS \"settings:json\", cpu_reference AS \"cpu_reference:json\", max_attempts,"       \
    " patience, forgiven AS streak_starts_after"

static Value text_of(const Json *object, const char *key)
{
    return sql_text(json_text(object, key));
}

static Value int_of(const Json *object, const char *key)
{
    return json_get(object, key) ? sql_int(json_int(object, key)) : sql_text(NULL);
}

static Value json_of(const Json *object, const char *key)
{
    return sql_json(json_get(object, key));
}

bool store_add_campaign(Store *store, const Json *campaign, int64_t *id, GError **error)
{
    return sql_integer(
        store,
        "INSERT INTO campaigns (name, project, benchmark, created, device, device_name, origin,"
        " settings, cpu_reference, max_attempts, patience)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
        VALUES(text_of(campaign, "name"), text_of(campaign, "project"),
               text_of(campaign, "benchmark"), sql_int(g_get_real_time()),
               text_of(campaign, "device"), text_of(campaign, "device_name"),
               text_of(campaign, "origin"), json_of(campaign, "settings"),
               json_of(campaign, "cpu_reference"), int_of(campaign, "max_attempts"),
               int_of(campaign, "patience")),
        id, error);
}

Json *store_find_campaign(Store *store, const char *name, GError **error)
{
    g_autofree char *what = g_strdup_printf("campaign as \"%s\"", name);
    return sql_row(store, what,
                   "SELECT " CAMPAIGN_COLUMNS " FROM campaigns WHERE name = ?1 OR id = ?1",
                   VALUES(sql_text(name)), error);
}

Json *store_list_campaigns(Store *store, Page page, GError **error)
{
    return sql_page(
        store, "id", page,
        "SELECT " CAMPAIGN_COLUMNS " FROM campaigns WHERE id < ? ORDER BY id DESC LIMIT ?",
        VALUES(sql_int(page.cursor ? page.cursor : INT64_MAX), sql_int(page.limit + 1)), error);
}

bool store_extend_campaign(Store *store, int64_t campaign, int64_t max_attempts,
                           int64_t streak_starts_after, GError **error)
{
    return sql_run(store, "UPDATE campaigns SET max_attempts = ?2, forgiven = ?3 WHERE id = ?1",
                   VALUES(sql_int(campaign), sql_int(max_attempts), sql_int(streak_starts_after)),
                   error);
}

bool store_begin_attempt(Store *store, int64_t campaign, const Json *attempt, int64_t *id,
                         GError **error)
{
    return sql_integer(
        store,
        "INSERT INTO attempts (campaign, number, time, message, tags, prediction, parent, tree,"
        " diff, lines_added, lines_removed, job)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
        VALUES(sql_int(campaign), int_of(attempt, "number"), sql_int(g_get_real_time()),
               text_of(attempt, "message"), json_of(attempt, "tags"),
               sql_real(json_number(attempt, "prediction")), int_of(attempt, "parent"),
               json_of(attempt, "tree"), text_of(attempt, "diff"), int_of(attempt, "lines_added"),
               int_of(attempt, "lines_removed"), int_of(attempt, "job")),
        id, error);
}

bool store_finish_attempt(Store *store, int64_t id, const Json *attempt, GError **error)
{
    if (!store_begin(store, error)) {
        return false;
    }
    const bool finished =
        sql_run(store,
                "UPDATE attempts SET outcome = ?2, checkpoint = ?3, summary = ?4, evidence = ?5"
                " WHERE id = ?1",
                VALUES(sql_int(id), text_of(attempt, "outcome"), int_of(attempt, "checkpoint"),
                       json_of(attempt, "summary"), json_of(attempt, "evidence")),
                error) &&
        sql_run(store,
                "UPDATE attempts SET is_superseded = 1 WHERE id < ?1 AND (campaign, number) ="
                " (SELECT campaign, number FROM attempts WHERE id = ?1)",
                VALUES(sql_int(id)), error);
    return store_end(store, finished, error);
}

bool store_abandon_attempts(Store *store, int64_t campaign, GError **error)
{
    return sql_run(store,
                   "UPDATE attempts SET outcome = 'interrupted', is_superseded = 1"
                   " WHERE campaign = ? AND outcome IS NULL",
                   VALUES(sql_int(campaign)), error);
}

bool store_set_final(Store *store, int64_t attempt, Json *comparison, GError **error)
{
    return sql_run(store, "UPDATE attempts SET final = ?2 WHERE id = ?1",
                   VALUES(sql_int(attempt), sql_json(comparison)), error);
}

Json *store_get_final_figures(Store *store, int64_t attempt, GError **error)
{
    return sql_row(store, "attempt",
                   "SELECT final -> 'geometric_mean' AS \"geometric_mean:json\","
                   " (SELECT json_group_array(json_object('unit', value -> 'unit',"
                   "  'a', value -> '$.a.value', 'b', value -> '$.b.value'))"
                   "  FROM json_each(final, '$.comparisons')) AS \"cases:json\""
                   " FROM attempts WHERE id = ?",
                   VALUES(sql_int(attempt)), error);
}

Json *store_list_attempts(Store *store, int64_t campaign, GError **error)
{
    /* One whose process was killed has had no chance to say so. */
    return sql_rows(
        store,
        "SELECT a.id, number, is_superseded AS \"superseded:flag\", time AS \"time:time\", message,"
        " coalesce(tags, '[]') AS \"tags:json\", prediction, parent, lines_added, lines_removed,"
        " job, coalesce(outcome, iif(j.state = 'running', 'running', 'interrupted')) AS outcome,"
        " checkpoint, summary AS \":merge\" FROM attempts a LEFT JOIN jobs j ON j.id = a.job"
        " WHERE campaign = ? ORDER BY a.id",
        VALUES(sql_int(campaign)), error);
}

Json *store_get_attempt_details(Store *store, int64_t id, GError **error)
{
    return sql_row(store, "attempt",
                   "SELECT tree AS \"tree:json\", diff, summary AS \"summary:json\","
                   " evidence AS \"evidence:json\", final AS \"final:json\""
                   " FROM attempts WHERE id = ?",
                   VALUES(sql_int(id)), error);
}

bool store_find_tried(Store *store, int64_t campaign, Json *tree, int64_t *id, GError **error)
{
    return sql_integer(store,
                       "SELECT id FROM attempts WHERE campaign = ? AND tree = ?"
                       " AND outcome <> 'interrupted' ORDER BY id DESC LIMIT 1",
                       VALUES(sql_int(campaign), sql_json(tree)), id, error);
}

Json *store_find_step(Store *store, int64_t job, GError **error)
{
    return sql_rows(store,
                    "WITH step AS MATERIALIZED (SELECT coalesce(request ->> 'campaign',"
                    "  result ->> '$.campaign.name') AS name FROM jobs WHERE id = ?1)"
                    " SELECT c.name AS campaign,"
                    " (SELECT number FROM attempts WHERE campaign = c.id AND job = ?1) AS attempt"
                    " FROM step CROSS JOIN campaigns c ON c.name = step.name OR c.id = step.name",
                    VALUES(sql_int(job)), error);
}

bool store_add_event(Store *store, int64_t campaign, const Json *event, GError **error)
{
    return sql_run(store,
                   "INSERT INTO campaign_events (campaign, time, kind, attempt, author, verdict,"
                   " text) VALUES (?, ?, ?, ?, ?, ?, ?)",
                   VALUES(sql_int(campaign), sql_int(g_get_real_time()), text_of(event, "kind"),
                          int_of(event, "attempt"), text_of(event, "author"),
                          text_of(event, "verdict"), sql_text(json_text_or(event, "text", ""))),
                   error);
}

Json *store_list_events(Store *store, int64_t campaign, GError **error)
{
    return sql_rows(store,
                    "SELECT id, time AS \"time:time\", kind, attempt, author, verdict, text"
                    " FROM campaign_events WHERE campaign = ? ORDER BY id",
                    VALUES(sql_int(campaign)), error);
}

/* Whether the event `e` has the words ?1, alone or by adding the missing ones to its `subject`. */
#define NOTE_MATCHES(subject)                                                                      \
    "e.kind != 'extension' AND NOT has_words('', ?1) AND (has_words(e.text, ?1)"                   \
    " OR has_words(" subject " || ' ' || e.text, ?1) AND NOT has_words(" subject ", ?1))"

/* Of the attempt `a` of the campaign `c`. */
#define ATTEMPT_WORDS                                                                              \
    "c.name || ' ' || a.message || ' ' || coalesce(a.summary ->> 'trade_off', '') || ' ' ||"       \
    " coalesce((SELECT group_concat(value, ' ') FROM json_each(a.tags)), '')"
#define ATTEMPT_COUNTS "a.outcome NOT NULL AND NOT a.is_superseded"

Json *store_search_attempts(Store *store, const char *words, Page page, GError **error)
{
#define NOTE_IS_HIT NOTE_MATCHES(ATTEMPT_WORDS)
    return sql_page(
        store, "id", page,
        "WITH hits AS MATERIALIZED (SELECT attempt,"
        "  json_group_array(json_object('id', id, 'kind', kind, 'text', text)) AS notes"
        "  FROM (SELECT a.id AS attempt, e.id, e.kind, e.text FROM campaign_events e"
        "   CROSS JOIN attempts a ON a.campaign = e.campaign AND a.number = e.attempt"
        "   CROSS JOIN campaigns c ON c.id = a.campaign"
        "   WHERE a.id < ?2 AND " ATTEMPT_COUNTS " AND " NOTE_IS_HIT " ORDER BY a.id, e.id)"
        "  GROUP BY attempt)"
        " SELECT a.id, c.name AS campaign, number, time AS \"time:time\", message, outcome,"
        " coalesce(tags, '[]') AS \"tags:json\", summary ->> 'speedup' AS speedup,"
        " coalesce(hits.notes, '[]') AS \"notes:json\""
        " FROM attempts a CROSS JOIN campaigns c ON c.id = a.campaign"
        " LEFT JOIN hits ON hits.attempt = a.id WHERE a.id < ?2 AND " ATTEMPT_COUNTS
        " AND (hits.notes NOT NULL OR number > 0 AND has_words(" ATTEMPT_WORDS ", ?1))"
        " ORDER BY a.id DESC LIMIT ?3",
        VALUES(sql_text(words), sql_int(page.cursor ? page.cursor : INT64_MAX),
               sql_int(page.limit + 1)),
        error);
}

Json *store_search_loose_notes(Store *store, const char *words, int64_t limit, GError **error)
{
    return sql_rows(
        store,
        "SELECT e.id, c.name AS campaign, kind, text, time AS \"time:time\", author"
        " FROM campaign_events e CROSS JOIN campaigns c ON c.id = e.campaign"
        " WHERE e.attempt IS NULL AND " NOTE_MATCHES("c.name") " ORDER BY e.id DESC LIMIT ?2",
        VALUES(sql_text(words), sql_int(limit)), error);
}
