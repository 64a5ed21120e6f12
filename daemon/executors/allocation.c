#include "executors/allocation.h"

enum { MAX_TRIES = 3 };
static const double first_pause = 0.2;
static const double longest_pause = 10;

static bool request(Booking *booking, Workspace *workspace, GError **error)
{
    Allocation *allocation = &booking->allocation;
    const ExecutorType *type = allocation->executor->type;
    booking->may_exist = true;
    booking->is_released = false;
    if (!type->request(allocation, error)) {
        return false;
    }
    if (allocation->id) {
        workspace_say(workspace, "submitted as %s %s %s", type->engine, type->unit, allocation->id);
    }
    return true;
}

static bool replace(Booking *booking, Workspace *workspace, GError **error)
{
    const Allocation *allocation = &booking->allocation;
    const char *ending = allocation->state == ALLOCATION_LOST ? allocation->reason : "lost";
    if (++booking->losses >= MAX_TRIES) {
        return fail(error, ERROR_UNAVAILABLE, "its allocation ended as %s, on the last of %d tries",
                    ending, MAX_TRIES);
    }
    workspace_say(workspace, "its allocation ended as %s; starting again", ending);
    return request(booking, workspace, error);
}

static bool react(Booking *booking, bool was_known, Workspace *workspace, GError **error)
{
    switch (booking->allocation.state) {
    case ALLOCATION_ABSENT:
        return was_known ? replace(booking, workspace, error) : request(booking, workspace, error);
    case ALLOCATION_LOST:
        return replace(booking, workspace, error);
    case ALLOCATION_FAILED:
        return fail(error, ERROR_FAILED, "%s", booking->allocation.reason);
    default:
        return true;
    }
}

/* One look, and what follows from it. `news` gets why it is still waiting, if that is known. */
static bool advance(Booking *booking, Workspace *workspace, char **news, GError **error)
{
    Allocation *allocation = &booking->allocation;
    const ExecutorType *type = allocation->executor->type;
    const bool was_known = allocation->id != NULL;
    g_autoptr(GError) silence = NULL;
    if (!type->look(allocation, &silence)) {
        /* What may be measuring is waited for. A job that has nothing there yet is not. */
        allocation->state = ALLOCATION_PENDING;
        *news = g_strdup_printf("waiting for %s: %s", type->engine, silence->message);
        return booking->may_exist ? workspace_may_continue(workspace, error)
                                  : propagate_if_set(error, &silence);
    }
    booking->may_exist |= allocation->state != ALLOCATION_ABSENT;
    if (!react(booking, was_known, workspace, error)) {
        return false;
    }
    if (allocation->state == ALLOCATION_PENDING) {
        *news = g_strdup_printf("pending in %s: %s", type->engine, allocation->reason);
    }
    return true;
}

bool booking_await(Booking *booking, Workspace *workspace, GError **error)
{
    if (executor_is_host(booking->allocation.executor)) {
        return true;
    }
    if (booking->is_released && !request(booking, workspace, error)) {
        return false;
    }
    g_autofree char *told = NULL;
    double pause = first_pause;
    for (;;) {
        g_autofree char *news = NULL;
        if (!advance(booking, workspace, &news, error)) {
            return false;
        }
        if (booking->allocation.state == ALLOCATION_READY) {
            return true;
        }
        if (news && g_strcmp0(news, told) != 0) {
            workspace_progress(workspace, "%s", news);
            g_free(told);
            told = g_steal_pointer(&news);
        }
        if (!workspace_sleep(workspace, pause, error)) {
            return false;
        }
        pause = fmin(pause * 1.125, longest_pause);
    }
}

bool booking_release(Booking *booking, GError **error)
{
    g_clear_pointer(&booking->allocation.id, g_free);
    booking->losses = 0;
    booking->is_released = true;
    const Executor *executor = booking->allocation.executor;
    return executor_is_host(executor) || !booking->may_exist ||
           executor->type->release(executor, booking->allocation.name, error);
}

void booking_clear(Booking *booking)
{
    g_free(booking->allocation.name);
    g_free(booking->allocation.id);
    g_free(booking->allocation.reason);
}

char *allocation_name(const char *site, int64_t job)
{
    return g_strdup_printf("warptrend-%" PRId64 "-%s", job, site);
}

int64_t allocation_job(const char *site, const char *name)
{
    const char *dash = strchr(name, '-');
    const int64_t job = dash ? g_ascii_strtoll(dash + 1, NULL, 10) : 0;
    g_autofree char *own = allocation_name(site, job);
    return strcmp(own, name) == 0 ? job : 0;
}
