#include "cli/follow.h"

#include <glib-unix.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { POLL_MS = 200 };

/* What this process has shown of logs, which are bounded. */
static GString *shown;

static void remember(const char *text)
{
    shown = shown ? shown : g_string_new(NULL);
    g_string_append_printf(shown, "%s\n", text);
}

char *follow_trim_reason(const char *reason)
{
    g_auto(GStrv) lines = g_strsplit(reason, "\n", -1);
    if (!shown || !lines[0]) {
        return g_strdup(reason);
    }
    GString *rest = g_string_new(lines[0]);
    for (char **line = lines + 1; *line; line++) {
        g_autofree char *ended = g_strconcat(*line, "\n", NULL);
        if (!strstr(shown->str, ended)) {
            g_string_append_printf(rest, "\n%s", *line);
        }
    }
    if (lines[1] && rest->len == strlen(lines[0]) && g_str_has_suffix(rest->str, ":")) {
        g_string_truncate(rest, rest->len - 1);
    }
    return g_string_free(rest, false);
}

/* On a terminal, each line of progress replaces the last. */
static void show(const char *text, bool is_progress)
{
    struct winsize window;
    const bool is_terminal = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 1;
    if (!is_terminal) {
        if (*text) {
            say("%s", text);
        }
    } else if (is_progress) {
        fprintf(stderr, "\r\033[K%.*s", window.ws_col - 1, text);
    } else {
        fprintf(stderr, "\r\033[K%s\n", text);
    }
}

static bool show_log(Client *client, int64_t job, int64_t *cursor, GError **error)
{
    for (bool has_more = true; has_more;) {
        g_autoptr(Json) log =
            client_get(client, error, "jobs/%" PRId64 "/log?cursor=%" PRId64, job, *cursor);
        if (!log) {
            return false;
        }
        JSON_EACH (line, json_get(log, "items")) {
            show(json_text_or(line, "text", ""), json_flag(line, "progress"));
            if (!json_flag(line, "progress")) {
                remember(json_text_or(line, "text", ""));
            }
            *cursor = json_int(line, "id");
        }
        has_more = json_get(log, "next") != NULL;
    }
    return true;
}

static gboolean raise_flag(void *flag)
{
    *(bool *)flag = true;
    return G_SOURCE_CONTINUE;
}

/* Also where this process's runner gets its turn; the end of its job cuts the pause short. */
static void pause_briefly(void)
{
    bool has_passed = false;
    const guint timer = g_timeout_add(POLL_MS, raise_flag, &has_passed);
    g_main_context_iteration(NULL, true);
    g_source_remove(timer);
}

static bool is_finished(const Json *job)
{
    return !json_text_is(job, "state", "queued") && !json_text_is(job, "state", "running");
}

static Json *await_jobs(Client *client, const Json *jobs, const bool *is_interrupted,
                        GError **error)
{
    const size_t count = json_length(jobs);
    g_autofree int64_t *cursors = g_new0(int64_t, count);
    g_autoptr(Json) finished = json_object_new_array();
    for (size_t left = count; left > 0;) {
        pause_briefly();
        for (size_t i = 0; i < count; i++) {
            const int64_t id = json_int(json_at(jobs, i), "id");
            if (json_at(finished, i)) {
                continue;
            }
            g_autoptr(Json) job =
                *is_interrupted ? client_post(client, NULL, error, "jobs/%" PRId64 "/cancel", id)
                                : client_get(client, error, "jobs/%" PRId64, id);
            if (!job || !show_log(client, id, &cursors[i], error)) {
                return NULL;
            }
            if (is_finished(job) || *is_interrupted) {
                json_object_array_put_idx(finished, i, g_steal_pointer(&job));
                left--;
            }
        }
    }
    return g_steal_pointer(&finished);
}

Json *follow_jobs(Client *client, const Json *jobs, GError **error)
{
    bool is_interrupted = false;
    const guint on_interrupt = g_unix_signal_add(SIGINT, raise_flag, &is_interrupted);
    const guint on_terminate = g_unix_signal_add(SIGTERM, raise_flag, &is_interrupted);
    g_autoptr(Json) finished = await_jobs(client, jobs, &is_interrupted, error);
    g_source_remove(on_interrupt);
    g_source_remove(on_terminate);
    show("", true);
    if (finished && is_interrupted) {
        return fail_null(error, ERROR_FAILED, "interrupted; the work was cancelled");
    }
    return g_steal_pointer(&finished);
}

bool job_succeeded(const Json *job, GError **error)
{
    return json_text_is(job, "state", "done") ||
           fail(error, error_from_status(json_int(job, "error_status")), "%s",
                json_text_or(job, "error", "the job was cancelled"));
}

Json *follow_job(Client *client, Json *job, GError **error)
{
    if (!job) {
        return NULL;
    }
    g_autoptr(Json) jobs = json_object_new_array();
    json_append(jobs, job);
    g_autoptr(Json) finished = follow_jobs(client, jobs, error);
    return finished && job_succeeded(json_at(finished, 0), error)
               ? json_object_get(json_get(json_at(finished, 0), "result"))
               : NULL;
}
