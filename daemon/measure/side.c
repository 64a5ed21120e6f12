#include "measure/side.h"

#include "base/files.h"
#include "frontends/fingerprint/digest.h"
#include "host/devices.h"
#include "host/team.h"
#include "source/git.h"
#include "source/python_sources.h"
#include "source/snapshot.h"

/* While it lasts, the workspace's directory and the thread's reach are the side's. */
typedef struct {
    Workspace *workspace;
    const char *outer_directory;
    ReachScope reach;
} Turn;

static Turn turn_begin(const Side *side)
{
    const Turn turn = {side->workspace, side->workspace->work_directory,
                       reach_restore(side->reach)};
    side->workspace->work_directory = side->work_directory;
    return turn;
}

static void turn_end(const Turn *turn)
{
    turn->workspace->work_directory = turn->outer_directory;
    reach_leave(&turn->reach);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Turn, turn_end)

/* A command is built and run in its checkpoint. Of a file's, we alone write anything. */
static bool make_room(Side *side, GError **error)
{
    const SideRequest *request = side->request;
    side->work_directory = make_unique_directory(side->workspace->work_directory, error);
    if (!side->work_directory) {
        return false;
    }
    const bool is_built_in_place = request->snapshot && !json_text(request->snapshot, "main");
    side->job_reach = reach_save();
    g_auto(ReachScope) work = reach_grant_scratch(side->work_directory);
    g_auto(ReachScope) checkout = reach_grant(request->checkout, ACCESS_WRITE);
    g_auto(ReachScope) kept =
        reach_grant(request->kept.root, request->kept.main_file ? ACCESS_READ : ACCESS_WRITE);
    g_auto(ReachScope) keeping =
        reach_grant(is_built_in_place ? request->keep_in : NULL, ACCESS_WRITE);
    side->reach = reach_save();
    return true;
}

static bool absorb(Side *side, GError **problem, GError **error)
{
    if (*problem && fault_of_error(*problem) != FAULT_UNKNOWN) {
        side_fail(side, failure_from_error(*problem));
        return true;
    }
    return propagate_if_set(error, problem);
}

/* A directory is built where it will stay, because builds remember their own paths. */
static char *write_snapshot(Side *side, GError **error)
{
    const SideRequest *request = side->request;
    const char *main_file = json_text(request->snapshot, "main");
    side->top = request->keep_in && !main_file
                    ? g_strdup(request->keep_in)
                    : make_unique_directory(side->workspace->work_directory, error);
    return side->top && snapshot_write(request->snapshot, side->top, error)
               ? g_build_filename(side->top, main_file, NULL)
               : NULL;
}

char *side_locate(const SideRequest *request, const char *clone, Json *revision,
                  GCancellable *cancellable, GError **error)
{
    g_autofree char *path = request->ref
                                ? git_export(request->path, request->ref, clone, cancellable, error)
                                : g_strdup(request->path);
    if (!path) {
        return NULL;
    }
    /* A benchmark that a commit lacks leaves gaps, which need that commit's place in the history.
     */
    g_autofree char *nearest = nearest_existing_path(path);
    g_autoptr(Revision) found = git_describe(nearest, cancellable, error);
    g_autoptr(Json) described = revision_to_json(found);
    json_merge(revision, described);
    if (found && strcmp(nearest, path) != 0) {
        return fail_null(error, ERROR_NOT_FOUND, "there is no %s", request->label);
    }
    return found ? g_steal_pointer(&path) : NULL;
}

static char *find_source(Side *side, GError **error)
{
    const SideRequest *request = side->request;
    const Workspace *workspace = side->workspace;
    if (request->missing) {
        failure_to_error(request->missing, error);
        return NULL;
    }
    if (request->snapshot) {
        return write_snapshot(side, error);
    }
    if (request->is_bundled || request->is_shipped) {
        return g_strdup(request->path);
    }
    g_autofree char *clone =
        request->ref ? make_unique_directory(workspace->work_directory, error) : NULL;
    return clone || !request->ref
               ? side_locate(request, clone, side->report->revision, workspace->cancellable, error)
               : NULL;
}

static char *find_top(const SideRequest *request, const char *path)
{
    if (request->is_bundled) {
        return NULL;
    }
    if (request->checkout && path_is_under(path, request->checkout)) {
        return g_strdup(request->checkout);
    }
    return path_exists(path, ".git", NULL) ? g_strdup(path) : python_project_of(path);
}

static void close_front_end(Side *side)
{
    if (side->front_end) {
        side->front_end->close(side);
        side->front_end = NULL;
    }
    g_clear_pointer(&side->measurables, g_ptr_array_unref);
    g_clear_pointer(&side->top, g_free);
}

static void start_afresh(Side *side)
{
    close_front_end(side);
    side_report_clear(side->report);
    side_report_init(side->report);
    side->report->label = g_strdup(side->request->label);
    side->definition = side;
    side->identity = NULL;
    side->measurables = g_ptr_array_new_with_free_func((GDestroyNotify)measurable_free);
}

static bool has_build_to_keep(const Side *side)
{
    return front_end_for(side->request->kept.main_file)->load != NULL;
}

static void build(Side *side, GError **error)
{
    start_afresh(side);
    if (side->request->is_checkpoint && has_build_to_keep(side)) {
        workspace_say(side->workspace,
                      "%s is rebuilt from its source: its build cannot be used as it is",
                      side->request->label);
        side->report->was_rebuilt = true;
    }
    g_autofree char *path = find_source(side, error);
    if (path) {
        side->top = side->top ? side->top : find_top(side->request, path);
        side->front_end = front_end_for_path(path);
        side->front_end->build(side, path, error);
    }
}

static bool load(Side *side, GError **error)
{
    start_afresh(side);
    side->front_end = front_end_for(side->request->kept.main_file);
    return side->front_end->load(side, error);
}

static char *make_fingerprint(const Side *side)
{
    const char *contents = json_text(side->report->build, "contents");
    Json *tuned = json_get(side->report->build, "tuned");
    const Settings *settings = &side->whole->settings;
    const char *const parts[] = {
        contents,
        json_print((Json *)side->request->patterns),
        json_print((Json *)settings->params),
        settings->timer,
        settings->cache,
        settings->python,
        tuned ? json_print(tuned) : NULL, /* a comment, and so not in the contents */
    };
    const size_t count = G_N_ELEMENTS(parts) - !tuned;
    return contents && !side->report->failure ? digest_of(parts, count) : NULL;
}

bool side_open(Side *side, bool may_load, GError **error)
{
    if (!side->work_directory && !make_room(side, error)) {
        return false;
    }
    g_auto(Turn) turn = turn_begin(side);
    g_autoptr(GError) problem = NULL;
    const bool is_loaded =
        may_load && side->request->kept.path && has_build_to_keep(side) && load(side, &problem);
    if (!is_loaded && !problem) {
        build(side, &problem);
    }
    json_merge(side->report->revision, side->request->revision);
    side->report->fingerprint = problem ? NULL : make_fingerprint(side);
    return absorb(side, &problem, error);
}

bool side_start(Side *side, GError **error)
{
    g_auto(Turn) turn = turn_begin(side);
    g_autoptr(GError) problem = NULL;
    if (!side->report->failure && side->front_end->start) {
        side->front_end->start(side, &problem);
    }
    return absorb(side, &problem, error);
}

static SeriesKey placed_key(const Side *side, const SeriesKey *key)
{
    const Json *device = side->report->device ? side->report->device : side->workspace->device;
    SeriesKey placed = *key;
    placed.project = side->whole->settings.project;
    placed.device = *key->device ? key->device : json_text(device, "name");
    return placed;
}

void side_place(const Side *side, Result *result)
{
    g_autofree SeriesKey *unplaced = result->key;
    const SeriesKey placed = placed_key(side, unplaced);
    result->key = series_key_copy(&placed);
}

static void narrow(Side *side)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new(series_key_hash, series_key_equal);
    EACH (Result, result, side->whole->only) {
        g_hash_table_add(wanted, result->key);
    }
    gsize count = 0;
    g_autofree Measurable **all = (Measurable **)g_ptr_array_steal(side->measurables, &count);
    for (gsize i = 0; i < count; i++) {
        const SeriesKey placed = placed_key(side, all[i]->listed->key);
        if (g_hash_table_contains(wanted, &placed)) {
            g_ptr_array_add(side->measurables, all[i]);
        } else {
            measurable_free(all[i]);
        }
    }
}

bool side_gather_gpus(const Side *side, const GPtrArray *measurables, GError **error)
{
    EACH (const Measurable, measurable, measurables) {
        if (!team_gather(side->workspace, measurable->gpus, error)) {
            return false;
        }
    }
    return true;
}

bool side_list(Side *side, const Round *round, GError **error)
{
    g_auto(Turn) turn = turn_begin(side);
    g_autoptr(GError) problem = NULL;
    if (!side->report->failure && side->front_end->list(side, round, &problem) &&
        side->whole->only) {
        narrow(side);
    }
    /* Now, so that the wait for them uses up no comparison's time. */
    if (!problem) {
        side_gather_gpus(side, side->measurables, &problem);
    }
    return absorb(side, &problem, error);
}

bool side_run_round(Side *side, const GPtrArray *measurables, const Round *round,
                    GPtrArray **results, GError **error)
{
    g_auto(Turn) turn = turn_begin(side);
    g_autoptr(GError) problem = NULL;
    *results = side->front_end->run_round(side, measurables, round, &problem);
    return absorb(side, &problem, error);
}

bool sides_have_failed(const Side sides[SIDES])
{
    return sides[SIDE_A].report->failure || sides[SIDE_B].report->failure;
}

void side_close(Side *side)
{
    close_front_end(side);
    g_clear_pointer(&side->work_directory, g_free);
    g_clear_pointer(&side->reach, grant_release);
    g_clear_pointer(&side->job_reach, grant_release);
    if (!side->report->device) {
        side->report->device = json_object_get(side->workspace->device);
    }
    side->report->machine = devices_environment(side->report->device);
}
