/* The gate's decision, for every kind of case. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "gate/decision.h"

static const GateCase same = {GATE_CASE_COMPARED, VERDICT_SAME, STATUS_OK};
static const GateCase faster = {GATE_CASE_COMPARED, VERDICT_FASTER, STATUS_OK};
static const GateCase slower = {GATE_CASE_COMPARED, VERDICT_SLOWER, STATUS_OK};
static const GateCase undecided = {GATE_CASE_COMPARED, VERDICT_INCONCLUSIVE, STATUS_OK};
static const GateCase wrong = {GATE_CASE_COMPARED, VERDICT_FAILED, STATUS_WRONG};
static const GateCase crashed = {GATE_CASE_COMPARED, VERDICT_FAILED, STATUS_CRASHED};
static const GateCase missing = {.kind = GATE_CASE_MISSING};
static const GateCase identical = {.kind = GATE_CASE_IDENTICAL};
static const GateCase added = {.kind = GATE_CASE_NEW};

static void the_worst_case_decides(void **state)
{
    (void)state;
    const struct {
        GateCase first;
        GateCase second;
        GateOutcome strict;
        GateOutcome allowing_missing;
    } rows[] = {
        {same, faster, GATE_PASSED, GATE_PASSED},
        {same, added, GATE_PASSED, GATE_PASSED},
        {identical, identical, GATE_PASSED, GATE_PASSED},
        {identical, slower, GATE_SLOWER, GATE_SLOWER},
        {faster, undecided, GATE_INCONCLUSIVE, GATE_INCONCLUSIVE},
        {undecided, slower, GATE_SLOWER, GATE_SLOWER},
        {slower, wrong, GATE_WRONG, GATE_WRONG},
        {wrong, crashed, GATE_BROKEN, GATE_BROKEN},
        {faster, missing, GATE_MISSING, GATE_PASSED},
        {added, missing, GATE_MISSING, GATE_PASSED},
        {slower, missing, GATE_MISSING, GATE_SLOWER},
        {crashed, missing, GATE_BROKEN, GATE_BROKEN},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        const GateCase cases[] = {rows[i].first, rows[i].second, rows[i].first};
        for (size_t start = 0; start < 2; start++) {
            assert_int_equal(gate_decide(cases + start, 2, false), rows[i].strict);
            assert_int_equal(gate_decide(cases + start, 2, true), rows[i].allowing_missing);
        }
    }
}

static void nothing_is_no_pass(void **state)
{
    (void)state;
    assert_int_equal(gate_decide(NULL, 0, true), GATE_UNDECIDED);
    assert_int_equal(gate_decide(&(GateCase){0}, 1, true), GATE_INCONCLUSIVE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_worst_case_decides),
        cmocka_unit_test(nothing_is_no_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
