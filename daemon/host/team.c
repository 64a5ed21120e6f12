#include "host/team.h"

#include "host/devices.h"
#include "host/gpu_wait.h"
#include "host/locks.h"
#include "model/status.h"

struct Team {
    GPtrArray *others; /* the devices that may join, the preferred ones first */
    guint eligible;    /* how many those were before any was passed over */
    guint joined;      /* how many of those have: they are locked, and were found idle */
    char *passed_over; /* why the last one was dropped from that list, or NULL */
    int given_up_from; /* the least size that failed after it was gathered, or INT_MAX */
    char *why_given_up;
};

void team_free(Team *team)
{
    g_ptr_array_unref(team->others);
    g_free(team->passed_over);
    g_free(team->why_given_up);
    g_free(team);
}

static bool is_in_pool(const Json *pool, const Json *gpu)
{
    g_autofree char *index = g_strdup_printf("%" PRId64, json_int(gpu, "index"));
    JSON_EACH (item, pool) {
        const char *name = json_object_get_string(item);
        if (strcmp(name, index) == 0 || g_ascii_strcasecmp(name, device_uuid(gpu)) == 0) {
            return true;
        }
    }
    return !pool || json_lists_text(pool, "gpu") || json_lists_text(pool, "all");
}

/* CUDA shows a process only one MIG instance. */
static bool may_join(const Workspace *workspace, const Json *gpu)
{
    const Json *own = workspace->device;
    return json_text_is(gpu, "kind", "gpu") && !json_text_is(gpu, "id", device_uuid(own)) &&
           json_text_is(gpu, "name", json_text(own, "name")) &&
           json_text_is(gpu, "architecture", json_text(own, "architecture")) &&
           !g_str_has_prefix(device_uuid(gpu), "MIG-") &&
           is_in_pool(workspace->settings->gpu_pool, gpu);
}

/* Hosts wire their GPUs in pairs and fours, so 3 takes 2 first, and then 1 and 0. */
static int by_nearness(const void *left, const void *right, void *own)
{
    const int64_t index = json_int(own, "index");
    const int64_t a = json_int(*(Json *const *)left, "index") ^ index;
    const int64_t b = json_int(*(Json *const *)right, "index") ^ index;
    return (a > b) - (a < b);
}

static Team *team_new(const Workspace *workspace)
{
    Team *team = g_new(Team, 1);
    *team =
        (Team){.others = g_ptr_array_new_with_free_func(json_release), .given_up_from = INT_MAX};
    g_autoptr(Json) list = devices_list();
    JSON_EACH (gpu, json_get(list, "items")) {
        if (may_join(workspace, gpu)) {
            g_ptr_array_add(team->others, json_object_get(gpu));
        }
    }
    g_ptr_array_sort_with_data(team->others, by_nearness, workspace->device);
    team->eligible = team->others->len;
    return team;
}

static char **list_uuids(const Workspace *workspace, guint others)
{
    g_autoptr(GStrvBuilder) uuids = g_strv_builder_new();
    g_strv_builder_add(uuids, device_uuid(workspace->device));
    for (guint i = 0; i < others; i++) {
        g_strv_builder_add(uuids, device_uuid(workspace->team->others->pdata[i]));
    }
    return g_strv_builder_end(uuids);
}

static bool lock_with(Workspace *workspace, guint others, GError **error)
{
    g_auto(GStrv) uuids = list_uuids(workspace, others);
    return lock_gpus(workspace, (const char *const *)uuids, error);
}

/* NULL if nothing is against it. It is locked by now, so any work on it is a stranger's. */
static char *find_objection(Workspace *workspace, const Json *gpu, Worker *observer)
{
    if (workspace->settings->allows_busy) {
        return NULL;
    }
    g_autoptr(Json) survey = gpu_wait_out_echo(workspace, gpu, observer);
    return reply_is(survey, REPLY_OK) ? NULL
                                      : g_strdup_printf("%s is passed over: %s", device_uuid(gpu),
                                                        json_text_or(survey, "reason", ""));
}

/* Takes over `why`. */
static void pass_over(Workspace *workspace, guint index, char *why)
{
    Team *team = workspace->team;
    workspace_say(workspace, "%s", why);
    g_ptr_array_remove_index(team->others, index);
    g_free(team->passed_over);
    team->passed_over = why;
}

/* Before they are locked, because the probe that may clear one takes its lock. */
static void pass_over_broken(Workspace *workspace, guint wanted)
{
    const Team *team = workspace->team;
    for (guint i = team->joined; i < wanted && wanted <= team->others->len;) {
        g_autoptr(GError) problem = NULL;
        if (workspace->calls->check_gpu(workspace->owner, device_uuid(team->others->pdata[i]),
                                        &problem)) {
            i++;
        } else {
            pass_over(workspace, i, g_strdup(problem->message));
        }
    }
}

/* Until the team has that many others, or one of them is passed over. */
static bool admit(Workspace *workspace, guint wanted, GError **error)
{
    Team *team = workspace->team;
    const WorkerSpec spec = {.inputs_fd = -1, .cancellable = workspace->cancellable};
    g_autoptr(Worker) observer =
        lock_with(workspace, wanted, error) ? worker_start(&spec, error) : NULL;
    for (; observer && team->joined < wanted; team->joined++) {
        char *objection = find_objection(workspace, team->others->pdata[team->joined], observer);
        if (objection) {
            pass_over(workspace, team->joined, objection);
            break;
        }
    }
    return observer && workspace_may_continue(workspace, error);
}

bool team_gather(Workspace *workspace, int size, GError **error)
{
    if (size <= 1) {
        return true;
    }
    if (!workspace->team) {
        workspace->team = team_new(workspace);
    }
    const Team *team = workspace->team;
    const guint wanted = (guint)size - 1;
    bool holds_too_many = false;
    while (team->joined < wanted) {
        pass_over_broken(workspace, wanted);
        if (team->others->len < wanted) {
            return !holds_too_many || lock_with(workspace, team->joined, error);
        }
        if (!admit(workspace, wanted, error)) {
            return false;
        }
        holds_too_many = true;
    }
    return true;
}

char *team_explain_shortage(const Workspace *workspace, int size)
{
    const Team *team = workspace->team;
    if (size <= 1) {
        return NULL;
    }
    if (size >= team->given_up_from) {
        return g_strdup_printf(TOO_FEW_GPUS "it needs %d; %s", size, team->why_given_up);
    }
    if (team->joined + 1 >= (guint)size) {
        return NULL;
    }
    return g_strdup_printf(TOO_FEW_GPUS "it needs %d of one model, and this job can have %u%s%s",
                           size, team->others->len + 1, team->passed_over ? "; " : "",
                           team->passed_over ? team->passed_over : "");
}

bool team_could_reach(const Workspace *workspace, int size)
{
    return size <= 1 || workspace->team->eligible + 1 >= (guint)size;
}

void team_give_up(Workspace *workspace, int size, const char *why)
{
    Team *team = workspace->team;
    team->given_up_from = MIN(team->given_up_from, size);
    g_free(team->why_given_up);
    team->why_given_up = g_strdup(why);
}

Json *team_list_others(const Workspace *workspace, int size)
{
    Json *uuids = json_object_new_array();
    for (int i = 0; i < size - 1; i++) {
        json_append_text(uuids, device_uuid(workspace->team->others->pdata[i]));
    }
    return uuids;
}

char *team_show(const Workspace *workspace, int size)
{
    g_auto(GStrv) uuids = list_uuids(workspace, size > 1 ? (guint)size - 1 : 0);
    return g_strjoinv(",", uuids);
}
