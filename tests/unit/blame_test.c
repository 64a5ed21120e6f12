/* Bisection for failures, and what identical code spares it. */
#include "../support/fleet_checks.h"

static void commit_many(Fleet *fleet, int count, double a, double b, const char *code)
{
    for (int i = 0; i < count; i++) {
        fleet_commit(fleet, (Times){{{a, b}}, code});
    }
}

static void start(Fleet *fleet)
{
    commit_many(fleet, 1, 100, 100, "first");
    WATCH(fleet, H100);
}

static void assert_line(const Fleet *fleet, int64_t id, size_t index, const char *expected)
{
    g_autoptr(Json) regression = alerts_get_regression(fleet->store, id, NULL);
    assert_string_equal(json_object_get_string(json_at(json_get(regression, "lines"), index)),
                        expected);
}

static void each_breaking_commit_is_named(void **state)
{
    Fleet *fleet = *state;
    start(fleet);
    commit_many(fleet, 12, 100, 100, NULL);
    commit_many(fleet, 9, CRASHES, 100, NULL);
    commit_many(fleet, 30, CRASHES, ABSENT, NULL);
    night(fleet, H100);
    assert_regressions(fleet, "confirmed c13 1, confirmed c22 1");
    assert_line(fleet, 1, 1, "First bad commit c13 \"A change\"; last good c12.");
    assert_messages(fleet, 2, NULL);
}

static void a_broken_build_is_one_regression(void **state)
{
    Fleet *fleet = *state;
    start(fleet);
    commit_many(fleet, 20, 100, 100, NULL);
    commit_many(fleet, 20, DOES_NOT_BUILD, 0, NULL);
    night(fleet, H100);
    assert_regressions(fleet, "confirmed c21 2");
    assert_messages(fleet, 1, NULL);
}

static void a_crash_behind_commits_that_do_not_build_is_a_range(void **state)
{
    Fleet *fleet = *state;
    start(fleet);
    commit_many(fleet, 9, 100, 100, NULL);
    commit_many(fleet, 3, DOES_NOT_BUILD, 0, NULL);
    commit_many(fleet, 9, CRASHES, 100, NULL);
    night(fleet, H100);
    assert_regressions(fleet, "confirmed c9..c13 1");
}

static void a_fault_that_was_mended_is_not_blamed_for_the_next(void **state)
{
    Fleet *fleet = *state;
    start(fleet);
    commit_many(fleet, 7, 100, 100, NULL);
    commit_many(fleet, 1, DOES_NOT_BUILD, 0, NULL);
    commit_many(fleet, 5, 100, 100, NULL);
    commit_many(fleet, 3, DOES_NOT_BUILD, 0, NULL);
    night(fleet, H100);
    assert_regressions(fleet, "confirmed c14 2");
}

static void nobody_is_blamed_if_the_old_commit_fails_today(void **state)
{
    Fleet *fleet = *state;
    start(fleet);
    commit_many(fleet, 9, CRASHES, 100, NULL);
    fleet->commits[0].of[H100][0] = CRASHES;
    night(fleet, H100);
    assert_regressions(fleet, "confirmed by c9 1");
}

static void a_failure_is_not_blamed_on_identical_code(void **state)
{
    Fleet *fleet = *state;
    start(fleet);
    commit_many(fleet, 1, CRASHES, 100, "first");
    night(fleet, H100);
    assert_regressions(fleet, "confirmed c0..c1 1");
    assert_line(fleet, 1, 1,
                "It came after c0, and by c1. No commit is blamed: they have identical code.");
}

/* Only the tip, the parent that proves the blame, and the commits that change code are run. */
static void identical_code_is_not_run(void **state)
{
    static const double afters[] = {150, CRASHES};
    GRand *random = g_rand_new_with_seed(1);
    for (int round = 0; round < 20; round++) {
        tear_down(state);
        assert_int_equal(set_up(state), 0);
        Fleet *fleet = *state;
        start(fleet);
        const int culprit = g_rand_int_range(random, 1, 200);
        while (fleet->count < 200) {
            const bool changes = fleet->count == culprit || g_rand_int_range(random, 0, 15) == 0;
            g_autofree char *name = commit_name(fleet->count);
            commit_many(fleet, 1, fleet->count < culprit ? 100 : afters[round % 2], 100,
                        changes ? g_intern_string(name) : fleet->commits[fleet->count - 1].code);
        }
        FleetLab lab = fleet_queue(fleet, "watch", H100);
        fleet_run(&lab);
        g_autofree char *expected = g_strdup_printf("confirmed c%d 1", culprit);
        assert_regressions(fleet, expected);
        for (int i = 1; i < fleet->count - 1; i++) {
            const bool is_identical = fleet->commits[i].code == fleet->commits[i - 1].code;
            assert_false(is_identical && i != culprit - 1 && lab.runs[i] > 0);
        }
    }
    g_rand_free(random);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FLEET_TEST(each_breaking_commit_is_named),
        FLEET_TEST(a_broken_build_is_one_regression),
        FLEET_TEST(a_crash_behind_commits_that_do_not_build_is_a_range),
        FLEET_TEST(a_fault_that_was_mended_is_not_blamed_for_the_next),
        FLEET_TEST(nobody_is_blamed_if_the_old_commit_fails_today),
        FLEET_TEST(a_failure_is_not_blamed_on_identical_code),
        FLEET_TEST(identical_code_is_not_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
