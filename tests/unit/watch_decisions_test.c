/* What a watch makes of readings and of comparisons. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#undef fail /* cmocka's; the product has a function of that name */

#include "watch/decisions.h"

static const double threshold = 0.01;

static Outcome timed(Verdict verdict, double low, double high)
{
    return (Outcome){.verdict = verdict, .ratio = {sqrt(low * high), low, high}};
}

static Outcome counted(Verdict verdict, double before, double after)
{
    return (Outcome){
        .verdict = verdict, .before = before, .after = after, .ratio = {NAN, NAN, NAN}};
}

static void only_evidence_concludes(void **state)
{
    (void)state;
    const struct {
        Outcome outcome;
        Conclusion expected;
    } rows[] = {
        {timed(VERDICT_SLOWER, 1.4, 1.6), CONCLUSION_MOVED},
        {timed(VERDICT_FASTER, 0.5, 0.6), CONCLUSION_MOVED},
        {counted(VERDICT_SLOWER, 0, 12), CONCLUSION_MOVED},
        {counted(VERDICT_SAME, 0, 0), CONCLUSION_UNCHANGED},
        {timed(VERDICT_INCONCLUSIVE, 0.985, 1.015), CONCLUSION_UNCHANGED},
        {timed(VERDICT_INCONCLUSIVE, 0.96, 1.04), CONCLUSION_UNDECIDED},
        {timed(VERDICT_INCONCLUSIVE, 0.9, 1.0), CONCLUSION_UNDECIDED},
        {timed(VERDICT_INCONCLUSIVE, NAN, NAN), CONCLUSION_UNDECIDED},
        {timed(VERDICT_FAILED, 1, 1), CONCLUSION_UNDECIDED},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        assert_int_equal(conclude(&rows[i].outcome), rows[i].expected);
    }
}

static void a_fix_leaves_no_step(void **state)
{
    (void)state;
    const struct {
        Outcome outcome;
        double slowdown;
        bool is_fixed;
    } rows[] = {
        {timed(VERDICT_SAME, 1, 1), 1.5, true},
        {timed(VERDICT_FASTER, 0.8, 0.9), 1.5, true},
        {timed(VERDICT_INCONCLUSIVE, 0.98, 1.02), 1.5, true},
        {timed(VERDICT_INCONCLUSIVE, 0.98, 1.02), 1.03, false},
        {timed(VERDICT_INCONCLUSIVE, 0.9, 1.1), 1.5, false},
        {timed(VERDICT_SLOWER, 1.09, 1.11), 1.5, false},
        {timed(VERDICT_FAILED, 1, 1), 1.5, false},
        {counted(VERDICT_SAME, 0, 0), NAN, true},
        {counted(VERDICT_SLOWER, 0, 1), NAN, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        assert_int_equal(shows_fix(&rows[i].outcome, rows[i].slowdown), rows[i].is_fixed);
    }
}

static void a_step_explains_only_what_it_holds(void **state)
{
    (void)state;
    const struct {
        Outcome step;
        Outcome whole;
        bool explains;
    } rows[] = {
        {timed(VERDICT_SLOWER, 1.5, 1.5), timed(VERDICT_SLOWER, 1.5, 1.51), true},
        {timed(VERDICT_SLOWER, 1.4, 1.6), timed(VERDICT_SLOWER, 1.4, 1.6), false},
        {timed(VERDICT_SLOWER, 1.8, 1.8), timed(VERDICT_SLOWER, 2, 2), false},
        {timed(VERDICT_SLOWER, 2, 2), timed(VERDICT_SLOWER, 1.8, 1.8), false},
        {counted(VERDICT_SLOWER, 0, 3), counted(VERDICT_SLOWER, 0, 3), true},
        {counted(VERDICT_SLOWER, 0, 3), counted(VERDICT_SLOWER, 0, 4), false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        assert_int_equal(explains_all(&rows[i].step, &rows[i].whole, threshold), rows[i].explains);
    }
}

static void noise_before_a_large_step_keeps_no_commit_from_blame(void **state)
{
    (void)state;
    const struct {
        Outcome rest;
        double step;
        bool is_negligible;
    } rows[] = {
        {timed(VERDICT_SAME, 1, 1), 1.02, true},
        {timed(VERDICT_INCONCLUSIVE, 0.95, 1.05), 1.5, true},
        {timed(VERDICT_INCONCLUSIVE, 0.95, 1.05), 0.5, true},
        {timed(VERDICT_INCONCLUSIVE, 0.95, 1.05), 1.06, false},
        {timed(VERDICT_INCONCLUSIVE, NAN, NAN), 1.5, false},
        {timed(VERDICT_SLOWER, 1.015, 1.02), 1.5, false},
        {timed(VERDICT_FAILED, 1, 1), 1.5, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const Outcome step = timed(VERDICT_SLOWER, rows[i].step, rows[i].step);
        assert_int_equal(is_negligible_beside(&rows[i].rest, &step), rows[i].is_negligible);
    }
}

static void the_machine_needs_builds_that_agree(void **state)
{
    (void)state;
    const struct {
        double value; /* against a level of 100 */
        Outcome outcome;
        Cause cause;
        bool is_rate;
        bool points;
    } rows[] = {
        {150, timed(VERDICT_SAME, 1, 1), CAUSE_LEAP, false, true},
        {150, timed(VERDICT_INCONCLUSIVE, 0.9, 1.1), CAUSE_LASTING, false, true},
        {50, timed(VERDICT_SAME, 1, 1), CAUSE_LEAP, true, true},
        {50, timed(VERDICT_SAME, 1, 1), CAUSE_LEAP, false, false},
        {150, timed(VERDICT_SAME, 1, 1), CAUSE_MOVE, false, false},
        {150, timed(VERDICT_INCONCLUSIVE, 0.9, 1.4), CAUSE_LEAP, false, false},
        {150, timed(VERDICT_FAILED, NAN, NAN), CAUSE_LEAP, false, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const Suspicion suspicion = {.cause = rows[i].cause, .level = 100};
        assert_int_equal(
            points_to_machine(&suspicion, rows[i].value, rows[i].is_rate, &rows[i].outcome),
            rows[i].points);
    }
}

static void another_old_build_is_tried_where_it_may_help(void **state)
{
    (void)state;
    const struct {
        Outcome outcome;
        bool needs;
    } rows[] = {
        {{.verdict = VERDICT_FAILED, .has_old_failed = true}, true},
        {{.verdict = VERDICT_FAILED}, false},
        {timed(VERDICT_INCONCLUSIVE, 1.004, 1.025), true},
        {timed(VERDICT_INCONCLUSIVE, 0.97, 0.995), true},
        {timed(VERDICT_INCONCLUSIVE, 0.95, 1.05), false},
        {timed(VERDICT_SLOWER, 1.02, 1.03), false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        assert_int_equal(needs_other_build(&rows[i].outcome), rows[i].needs);
    }
}

static void an_old_build_is_tried_once(void **state)
{
    (void)state;
    const struct {
        OldBuild choice;
        int64_t kept;
        const char *before; /* the commit of the last night at the old level */
        Build expected;
    } rows[] = {
        {OLD_KEPT, 7, "later", {"base", 7}},      {OLD_KEPT, 0, "later", {"base", 0}},
        {OLD_REBUILT, 7, "later", {"base", 0}},   {OLD_REBUILT, 0, "later", {NULL, 0}},
        {OLD_STAND_IN, 7, "later", {"later", 0}}, {OLD_STAND_IN, 7, "base", {NULL, 0}},
        {OLD_STAND_IN, 7, "tip", {NULL, 0}},      {OLD_STAND_IN, 7, NULL, {NULL, 0}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const Suspicion suspicion = {.last_before = &(HistoryPoint){.commit = rows[i].before}};
        const Build old =
            choose_old_build(rows[i].choice, (Build){"base", rows[i].kept}, &suspicion, "tip");
        assert_int_equal(g_strcmp0(old.commit, rows[i].expected.commit), 0);
        assert_int_equal(old.checkpoint, rows[i].expected.checkpoint);
    }
}

static void a_probe_is_judged_by_its_interval(void **state)
{
    (void)state;
    const Outcome slower = timed(VERDICT_SLOWER, 1.44, 1.44); /* halfway is 1.2 */
    const Outcome faster = timed(VERDICT_FASTER, 0.25, 0.25);
    const Outcome more = counted(VERDICT_SLOWER, 0, 12);
    const struct {
        Outcome probe;
        const Outcome *whole;
        Probe expected;
    } rows[] = {
        {timed(VERDICT_SAME, 0.9, 1.15), &slower, PROBE_GOOD},
        {timed(VERDICT_SLOWER, 1.25, 1.6), &slower, PROBE_BAD},
        {timed(VERDICT_INCONCLUSIVE, 1.15, 1.25), &slower, PROBE_BAD},
        {timed(VERDICT_INCONCLUSIVE, 0.7, 1.43), &slower, PROBE_UNDECIDED},
        {timed(VERDICT_INCONCLUSIVE, 0.99, 2.1), &slower, PROBE_UNDECIDED},
        {{.verdict = VERDICT_INCONCLUSIVE, .ratio = {1, NAN, NAN}}, &slower, PROBE_UNDECIDED},
        {timed(VERDICT_FAILED, 1, 1), &slower, PROBE_FAILED},
        {timed(VERDICT_SAME, 0.9, 1.1), &faster, PROBE_GOOD},
        {timed(VERDICT_FASTER, 0.2, 0.3), &faster, PROBE_BAD},
        {counted(VERDICT_SAME, 0, 0), &more, PROBE_GOOD},
        {counted(VERDICT_SLOWER, 0, 1), &more, PROBE_BAD},
        {counted(VERDICT_INCONCLUSIVE, 0, 0), &more, PROBE_UNDECIDED},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        assert_int_equal(judge_probe(&rows[i].probe, rows[i].whole, threshold), rows[i].expected);
    }
}

static void bisection_narrows_only_by_clear_probes(void **state)
{
    (void)state;
    static const char letters[] = ".gb?x"; /* in the order of Probe */
    const struct {
        const char *probes;
        Hints hints;
        Bisection expected;
    } rows[] = {
        {"..", {0, 0}, {0, 1, 0}},        {".........", {0, 0}, {0, 8, 4}},
        {"....g....", {0, 0}, {4, 8, 7}}, {"....b....", {0, 0}, {0, 4, 3}},
        {"....x....", {0, 0}, {0, 8, 5}}, {"....??...", {0, 0}, {0, 8, 3}},
        {".g?xb.", {0, 0}, {1, 4, 0}},    {"..gb..", {0, 0}, {2, 3, 0}},
        {".........", {0, 2}, {0, 8, 2}}, {"..b......", {0, 2}, {0, 2, 1}},
        {".........", {6, 2}, {0, 8, 6}}, {"......x..", {6, 0}, {0, 8, 4}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Probe probes[16] = {0};
        const size_t count = strlen(rows[i].probes);
        for (size_t j = 0; j < count; j++) {
            probes[j] = (Probe)(strchr(letters, rows[i].probes[j]) - letters);
        }
        const Bisection found = bisect(probes, count, rows[i].hints);
        assert_memory_equal(&found, &rows[i].expected, sizeof found);
    }
}

static void a_reading_gives_cause(void **state)
{
    (void)state;
    const struct {
        const char *values; /* tonight's is last */
        bool is_new_commit;
        Cause cause;
        int64_t first;
    } rows[] = {
        {"100", true, CAUSE_NONE, 1},
        {"100 100", true, CAUSE_NONE, 2},
        {"100 100.1", true, CAUSE_DOUBT, 2},
        {"100 100.1", false, CAUSE_NONE, 2},
        {"100 150", false, CAUSE_MOVE, 2},
        {"100 100.1 100 100.1 100 100.1 100 100.1 100.2", true, CAUSE_NONE, 9},
        {"100 101 100 101 100 101 100 101 100.5", true, CAUSE_DOUBT, 9},
        {"100 100 100 100 100 102 102", true, CAUSE_MOVE, 6},
        {"100 100 100 100 100 nan 150", true, CAUSE_LEAP, 7},
        {"9 9 9 9 9 9 9 9 8 8 8 8 8 8 8", false, CAUSE_LASTING, 9},
        {"0 0 0 0 0", true, CAUSE_NONE, 5},
        {"0 0 0 0 12", true, CAUSE_LEAP, 5},
        {"-3 -2", true, CAUSE_MOVE, 2},
        {"0 1 0 1 0 1 0 1 0 5", true, CAUSE_DOUBT, 10},
        {"nan 100", true, CAUSE_MOVE, 2},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_auto(GStrv) words = g_strsplit(rows[i].values, " ", -1);
        HistoryPoint points[16];
        const History nights = {.points = points, .count = g_strv_length(words)};
        for (size_t j = 0; j < nights.count; j++) {
            const bool is_new = j + 1 == nights.count && rows[i].is_new_commit;
            points[j] = (HistoryPoint){.result = (int64_t)j + 1,
                                       .value = g_ascii_strtod(words[j], NULL),
                                       .commit = is_new ? "new" : "old"};
        }
        const Suspicion suspicion = suspicion_assess(&nights, 1, threshold);
        assert_int_equal(suspicion.cause, rows[i].cause);
        assert_int_equal(suspicion.first->result, rows[i].first);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_evidence_concludes),
        cmocka_unit_test(a_fix_leaves_no_step),
        cmocka_unit_test(a_step_explains_only_what_it_holds),
        cmocka_unit_test(noise_before_a_large_step_keeps_no_commit_from_blame),
        cmocka_unit_test(the_machine_needs_builds_that_agree),
        cmocka_unit_test(another_old_build_is_tried_where_it_may_help),
        cmocka_unit_test(an_old_build_is_tried_once),
        cmocka_unit_test(a_probe_is_judged_by_its_interval),
        cmocka_unit_test(bisection_narrows_only_by_clear_probes),
        cmocka_unit_test(a_reading_gives_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
