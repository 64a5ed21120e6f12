#include "executors/session.h"

#include "base/fields.h"
#include "base/wording.h"
#include "wire/report.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MAX_DEVICES = 256, QUOTED_LINES = 20 };

static const Field greeting_fields[] = {
    {.name = "host", .type = FIELD_NAME, .is_required = true},
    {.name = "devices", .type = FIELD_LIST, .is_required = true},
    {0},
};

void session_close(Session *session)
{
    g_clear_pointer(&session->conduit, conduit_free);
    close(session->fd);
    g_clear_pointer(&session->carrier, child_free);
    json_object_put(session->greeting);
    g_free(session);
}

static bool has_ended(const Session *session)
{
    const double seconds = 1;
    return child_wait(session->carrier, -1, seconds, NULL) == CHILD_EXITED;
}

char *session_explain(Session *session, const GError *breakage)
{
    has_ended(session);
    g_autofree char *complaint = child_take_log(session->carrier);
    return *complaint ? shorten_reason(complaint, QUOTED_LINES) : g_strdup(breakage->message);
}

static Session *start_carrier(const Allocation *allocation, GError **error)
{
    const Executor *executor = allocation->executor;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return fail_null(error, ERROR_FAILED, "cannot make a socket: %s", g_strerror(errno));
    }
    g_auto(GStrv) argv = executor->type->stream_command(allocation);
    g_auto(GStrv) environment = executor_environment(executor);
    const ChildSpec spec = {.argv = (const char *const *)argv,
                            .environment = environment,
                            .stream = &ends[1],
                            .keeps_user = true};
    g_autoptr(Session) session = g_new(Session, 1);
    *session = (Session){.carrier = child_start(&spec, error), .fd = ends[0]};
    close(ends[1]);
    if (!session->carrier) {
        return NULL;
    }
    session->conduit = conduit_new((ConduitEnds){.input = session->fd,
                                                 .output = session->fd,
                                                 .carrier = session->carrier,
                                                 .cancellable = allocation->cancellable});
    return g_steal_pointer(&session);
}

static bool refuse_version(const Executor *executor, const char *what_it_has, GError **error)
{
    g_autofree char *remedy = executor->type->describe_remedy(executor);
    return fail(error, ERROR_UNAVAILABLE, "%s has %s. %s", executor_label(executor), what_it_has,
                remedy);
}

static bool check_greeting(const Executor *executor, const Json *greeting, GError **error)
{
    if (!json_text_is(greeting, "version", WARPTREND_VERSION)) {
        g_autofree char *other = g_strdup_printf("warptrend %.20s, and this is " WARPTREND_VERSION,
                                                 json_text_or(greeting, "version", ""));
        return refuse_version(executor, other, error);
    }
    if (json_int(greeting, "wire") != WIRE_VERSION) {
        return refuse_version(executor, "another build of warptrend", error);
    }
    const Json *devices = json_get(greeting, "devices");
    bool is_sound =
        fields_check(greeting, greeting_fields, NULL) && json_length(devices) <= MAX_DEVICES;
    JSON_EACH (device, devices) {
        is_sound = is_sound && device_check_wire(device, NULL);
    }
    return is_sound ||
           fail(error, ERROR_FAILED, "the greeting of %s is malformed", executor_label(executor));
}

static void explain_no_greeting(const Executor *executor, Session *session, const GError *failure,
                                GError **error)
{
    g_autofree char *reason = session_explain(session, failure);
    if (has_ended(session) && executor_code_means_no_agent(child_exit_code(session->carrier))) {
        g_autofree char *first = first_line(reason, 300);
        g_autofree char *lack =
            g_strdup_printf("no warptrend, or one too old to measure for others (%s)", first);
        refuse_version(executor, lack, error);
    } else {
        g_set_error(error, failure->domain, failure->code, "cannot reach %s: %s",
                    executor_label(executor), reason);
    }
}

Session *session_open(const Allocation *allocation, GError **error)
{
    g_autoptr(Session) session = start_carrier(allocation, error);
    if (!session) {
        return NULL;
    }
    g_autoptr(GError) failure = NULL;
    if (conduit_find_start(session->conduit, &failure)) {
        session->greeting = conduit_receive(session->conduit, "greeting", &failure);
    }
    if (session->greeting) {
        return check_greeting(allocation->executor, session->greeting, error)
                   ? g_steal_pointer(&session)
                   : NULL;
    }
    if (!g_cancellable_set_error_if_cancelled(allocation->cancellable, error)) {
        explain_no_greeting(allocation->executor, session, failure, error);
    }
    return NULL;
}
