/* Statuses of pods that tests/kubernetes cannot bring about, and the edges of those that it can. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail

#include "executors/pod_status.h"

#define CONTAINER(state) "'containerStatuses': [{'name': 'warptrend', 'state': {" state "}}]"
#define RUNNING CONTAINER("'running': {}")
#define WAITING(reason) CONTAINER("'waiting': {'reason': '" reason "'}")
#define ENDED(code, reason)                                                                        \
    CONTAINER("'terminated': {'exitCode': " #code ", 'reason': '" reason "'}")
#define JUST_NOW "'startTime': '1970-01-01T00:59:30Z', "
#define LONG_AGO "'startTime': '1970-01-01T00:00:00Z', "

/* `members` are those of its status, with ' for ". The time is one o'clock. */
static void expect(const char *members, AllocationState state, const char *reason)
{
    g_autofree char *text = g_strdelimit(g_strdup_printf("{'status': {%s}}", members), "'", '"');
    g_autoptr(Json) pod = json_parse_object(text, strlen(text), NULL);
    assert_non_null(pod);
    const Executor executor = {.type = &kubernetes_executor};
    Allocation allocation = {.executor = &executor};
    pod_read_status(pod, G_TIME_SPAN_HOUR, &allocation);
    assert_string_equal(allocation.reason, reason);
    assert_int_equal(allocation.state, state);
    g_free(allocation.reason);
}

static void a_slow_start_is_waited_for(void **unused)
{
    (void)unused;
    expect("", ALLOCATION_PENDING, "Pending");
    expect(
        "'conditions': [{'type': 'PodScheduled', 'status': 'False', 'reason': 'SchedulingGated'}]",
        ALLOCATION_PENDING, "SchedulingGated");
    expect(LONG_AGO WAITING("ContainerCreating"), ALLOCATION_PENDING, "ContainerCreating");
    expect(JUST_NOW WAITING("ErrImagePull"), ALLOCATION_PENDING, "ErrImagePull");
}

static void a_start_that_keeps_failing_is_not(void **unused)
{
    (void)unused;
    expect(LONG_AGO WAITING("CreateContainerError"), ALLOCATION_FAILED,
           "its pod cannot start: CreateContainerError");
    expect(JUST_NOW WAITING("ErrImageNeverPull"), ALLOCATION_FAILED,
           "its pod cannot start: ErrImageNeverPull");
    expect("'phase': 'Failed', " WAITING("PodInitializing"), ALLOCATION_FAILED,
           "its pod failed before warptrend started");
}

static void the_nodes_troubles_are_not_the_jobs(void **unused)
{
    (void)unused;
    expect("'reason': 'Evicted', " ENDED(137, "Error"), ALLOCATION_LOST, "Evicted");
    expect("'phase': 'Failed', 'reason': 'UnexpectedAdmissionError'", ALLOCATION_LOST,
           "UnexpectedAdmissionError");
    expect(ENDED(255, "Unknown"), ALLOCATION_LOST, "Unknown");
    expect("'phase': 'Running', " ENDED(137, "Error"), ALLOCATION_PENDING, "Terminating");
    expect(ENDED(137, "Error"), ALLOCATION_FAILED, "its pod ended with status 137 (Error)");
}

static void what_the_cluster_adds_is_passed_over(void **unused)
{
    (void)unused;
    expect("'containerStatuses': [{'name': 'proxy', 'state': {'terminated': {'exitCode': 1}}}, "
           "{'name': 'warptrend', 'state': {'running': {}}}]",
           ALLOCATION_READY, "Running");
    expect("'conditions': [{'type': 'Ready', 'status': 'False', 'reason': 'ContainersNotReady'}, "
           "{'type': 'DisruptionTarget', 'status': 'False'}], " RUNNING,
           ALLOCATION_READY, "Running");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_start_is_waited_for),
        cmocka_unit_test(a_start_that_keeps_failing_is_not),
        cmocka_unit_test(the_nodes_troubles_are_not_the_jobs),
        cmocka_unit_test(what_the_cluster_adds_is_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
