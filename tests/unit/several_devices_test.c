/* One commit's slowdown on several devices is one regression, and one message that says where. */
#include "../support/fleet_checks.h"

/* ---- One regression ---- */

static void one_device_reads_as_ever(void **state)
{
    Fleet *fleet = *state;
    COMMIT(fleet, {100, 100}, {100, 100});
    WATCH(fleet, H100);
    night(fleet, A100);
    COMMIT(fleet, {150, 120});
    fleet_queue(fleet, "watch", H100);
    night(fleet, H100);
    assert_messages(fleet, 1, "1 other case moved with it: b (20.0% slower).");
}

static void it_is_fixed_only_when_every_device_is(void **state)
{
    Fleet *fleet = *state;
    commit(fleet, 100, 100, 100);
    WATCH(fleet, H100, A100, L4);
    commit(fleet, 150, 120, 100);
    commit(fleet, 150, 120, 100);
    NIGHTS(fleet, L4, A100, H100);
    assert_messages(fleet, 1,
                    "It shows on H100 (50.0% slower), A100 (20.0% slower)."
                    " It does not show on L4 (measured at c2).");
    commit(fleet, 100, 120, 100);
    NIGHTS(fleet, H100, A100, L4);
    assert_regressions(fleet, "confirmed c1 2");
    assert_messages(fleet, 1, NULL);
    assert_page(fleet, 1,
                "It shows on A100 (20.0% slower). It is fixed on H100 (was 50.0% slower)."
                " It does not show on L4 (measured at c2).");
    commit(fleet, 100, 100, 100);
    night(fleet, A100);
    assert_regressions(fleet, "fixed c1 2");
    assert_messages(fleet, 2,
                    "It is fixed on H100 (was 50.0% slower), A100 (was 20.0% slower)."
                    " It does not show on L4 (measured at c2).");
}

static void the_command_is_for_the_worst_device_whichever_was_first(void **state)
{
    Fleet *fleet = *state;
    commit(fleet, 100, 100, 100);
    WATCH(fleet, H100, A100, L4);
    commit(fleet, 150, 120, 110);
    NIGHTS(fleet, A100, H100, L4);
    g_autoptr(Json) regression = alerts_get_regression(fleet->store, 1, NULL);
    assert_string_equal(json_text(json_get(regression, "worst"), "device"), "H100");
    assert_true(g_str_has_suffix(json_text(regression, "command"), " --device h100:gpu"));
}

/* The A100 cannot run the commit to blame, and the L4 cannot run the one before it either. */
static void slow_down_behind_crashes(Fleet *fleet)
{
    COMMIT(fleet, {100}, {100, 100}, {100});
    WATCH(fleet, H100, A100, L4);
    COMMIT(fleet, {100}, {100, 100}, {CRASHES});
    COMMIT(fleet, {150}, {CRASHES, CRASHES}, {CRASHES});
    COMMIT(fleet, {150}, {120, 105}, {110});
}

static void assert_ranges_joined(const Fleet *fleet)
{
    assert_regressions(fleet, "confirmed c2 4");
    assert_messages(fleet, 1,
                    "It shows on H100 (50.0% slower), A100 (20.0% slower, somewhere in c1..c3),"
                    " L4 (10.0% slower, somewhere in c0..c3)."
                    " 1 other case moved with it: b (5.0% slower).");
}

static void *run_apart(void *data)
{
    FleetLab *lab = data;
    lab->store = store_open(lab->fleet->directory, NULL);
    g_assert_nonnull(lab->store);
    fleet_run(lab);
    store_close(lab->store);
    return NULL;
}

static void ranges_join_the_commit_in_any_order(G_GNUC_UNUSED void **unused)
{
    static const Device orders[][DEVICES] = {
        {H100, A100, L4, DEVICES}, {H100, L4, A100, DEVICES}, {A100, H100, L4, DEVICES},
        {A100, L4, H100, DEVICES}, {L4, H100, A100, DEVICES}, {L4, A100, H100, DEVICES},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
        void *fleet;
        assert_int_equal(set_up(&fleet), 0);
        slow_down_behind_crashes(fleet);
        nights(fleet, orders[i]);
        assert_ranges_joined(fleet);
        tear_down(&fleet);
    }
}

static void nights_at_the_same_moment_give_one_message(G_GNUC_UNUSED void **unused)
{
    for (int round = 0; round < 10; round++) {
        void *fleet;
        assert_int_equal(set_up(&fleet), 0);
        slow_down_behind_crashes(fleet);
        FleetLab labs[OTHER_H100];
        GThread *threads[OTHER_H100];
        for (Device device = H100; device < OTHER_H100; device++) {
            labs[device] = fleet_queue(fleet, "watch", device);
        }
        for (Device device = H100; device < OTHER_H100; device++) {
            threads[device] = g_thread_new("night", run_apart, &labs[device]);
        }
        for (Device device = H100; device < OTHER_H100; device++) {
            g_thread_join(threads[device]);
        }
        catch_up(fleet);
        assert_ranges_joined(fleet);
        tear_down(&fleet);
    }
}

static void a_late_device_joins_quietly_and_may_name_the_commit(void **state)
{
    Fleet *fleet = *state;
    slow_down_behind_crashes(fleet);
    night(fleet, L4);
    assert_messages(fleet, 1,
                    "It shows on L4 (10.0% slower). It is not known for"
                    " H100 (it has not been measured at this commit yet),"
                    " A100 (it has not been measured at this commit yet).");
    night(fleet, H100);
    triage(fleet, 1, STATE_ACKNOWLEDGED);
    night(fleet, A100);
    assert_regressions(fleet, "acknowledged c2 4");
    assert_notes(fleet,
                 "It shows on H100 too. Another device narrows it to c2. It shows on A100 too.");
    assert_messages(fleet, 1, NULL);
}

static void what_was_accepted_on_one_device_is_news_on_another(void **state)
{
    Fleet *fleet = *state;
    commit(fleet, 100, 100, 100);
    WATCH(fleet, H100, A100);
    commit(fleet, 105, 300, 100);
    night(fleet, H100);
    triage(fleet, 1, STATE_ACCEPTED);
    night(fleet, A100);
    assert_messages(fleet, 2, "It shows on A100 (200.0% slower), H100 (regression #1).");
}

static void two_commits_stay_two_regressions(void **state)
{
    Fleet *fleet = *state;
    commit(fleet, 100, 100, 100);
    WATCH(fleet, H100, A100, L4);
    commit(fleet, 150, 100, CRASHES);
    commit(fleet, 150, 120, 110);
    NIGHTS(fleet, H100, A100, L4);
    assert_regressions(fleet, "confirmed c2 1, confirmed c1 2");
    assert_messages(fleet, 2, NULL);
    assert_page(fleet, 2,
                "It shows on A100 (20.0% slower). It does not show on H100 (measured at c2)."
                " It is not known for L4 (its results are undecided).");
}

static void two_cards_of_one_model_read_as_one_device(void **state)
{
    Fleet *fleet = *state;
    COMMIT(fleet, [H100] = {100}, [OTHER_H100] = {100});
    WATCH(fleet, H100, OTHER_H100);
    COMMIT(fleet, [H100] = {150}, [OTHER_H100] = {CRASHES});
    COMMIT(fleet, [H100] = {150}, [OTHER_H100] = {150});
    NIGHTS(fleet, H100, OTHER_H100);
    assert_messages(fleet, 1, "");
    COMMIT(fleet, [H100] = {100}, [OTHER_H100] = {100});
    NIGHTS(fleet, H100, OTHER_H100);
    assert_regressions(fleet, "fixed c1 1");
}

static void a_failure_says_where_too_and_is_no_proof_of_speed(void **state)
{
    Fleet *fleet = *state;
    commit(fleet, 100, 100, 100);
    WATCH(fleet, H100, A100, L4);
    commit(fleet, 150, CRASHES, CRASHES);
    FleetLab early = fleet_queue(fleet, "watch", A100);
    commit(fleet, 150, CRASHES, CRASHES);
    NIGHTS(fleet, H100, L4);
    fleet_run(&early);
    assert_regressions(fleet, "confirmed c1 1, confirmed c1 2");
    assert_messages(fleet, 2,
                    "It shows on A100 (crashed), L4 (crashed)."
                    " It does not show on H100 (measured at c2).");
    assert_page(fleet, 1,
                "It shows on H100 (50.0% slower). It is not known for"
                " A100 (these cases gave no result there), L4 (these cases gave no result there).");
}

/* ---- Positive evidence ---- */

static void only_what_was_measured_before_and_after_is_cleared(void **state)
{
    Fleet *fleet = *state;
    COMMIT(fleet, {100, 100}, {100}, {ABSENT, 100});
    WATCH(fleet, H100, A100, L4);
    COMMIT(fleet, {150, 120}, {100}, {100, 100});
    NIGHTS(fleet, H100, A100, L4);
    assert_messages(fleet, 1,
                    "It shows on H100 (50.0% slower)."
                    " It does not show on A100 (1 of the 2 cases, measured at c1)."
                    " It is not known for L4 (its results are undecided)."
                    " 1 other case moved with it: b (20.0% slower).");
}

static void an_undecided_device_is_cleared_by_a_later_night(void **state)
{
    Fleet *fleet = *state;
    commit(fleet, 100, 100, 100);
    WATCH(fleet, H100, A100);
    commit(fleet, 150, 100.1, 100);
    fleet->is_noisy[A100] = true;
    NIGHTS(fleet, H100, A100);
    assert_messages(fleet, 1,
                    "It shows on H100 (50.0% slower)."
                    " It is not known for A100 (its results are undecided).");
    fleet->is_noisy[A100] = false;
    commit(fleet, 150, 100.1, 100);
    night(fleet, A100);
    assert_page(fleet, 1,
                "It shows on H100 (50.0% slower). It does not show on A100 (measured at c2).");
}

static void a_small_slowdown_is_cleared_only_by_a_comparison(void **state)
{
    Fleet *fleet = *state;
    commit(fleet, 100, 100, 100);
    WATCH(fleet, H100, A100, L4);
    commit(fleet, 102, 100.1, 100);
    NIGHTS(fleet, H100, A100, L4);
    assert_messages(fleet, 1,
                    "It shows on H100 (2.0% slower). It does not show on A100 (measured at c1)."
                    " It is not known for L4 (its results are undecided).");
}

static void other_cases_and_other_commits_clear_nothing(void **state)
{
    Fleet *fleet = *state;
    COMMIT(fleet, {100}, {ABSENT, 100}, {100});
    WATCH(fleet, H100, A100, L4);
    COMMIT(fleet, {150}, {ABSENT, 100}, {150});
    NIGHTS(fleet, H100, A100);
    COMMIT(fleet, {100}, {ABSENT, 100}, {100});
    NIGHTS(fleet, L4, H100);
    assert_page(fleet, 1,
                "It is fixed on H100 (was 50.0% slower). It is not known for"
                " A100 (it does not run these cases), L4 (it was not measured before the fix).");
}

static void a_new_device_has_nothing_to_compare_with(void **state)
{
    Fleet *fleet = *state;
    commit(fleet, 100, 100, 100);
    WANT(fleet, H100, A100);
    night(fleet, H100);
    commit(fleet, 150, 150, 100);
    commit(fleet, 150, 150, 100);
    night(fleet, H100);
    assert_messages(fleet, 1,
                    "It shows on H100 (50.0% slower)."
                    " It is not known for lab:0 (it has not been measured at this commit yet).");
    night(fleet, A100);
    assert_page(fleet, 1,
                "It shows on H100 (50.0% slower)."
                " It is not known for A100 (it was not measured before this commit).");
}

/* ---- The wait ---- */

/* The H100 has found a slowdown, and the A100's night, which is job 3, has not started. */
static FleetLab begin_waiting(Fleet *fleet)
{
    commit(fleet, 100, 100, 100);
    WATCH(fleet, H100, A100);
    commit(fleet, 150, 120, 100);
    const FleetLab other = fleet_queue(fleet, "watch", A100);
    night(fleet, H100);
    catch_up(fleet);
    assert_messages(fleet, 0, NULL);
    return other;
}

static void the_wait_ends_with_a_night_that_fails(void **state)
{
    Fleet *fleet = *state;
    const FleetLab other = begin_waiting(fleet);
    fleet_end(&other, "failed");
    catch_up(fleet);
    assert_messages(fleet, 1,
                    "It shows on H100 (50.0% slower)."
                    " It is not known for A100 (its night failed: job 3).");
}

static void the_wait_is_bounded(void **state)
{
    Fleet *fleet = *state;
    FleetLab other = begin_waiting(fleet);
    assert_answer(fleet,
                  "SELECT time((until - since) / 1000000, 'unixepoch') AS answer FROM held_alerts",
                  "02:00:00");
    assert_true(sql_script(fleet->store, "UPDATE held_alerts SET until = since - 1", NULL));
    catch_up(fleet);
    fleet_run(&other);
    assert_messages(fleet, 1,
                    "It shows on H100 (50.0% slower)."
                    " It is not known for A100 (its night is still queued: job 3).");
    assert_notes(fleet, "It shows on A100 too.");
}

static void nights_that_are_queued_later_do_not_prolong_the_wait(void **state)
{
    Fleet *fleet = *state;
    FleetLab other = begin_waiting(fleet);
    fleet_queue(fleet, "watch", H100);
    fleet_run(&other);
    assert_messages(fleet, 1, "It shows on H100 (50.0% slower), A100 (20.0% slower).");
}

static char *fetch_nothing(G_GNUC_UNUSED Lab *lab, GError **error)
{
    return fail_null(error, ERROR_FAILED, "the daemon is stopping");
}

static void the_wait_outlasts_a_night_that_is_interrupted(void **state)
{
    Fleet *fleet = *state;
    FleetLab other = begin_waiting(fleet);
    FleetLab cut = other;
    cut.lab.fetch = fetch_nothing;
    g_autoptr(Json) watch = store_get_watch(fleet->store, "w", NULL);
    g_auto(NightReport) report = {0};
    assert_false(
        night_run(&cut.lab, fleet->store, watch, device_ids[A100], cut.job, &report, NULL));
    catch_up(fleet);
    fleet_run(&other);
    assert_messages(fleet, 1, "It shows on H100 (50.0% slower), A100 (20.0% slower).");
}

/* ---- Schedules ---- */

static FleetLab schedule(const Fleet *fleet, Device device)
{
    const FleetLab lab = fleet_queue(fleet, "run", device);
    const ScheduleKey key = {"nightly", "w", device_ids[device]};
    assert_true(store_set_scheduled(fleet->store, &key, device_ids[device], lab.job, NULL));
    return lab;
}

static void run_scheduled(FleetLab *lab)
{
    g_autofree char *tip = commit_name(lab->tip);
    g_autofree Failure *failure = NULL;
    g_autoptr(GPtrArray) results =
        fleet_measure(&lab->lab, "", (Build){tip, 0}, NULL, &failure, NULL);
    int64_t run;
    assert_true(store_begin(lab->store, NULL));
    assert_true(store_end(lab->store, fleet_record(&lab->lab, results, &run, NULL), NULL));
    fleet_end(lab, "done");
    catch_up(lab->fleet);
}

/* The L4's readings scatter by that fraction. */
static void run_schedule(Fleet *fleet, double scatter)
{
    for (int day = 0; day < 26; day++) {
        const double wobble = (day * 7 % 5 - 2) / 2.0;
        const bool is_slow = day >= 20;
        commit(fleet, (is_slow ? 150 : 100) + wobble / 10, (is_slow ? 120 : 100) + wobble / 10,
               100 * (1 + scatter * wobble));
        FleetLab labs[] = {schedule(fleet, H100), schedule(fleet, L4), schedule(fleet, A100)};
        for (size_t i = 0; i < G_N_ELEMENTS(labs); i++) {
            run_scheduled(&labs[i]);
        }
    }
    assert_regressions(fleet, "suspected c20 2");
}

static void a_schedule_waits_for_its_devices_and_says_where(void **state)
{
    run_schedule(*state, 0.001);
    assert_messages(*state, 1,
                    "It shows on H100 (50.0% slower), A100 (20.0% slower)."
                    " It does not show on L4 (measured at c20).");
}

static void a_noisy_history_clears_nothing(void **state)
{
    run_schedule(*state, 0.1);
    assert_messages(*state, 1,
                    "It shows on H100 (50.0% slower), A100 (20.0% slower)."
                    " It is not known for L4 (its results are undecided).");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FLEET_TEST(one_device_reads_as_ever),
        FLEET_TEST(it_is_fixed_only_when_every_device_is),
        FLEET_TEST(the_command_is_for_the_worst_device_whichever_was_first),
        cmocka_unit_test(ranges_join_the_commit_in_any_order),
        cmocka_unit_test(nights_at_the_same_moment_give_one_message),
        FLEET_TEST(a_late_device_joins_quietly_and_may_name_the_commit),
        FLEET_TEST(what_was_accepted_on_one_device_is_news_on_another),
        FLEET_TEST(two_commits_stay_two_regressions),
        FLEET_TEST(two_cards_of_one_model_read_as_one_device),
        FLEET_TEST(a_failure_says_where_too_and_is_no_proof_of_speed),
        FLEET_TEST(only_what_was_measured_before_and_after_is_cleared),
        FLEET_TEST(an_undecided_device_is_cleared_by_a_later_night),
        FLEET_TEST(a_small_slowdown_is_cleared_only_by_a_comparison),
        FLEET_TEST(other_cases_and_other_commits_clear_nothing),
        FLEET_TEST(a_new_device_has_nothing_to_compare_with),
        FLEET_TEST(the_wait_ends_with_a_night_that_fails),
        FLEET_TEST(the_wait_is_bounded),
        FLEET_TEST(nights_that_are_queued_later_do_not_prolong_the_wait),
        FLEET_TEST(the_wait_outlasts_a_night_that_is_interrupted),
        FLEET_TEST(a_schedule_waits_for_its_devices_and_says_where),
        FLEET_TEST(a_noisy_history_clears_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
