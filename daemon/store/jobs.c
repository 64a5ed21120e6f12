#include "store/jobs.h"

#include "store/sql.h"

enum { MAX_INTERRUPTIONS = 3 };

/* An entry of the log may be many lines of a command's output. */
#define LAST_LOGGED_LINE                                                                           \
    "(SELECT substr(tail, length(rtrim(tail, replace(tail, char(10), ''))) + 1) FROM"              \
    " (SELECT substr(rtrim(text, char(10)), -500) AS tail FROM job_log WHERE job = jobs.id"        \
    "  ORDER BY id DESC LIMIT 1))"

#define JOB_COLUMNS                                                                                \
    "id, kind, title, state, device, created AS \"created:time\", started AS \"started:time\","    \
    " finished AS \"finished:time\", error, error_status,"                                         \
    " iif(state = 'running', " LAST_LOGGED_LINE ", NULL) AS progress"

static Value now(void)
{
    return sql_int(g_get_real_time());
}

bool store_add_job(Store *store, const NewJob *job, int64_t *id, GError **error)
{
    return sql_integer(store,
                       "INSERT INTO jobs (kind, title, device, runner, priority, request, created)"
                       " VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id",
                       VALUES(sql_text(job->kind), sql_text(job->title), sql_text(job->device),
                              sql_int(job->runner), sql_int(job->priority), sql_json(job->request),
                              now()),
                       id, error);
}

Json *store_get_job(Store *store, int64_t id, GError **error)
{
    return sql_row(store, "job",
                   "SELECT " JOB_COLUMNS ", result AS \"result:json\" FROM jobs WHERE id = ?",
                   VALUES(sql_int(id)), error);
}

Json *store_list_jobs(Store *store, const char *state, Page page, GError **error)
{
#define LIST_JOBS(state_matches)                                                                   \
    "SELECT " JOB_COLUMNS " FROM jobs WHERE " state_matches " AND id < ?2 ORDER BY id DESC"        \
    " LIMIT ?3"

    return sql_page(store, "id", page, state ? LIST_JOBS("state = ?1") : LIST_JOBS("?1 IS NULL"),
                    VALUES(sql_text(state), sql_int(page.cursor ? page.cursor : INT64_MAX),
                           sql_int(page.limit + 1)),
                    error);
}

Json *store_count_jobs(Store *store, GError **error)
{
    return sql_row(
        store, "table",
        "SELECT (SELECT count(*) FROM jobs WHERE state = 'queued') AS queued,"
        " (SELECT count(*) FROM jobs WHERE state = 'running') AS running,"
        " (SELECT json_group_object(device, count) FROM (SELECT device, count(*) AS count"
        "  FROM jobs WHERE state = 'queued' GROUP BY device)) AS \"waiting:json\"",
        NULL, error);
}

Json *store_claim_job(Store *store, int64_t runner, Json *widths, GError **error)
{
    /* The devices are found by leaping through the index, and only the first job of each is looked
     * at. A night is long, and holds its device only while it measures, so others may slip in. A
     * backfill pauses for them. */
#define QUEUED "jobs INDEXED BY queued_jobs WHERE state = 'queued' AND runner = ?1"
    return sql_rows(store,
                    "WITH RECURSIVE devices(name) AS (SELECT min(device) FROM " QUEUED " UNION ALL"
                    " SELECT (SELECT min(device) FROM " QUEUED " AND device > name) FROM devices"
                    " WHERE name NOT NULL)"
                    " UPDATE jobs SET state = 'running', started = ?2 WHERE id = ("
                    " SELECT next.id FROM devices CROSS JOIN jobs next ON next.id ="
                    "  (SELECT id FROM " QUEUED
                    " AND device = name ORDER BY priority DESC, id LIMIT 1)"
                    " WHERE (SELECT count(*) FROM jobs WHERE state = 'running' AND runner = ?1"
                    "  AND device = name AND (kind != 'watch' OR next.priority <= 0)"
                    "  AND (kind != 'backfill' OR next.kind = 'backfill'))"
                    "  < coalesce((SELECT value FROM json_each(?3) WHERE key = name), 1)"
                    " ORDER BY next.priority DESC, next.id LIMIT 1)"
                    " RETURNING id, kind, title, device, request AS \"request:json\","
                    " EXISTS (SELECT 1 FROM job_log WHERE job = jobs.id) AS \"is_resumed:flag\"",
                    VALUES(sql_int(runner), now(), sql_json(widths)), error);
}

static Value message_of(const GError *failure)
{
    return sql_text(failure ? failure->message : NULL);
}

static Value status_of(const GError *failure)
{
    return sql_id(failure ? error_to_status(error_code(failure)) : 0);
}

/* An uploaded source can be large, and has served its purpose. */
#define DROP_UPLOADS                                                                               \
    "request = json_remove(request, '$.source.files', '$.a.source.files', '$.b.source.files')"

bool store_finish_job(Store *store, int64_t id, const char *state, const GError *failure,
                      Json *result, GError **error)
{
    return sql_run(store,
                   "UPDATE jobs SET state = ?2, error = ?3, error_status = ?4, result = ?5,"
                   " finished = ?6, " DROP_UPLOADS
                   " WHERE id = ?1 AND state IN ('queued', 'running')",
                   VALUES(sql_int(id), sql_text(state), message_of(failure), status_of(failure),
                          sql_json(result), now()),
                   error);
}

bool store_note_outcome(Store *store, int64_t id, const GError *failure, Json *result,
                        GError **error)
{
    return sql_run(store, "UPDATE jobs SET error = ?, error_status = ?, result = ? WHERE id = ?",
                   VALUES(message_of(failure), status_of(failure), sql_json(result), sql_int(id)),
                   error);
}

bool store_requeue_job(Store *store, int64_t id, GError **error)
{
    return sql_run(store,
                   "UPDATE jobs SET state = iif(cancel_requested, 'cancelled', 'queued'),"
                   " started = NULL, finished = iif(cancel_requested, ?2, NULL) WHERE id = ?1",
                   VALUES(sql_int(id), now()), error);
}

bool store_move_job(Store *store, int64_t id, const char *device, GError **error)
{
    return sql_run(store, "UPDATE jobs SET device = ? WHERE id = ?",
                   VALUES(sql_text(device), sql_int(id)), error);
}

bool store_cancel_job(Store *store, int64_t id, GError **error)
{
    return sql_run(store,
                   "UPDATE jobs SET cancel_requested = 1,"
                   " state = iif(state = 'queued', 'cancelled', state),"
                   " finished = iif(state = 'queued', ?2, NULL)"
                   " WHERE id = ?1 AND state IN ('queued', 'running')",
                   VALUES(sql_int(id), now()), error);
}

Json *store_list_tended_jobs(Store *store, GError **error)
{
#define TENDED(which)                                                                              \
    "SELECT id, runner, cancel_requested AS \"cancel_requested:flag\" FROM jobs WHERE " which
    return sql_rows(
        store, TENDED("state = 'running'") " UNION ALL " TENDED("state = 'queued' AND runner > ?"),
        VALUES(sql_int(DAEMON_RUNNER)), error);
}

bool store_find_more_urgent_job(Store *store, int64_t id, int64_t *other, GError **error)
{
    return sql_integer(store,
                       "SELECT j.id FROM jobs own CROSS JOIN jobs j WHERE own.id = ?"
                       " AND j.state IN ('queued', 'running') AND j.runner = own.runner"
                       " AND j.device = own.device AND j.priority > own.priority LIMIT 1",
                       VALUES(sql_int(id)), other, error);
}

bool store_job_has_ended(Store *store, int64_t id, bool *has_ended, GError **error)
{
    int64_t count = 0;
    const bool is_counted = sql_integer(
        store, "SELECT count(*) FROM jobs WHERE id = ? AND state IN ('queued', 'running')",
        VALUES(sql_int(id)), &count, error);
    *has_ended = count == 0;
    return is_counted;
}

bool store_find_oldest_unfinished(Store *store, int64_t *created, GError **error)
{
    return sql_integer(store, "SELECT min(created) FROM jobs WHERE state IN ('queued', 'running')",
                       NULL, created, error);
}

bool store_recover_jobs(Store *store, GError **error)
{
    if (!sql_run(
            store,
            "UPDATE jobs SET state = iif(error IS NULL, 'done', 'failed'), finished = ?, " DROP_UPLOADS
            " WHERE state = 'running' AND runner = ? AND result NOT NULL",
            VALUES(now(), sql_int(DAEMON_RUNNER)), error)) {
        return false;
    }
    g_autoptr(Json) jobs = sql_rows(store,
                                    "UPDATE jobs SET interruptions = interruptions + 1"
                                    " WHERE state = 'running' AND runner = ?"
                                    " RETURNING id, interruptions",
                                    VALUES(sql_int(DAEMON_RUNNER)), error);
    g_autoptr(GError) failure = NULL;
    fail(&failure, ERROR_FAILED, "the daemon died %d times during this job", MAX_INTERRUPTIONS);
    JSON_EACH (job, jobs) {
        const int64_t id = json_int(job, "id");
        if (json_int(job, "interruptions") < MAX_INTERRUPTIONS
                ? !store_requeue_job(store, id, error)
                : !store_finish_job(store, id, "failed", failure, NULL, error)) {
            return false;
        }
    }
    return jobs != NULL;
}

Json *store_list_earlier_runs(Store *store, int64_t job, GError **error)
{
#define CHOICE(job)                                                                                \
    "json_extract(" job ".request, '$.variants', '$.params', '$.timer', '$.cache', '$.device',"    \
    " '$.command.argv')"
#define SOURCE(job) "coalesce(" job ".request ->> 'origin', " job ".request ->> 'benchmark')"
#define HAS_SAME_CHOICE CHOICE("j") " = " CHOICE("own")
#define HAS_SAME_SOURCE SOURCE("j") " IS " SOURCE("own")
    /* Titles need not be unique, and paths need not last. A name that was given does both. */
    return sql_rows(store,
                    "SELECT max(runs.id) AS run, " HAS_SAME_CHOICE " AS \"is_same_choice:flag\""
                    " FROM jobs own, runs CROSS JOIN jobs j ON j.id = runs.job"
                    " WHERE own.id = ? AND j.title = own.title AND j.kind IN ('run', 'exec')"
                    " AND runs.project = coalesce(own.request ->> 'project', 'default')"
                    " AND (own.request ->> 'may_take_gpu' OR j.device = own.device)"
                    " AND EXISTS (SELECT 1 FROM results r JOIN series s ON s.id = r.series"
                    "  WHERE r.run = runs.id AND r.status = 'ok' AND (" HAS_SAME_SOURCE
                    "  OR s.benchmark = own.title OR own.request ->> '$.command.name' NOT NULL))"
                    " GROUP BY " CHOICE("j"),
                    VALUES(sql_int(job)), error);
}

Json *store_find_scheduled(Store *store, const ScheduleKey *key, GError **error)
{
    return sql_rows(
        store,
        "SELECT s.device, j.created, j.state, j.result NOT NULL AS \"has_result:flag\","
        " j.result ->> 'run' NOT NULL AS \"has_run:flag\", coalesce(j.error,"
        "  iif(j.kind = 'run', j.result ->> '$.results[0].reason', NULL)) AS error"
        " FROM scheduled s JOIN jobs j ON j.id = s.job"
        " WHERE s.schedule = ? AND s.benchmark = ? AND s.wanted_device = ?",
        VALUES(sql_text(key->schedule), sql_text(key->benchmark), sql_text(key->wanted_device)),
        error);
}

bool store_set_scheduled(Store *store, const ScheduleKey *key, const char *device, int64_t job,
                         GError **error)
{
    return sql_run(store, "INSERT OR REPLACE INTO scheduled VALUES (?, ?, ?, ?, ?)",
                   VALUES(sql_text(key->schedule), sql_text(key->benchmark),
                          sql_text(key->wanted_device), sql_text(device), sql_int(job)),
                   error);
}

bool store_count_scheduled(Store *store, const char *device, int64_t *count, GError **error)
{
    return sql_integer(store, "SELECT count(*) FROM scheduled WHERE device = ?",
                       VALUES(sql_text(device)), count, error);
}

Json *store_get_job_request(Store *store, int64_t id, GError **error)
{
    return sql_row(store, "job",
                   "SELECT request AS \":merge\", kind, device FROM jobs WHERE id = ?",
                   VALUES(sql_int(id)), error);
}
