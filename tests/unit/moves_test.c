/* A watch's real nights and a real store, on devices whose model and driver can be changed. */
#pragma GCC diagnostic ignored "-Wunused-function" /* not every shorthand is needed here */
#include "../support/fleet_checks.h"
#include "../support/noise.h"

#include "analysis/factor.h"
#include "data/joined.h"
#include "store/series.h"
#include "store/triage.h"
#include "watch/suspicion.h"

/* What stands behind a device's id on one night. A commit's cost is its H100 time, times `cost`. */
typedef struct {
    Device slot;
    const char *model;
    const char *driver;
    double cost;
    int first_commit; /* older ones do not build here */
    int method_version;
    bool is_rate;
    bool is_disturbed; /* in all but the night's own reading */
    bool is_cut_short; /* after that reading */
} Rig;

typedef struct {
    FleetLab fleet;
    Rig rig;
} RigLab;

static const Rig old_card = {.model = "A100", .driver = "550", .cost = 1};
static const Rig new_driver = {.model = "A100", .driver = "580", .cost = 0.8};
static const Rig new_model = {.model = "B200", .driver = "580", .cost = 0.5};

static int extra_readings;

/* Not above zero if it does not build. */
static double cost_on(const RigLab *own, Build build)
{
    const int index = commit_index(build.commit);
    return index < own->rig.first_commit
               ? 0
               : own->fleet.fleet->commits[index].of[H100][0] * own->rig.cost;
}

static GPtrArray *rig_measure(Lab *lab, G_GNUC_UNUSED const char *entry, Build build,
                              const GPtrArray *keys, Failure **failure, GError **error)
{
    const RigLab *own = (RigLab *)lab;
    const Rig *rig = &own->rig;
    if (keys && rig->is_cut_short) {
        return fail_null(error, ERROR_FAILED, "the daemon died");
    }
    extra_readings += keys != NULL;
    GPtrArray *results = results_new();
    const double cost = cost_on(own, build);
    if (cost <= 0) {
        *failure = failure_new(FAULT_COMMIT, STATUS_BUILD_FAILED, "no such architecture");
        return results;
    }
    const SeriesKey key = {"w", "a", "", "{}", rig->model, "score", "wall", "points"};
    Result *result =
        result_new(&key, keys && rig->is_disturbed ? STATUS_DISTURBED : STATUS_OK, NULL);
    result->better = rig->is_rate ? BETTER_HIGHER : BETTER_LOWER;
    result->estimate.median = rig->is_rate ? 1000 / cost : cost;
    g_ptr_array_add(results, result);
    return results;
}

static bool store_run(const RigLab *own, const GPtrArray *results, int index, int64_t time,
                      int64_t *id, GError **error)
{
    g_autofree char *commit = commit_name(index);
    g_autoptr(Json) environment = json_object_new_object();
    json_set_text(environment, "driver", own->rig.driver);
    json_set_int(environment, "method_version", 1 + own->rig.method_version);
    const Run run = {.project = "w",
                     .commit = commit,
                     .branch = "main",
                     .device = own->rig.model,
                     .time = time,
                     .commit_time = -1,
                     .position = index + 1,
                     .is_tracked = true,
                     .environment = environment,
                     .results = (GPtrArray *)results};
    Receipt receipt = {0};
    const bool is_stored =
        store_insert_run(own->fleet.store, &run, own->fleet.job, &receipt, error);
    *id = receipt.id;
    return is_stored;
}

static bool rig_record(Lab *lab, const GPtrArray *results, int64_t *id, GError **error)
{
    const RigLab *own = (RigLab *)lab;
    return store_run(own, results, own->fleet.tip, g_get_real_time(), id, error);
}

static bool rig_compare(Lab *lab, const Question *question, Outcome *outcomes, GError **error)
{
    const RigLab *own = (RigLab *)lab;
    outcomes[0] = fleet_judge(cost_on(own, question->old), cost_on(own, question->new),
                              question->threshold, false);
    return !own->rig.is_cut_short || fail(error, ERROR_FAILED, "the daemon died");
}

/* Answers how many series it left undecided. */
static size_t night_on(const Fleet *fleet, Rig rig)
{
    RigLab own = {fleet_queue(fleet, "watch", rig.slot), rig};
    own.fleet.lab.measure = rig_measure;
    own.fleet.lab.record = rig_record;
    own.fleet.lab.compare = rig_compare;
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) watch = store_get_watch(fleet->store, "w", NULL);
    g_auto(NightReport) report = {0};
    extra_readings = 0;
    night_run(&own.fleet.lab, fleet->store, watch, device_ids[rig.slot], own.fleet.job, &report,
              &error);
    assert_string_equal(error ? error->message : "", rig.is_cut_short ? "the daemon died" : "");
    fleet_end(&own.fleet, error ? "failed" : "done");
    return report.undecided;
}

/* A commit of that cost, and its night. */
static size_t day(Fleet *fleet, double cost, Rig rig)
{
    commit(fleet, cost, 0, 0);
    return night_on(fleet, rig);
}

/* c0 to c2, whose results are 1 to 3. */
static void begin(Fleet *fleet, Rig rig)
{
    WANT(fleet, rig.slot);
    for (int i = 0; i < 3; i++) {
        day(fleet, 100, rig);
    }
}

static Rig in_slot(Rig rig, Device slot)
{
    rig.slot = slot;
    return rig;
}

/* Each as its reference, and its factor or the reason for its break. */
static void assert_joins(const Fleet *fleet, const char *expected)
{
    g_autoptr(Json) first = json_tokener_parse("[1]");
    g_autoptr(Json) joins = joined_list_joins(fleet->store, first, NULL);
    assert_non_null(joins);
    g_autoptr(GString) found = g_string_new(NULL);
    JSON_EACH (join, joins) {
        g_autofree char *factor = g_strdup_printf("%g", json_number(join, "factor"));
        g_string_append_printf(found, "%s%s %s", found->len ? ", " : "", json_text(join, "commit"),
                               json_text_or(join, "reason", factor));
    }
    assert_string_equal(found->str, expected);
}

static Json *read_joined(const Fleet *fleet, int64_t series)
{
    const PointFilter filter = {.with_tracked = true};
    Json *page = store_list_points(fleet->store, series, &filter, (Page){.limit = 99}, NULL);
    assert_true(page && joined_scale_points(fleet->store, series, page, NULL));
    return page;
}

/* Every result in the order of its arrival: its value, after a ~ if that is scaled. */
static void assert_history(const Fleet *fleet, const char *expected)
{
    g_autoptr(Json) results =
        sql_rows(fleet->store, "SELECT id, series FROM results ORDER BY id", NULL, NULL);
    g_autoptr(GString) found = g_string_new(NULL);
    JSON_EACH (result, results) {
        g_autoptr(Json) page = read_joined(fleet, json_int(result, "series"));
        JSON_EACH (point, json_get(page, "items")) {
            if (json_int(point, "result") == json_int(result, "id")) {
                g_string_append_printf(
                    found, " %s%g", json_get(point, "scaled") ? "~" : "",
                    json_number_or(point, "scaled", json_number(point, "value")));
            }
        }
    }
    assert_string_equal(g_strchug(found->str), expected);
}

static void a_new_driver_is_joined_once_and_leaves_no_point(void **state)
{
    Fleet *fleet = *state;
    begin(fleet, old_card);
    assert_joins(fleet, "");
    day(fleet, 100, new_driver);
    day(fleet, 100, new_driver);
    assert_int_equal(extra_readings, 0);
    assert_joins(fleet, "c2 0.8");
    assert_history(fleet, "~80 ~80 ~80 80 80");
    assert_answer(fleet, "SELECT group_concat(value) AS answer FROM results",
                  "100.0,100.0,100.0,80.0,80.0");
    assert_regressions(fleet, "");
}

static void a_slower_driver_is_still_a_change_of_the_machine(void **state)
{
    Fleet *fleet = *state;
    begin(fleet, old_card);
    day(fleet, 100, old_card);
    day(fleet, 100, (Rig){.model = "A100", .driver = "580", .cost = 1.5});
    assert_joins(fleet, "c3 1.5");
    assert_answer(fleet, "SELECT group_concat(kind) AS answer FROM regressions", "machine");
}

static void a_slowdown_on_the_night_of_a_move_is_blamed_and_not_absorbed(void **state)
{
    const Rig slower_driver = {.model = "A100", .driver = "580", .cost = 1.5};
    const Rig moves[] = {new_driver, slower_driver, new_model, in_slot(new_model, A100),
                         in_slot(new_driver, A100)};
    for (size_t i = 0; i < G_N_ELEMENTS(moves); i++) {
        assert_int_equal(set_up(state), 0);
        Fleet *fleet = *state;
        begin(fleet, old_card);
        commit(fleet, 100, 0, 0);
        commit(fleet, 125, 0, 0);
        WANT(fleet, moves[i].slot);
        assert_int_equal(day(fleet, 125, moves[i]), 0);
        g_autofree char *join = g_strdup_printf("c2 %g", moves[i].cost);
        assert_joins(fleet, join);
        assert_regressions(fleet, "confirmed c4 1");
        tear_down(state);
    }
}

static void another_card_of_the_model_is_no_move_but_keeps_the_baseline(void **state)
{
    Fleet *fleet = *state;
    begin(fleet, old_card);
    WANT(fleet, A100);
    day(fleet, 125, in_slot(old_card, A100));
    assert_joins(fleet, "");
    assert_regressions(fleet, "confirmed c3 1");
}

static void moves_in_a_row_multiply_and_a_move_back_is_as_measured(void **state)
{
    Fleet *fleet = *state;
    begin(fleet, old_card);
    day(fleet, 100, new_driver);
    day(fleet, 100, new_model);
    assert_joins(fleet, "c2 0.8, c3 0.625");
    assert_history(fleet, "~50 ~50 ~50 ~50 50");
    day(fleet, 100, old_card);
    assert_joins(fleet, "c2 0.8, c3 0.625, c4 2");
    assert_history(fleet, "100 100 100 ~100 ~100 100");
}

static void a_pool_of_two_models_is_joined_once_a_month(void **state)
{
    Fleet *fleet = *state;
    begin(fleet, old_card);
    for (int i = 0; i < 4; i++) {
        day(fleet, 100, i % 2 ? old_card : new_model);
    }
    assert_joins(fleet, "c2 0.5");
    assert_history(fleet, "100 100 100 ~100 100 ~100 100");
    assert_true(sql_script(fleet->store, "UPDATE joins SET time = time - 31 * 86400000000", NULL));
    day(fleet, 100, new_model);
    assert_joins(fleet, "c2 0.5, c6 0.5");
    assert_regressions(fleet, "");
}

static void a_device_that_is_added_is_no_move(void **state)
{
    Fleet *fleet = *state;
    begin(fleet, old_card);
    WANT(fleet, H100, A100, L4);
    for (int i = 0; i < 2; i++) {
        day(fleet, 100, in_slot(new_model, A100));
        night_on(fleet, in_slot(new_driver, L4));
        night_on(fleet, old_card);
    }
    /* Nor does it become one when the old device is dropped later. */
    WANT(fleet, A100);
    day(fleet, 100, in_slot(new_model, A100));
    assert_answer(fleet, "SELECT count(*) || '' AS answer FROM joins", "0");
}

static void a_device_is_replaced_only_once(void **state)
{
    Fleet *fleet = *state;
    begin(fleet, old_card);
    WANT(fleet, A100, L4);
    day(fleet, 100, in_slot(new_model, A100));
    night_on(fleet, (Rig){L4, "L4", "580", .cost = 3});
    assert_joins(fleet, "c2 0.5");
}

static void a_reference_that_does_not_build_is_a_break(void **state)
{
    Fleet *fleet = *state;
    Rig picky = new_model;
    picky.first_commit = 3;
    begin(fleet, old_card);
    day(fleet, 100, picky);
    assert_int_equal(day(fleet, 100, picky), 0);
    assert_int_equal(extra_readings, 0);
    assert_joins(fleet, "c2 the reference gave no value on the new set-up "
                        "(build-failed: no such architecture)");
    assert_history(fleet, "100 100 100 50 50");
    assert_regressions(fleet, "");
}

static void a_later_failure_is_the_new_models_alone(void **state)
{
    Fleet *fleet = *state;
    begin(fleet, old_card);
    day(fleet, 100, new_model);
    day(fleet, CRASHES, new_model);
    day(fleet, 100, new_model);
    assert_regressions(fleet, "fixed c4 1");
    assert_history(fleet, "~50 ~50 ~50 50 nan 50");
}

static void a_new_method_of_timing_is_no_move_and_spoils_one(void **state)
{
    Fleet *fleet = *state;
    begin(fleet, old_card);
    day(fleet, 100, (Rig){.model = "A100", .driver = "550", .cost = 1, .method_version = 1});
    assert_joins(fleet, "");
    day(fleet, 100, (Rig){.model = "A100", .driver = "580", .cost = 1, .method_version = 2});
    assert_joins(fleet, "c3 the method of timing changed too");
}

static void a_night_that_is_cut_short_or_disturbed_leaves_it_to_the_next(void **state)
{
    Fleet *fleet = *state;
    begin(fleet, old_card);
    day(fleet, 125, (Rig){.model = "B200", .driver = "580", .cost = 0.5, .is_cut_short = true});
    day(fleet, 125, (Rig){.model = "B200", .driver = "580", .cost = 0.5, .is_disturbed = true});
    assert_joins(fleet, "");
    day(fleet, 125, new_model);
    assert_joins(fleet, "c2 0.5");
    assert_regressions(fleet, "confirmed c3 1");
}

static void a_last_bad_night_is_not_the_reference(void **state)
{
    Fleet *fleet = *state;
    begin(fleet, old_card);
    day(fleet, 100, (Rig){.model = "A100", .driver = "550", .cost = 1.3});
    day(fleet, 100, new_model);
    assert_joins(fleet, "c2 0.5");
}

static void an_excluded_reading_takes_its_factor_back_until_the_next_night(void **state)
{
    Fleet *fleet = *state;
    begin(fleet, old_card);
    day(fleet, 100, new_model);
    assert_true(store_exclude_result(fleet->store, 3, "the fan failed", NULL));
    assert_joins(fleet, "c2 the reference's result on the old set-up is excluded or removed");
    assert_history(fleet, "100 100 100 50");
    day(fleet, 100, new_model);
    assert_joins(fleet, "c1 0.5");
}

static void a_rate_is_scaled_by_the_ratio_of_its_values(void **state)
{
    Fleet *fleet = *state;
    begin(fleet, (Rig){.model = "A100", .driver = "550", .cost = 1, .is_rate = true});
    day(fleet, 100, (Rig){.model = "B200", .driver = "550", .cost = 0.5, .is_rate = true});
    assert_joins(fleet, "c2 2");
}

/* A run of c0 that is dated a year ago. */
static void add_old_run(const Fleet *fleet, const char *kind, Rig rig)
{
    RigLab own = {fleet_queue(fleet, kind, H100), rig};
    g_autofree Failure *failure = NULL;
    g_autoptr(GPtrArray) results =
        rig_measure(&own.fleet.lab, "", (Build){"c0", 0}, NULL, &failure, NULL);
    int64_t run;
    assert_true(store_run(&own, results, 0, g_get_real_time() - 365 * G_TIME_SPAN_DAY, &run, NULL));
    fleet_end(&own.fleet, "done");
}

static void a_backfill_on_the_new_set_up_is_not_scaled_and_no_move(void **state)
{
    Fleet *fleet = *state;
    begin(fleet, old_card);
    add_old_run(fleet, "backfill", new_driver);
    day(fleet, 100, new_driver);
    add_old_run(fleet, "backfill", new_driver);
    day(fleet, 100, new_driver);
    assert_joins(fleet, "c2 0.8");
    assert_history(fleet, "~80 ~80 ~80 80 80 80 80");
}

static void old_results_that_arrive_late_are_scaled_with_their_time(void **state)
{
    Fleet *fleet = *state;
    begin(fleet, old_card);
    day(fleet, 100, new_driver);
    add_old_run(fleet, "run", old_card);
    add_old_run(fleet, "run", (Rig){.model = "A100", .cost = 1});
    assert_history(fleet, "~80 ~80 ~80 80 ~80 ~80");
}

/* The share of intervals that hold the truth. `luck` is what a night's readings have in common. */
static double coverage(size_t nights, double luck, double scatter)
{
    enum { TRIALS = 4000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int hits = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        HistoryPoint points[SUSPICION_WINDOW] = {0};
        for (size_t i = 0; i < nights; i++) {
            points[i].value = exp(hypot(luck, scatter) * draw_normal(random));
        }
        const History history = {.points = points, .count = nights + 1};
        Crossing crossing = {{points[0].value},
                             1,
                             .new_count = FACTOR_MOST_READINGS,
                             .noise = suspicion_assess(&history, 0, 0).noise,
                             .nights = nights};
        const double tonight = luck * draw_normal(random);
        for (size_t i = 0; i < crossing.new_count; i++) {
            crossing.new[i] = 0.5 * exp(tonight + scatter * draw_normal(random));
        }
        const Estimate factor = factor_estimate(crossing).factor;
        hits += factor.low <= 0.5 && factor.high >= 0.5;
    }
    const double share = (double)hits / TRIALS;
    print_message("%zu nights, luck %g, scatter %g: %.3f\n", nights, luck, scatter, share);
    return share;
}

static void the_interval_holds_the_true_factor(G_GNUC_UNUSED void **state)
{
    assert_true(coverage(1, 0, 0.01) > 0.94);
    assert_true(coverage(10, 0.01, 0.01) > 0.94);
    assert_true(coverage(30, 0, 0.01) > 0.94);
    assert_true(coverage(30, 0.02, 0.002) > 0.94);
}

static void the_interval_allows_for_rounding(G_GNUC_UNUSED void **state)
{
    const Crossing crossing = {{3}, 1, {2, 2, 2}, 3, .noise = NAN, .step = 1};
    const Estimate factor = factor_estimate(crossing).factor;
    assert_true(factor.low < 0.45 && factor.high > 1);
}

static void a_count_of_zero_has_no_factor(G_GNUC_UNUSED void **state)
{
    assert_true(isnan(factor_estimate((Crossing){{0}, 1, {2, 2, 2}, 3, .noise = 0}).factor.high));
    assert_true(isnan(factor_estimate((Crossing){{2}, 1, {2, 0, 2}, 3, .noise = 0}).factor.high));
}

#define FLEET_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        FLEET_TEST(a_new_driver_is_joined_once_and_leaves_no_point),
        FLEET_TEST(a_slower_driver_is_still_a_change_of_the_machine),
        cmocka_unit_test(a_slowdown_on_the_night_of_a_move_is_blamed_and_not_absorbed),
        FLEET_TEST(another_card_of_the_model_is_no_move_but_keeps_the_baseline),
        FLEET_TEST(moves_in_a_row_multiply_and_a_move_back_is_as_measured),
        FLEET_TEST(a_pool_of_two_models_is_joined_once_a_month),
        FLEET_TEST(a_device_that_is_added_is_no_move),
        FLEET_TEST(a_device_is_replaced_only_once),
        FLEET_TEST(a_reference_that_does_not_build_is_a_break),
        FLEET_TEST(a_later_failure_is_the_new_models_alone),
        FLEET_TEST(a_new_method_of_timing_is_no_move_and_spoils_one),
        FLEET_TEST(a_night_that_is_cut_short_or_disturbed_leaves_it_to_the_next),
        FLEET_TEST(a_last_bad_night_is_not_the_reference),
        FLEET_TEST(an_excluded_reading_takes_its_factor_back_until_the_next_night),
        FLEET_TEST(a_rate_is_scaled_by_the_ratio_of_its_values),
        FLEET_TEST(a_backfill_on_the_new_set_up_is_not_scaled_and_no_move),
        FLEET_TEST(old_results_that_arrive_late_are_scaled_with_their_time),
        cmocka_unit_test(the_interval_holds_the_true_factor),
        cmocka_unit_test(the_interval_allows_for_rounding),
        cmocka_unit_test(a_count_of_zero_has_no_factor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
