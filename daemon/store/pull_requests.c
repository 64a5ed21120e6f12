#include "store/pull_requests.h"

#include "store/jobs.h"
#include "store/sql.h"

#define SHOWN_COLUMNS                                                                              \
    "id, number, commit_id AS \"commit\", title, author, url, voucher, standing, error"
#define SELECT_HEADS                                                                               \
    "SELECT " SHOWN_COLUMNS ", watch, branch, ending, sent_status, sent_comment,"                  \
    " EXISTS (SELECT 1 FROM pull_heads WHERE watch = head.watch AND commit_id = head.commit_id"    \
    "  AND ending = 0 AND voucher NOT NULL) AS \"is_commit_vouched:flag\" FROM pull_heads head"

#define JOBS_OF_HEAD                                                                               \
    "jobs INDEXED BY gate_jobs WHERE kind = 'gate' AND request ->> 'pull_head' = ?1"
#define GATING_WATCHES "SELECT name FROM watches WHERE definition ->> 'pull_requests' NOT NULL"

bool store_put_pull_head(Store *store, const NewPullHead *head, GError **error)
{
    const Value *values = VALUES(
        sql_text(head->watch), sql_int(head->number), sql_text(head->commit),
        sql_text(head->branch), sql_text(head->title), sql_text(head->author), sql_text(head->url));
    return sql_run(store,
                   "INSERT INTO pull_heads (watch, number, commit_id, branch, title, author, url)"
                   " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE SET title = ?5"
                   " WHERE title != ?5",
                   values, error);
}

Json *store_get_pull_head(Store *store, int64_t id, GError **error)
{
    return sql_row(store, "pull request", SELECT_HEADS " WHERE id = ?", VALUES(sql_int(id)), error);
}

Json *store_list_pull_heads(Store *store, const char *watch, GError **error)
{
    return sql_rows(store, SELECT_HEADS " WHERE watch = ? ORDER BY id", VALUES(sql_text(watch)),
                    error);
}

bool store_set_pull_voucher(Store *store, int64_t id, const char *voucher, const char *standing,
                            GError **error)
{
    return sql_run(store, "UPDATE pull_heads SET voucher = ?, standing = ? WHERE id = ?",
                   VALUES(sql_text(voucher), sql_text(standing), sql_int(id)), error);
}

static bool end_head(Store *store, int64_t id, PullEnding ending, GError **error)
{
    g_autoptr(Json) jobs =
        sql_rows(store, "SELECT id FROM " JOBS_OF_HEAD, VALUES(sql_int(id)), error);
    JSON_EACH (job, jobs) {
        if (!store_cancel_job(store, json_int(job, "id"), error)) {
            return false;
        }
    }
    return jobs && sql_run(store, "UPDATE pull_heads SET ending = ? WHERE id = ?",
                           VALUES(sql_int(ending), sql_int(id)), error);
}

bool store_end_pull_head(Store *store, int64_t id, PullEnding ending, GError **error)
{
    return store_begin(store, error) && store_end(store, end_head(store, id, ending, error), error);
}

bool store_remove_pull_head(Store *store, int64_t id, GError **error)
{
    static const char *const statements[] = {
        /* Its last report may have replaced that of another head of the same commit. */
        "UPDATE pull_heads SET sent_status = NULL WHERE (watch, commit_id) ="
        " (SELECT watch, commit_id FROM pull_heads WHERE id = ?1 AND sent_status NOT NULL)",
        "UPDATE pull_heads SET sent_comment = NULL WHERE (watch, commit_id, number) ="
        " (SELECT watch, commit_id, number FROM pull_heads WHERE id = ?1)",
        "DELETE FROM pull_heads WHERE id = ?1",
        NULL,
    };
    return sql_run_all(store, statements, VALUES(sql_int(id)), error);
}

bool store_drop_ungated_pulls(Store *store, GError **error)
{
#define IS_UNGATED " WHERE watch NOT IN (" GATING_WATCHES ")"
    static const char *const statements[] = {
        "DELETE FROM pull_heads" IS_UNGATED,
        "DELETE FROM pull_polls" IS_UNGATED,
        NULL,
    };
    g_autoptr(Json) heads = sql_rows(store, "SELECT id FROM pull_heads" IS_UNGATED, NULL, error);
    JSON_EACH (head, heads) {
        if (!store_end_pull_head(store, json_int(head, "id"), ENDING_CLOSED, error)) {
            return false;
        }
    }
    return heads && sql_run_all(store, statements, NULL, error);
}

bool store_record_pull_report(Store *store, int64_t id, const PullReportRecord *record,
                              GError **error)
{
    return sql_run(store,
                   "UPDATE pull_heads SET standing = ?, sent_status = ?, sent_comment = ?,"
                   " error = ? WHERE id = ?",
                   VALUES(sql_text(record->standing), sql_text(record->sent_status),
                          sql_text(record->sent_comment), sql_text(record->error), sql_int(id)),
                   error);
}

Json *store_list_pull_jobs(Store *store, int64_t head, GError **error)
{
    return sql_rows(store,
                    "SELECT max(id) AS id, device, error_status, finished AS \"finished:time\","
                    " count(*) FILTER (WHERE error_status = ?2) AS setbacks,"
                    " iif(state = 'done', result ->> 'outcome', NULL) AS outcome,"
                    " iif(state = 'running' AND cancel_requested, 'cancelled', state) AS state"
                    " FROM " JOBS_OF_HEAD " GROUP BY device",
                    VALUES(sql_int(head), sql_int(error_to_status(ERROR_UNAVAILABLE))), error);
}

bool store_has_overdue_job(Store *store, const char *device, int64_t time, bool *has_one,
                           GError **error)
{
    int64_t id = 0;
    const bool is_known = sql_integer(
        store,
        "SELECT id FROM jobs INDEXED BY queued_jobs WHERE state = 'queued' AND runner = ?"
        " AND device = ? AND priority = ? AND created < ? LIMIT 1",
        VALUES(sql_int(DAEMON_RUNNER), sql_text(device), sql_int(PRIORITY_SCHEDULED),
               sql_int(time)),
        &id, error);
    *has_one = id != 0;
    return is_known;
}

bool store_record_pull_poll(Store *store, const char *watch, const char *problem, GError **error)
{
    return sql_run(
        store,
        "INSERT INTO pull_polls VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE"
        " SET last_good = coalesce(?2, last_good), error = ?3",
        VALUES(sql_text(watch), sql_id(problem ? 0 : g_get_real_time()), sql_text(problem)), error);
}

static bool add_open_heads(Store *store, Json *watch, GError **error)
{
    Json *heads = sql_rows(store,
                           "SELECT " SHOWN_COLUMNS " FROM pull_heads WHERE watch = ? AND ending = 0"
                           " ORDER BY id DESC",
                           VALUES(sql_text(json_text(watch, "watch"))), error);
    json_set(watch, "pull_requests", heads);
    JSON_EACH (head, heads) {
        json_set(head, "jobs", store_list_pull_jobs(store, json_int(head, "id"), error));
        if (!json_get(head, "jobs")) {
            return false;
        }
    }
    return heads != NULL;
}

Json *store_list_pull_requests(Store *store, GError **error)
{
    g_autoptr(Json) watches =
        sql_rows(store,
                 "SELECT name AS watch, last_good AS \"last_good:time\", error"
                 " FROM (" GATING_WATCHES ") LEFT JOIN pull_polls ON watch = name ORDER BY name",
                 NULL, error);
    JSON_EACH (watch, watches) {
        if (!add_open_heads(store, watch, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&watches);
}
