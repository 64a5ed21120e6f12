#include "store/jobs.h"

#include "store/sql.h"

static bool write_lines(Store *store, GError **error)
{
    JSON_EACH (line, store->unwritten_log) {
        if (!sql_run(
                store, "INSERT INTO job_log (job, time, is_progress, text) VALUES (?, ?, ?, ?)",
                VALUES(sql_int(json_int(line, "job")), sql_int(json_int(line, "time")),
                       sql_int(json_flag(line, "progress")), sql_text(json_text(line, "text"))),
                error)) {
            return false;
        }
    }
    return true;
}

bool store_flush_log(Store *store, GError **error)
{
    if (store->unwritten_log &&
        !(store_begin(store, error) && store_end(store, write_lines(store, error), error))) {
        return false;
    }
    g_clear_pointer(&store->unwritten_log, json_object_put);
    return true;
}

/* A line of the log is not worth a wait, for the disk or for a writer, in the middle of a
 * measurement. */
static bool flush_in_haste(Store *store, GError **error)
{
    const Patience usual = sql_hurry(store, 20 * G_TIME_SPAN_MILLISECOND);
    g_autoptr(GError) failure = NULL;
    if (sql_script(store, "PRAGMA synchronous = NORMAL", &failure)) {
        store_flush_log(store, &failure);
    }
    store->patience = usual;
    return sql_script(store, "PRAGMA synchronous = FULL", error) &&
           (!failure || error_code(failure) == ERROR_UNAVAILABLE ||
            propagate_if_set(error, &failure));
}

bool store_log(Store *store, int64_t job, bool is_progress, const char *text, GError **error)
{
    if (!store->unwritten_log) {
        store->unwritten_log = json_object_new_array();
    }
    Json *line = json_append_object(store->unwritten_log);
    json_set_int(line, "job", job);
    json_set_int(line, "time", g_get_real_time());
    json_set_flag(line, "progress", is_progress);
    json_set_text(line, "text", text);
    return store->depth ? store_flush_log(store, error) : flush_in_haste(store, error);
}

Json *store_list_log(Store *store, int64_t job, Page page, GError **error)
{
    g_autoptr(Json) exists =
        sql_row(store, "job", "SELECT id FROM jobs WHERE id = ?", VALUES(sql_int(job)), error);
    if (!exists) {
        return NULL;
    }
    return sql_page(store, "id", page,
                    "SELECT id, time AS \"time:time\", is_progress AS \"progress:flag\", text"
                    " FROM job_log WHERE job = ? AND id > ? ORDER BY id LIMIT ?",
                    VALUES(sql_int(job), sql_int(page.cursor), sql_int(page.limit + 1)), error);
}
