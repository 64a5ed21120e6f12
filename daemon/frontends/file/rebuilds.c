#include "frontends/file/rebuilds.h"

#include "base/files.h"
#include "frontends/file/build.h"
#include "host/locks.h"

/* Each nvcc can take a gigabyte. */
enum { MAX_THREADS = 16 };

/* Until it is done, its thread alone touches it. JSON is copied for it, as that is never shared. */
typedef struct {
    Json *constants;
    Json *recipe;
    Json *device;
    Json *built;
    GError *error;
    double seconds; /* without the wait for the CPU */
    bool is_done;
} Rebuild;

struct Rebuilds {
    const Side *side;
    Workspace workspace; /* for the threads to copy */
    char *path;
    Json *constants;
    GHashTable *by_constants;
    GThreadPool *pool;
    GMutex mutex;
    GCond finished;
    gulong cancel_handler;
};

static void rebuild_free(Rebuild *rebuild)
{
    json_object_put(rebuild->constants);
    json_object_put(rebuild->recipe);
    json_object_put(rebuild->device);
    json_object_put(rebuild->built);
    g_clear_error(&rebuild->error);
    g_free(rebuild);
}

/* The job's log belongs to the job's thread. A failure's words go into the build's result. */
static void drop_line(G_GNUC_UNUSED void *owner, G_GNUC_UNUSED bool is_progress,
                      G_GNUC_UNUSED const char *line)
{
}

static const WorkspaceOwner silent_owner = {.log = drop_line};

static void build_in(Workspace *workspace, const Rebuilds *rebuilds, Rebuild *rebuild)
{
    g_autoptr(Lock) lock = lock_for_building(workspace, &rebuild->error);
    g_autoptr(GTimer) timer = g_timer_new();
    const BuildRequest request = {rebuilds->path, rebuild->recipe, rebuild->constants,
                                  .top = rebuilds->side->top};
    rebuild->built = lock ? build_benchmark(workspace, &request, &rebuild->error) : NULL;
    rebuild->seconds = g_timer_elapsed(timer, NULL);
}

static void run_rebuild(void *item, void *context)
{
    Rebuild *rebuild = item;
    Rebuilds *rebuilds = context;
    g_auto(ReachScope) reach = reach_restore(rebuilds->side->reach);
    g_autofree char *directory =
        make_unique_directory(rebuilds->side->work_directory, &rebuild->error);
    if (directory) {
        Workspace workspace = rebuilds->workspace;
        workspace.device = rebuild->device;
        workspace.work_directory = directory;
        build_in(&workspace, rebuilds, rebuild);
        remove_tree(directory);
    }
    g_mutex_lock(&rebuilds->mutex);
    rebuild->is_done = true;
    g_cond_broadcast(&rebuilds->finished);
    g_mutex_unlock(&rebuilds->mutex);
}

static void pass_on_cancel(G_GNUC_UNUSED GCancellable *cancelled, void *other)
{
    g_cancellable_cancel(other);
}

Rebuilds *rebuilds_new(const Side *side, const char *path, Json *constants)
{
    const Workspace *outer = side->workspace;
    Rebuilds *rebuilds = g_new(Rebuilds, 1);
    *rebuilds = (Rebuilds){
        .side = side,
        .workspace = {.files_directory = outer->files_directory,
                      .cancellable = g_cancellable_new(),
                      .calls = &silent_owner},
        .path = g_strdup(path),
        .constants = json_object_get(constants),
        .by_constants =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)rebuild_free),
        .pool = g_thread_pool_new(run_rebuild, rebuilds,
                                  (int)MIN(g_get_num_processors(), MAX_THREADS), false, NULL),
    };
    g_mutex_init(&rebuilds->mutex);
    g_cond_init(&rebuilds->finished);
    rebuilds->cancel_handler = g_cancellable_connect(outer->cancellable, G_CALLBACK(pass_on_cancel),
                                                     rebuilds->workspace.cancellable, NULL);
    return rebuilds;
}

void rebuilds_free(Rebuilds *rebuilds)
{
    g_cancellable_disconnect(rebuilds->side->workspace->cancellable, rebuilds->cancel_handler);
    g_cancellable_cancel(rebuilds->workspace.cancellable);
    g_thread_pool_free(rebuilds->pool, true, true);
    g_object_unref(rebuilds->workspace.cancellable);
    g_hash_table_unref(rebuilds->by_constants);
    g_mutex_clear(&rebuilds->mutex);
    g_cond_clear(&rebuilds->finished);
    json_object_put(rebuilds->constants);
    g_free(rebuilds->path);
    g_free(rebuilds);
}

void rebuilds_start(Rebuilds *rebuilds, Json *constants)
{
    if (g_hash_table_contains(rebuilds->by_constants, json_print(constants))) {
        return;
    }
    g_autoptr(Json) all = json_object_new_object();
    json_merge(all, rebuilds->constants);
    json_merge(all, constants);
    Rebuild *rebuild = g_new(Rebuild, 1);
    *rebuild = (Rebuild){
        .constants = json_clone(all),
        .recipe = json_clone((Json *)rebuilds->side->request->recipe),
        .device = json_clone(rebuilds->side->workspace->device),
    };
    g_hash_table_insert(rebuilds->by_constants, g_strdup(json_print(constants)), rebuild);
    g_thread_pool_push(rebuilds->pool, rebuild, NULL);
}

Json *rebuilds_await(Rebuilds *rebuilds, Json *constants, double *seconds, GError **error)
{
    rebuilds_start(rebuilds, constants);
    Rebuild *rebuild = g_hash_table_lookup(rebuilds->by_constants, json_print(constants));
    g_mutex_lock(&rebuilds->mutex);
    while (!rebuild->is_done) {
        g_cond_wait(&rebuilds->finished, &rebuilds->mutex);
    }
    g_mutex_unlock(&rebuilds->mutex);
    *seconds += rebuild->seconds;
    rebuild->seconds = 0;
    if (is_build_error(rebuild->error)) {
        rebuild->built = json_object_new_object();
        json_set_text(rebuild->built, "failure", rebuild->error->message);
        g_clear_error(&rebuild->error);
    }
    if (rebuild->error) {
        g_propagate_error(error, g_error_copy(rebuild->error));
    }
    return rebuild->built;
}
