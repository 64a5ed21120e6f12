#include "queue/queue.h"

#include "executors/roster.h"
#include "host/job_user.h"
#include "store/site.h"

const JobKind *queue_find_kind(const Queue *queue, const char *name)
{
    for (const JobKind *const *kind = queue->kinds; *kind; kind++) {
        if (strcmp((*kind)->name, name) == 0) {
            return *kind;
        }
    }
    return NULL;
}

const char *queue_files(const Queue *queue)
{
    return queue->files_directory ? queue->files_directory : queue->data_directory;
}

char *queue_work_directory(const Queue *queue, int64_t job)
{
    return g_strdup_printf("%s/work/%" PRId64, queue_files(queue), job);
}

/* A copy of the database, as one that was restored elsewhere is, has the same id. */
char *queue_site(const Queue *queue, Store *store, GError **error)
{
    enum { DIGITS = 12 };
    g_autofree char *id = store_get_fact(store, "id", error);
    g_autofree char *whole = id ? g_strconcat(id, queue->data_directory, NULL) : NULL;
    g_autofree char *hash = id ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, whole, -1) : NULL;
    return g_strndup(hash, DIGITS);
}

void queue_wake(const Queue *queue)
{
    wake_send(queue->data_directory, WAKE_WORK);
}

static Json *find_device(const Json *request, GError **error)
{
    Json *name = json_get(request, "device");
    if (name && !json_is_text(name, MAX_NAME_LENGTH) && !json_object_is_type(name, json_type_int)) {
        return fail_null(error, ERROR_INPUT, "device must be cpu, a GPU's index or its UUID");
    }
    return roster_find(json_object_get_string(name), error);
}

/* It may read the files that the request names. */
static char *accept_request(const JobKind *kind, Store *store, Json *request, GError **error)
{
    g_auto(JobUserScope) scope = job_user_enter();
    return fields_check_all(request, kind->fields, error) ? kind->accept(store, request, error)
                                                          : NULL;
}

Json *queue_add(const Queue *queue, Store *store, Json *request, Priority priority, GError **error)
{
    const JobKind *kind = queue_find_kind(queue, json_text_or(request, "kind", "run"));
    if (!kind) {
        return fail_null(error, ERROR_INPUT, "there is no such kind of job");
    }
    g_autofree char *title = accept_request(kind, store, request, error);
    g_autoptr(Json) device = title ? find_device(request, error) : NULL;
    if (!device) {
        return NULL;
    }
    const NewJob job = {
        .kind = kind->name,
        .title = title,
        .device = json_text(device, "id"),
        .runner = queue->runner,
        .priority = kind->is_least_urgent ? PRIORITY_BACKFILL : priority,
        .request = request,
    };
    int64_t id;
    Json *added = store_add_job(store, &job, &id, error) ? store_get_job(store, id, error) : NULL;
    queue_wake(queue);
    return added;
}

static bool has_upload(const Json *request)
{
    return json_get(request, "source") || json_get(json_get(request, "a"), "source") ||
           json_get(json_get(request, "b"), "source");
}

/* Its file, its watch or its device may have gone since. Any reader asks, so no GPU is probed. */
static bool is_still_accepted(const JobKind *kind, Store *store, Json *request, GError **error)
{
    if (kind->renew && !kind->renew(store, request, error)) {
        return false;
    }
    g_autoptr(Json) copy = json_clone(request);
    g_autofree char *title = accept_request(kind, store, copy, error);
    const char *device = json_text_or(copy, "device", "cpu");
    return title && (roster_is_known(device) ||
                     fail(error, ERROR_UNAVAILABLE, "there is no GPU %s", device));
}

/* The request that would run a job again. Any reason why none would is a conflict. */
static Json *prepare_rerun(const Queue *queue, Store *store, const Json *job, GError **error)
{
    const JobKind *kind = queue_find_kind(queue, json_text(job, "kind"));
    if (!kind) {
        return fail_null(error, ERROR_CONFLICT, "there is no such kind of job any more");
    }
    g_autoptr(Json) request = store_get_job_request(store, json_int(job, "id"), error);
    if (has_upload(request)) {
        return fail_null(error, ERROR_CONFLICT,
                         "its source was uploaded, and is not kept: send it again");
    }
    g_autoptr(GError) obstacle = NULL;
    if (request && !is_still_accepted(kind, store, request, &obstacle)) {
        return fail_null(error, ERROR_CONFLICT, "it cannot run again: %s", obstacle->message);
    }
    return g_steal_pointer(&request);
}

Json *queue_rerun(const Queue *queue, Store *store, int64_t id, GError **error)
{
    g_autoptr(Json) job = store_get_job(store, id, error);
    g_autoptr(Json) request = job ? prepare_rerun(queue, store, job, error) : NULL;
    return request ? queue_add(queue, store, request, PRIORITY_INTERACTIVE, error) : NULL;
}

static bool add_summary(const JobKind *kind, Store *store, Json *job, GError **error)
{
    const StoredJob stored = {
        .id = json_int(job, "id"),
        .is_done = json_text_is(job, "state", "done"),
        .result = json_get(job, "result"),
    };
    g_auto(JobSummary) summary = {.attempt = -1};
    if (kind && !kind->summarise(store, &stored, &summary, error)) {
        return false;
    }
    json_set_text(job, "campaign", summary.campaign);
    json_set(job, "attempt", summary.attempt < 0 ? NULL : json_object_new_int64(summary.attempt));
    json_set(job, "verdict", NULL);
    if (summary.word) {
        Json *verdict = json_add_object(job, "verdict");
        json_set_text(verdict, "word", summary.word);
        json_set_text(verdict, "text", summary.text);
    }
    return true;
}

Json *queue_describe(const Queue *queue, Store *store, int64_t id, GError **error)
{
    g_autoptr(Json) job = store_get_job(store, id, error);
    if (!job || !add_summary(queue_find_kind(queue, json_text(job, "kind")), store, job, error)) {
        return NULL;
    }
    g_autoptr(GError) failure = NULL;
    g_autoptr(Json) request = prepare_rerun(queue, store, job, &failure);
    if (failure && error_code(failure) != ERROR_CONFLICT) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    json_set_flag(job, "can_rerun", request != NULL);
    return g_steal_pointer(&job);
}

Json *queue_cancel(const Queue *queue, Store *store, int64_t id, GError **error)
{
    if (!store_cancel_job(store, id, error)) {
        return NULL;
    }
    queue_wake(queue);
    return store_get_job(store, id, error);
}
