/* A backfill names the old steps of a history, within its limit of commits, and tells nobody. */
#include "../support/fleet_checks.h"

#include "watch/backfill.h"

static void commit_many(Fleet *fleet, int count, double a, double b)
{
    for (int i = 0; i < count; i++) {
        COMMIT(fleet, {a, b});
    }
}

/* Answers its result, and checks its count of measured commits. */
static Json *backfill(const Fleet *fleet, const char *first, guint most)
{
    FleetLab lab = fleet_queue(fleet, "backfill", H100);
    g_autoptr(Json) watch = store_get_watch(fleet->store, "w", NULL);
    g_autofree char *last = commit_name(fleet->count - 1);
    const BackfillOrder order = {watch, device_ids[H100], first, last, most};
    g_autoptr(GError) error = NULL;
    Json *result = backfill_run(&lab.lab, fleet->store, &order, &error);
    g_assert_no_error(error);
    fleet_end(&lab, "done");
    guint measured = 0;
    for (int i = 0; i < fleet->count; i++) {
        measured += lab.runs[i] > 0;
    }
    assert_in_range(measured, 1, most);
    assert_int_equal(json_int(result, "measured"), measured);
    catch_up(fleet);
    return result;
}

static void assert_steps(const Fleet *fleet, guint most, const char *expected)
{
    g_autoptr(Json) result = backfill(fleet, "c0", most);
    g_autoptr(GString) found = g_string_new(NULL);
    JSON_EACH (step, json_get(result, "steps")) {
        g_string_append_printf(found, "%s%s", found->len ? " " : "",
                               json_text_or(step, "commit", "range"));
    }
    assert_string_equal(found->str, expected);
}

/* Two opposite steps between neighbouring readings may cancel, so they are kept that far apart. */
static void five_steps_in_a_thousand_commits_are_named(void **state)
{
    enum { STEPS = 5, COARSE_GAP = 32 };
    for (guint32 seed = 0; seed < 12; seed++) {
        tear_down(state);
        assert_int_equal(set_up(state), 0);
        Fleet *fleet = *state;
        g_autoptr(GRand) random = fleet->random = g_rand_new_with_seed(seed);
        fleet->scatter = 0.01 * (seed % 4);
        g_autoptr(GString) expected = g_string_new(NULL);
        double time = 100;
        double factor = 1.05;
        for (int step = 0; step < STEPS; step++) {
            const int length = g_rand_int_range(random, 1, step % 2 ? 40 : 300);
            commit_many(fleet, length, time, 100);
            g_string_append_printf(expected, "%sc%d", step ? " " : "", fleet->count);
            factor = length > COARSE_GAP && g_rand_boolean(random) ? 1 / factor : factor;
            time *= factor;
        }
        commit_many(fleet, 1000 - fleet->count, time, 100);
        WANT(fleet, H100);
        assert_steps(fleet, 100, expected->str);
        assert_messages(fleet, 0, NULL);
    }
}

static void a_slowdown_that_was_undone_is_fixed(void **state)
{
    Fleet *fleet = *state;
    commit_many(fleet, 40, 100, 100);
    commit_many(fleet, 40, 150, 120);
    commit_many(fleet, 40, 150, 200);
    commit_many(fleet, 40, 150, 120);
    WANT(fleet, H100);
    assert_steps(fleet, 100, "c40 c80 c120");
    assert_answer(fleet,
                  "SELECT group_concat(kind || ' ' || state, ', ') AS answer FROM"
                  " (SELECT * FROM regressions ORDER BY length(place), place)",
                  "slower confirmed, slower fixed, improvement confirmed");
    assert_messages(fleet, 0, NULL);
}

static void a_higher_limit_turns_a_range_into_its_commit(void **state)
{
    Fleet *fleet = *state;
    commit_many(fleet, 333, 100, 100);
    commit_many(fleet, 333, 150, 100);
    WANT(fleet, H100);
    assert_steps(fleet, 2, "range");
    assert_steps(fleet, 7, "range");
    assert_steps(fleet, 100, "c333");
    assert_steps(fleet, 100, "c333");
    assert_regressions(fleet, "confirmed c333 1");
}

static void a_known_step_hides_no_other_in_a_range(void **state)
{
    Fleet *fleet = *state;
    commit_many(fleet, 50, 100, 100);
    commit_many(fleet, 7, 150, 100);
    WATCH(fleet, H100);
    commit_many(fleet, 3, 165, 100);
    night(fleet, H100);
    assert_steps(fleet, 2, "range");
    assert_steps(fleet, 100, "c50 c57");
    assert_steps(fleet, 2, "c50 c57");
    assert_regressions(fleet, "confirmed c57 1, confirmed c50 1");
}

static void a_range_stays_until_all_of_it_is_explained(void **state)
{
    Fleet *fleet = *state;
    commit_many(fleet, 5, 100, 100);
    commit_many(fleet, 30, 150, 100);
    commit_many(fleet, 5, 165, 100);
    WANT(fleet, H100);
    assert_steps(fleet, 2, "range");
    json_object_put(backfill(fleet, "c29", 100));
    assert_regressions(fleet, "confirmed c0..c39 1, confirmed c35 1");
    assert_steps(fleet, 100, "c5 c35");
    assert_regressions(fleet, "confirmed c35 1, confirmed c5 1");
}

static void steps_near_where_a_series_begins_or_ends_are_found(void **state)
{
    Fleet *fleet = *state;
    commit_many(fleet, 48, 100, ABSENT);
    commit_many(fleet, 2, 100, 100);
    commit_many(fleet, 46, 100, 200);
    commit_many(fleet, 3, 200, 200);
    commit_many(fleet, 1, DOES_NOT_BUILD, 0);
    WANT(fleet, H100);
    g_autoptr(Json) result = backfill(fleet, "c0", 100);
    assert_int_equal(json_length(json_get(result, "steps")), 2);
    assert_string_equal(json_text(json_at(json_get(result, "steps"), 0), "commit"), "c50");
    assert_string_equal(json_text(json_at(json_get(result, "steps"), 1), "commit"), "c96");
    assert_string_equal(json_text(json_at(json_get(result, "partial"), 0), "first"), "c48");
}

static void commits_that_do_not_build_are_passed_over(void **state)
{
    Fleet *fleet = *state;
    commit_many(fleet, 50, DOES_NOT_BUILD, 0);
    commit_many(fleet, 100, 100, 100);
    commit_many(fleet, 30, DOES_NOT_BUILD, 0);
    commit_many(fleet, 5, 100, 100);
    commit_many(fleet, 100, 110, 100);
    WANT(fleet, H100);
    g_autoptr(Json) result = backfill(fleet, "c0", 100);
    assert_regressions(fleet, "confirmed c185 1");
    assert_int_equal(json_int(result, "uncovered"), 50);
}

static void what_no_comparison_settles_is_reported(void **state)
{
    Fleet *fleet = *state;
    commit_many(fleet, 40, 100, 100);
    commit_many(fleet, 40, 110, 100);
    fleet->is_noisy[H100] = true;
    WANT(fleet, H100);
    g_autoptr(Json) result = backfill(fleet, "c0", 100);
    assert_int_equal(json_length(json_get(result, "undecided")), 1);
    assert_regressions(fleet, "");
}

static void nights_go_on_as_if_there_had_been_none(void **state)
{
    Fleet *fleet = *state;
    commit_many(fleet, 30, 100, 100);
    commit_many(fleet, 30, 150, 100);
    WATCH(fleet, H100);
    commit_many(fleet, 1, 150, 130);
    night(fleet, H100);
    commit_many(fleet, 1, 200, 130);
    assert_steps(fleet, 100, "c30 c60 c61");
    assert_messages(fleet, 1, NULL);

    /* The backfill was first to see c61, and the night still tells of it. */
    night(fleet, H100);
    assert_messages(fleet, 2, NULL);
    assert_regressions(fleet, "confirmed c60 1, confirmed c30 1, confirmed c61 1");
    commit_many(fleet, 1, 100, 130);
    night(fleet, H100);
    assert_regressions(fleet, "confirmed c60 1, fixed c30 1, fixed c61 1, confirmed c62 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FLEET_TEST(five_steps_in_a_thousand_commits_are_named),
        FLEET_TEST(a_slowdown_that_was_undone_is_fixed),
        FLEET_TEST(a_higher_limit_turns_a_range_into_its_commit),
        FLEET_TEST(a_known_step_hides_no_other_in_a_range),
        FLEET_TEST(a_range_stays_until_all_of_it_is_explained),
        FLEET_TEST(steps_near_where_a_series_begins_or_ends_are_found),
        FLEET_TEST(commits_that_do_not_build_are_passed_over),
        FLEET_TEST(what_no_comparison_settles_is_reported),
        FLEET_TEST(nights_go_on_as_if_there_had_been_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
