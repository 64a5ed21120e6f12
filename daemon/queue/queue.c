#include "queue/queue.h"

#include "host/devices.h"
#include "host/job_user.h"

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
    return devices_find(json_object_get_string(name), error);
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
        .priority = priority,
        .request = request,
    };
    int64_t id;
    Json *added = store_add_job(store, &job, &id, error) ? store_get_job(store, id, error) : NULL;
    queue_wake(queue);
    return added;
}

Json *queue_cancel(const Queue *queue, Store *store, int64_t id, GError **error)
{
    if (!store_cancel_job(store, id, error)) {
        return NULL;
    }
    queue_wake(queue);
    return store_get_job(store, id, error);
}
