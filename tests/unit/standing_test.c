/* Where a pull request stands, for every state of its gates. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#undef fail /* cmocka's; the product has a function of that name */

#include "gate/standing.h"

static const DeviceGate passed = {PROGRESS_DONE, 0, GATE_PASSED, "a", 1, 0};
static const DeviceGate slower = {PROGRESS_DONE, 0, GATE_SLOWER, "b", 1, 0};
static const DeviceGate wrong = {PROGRESS_DONE, 0, GATE_WRONG, "c", 1, 0};
static const DeviceGate unclear = {PROGRESS_DONE, 0, GATE_INCONCLUSIVE, "d", 1, 0};
static const DeviceGate empty = {PROGRESS_DONE, 0, GATE_UNDECIDED, "e", 1, 0};
static const DeviceGate unqueued = {.progress = PROGRESS_NO_JOB, .device = "f"};
static const DeviceGate running = {PROGRESS_UNFINISHED, 0, GATE_UNDECIDED, "g", 1, 0};
static const DeviceGate cancelled = {PROGRESS_CANCELLED, 0, GATE_UNDECIDED, "h", 1, 0};
static const DeviceGate failed = {PROGRESS_FAILED, 0, GATE_UNDECIDED, "i", 1, 0};
static const DeviceGate cut_off = {PROGRESS_UNAVAILABLE, 2, GATE_UNDECIDED, "j", 1, 0};
static const DeviceGate given_up = {PROGRESS_UNAVAILABLE, 8, GATE_UNDECIDED, "k", 1, 0};

static void only_passes_on_all_devices_make_a_pass(void **state)
{
    (void)state;
    const struct {
        DeviceGate first;
        DeviceGate second;
        PullStanding open;
        PullStanding ended;
    } rows[] = {
        {passed, passed, PULL_PASSED, PULL_PASSED},
        {passed, unqueued, PULL_MEASURING, PULL_WITHDRAWN},
        {passed, running, PULL_MEASURING, PULL_WITHDRAWN},
        {passed, cut_off, PULL_MEASURING, PULL_WITHDRAWN},
        {passed, cancelled, PULL_CANCELLED, PULL_WITHDRAWN},
        {running, cancelled, PULL_CANCELLED, PULL_WITHDRAWN},
        {passed, given_up, PULL_FAILED, PULL_FAILED},
        {running, failed, PULL_FAILED, PULL_FAILED},
        {passed, unclear, PULL_REFUSED, PULL_REFUSED},
        {passed, empty, PULL_REFUSED, PULL_REFUSED},
        {running, slower, PULL_REFUSED, PULL_REFUSED},
        {failed, slower, PULL_REFUSED, PULL_REFUSED},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const DeviceGate both[] = {rows[i].first, rows[i].second, rows[i].first};
        for (const DeviceGate *gates = both; gates < both + 2; gates++) {
            assert_int_equal(pull_decide(ENDING_NONE, true, gates, 2), rows[i].open);
            assert_int_equal(pull_decide(ENDING_PUSHED, true, gates, 2), rows[i].ended);
            assert_int_equal(pull_decide(ENDING_CLOSED, true, gates, 2), rows[i].ended);
            assert_int_equal(pull_decide(ENDING_RETARGETED, true, gates, 2), PULL_WITHDRAWN);
            assert_int_equal(pull_decide(ENDING_NONE, false, gates, 2), PULL_WAITING);
            assert_int_equal(pull_decide(ENDING_PUSHED, false, gates, 2), PULL_WITHDRAWN);
        }
    }
    assert_int_equal(pull_decide(ENDING_NONE, true, NULL, 0), PULL_MEASURING);
}

static void only_an_outage_is_tried_again(void **state)
{
    (void)state;
    const DeviceGate settled[] = {passed, slower, running, cancelled, failed, given_up};
    for (size_t i = 0; i < G_N_ELEMENTS(settled); i++) {
        assert_false(device_gate_needs_job(&settled[i]));
    }
    assert_true(device_gate_needs_job(&unqueued));
    assert_true(device_gate_needs_job(&cut_off));
    const int64_t pauses[] = {0, 0, 1, 3, 7, 15, 31, 63};
    for (size_t i = 0; i < G_N_ELEMENTS(pauses); i++) {
        assert_int_equal(device_gate_pause(&(DeviceGate){.setbacks = (int64_t)i}), pauses[i]);
    }
}

static void the_worst_device_comes_first(void **state)
{
    (void)state;
    DeviceGate gates[] = {passed, running, slower, failed, wrong};
    qsort(gates, G_N_ELEMENTS(gates), sizeof *gates, device_gate_compare);
    const DeviceGate expected[] = {wrong, slower, failed, running, passed};
    for (size_t i = 0; i < G_N_ELEMENTS(gates); i++) {
        assert_string_equal(gates[i].device, expected[i].device);
    }
}

static void a_head_ends_when_its_pull_request_moves(void **state)
{
    (void)state;
    const struct {
        char *head;
        char *target;
        const char *watched;
        PullEnding ending;
    } rows[] = {
        {"old", "main", "main", ENDING_NONE},       {"new", "main", "main", ENDING_PUSHED},
        {"old", "next", "main", ENDING_RETARGETED}, {"new", "next", "main", ENDING_RETARGETED},
        {"old", "main", "next", ENDING_RETARGETED}, {"old", "next", "next", ENDING_RETARGETED},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        PullRequest pull = {.head = rows[i].head, .target_branch = rows[i].target, .is_open = true};
        assert_int_equal(pull_find_ending("old", "main", rows[i].watched, &pull), rows[i].ending);
        pull.is_open = false;
        assert_int_equal(pull_find_ending("old", "main", rows[i].watched, &pull), ENDING_CLOSED);
    }
    assert_int_equal(pull_find_ending("old", "main", "main", NULL), ENDING_CLOSED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_passes_on_all_devices_make_a_pass),
        cmocka_unit_test(only_an_outage_is_tried_again),
        cmocka_unit_test(the_worst_device_comes_first),
        cmocka_unit_test(a_head_ends_when_its_pull_request_moves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
