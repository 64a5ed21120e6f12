#include "frontends/harness/judge.h"

#include "host/devices.h"
#include "host/gpu_wait.h"
#include "host/reach.h"
#include "host/team.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* A reference is written to be right, not fast. */
static const double min_reference_seconds = 600;

struct Judge {
    Workspace *workspace;
    const Loader *loader;
    Grant *reach; /* of its own side, though it may start again in another's turn */
    Worker *worker;
    int inputs;
    int read_only_inputs;
    int outputs;
    GHashTable *replies; /* to "prepare", by case and seed */
    GPtrArray *keys;     /* of those that hold memory, oldest first */
    int64_t memory;
};

Judge *judge_new(Workspace *workspace, const Loader *loader, GError **error)
{
    g_autoptr(Judge) judge = g_new(Judge, 1);
    *judge = (Judge){
        .workspace = workspace,
        .loader = loader,
        .reach = reach_save(),
        .inputs = memfd_create("warptrend-inputs", MFD_CLOEXEC),
        .outputs = memfd_create("warptrend-outputs", MFD_CLOEXEC),
        .replies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, json_release),
        .keys = g_ptr_array_new_with_free_func(g_free),
    };
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", judge->inputs);
    judge->read_only_inputs = open(path, O_RDONLY | O_CLOEXEC);
    if (judge->read_only_inputs < 0 || judge->outputs < 0) {
        return fail_null(error, ERROR_FAILED, "cannot share memory: %s", g_strerror(errno));
    }
    return g_steal_pointer(&judge);
}

void judge_free(Judge *judge)
{
    g_clear_pointer(&judge->worker, worker_free);
    close(judge->inputs);
    close(judge->read_only_inputs);
    close(judge->outputs);
    g_hash_table_unref(judge->replies);
    g_ptr_array_unref(judge->keys);
    grant_release(judge->reach);
    g_free(judge);
}

Worker *judge_start_worker(Judge *judge, const Loader *loader, int gpus, const char *const *wrapper,
                           GError **error)
{
    const Workspace *workspace = judge->workspace;
    g_autofree char *team = team_show(workspace, gpus);
    const WorkerSpec spec = {
        .visible_gpus = workspace_is_on_gpu(workspace) ? team : "",
        .inputs_fd = judge->read_only_inputs,
        .outputs_fd = judge->outputs,
        .cancellable = workspace->cancellable,
        .wrapper = wrapper,
    };
    return loader->start(loader, &spec, error);
}

void judge_restart(Judge *judge)
{
    g_clear_pointer(&judge->worker, worker_free);
    for (guint i = 0; i < judge->keys->len; i++) {
        g_hash_table_remove(judge->replies, judge->keys->pdata[i]);
    }
    g_ptr_array_set_size(judge->keys, 0);
    judge->memory = 0;
}

static Json *call_worker(Judge *judge, const char *action, Json *request)
{
    const double seconds = fmax(judge->workspace->settings->timeout, min_reference_seconds);
    Json *reply = worker_call(judge->worker, action, request, seconds);
    g_autofree char *log = worker_take_log(judge->worker);
    workspace_log_output(judge->workspace, log);
    if (judge->loader->hear) {
        judge->loader->hear(judge->loader, reply);
    }
    if (!worker_is_alive(judge->worker)) {
        judge_restart(judge);
    }
    return reply;
}

static Json *call(Judge *judge, const char *action, Json *request)
{
    if (!judge->worker) {
        const Loader *loader = judge->loader;
        const WorkerSpec spec = {
            .visible_gpus = loader->judges_on_gpu ? device_uuid(judge->workspace->device) : "",
            .inputs_fd = judge->inputs,
            .outputs_fd = judge->outputs,
            .cancellable = judge->workspace->cancellable,
        };
        g_autoptr(GError) error = NULL;
        if (ftruncate(judge->inputs, 0) != 0) {
            return reply_new(REPLY_CRASHED, "cannot reuse shared memory: %s", g_strerror(errno));
        }
        g_auto(ReachScope) scope = reach_restore(judge->reach);
        judge->worker = loader->start(loader, &spec, &error);
        if (!judge->worker) {
            return reply_new(REPLY_NO_DEVICE, "%s", error->message);
        }
        g_autoptr(Json) loaded = call_worker(judge, "load", loader->request);
        if (!reply_is(loaded, REPLY_OK)) {
            judge_restart(judge);
            return g_steal_pointer(&loaded);
        }
    }
    Json *reply = call_worker(judge, action, request);
    if (judge->loader->judges_on_gpu) {
        gpu_wait_note_own_work(judge->workspace);
    }
    return reply;
}

Json *judge_describe(Judge *judge, Json *tuned, bool is_searched)
{
    g_autoptr(Json) request = json_object_new_object();
    json_set(request, "tuned", json_object_get(tuned));
    json_set_flag(request, "is_searched", is_searched);
    if (judge->workspace->settings->params) {
        json_set(request, "params", json_object_get(judge->workspace->settings->params));
    }
    return call(judge, "describe", request);
}

/* Cases come round in cycles, so the newest is the one that will be needed last. */
static void make_room(Judge *judge, const Json *keep)
{
    const int64_t budget = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 4;
    for (guint i = judge->keys->len; judge->memory > budget && i-- > 0;) {
        Json *prepared = g_hash_table_lookup(judge->replies, judge->keys->pdata[i]);
        if (prepared == keep) {
            continue;
        }
        g_autoptr(Json) request = json_object_new_object();
        json_copy(request, prepared, "id");
        judge->memory -= json_int(prepared, "memory");
        g_hash_table_remove(judge->replies, judge->keys->pdata[i]);
        g_ptr_array_remove_index(judge->keys, i);
        json_object_put(call(judge, "release", request));
    }
}

static Json *request_to_prepare(const Judge *judge, Json *c, int renewal)
{
    const Settings *settings = judge->workspace->settings;
    Json *request = json_object_new_object();
    json_set(request, "case", json_object_get(c));
    json_set_int(request, "seed", settings->seed);
    json_set_int(request, "renewal", renewal);
    json_set_flag(request, "refuses_fixed_inputs", settings->refuses_fixed_inputs);
    return request;
}

bool judge_would_use_gpu(const Judge *judge, Json *c)
{
    g_autoptr(Json) request = request_to_prepare(judge, c, 0);
    return judge->loader->judges_on_gpu &&
           !g_hash_table_contains(judge->replies, json_print(request));
}

Json *judge_prepare(Judge *judge, Json *c, int renewal, const Json *keep)
{
    g_autoptr(Json) request = request_to_prepare(judge, c, renewal);
    g_autofree char *key = g_strdup(json_print(request));
    Json *reply = g_hash_table_lookup(judge->replies, key);
    if (!reply) {
        make_room(judge, keep);
        reply = call(judge, "prepare", request);
        if (reply_is(reply, REPLY_OK)) {
            judge->memory += json_int(reply, "memory");
            g_ptr_array_add(judge->keys, g_strdup(key));
        } else if (reply_is(reply, REPLY_CRASHED) || reply_is(reply, REPLY_TIMEOUT)) {
            reply_prefix(reply, "the reference or generator failed: ");
        }
        g_hash_table_insert(judge->replies, g_steal_pointer(&key), reply);
    }
    return json_object_get(reply);
}

Json *judge_verify(Judge *judge, const Json *prepared, int64_t set, bool is_timed)
{
    g_autoptr(Json) request = json_object_new_object();
    json_copy(request, prepared, "id");
    json_set_int(request, "set", set);
    json_set_flag(request, "timed", is_timed);
    Json *reply = call(judge, "verify", request);
    if (reply_is(reply, REPLY_CRASHED) || reply_is(reply, REPLY_TIMEOUT)) {
        reply_prefix(reply, "the comparer failed: ");
    }
    return reply;
}
