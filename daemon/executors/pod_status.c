#include "executors/pod_status.h"

#include "base/times.h"
#include "executors/pod_manifest.h"

/* The kubelet tries for ever to start a container. In this time it makes three attempts. */
static const int64_t time_to_start = G_TIME_SPAN_MINUTE;

static const char *const hopeless_waits[] = {"InvalidImageName", "ErrImageNeverPull", NULL};
static const char *const ordinary_waits[] = {"ContainerCreating", "PodInitializing", NULL};

/* How a container has ended after its node started again. */
static const char *const unknown_endings[] = {"Unknown", "ContainerStatusUnknown", NULL};

bool pod_is_being_deleted(const Json *pod)
{
    return json_text(json_get(pod, "metadata"), "deletionTimestamp") != NULL;
}

/* NULL unless it has that value, "True" or "False". */
static const Json *condition(const Json *status, const char *type, const char *value)
{
    const Json *found = json_find(json_get(status, "conditions"), "type", type);
    return json_text_is(found, "status", value) ? found : NULL;
}

/* NULL unless it is in that state: "waiting", "running" or "terminated". */
static const Json *container_state(const Json *status, const char *state)
{
    const Json *container = json_find(json_get(status, "containerStatuses"), "name", POD_CONTAINER);
    return json_get(json_get(container, "state"), state);
}

/* The node controller clears "Ready" alone. The kubelet would have given a reason. */
static bool has_lost_node(const Json *status)
{
    const Json *unready = condition(status, "Ready", "False");
    return unready && !json_text(unready, "reason");
}

/* The cluster's word for having taken the pod away, or NULL. */
static const char *find_disruption(const Json *pod)
{
    const Json *status = json_get(pod, "status");
    const Json *target = condition(status, "DisruptionTarget", "True");
    if (json_text(status, "reason")) {
        return json_text(status, "reason");
    }
    if (target) {
        return json_text_or(target, "reason", "Disrupted");
    }
    if (pod_is_being_deleted(pod)) {
        return "Deleted";
    }
    return has_lost_node(status) ? "NodeNotReady" : NULL;
}

/* "ErrImagePull: no such image" */
static char *describe(const Json *state)
{
    const char *reason = json_text_or(state, "reason", "Unknown");
    const char *message = json_text(state, "message");
    return g_strchomp(message ? g_strconcat(reason, ": ", message, NULL) : g_strdup(reason));
}

/* The kubelet may show a container's end before it says that it has killed the pod, and why. A pod
 * to which the cluster has added containers does not end with ours. */
static bool is_about_to_end(const Json *status)
{
    return json_text_is(status, "phase", "Running") &&
           json_length(json_get(status, "containerStatuses")) == 1;
}

static void read_ending(const Json *status, const Json *ending, Allocation *allocation)
{
    if (is_about_to_end(status)) {
        allocation_note(allocation, ALLOCATION_PENDING, "Terminating");
        return;
    }
    const char *reason = json_text_or(ending, "reason", "Unknown");
    const int64_t code = json_int(ending, "exitCode");
    if (strcmp(reason, "OOMKilled") == 0) {
        allocation_note(allocation, ALLOCATION_FAILED,
                        "its pod ran out of memory (OOMKilled); the executor's `requests` and "
                        "`limits` say how much it gets");
        return;
    }
    if (code == 0 || g_strv_contains(unknown_endings, reason)) {
        allocation_note(allocation, ALLOCATION_LOST, "%s", reason);
        return;
    }
    const Executor *executor = allocation->executor;
    g_autofree char *description = describe(ending);
    g_autofree char *remedy =
        executor_code_means_no_agent((int)code) ? executor->type->describe_remedy(executor) : NULL;
    allocation_note(allocation, ALLOCATION_FAILED, "its pod ended with status %" PRId64 " (%s)%s%s",
                    code, description, remedy ? ". " : "", remedy ? remedy : "");
}

static void read_wait(const Json *status, const Json *wait, int64_t now, Allocation *allocation)
{
    const char *reason = json_text_or(wait, "reason", "ContainerCreating");
    int64_t start = now;
    const bool is_overdue =
        time_from_json(status, "startTime", &start, NULL) && now - start > time_to_start;
    g_autofree char *description = describe(wait);
    if (g_strv_contains(hopeless_waits, reason) ||
        (is_overdue && !g_strv_contains(ordinary_waits, reason))) {
        allocation_note(allocation, ALLOCATION_FAILED, "its pod cannot start: %s", description);
    } else {
        allocation_note(allocation, ALLOCATION_PENDING, "%s", description);
    }
}

void pod_read_status(const Json *pod, int64_t now, Allocation *allocation)
{
    const Json *status = json_get(pod, "status");
    const char *disruption = find_disruption(pod);
    const Json *unscheduled = condition(status, "PodScheduled", "False");
    if (json_text_is(status, "reason", "DeadlineExceeded")) {
        allocation_note(allocation, ALLOCATION_FAILED,
                        "its pod reached its deadline; the executor's `deadline` sets it");
    } else if (disruption) {
        allocation_note(allocation, ALLOCATION_LOST, "%s", disruption);
    } else if (container_state(status, "terminated")) {
        read_ending(status, container_state(status, "terminated"), allocation);
    } else if (json_text_is(status, "phase", "Failed")) {
        allocation_note(allocation, ALLOCATION_FAILED, "its pod failed before warptrend started");
    } else if (container_state(status, "running")) {
        allocation_note(allocation, ALLOCATION_READY, "Running");
    } else if (container_state(status, "waiting")) {
        read_wait(status, container_state(status, "waiting"), now, allocation);
    } else if (unscheduled) {
        g_autofree char *description = describe(unscheduled);
        allocation_note(allocation, ALLOCATION_PENDING, "%s", description);
    } else {
        allocation_note(allocation, ALLOCATION_PENDING, "Pending");
    }
}
