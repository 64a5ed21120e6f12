#include "executors/exchange.h"

#include "wire/report.h"

/* For one step. An honest side cuts its children's output long before. */
enum { MAX_LOG_SIZE = 8 << 20, LINE_OVERHEAD = 100 };

static bool send_files(Conduit *conduit, const Shipping *shipping, const char *far_name,
                       GError **error)
{
    int64_t size = 0;
    g_autoptr(Json) hashes = cargo_hear_wishes(shipping->cargo, conduit, &size, error);
    const size_t count = json_length(hashes);
    if (count > 0) {
        g_autofree char *size_text = g_format_size((guint64)size);
        workspace_progress(shipping->workspace, "sending %zu file%s (%s) to %s", count,
                           count == 1 ? "" : "s", size_text, far_name);
    }
    return hashes && cargo_send(shipping->cargo, conduit, hashes, error);
}

static void log_line(Workspace *workspace, const Json *message, size_t *logged)
{
    const char *text = json_text_or(message, "text", "");
    const bool had_room = *logged <= MAX_LOG_SIZE;
    *logged += strlen(text) + LINE_OVERHEAD;
    if (*logged > MAX_LOG_SIZE) {
        if (had_room) {
            workspace_say(workspace, "[further lines are left out]");
        }
    } else if (json_flag(message, "is_progress")) {
        workspace_progress(workspace, "%s", text);
    } else {
        workspace->output_logged += MIN(strlen(text), SIZE_MAX - workspace->output_logged);
        workspace_say(workspace, "%s", text);
    }
}

static Json *await_answer(Conduit *conduit, Workspace *workspace, GError **error)
{
    for (size_t logged = 0;;) {
        g_autoptr(Json) message = conduit_receive(conduit, NULL, error);
        if (!json_text_is(message, "type", "log")) {
            return g_steal_pointer(&message);
        }
        log_line(workspace, message, &logged);
    }
}

/* Whose measurement it is, is for this side to say. */
static void restore_names(SideReport *side, const Json *sent)
{
    g_free(side->label);
    side->label = g_strdup(json_text(sent, "label"));
    if (json_flag(sent, "is_shipped")) {
        json_object_put(side->revision);
        side->revision = json_object_new_object();
        json_merge(side->revision, json_get(sent, "revision"));
    }
}

static MeasureReport *read_report(const Json *answer, const Json *request, const char *far_name,
                                  GError **error)
{
    g_autoptr(MeasureReport) report =
        report_from_wire(json_get(answer, "report"), json_text(request, "settings.project"), error);
    if (!report || !device_check_wire(json_get(answer, "device"), error)) {
        g_prefix_error(error, "the report from %s is refused: ", far_name);
        return NULL;
    }
    for (size_t i = 0; i < SIDES; i++) {
        restore_names(&report->sides[i], json_at(json_get(request, "sides"), i));
    }
    return g_steal_pointer(&report);
}

static bool conclude(Conduit *conduit, GError **error)
{
    g_autoptr(Json) ours = conduit_message("done");
    g_autoptr(Json) theirs =
        conduit_send(conduit, ours, error) ? conduit_receive(conduit, "done", error) : NULL;
    return theirs != NULL;
}

MeasureReport *exchange_step(Conduit *conduit, const Shipping *shipping, Json *step,
                             const char *far_name, Json **device, GError **error)
{
    if (!conduit_send(conduit, step, error) || !send_files(conduit, shipping, far_name, error)) {
        return NULL;
    }
    g_autoptr(Json) answer = await_answer(conduit, shipping->workspace, error);
    g_autoptr(MeasureReport) report =
        answer ? read_report(answer, json_get(step, "request"), far_name, error) : NULL;
    if (!report || !shipping_fetch(shipping, conduit, answer, error) || !conclude(conduit, error) ||
        !shipping_deliver(shipping, answer, error)) {
        return NULL;
    }
    *device = json_object_get(json_get(answer, "device"));
    return g_steal_pointer(&report);
}
