/* Where measuring happens: a device, directories, and someone to tell. It knows no store. */
#ifndef WARPTREND_HOST_WORKSPACE_H
#define WARPTREND_HOST_WORKSPACE_H

#include "model/settings.h"

/* What is asked of whoever the work is for. */
typedef struct {
    void (*log)(void *owner, bool is_progress, const char *line);
    bool (*check_gpu)(void *owner, const char *uuid, GError **error); /* before it is taken */
    bool (*note_move)(void *owner, const char *device, GError **error);
} WorkspaceOwner;

typedef struct {
    const char *files_directory; /* for builds, checkpoints and timelines */
    const char *work_directory;  /* empty at the start, and removed at the end */
    GCancellable *cancellable;
    const WorkspaceOwner *calls;
    void *owner;
    Json *device;             /* as devices_find describes it; a command may move it to a GPU */
    struct Remote *remote;    /* if that is an executor's; see executors/execution.h */
    const Settings *settings; /* of what is being measured */
    size_t output_logged;
    bool omits_output;        /* of children, from the log */
    struct Lock *device_lock; /* while it holds its device */
    struct Team *team;        /* meanwhile, if a variant has asked for more; see host/team.h */
    Json *spare_gpu;          /* borrowed: where a command may move it, if not to the first GPU */
    int commands_on_cpu;      /* its open commands that have not been seen to use a GPU */
    int64_t left_gpu;         /* see gpu_wait_note_own_work */
} Workspace;

/* The same workspace on a device, for a part of the work. */
Workspace workspace_branch(const Workspace *workspace, Json *device);
void workspace_clear(Workspace *workspace);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Workspace, workspace_clear)

/* A line for the log. A line of progress is outdated by the next one. */
void workspace_say(Workspace *workspace, const char *format, ...) G_GNUC_PRINTF(2, 3);
void workspace_progress(Workspace *workspace, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Logs what a child printed, up to a limit for the whole workspace. */
void workspace_log_output(Workspace *workspace, const char *output);

bool workspace_is_on_gpu(const Workspace *workspace);

/* False, with an error, if the work is cancelled before or during the wait. */
bool workspace_sleep(Workspace *workspace, double seconds, GError **error);
bool workspace_may_continue(Workspace *workspace, GError **error);

#endif
