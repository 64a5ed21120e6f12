#include "executors/execution.h"

#include "base/times.h"
#include "executors/allocation.h"
#include "executors/exchange.h"
#include "executors/roster.h"
#include "executors/session.h"
#include "host/reach.h"
#include "measure/measure.h"

enum { MAX_BREAKS = 10 }; /* in one step */
static const double first_pause = 0.1;
static const double longest_pause = 10;

struct Remote {
    Booking booking;
    char *site;
    char *gpu; /* the id of the job's, or NULL */
    bool must_confine;
    bool has_connected;
    Session *session; /* may be NULL */
};

static const Executor *executor_of(const Remote *remote)
{
    return remote->booking.allocation.executor;
}

Remote *remote_new(const Workspace *workspace, const RemoteSpec *spec)
{
    const bool needs_gpu = workspace_is_on_gpu(workspace);
    const Allocation allocation = {
        .executor = spec->executor,
        .cancellable = workspace->cancellable,
        .name = allocation_name(spec->site, spec->job),
        .needs_gpu = needs_gpu,
    };
    const Remote remote = {
        .booking = {.allocation = allocation, .may_exist = spec->is_resumed},
        .site = g_strdup(spec->site),
        .gpu = g_strdup(needs_gpu ? json_text(workspace->device, "id") : NULL),
        .must_confine = spec->must_confine && !spec->executor->type->is_contained,
    };
    return g_memdup2(&remote, sizeof remote);
}

bool remote_release(Remote *remote, GError **error)
{
    g_clear_pointer(&remote->session, session_close);
    return booking_release(&remote->booking, error);
}

void remote_free(Remote *remote)
{
    g_clear_pointer(&remote->session, session_close);
    booking_clear(&remote->booking);
    g_free(remote->site);
    g_free(remote->gpu);
    g_free(remote);
}

/* In seconds. An engine takes minutes to notice that a node has gone. A host that has never
 * answered is tried just twice: it is more likely misspelt than busy. */
static double patience(const Remote *remote)
{
    if (remote->has_connected) {
        return 600;
    }
    const Executor *executor = executor_of(remote);
    return !executor_is_host(executor) || roster_has_reached(executor) ? 60 : 0;
}

static bool give_up(const Remote *remote, const GError *failure, GError **error)
{
    roster_note(executor_of(remote), NULL, failure->message);
    return fail(error, ERROR_UNAVAILABLE, "%s", failure->message);
}

static bool connect_to_agent(Remote *remote, Workspace *workspace, GError **error)
{
    double spent = 0;
    for (int tries = 1;; tries++) {
        if (!booking_await(&remote->booking, workspace, error)) {
            return false;
        }
        const int64_t start = g_get_monotonic_time();
        g_autoptr(GError) failure = NULL;
        remote->session = session_open(&remote->booking.allocation, &failure);
        if (remote->session) {
            break;
        }
        const double pause = fmin(ldexp(first_pause, tries), longest_pause);
        spent += pause + seconds_since(start);
        if (!workspace_may_continue(workspace, error)) {
            return false;
        }
        if (!conduit_has_broken(failure) || (tries > 1 && spent > patience(remote))) {
            return give_up(remote, failure, error);
        }
        if (tries > 1) {
            workspace_progress(workspace, "%s; trying again", failure->message);
        }
        if (!workspace_sleep(workspace, pause, error)) {
            return false;
        }
    }
    remote->has_connected = true;
    roster_note(executor_of(remote), json_get(remote->session->greeting, "devices"), NULL);
    workspace_say(workspace, "running on %s", json_text(remote->session->greeting, "host"));
    return true;
}

/* What the job may read of the shared files, beside what its request names. */
static Json *list_readable(GError **error)
{
    g_autoptr(GPtrArray) rules = reach_rules(error);
    Json *paths = rules ? json_object_new_array() : NULL;
    EACH (const Rule, rule, rules) {
        if (rule->access == ACCESS_READ) {
            json_append_text(paths, rule->path);
        }
    }
    return paths;
}

/* By this the far side knows a step that it is measuring already. A restarted job asks for the
 * same, but with another seed and deadline. */
static void set_key(Json *step)
{
    g_autoptr(Json) lasting = json_object_new_object();
    json_merge(lasting, json_get(step, "request"));
    json_object_object_del(lasting, "settings.seed");
    json_object_object_del(lasting, "time_left");
    json_copy(lasting, step, "device");
    g_autofree char *key =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, json_print(lasting), -1);
    json_set_text(step, "key", key);
}

static Json *make_step(const Remote *remote, Shipping *shipping, GError **error)
{
    const Workspace *workspace = shipping->workspace;
    const char *spare = json_text(workspace->spare_gpu, "id");
    g_autoptr(Json) step = conduit_message("step");
    json_set(step, "request", shipping_pack(shipping, error));
    if (!json_get(step, "request")) {
        return NULL;
    }
    json_set_text(step, "device", roster_name_there(json_text(workspace->device, "id")));
    json_set_text(step, "spare_gpu", spare ? roster_name_there(spare) : NULL);
    json_set_text(step, "files", json_text(executor_of(remote)->settings, "files"));
    json_set_flag(step, "shares_files", shipping->shares_files);
    json_set(step, "hidden", reach_list_hidden()); /* homes are often shared */
    json_set_flag(step, "must_confine", remote->must_confine);
    json_set_flag(step, "may_profile", reach_includes_profiling());
    json_set_flag(step, "omits_output", workspace->omits_output);
    json_set(step, "output_logged", json_object_new_uint64(workspace->output_logged));
    set_key(step);
    if (!shipping->shares_files) {
        return g_steal_pointer(&step);
    }
    json_set(step, "readable", list_readable(error));
    return json_get(step, "readable") ? g_steal_pointer(&step) : NULL;
}

/* Gives a device, as the far side has described it, the id that it has here. */
static void adopt_device(const Remote *remote, Json **device)
{
    g_autoptr(Json) theirs = *device;
    g_autofree char *cpu = roster_cpu_id(executor_of(remote));
    const bool is_gpu = remote->gpu && json_text_is(theirs, "kind", "gpu");
    *device = roster_find(is_gpu ? remote->gpu : cpu, NULL);
    json_copy(*device, theirs, "name");
    json_copy(*device, theirs, "architecture");
    json_copy(*device, theirs, "memory");
}

static MeasureReport *try_step(Remote *remote, const Shipping *shipping, Json *step, GError **error)
{
    Workspace *workspace = shipping->workspace;
    Json *device = NULL;
    MeasureReport *report = exchange_step(remote->session->conduit, shipping, step,
                                          executor_label(executor_of(remote)), &device, error);
    if (report) {
        json_object_put(workspace->device);
        workspace->device = device;
        adopt_device(remote, &workspace->device);
        adopt_device(remote, &report->sides[SIDE_A].device);
        adopt_device(remote, &report->sides[SIDE_B].device);
    }
    return report;
}

static MeasureReport *insist(Remote *remote, const Shipping *shipping, Json *step, GError **error)
{
    const char *label = executor_label(executor_of(remote));
    for (int breaks = 0;; breaks++) {
        if (!remote->session && !connect_to_agent(remote, shipping->workspace, error)) {
            return NULL;
        }
        g_autoptr(GError) failure = NULL;
        MeasureReport *report = try_step(remote, shipping, step, &failure);
        if (report) {
            return report;
        }
        g_autoptr(Session) spoilt = g_steal_pointer(&remote->session);
        if (!conduit_has_broken(failure)) {
            propagate_if_set(error, &failure);
            return NULL;
        }
        g_autofree char *reason = session_explain(spoilt, failure);
        if (breaks == MAX_BREAKS) {
            return fail_null(error, ERROR_UNAVAILABLE,
                             "the connection to %s was lost %d times in one measurement: %s", label,
                             MAX_BREAKS + 1, reason);
        }
        workspace_say(shipping->workspace, "the connection to %s was lost; connecting again (%s)",
                      label, reason);
    }
}

/* The part of the pool that is on the executor's host, in that host's names. A cluster's
 * allocation is a pool by itself. */
static Json *pool_there(const Executor *executor, const Json *pool)
{
    if (!pool || !executor_is_host(executor) || json_lists_text(pool, "all")) {
        return NULL;
    }
    g_autofree char *prefix = g_strconcat(executor->name, ":", NULL);
    Json *names = json_object_new_array();
    JSON_EACH (item, pool) {
        if (g_str_has_prefix(json_object_get_string(item), prefix)) {
            json_append_text(names, json_object_get_string(item) + strlen(prefix));
        }
    }
    if (json_length(names) == 0 && json_lists_text(pool, "gpu")) {
        json_append_text(names, "gpu");
    }
    return names;
}

MeasureReport *execute(Workspace *workspace, const MeasureRequest *request, GError **error)
{
    Remote *remote = workspace->remote;
    if (!remote) {
        return measure(workspace, request, error);
    }
    const Json *settings = executor_of(remote)->settings;
    MeasureRequest there = *request;
    /* A node may show GPUs that were not given to the job. */
    there.settings.may_take_gpu = request->settings.may_take_gpu && workspace->spare_gpu;
    g_autoptr(Json) pool = pool_there(executor_of(remote), request->settings.gpu_pool);
    there.settings.gpu_pool = pool;
    if (!there.settings.python) {
        there.settings.python = json_text(settings, "python");
    }
    g_auto(Shipping) shipping = {
        .workspace = workspace,
        .request = &there,
        .site = remote->site,
        .shares_files = json_flag(settings, "shares_files"),
    };
    g_autoptr(Json) step = make_step(remote, &shipping, error);
    return step ? insist(remote, &shipping, step, error) : NULL;
}

Json *execution_cpu(const Workspace *workspace)
{
    g_autofree char *id =
        workspace->remote ? roster_cpu_id(executor_of(workspace->remote)) : g_strdup("cpu");
    return roster_find(id, NULL);
}
