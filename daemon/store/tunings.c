#include "store/tunings.h"

#include "store/sql.h"

#define TUNINGS                                                                                    \
    "SELECT t.id, t.project, t.benchmark, t.variant, t.device, t.job, t.time AS \"time:time\","    \
    " coalesce(t.outcome, (SELECT 'running' FROM jobs WHERE id = t.job AND state = 'running'),"    \
    " 'interrupted') AS state, t.summary AS \":merge\" FROM tunings t"

bool store_put_tuning(Store *store, StoredTuning *tuning, GError **error)
{
    return sql_integer(
        store,
        "INSERT INTO tunings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE"
        " SET (job, time, outcome, summary, search) = (?8, ?9, ?10, ?11, ?12) RETURNING id",
        VALUES(sql_id(tuning->id), sql_text(tuning->project), sql_text(tuning->benchmark),
               sql_text(tuning->variant), sql_text(tuning->device), sql_text(tuning->source),
               sql_text(tuning->identity), sql_id(tuning->job), sql_int(g_get_real_time()),
               sql_text(tuning->outcome), sql_json(tuning->summary), sql_json(tuning->search)),
        &tuning->id, error);
}

bool store_find_open_tuning(Store *store, const char *identity, int64_t *id, GError **error)
{
    return sql_integer(store,
                       "SELECT iif(outcome IN ('done', 'failed'), 0, id) FROM tunings"
                       " WHERE identity = ? ORDER BY id DESC LIMIT 1",
                       VALUES(sql_text(identity)), id, error);
}

Json *store_get_tuning(Store *store, int64_t id, GError **error)
{
    return sql_row(store, "tuning", TUNINGS " WHERE id = ?", VALUES(sql_int(id)), error);
}

Json *store_get_search(Store *store, int64_t id, GError **error)
{
    g_autoptr(Json) row = sql_row(store, "tuning", "SELECT search FROM tunings WHERE id = ?",
                                  VALUES(sql_int(id)), error);
    const char *text = json_text(row, "search");
    return text ? json_parse_object(text, strlen(text), error) : NULL;
}

Json *store_list_tunings(Store *store, const TuningFilter *filter, Page page, GError **error)
{
    return sql_page(
        store, "id", page,
        TUNINGS " WHERE project = coalesce(?, project) AND benchmark = coalesce(?, benchmark)"
                " AND job IS coalesce(?, job) AND coalesce(id < ?, true) ORDER BY id DESC LIMIT ?",
        VALUES(sql_text(filter->project), sql_text(filter->benchmark), sql_id(filter->job),
               sql_id(page.cursor), sql_int(page.limit + 1)),
        error);
}

Json *store_list_sibling_tunings(Store *store, int64_t id, GError **error)
{
    return sql_rows(store,
                    TUNINGS " WHERE t.id = ?1 OR t.id IN (SELECT max(s.id) FROM tunings own"
                            " JOIN tunings s USING (source, project, benchmark, variant)"
                            " WHERE own.id = ?1 AND s.device != own.device AND s.outcome = 'done'"
                            " GROUP BY s.device) ORDER BY t.id != ?1, t.device",
                    VALUES(sql_int(id)), error);
}
