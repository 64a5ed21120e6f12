#include "host/workspace.h"

enum { MAX_OUTPUT_LOGGED = 1 << 20 };

Workspace workspace_branch(const Workspace *workspace, Json *device)
{
    Workspace branch = *workspace;
    branch.device = json_object_get(device);
    branch.commands_on_cpu = 0;
    return branch;
}

void workspace_clear(Workspace *workspace)
{
    g_clear_pointer(&workspace->device, json_object_put);
}

G_GNUC_PRINTF(3, 0)
static void log_line(Workspace *workspace, bool is_progress, const char *format, va_list arguments)
{
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    g_autofree char *valid = g_utf8_make_valid(line, -1);
    workspace->calls->log(workspace->owner, is_progress, valid);
}

void workspace_say(Workspace *workspace, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_line(workspace, false, format, arguments);
    va_end(arguments);
}

void workspace_progress(Workspace *workspace, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_line(workspace, true, format, arguments);
    va_end(arguments);
}

void workspace_log_output(Workspace *workspace, const char *output)
{
    if (!*output || workspace->omits_output || workspace->output_logged >= MAX_OUTPUT_LOGGED) {
        return;
    }
    workspace->output_logged += strlen(output);
    workspace_say(workspace, "%s%s", output,
                  workspace->output_logged >= MAX_OUTPUT_LOGGED ? "\n[further output is left out]"
                                                                : "");
}

bool workspace_is_on_gpu(const Workspace *workspace)
{
    return json_text_is(workspace->device, "kind", "gpu");
}

bool workspace_may_continue(Workspace *workspace, GError **error)
{
    return !g_cancellable_set_error_if_cancelled(workspace->cancellable, error);
}

bool workspace_sleep(Workspace *workspace, double seconds, GError **error)
{
    GPollFD cancelled;
    if (g_cancellable_make_pollfd(workspace->cancellable, &cancelled)) {
        g_poll(&cancelled, 1, (int)(seconds * 1000));
        g_cancellable_release_fd(workspace->cancellable);
    }
    return workspace_may_continue(workspace, error);
}
