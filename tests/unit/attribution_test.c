#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#undef fail /* cmocka's; the product has a function of that name */

#include "harness/attribution.h"

#include <string.h>

enum { HARNESS = 1, HELPER = 2, STREAM = 7, SIDE_STREAM = 8, MAX_RECORDS = 16 };

static ProbeCall calls[MAX_RECORDS];
static ProbeWork work[MAX_RECORDS];
static ProbeTrace trace;
static Iteration iterations[2];
static Outcome outcome;

static ProbeWork *launch(uint32_t thread, uint64_t called, uint64_t start, uint64_t end)
{
    const uint32_t correlation = 100 - (uint32_t)trace.call_count;
    calls[trace.call_count++] =
        (ProbeCall){.correlation = correlation, .thread = thread, .start = called};
    work[trace.work_count] = (ProbeWork){
        .correlation = correlation, .stream = STREAM, .start = start, .end = end, .name = "k"};
    return &work[trace.work_count++];
}

/* Two iterations, after a launch of the harness's own. */
static void begin(void)
{
    trace = (ProbeTrace){.calls = calls, .work = work};
    iterations[0] = (Iteration){.called = 100, .returned = 200};
    iterations[1] = (Iteration){.called = 300, .returned = 400};
    outcome = (Outcome){0};
    launch(HARNESS, 50, 110, 190);
}

static bool attribute(Profile *profile)
{
    return attribute_work(&trace, HARNESS, iterations, COUNT_OF(iterations), profile, &outcome);
}

static void work_belongs_to_its_launch_in_any_order_of_records(void **state)
{
    (void)state;
    uint64_t random = 1;
    for (int trial = 0; trial < 100; trial++) {
        begin();
        launch(HARNESS, 100, 310, 320);
        launch(HELPER, 200, 315, 350)->stream = SIDE_STREAM;
        launch(HARNESS, 250, 350, 360);
        ProbeWork *upload = launch(HARNESS, 310, 500, 530);
        upload->kind = WORK_UPLOAD;
        upload->bytes = 64;
        launch(HARNESS, 320, 540, 545);
        for (size_t i = 1; i < trace.work_count; i++) {
            const size_t other = random_next(&random) % (i + 1);
            const ProbeWork moved = work[i];
            work[i] = work[other];
            work[other] = moved;
        }
        assert_true(attribute(NULL));
        assert_int_equal(iterations[0].gpu_start, 310);
        assert_int_equal(iterations[0].gpu_end, 350);
        assert_int_equal(iterations[0].kernel_time, 10 + 35);
        assert_true(iterations[0].used_side_stream);
        assert_int_equal(iterations[1].gpu_end - iterations[1].gpu_start, 45);
        assert_int_equal(iterations[1].kernel_time, 5);
        assert_int_equal(iterations[1].uploaded, 64);
        assert_false(iterations[1].used_side_stream);
    }
}

static void a_range_gets_what_its_own_thread_launched_inside_it(void **state)
{
    (void)state;
    begin();
    launch(HARNESS, 110, 1000, 1001);
    launch(HARNESS, 130, 1010, 1030);
    launch(HELPER, 135, 1100, 1400);
    launch(HARNESS, 160, 2000, 6000);
    ProbeRange ranges[] = {
        {.name = "outer", .thread = HARNESS, .start = 105, .end = 150},
        {.name = "inner", .thread = HARNESS, .start = 120, .end = 140},
        {.name = "between iterations", .thread = HARNESS, .start = 210, .end = 220},
    };
    trace.ranges = ranges;
    trace.range_count = COUNT_OF(ranges);
    Profile *profile = allocate(1, sizeof *profile);
    assert_true(attribute(profile));
    assert_int_equal(profile->ranges.count, 2);
    assert_int_equal(profile->ranges.entries[0].gpu_time, 1 + 20);
    assert_int_equal(profile->ranges.entries[1].gpu_time, 20);
    assert_int_equal(profile->kernels.entries[0].count, 4);
    profile_free(profile);
}

static void assert_refused(OutcomeKind kind, const char *words)
{
    assert_false(attribute(NULL));
    assert_int_equal(outcome.kind, kind);
    assert_non_null(strstr(outcome.reason, words));
}

static void a_doubtful_trace_gives_no_time(void **state)
{
    (void)state;
    begin();
    trace.lost_gpu_records = 3;
    assert_refused(OUTCOME_DISTURBED, "dropped 3");

    begin();
    launch(HARNESS, 110, 0, 0);
    assert_refused(OUTCOME_DISTURBED, "zero or reversed");

    begin();
    launch(HARNESS, 110, 500, 499);
    assert_refused(OUTCOME_DISTURBED, "zero or reversed");

    begin();
    launch(HARNESS, 110, 500, 600)->correlation = 1;
    assert_refused(OUTCOME_DISTURBED, "call that launched it");
}

static void a_launch_after_the_variant_returned_is_wrong(void **state)
{
    (void)state;
    begin();
    launch(HELPER, 201, 500, 600);
    assert_refused(OUTCOME_WRONG, "background thread");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_belongs_to_its_launch_in_any_order_of_records),
        cmocka_unit_test(a_range_gets_what_its_own_thread_launched_inside_it),
        cmocka_unit_test(a_doubtful_trace_gives_no_time),
        cmocka_unit_test(a_launch_after_the_variant_returned_is_wrong),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
