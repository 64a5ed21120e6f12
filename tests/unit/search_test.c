/* The search, on a simulated machine whose every configuration's true time is known. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#undef fail

#include "search/search_json.h"
#include "tuning/tuning_summary.h"

enum { AXES = 4, VALUES_OF_AN_AXIS = 6, CONFIGURATIONS = 1296, SEEDS = 10 };

static const double look_overhead = 0.01;

typedef struct {
    double (*time_of)(const size_t *position, size_t case_index); /* in ns; NaN for a wrong one */
    size_t cases;
    double noise; /* the scale of a reading's error, which only ever adds */
    double budget;
    size_t fails_late; /* a configuration that is wrong from its tenth look on; 0 for none */
    double hang;       /* seconds that the second heat takes beyond its looks */
    size_t allowed;    /* how many of the first configurations are; 0 for all */
    Result *(*first_look)(double time, size_t configuration); /* in place of a plain reading */
} Machine;

/* A valley that runs across two axes, which a search along one axis at a time cannot follow. */
static double valley(const size_t *position, size_t case_index)
{
    const double a = (double)position[0];
    const double b = (double)position[1];
    const double c = (double)position[2];
    const double d = (double)position[3];
    if (a + b > 8) {
        return NAN;
    }
    const double best_c = 1 + 3 * (double)case_index;
    return 1e6 * (1 + 0.3 * pow(a - b, 2) + 0.04 * fabs(a + b - 8) + 0.05 * fabs(c - best_c) +
                  0.03 * fabs(d - 4));
}

static double flat(G_GNUC_UNUSED const size_t *position, G_GNUC_UNUSED size_t case_index)
{
    return 1e6;
}

static double broken(G_GNUC_UNUSED const size_t *position, G_GNUC_UNUSED size_t case_index)
{
    return NAN;
}

/* The default is wrong, and all the others are equal. */
static double flat_but_the_first(const size_t *position, G_GNUC_UNUSED size_t case_index)
{
    return position[0] + position[1] + position[2] + position[3] == 0 ? NAN : 1e6;
}

static double slope(const size_t *position, G_GNUC_UNUSED size_t case_index)
{
    return 1e6 - 5e4 * (double)position[3];
}

/* The default beats all but one, and each of the others by far. */
static double pit(const size_t *position, G_GNUC_UNUSED size_t case_index)
{
    static const double times[VALUES_OF_AN_AXIS] = {1e6, 4e6, 4e6, 4e6, 4e6, 1e5};
    return times[position[3]];
}

/* Only on the second case does anything lead to the configuration that is best on both. */
static double needle(const size_t *position, size_t case_index)
{
    double distance = 0;
    for (size_t axis = 0; axis < AXES; axis++) {
        distance += fabs((double)position[axis] - 3);
    }
    return 1e6 * (1 + (case_index == 0 ? fmin(distance, 1) : distance) / 4);
}

static double true_time(const Machine *machine, const Search *search, size_t configuration,
                        size_t case_index)
{
    size_t position[AXES];
    for (size_t axis = 0; axis < AXES; axis++) {
        position[axis] = space_position(search->space, configuration, axis);
    }
    return machine->time_of(position, case_index);
}

static Search *new_search(const Machine *machine, uint32_t seed)
{
    g_autoptr(Json) description = json_tokener_parse(
        "{\"axes\": {\"a\": [0,1,2,3,4,5], \"b\": [0,1,2,3,4,5], \"c\": [0,1,2,3,4,5],"
        " \"d\": [0,1,2,3,4,5]}}");
    g_autofree char *allowed = g_strnfill(CONFIGURATIONS, '1');
    allowed[1] = '0';
    if (machine->allowed) {
        memset(allowed + machine->allowed, '0', CONFIGURATIONS - machine->allowed);
    }
    json_set_text(description, "allowed", allowed);
    Search *search = search_new(space_new(description, NULL), 0.01, seed);
    for (size_t i = 0; i < machine->cases; i++) {
        g_autoptr(Json) params = json_object_new_object();
        json_set_int(params, "n", (int64_t)i);
        g_ptr_array_add(search->ladders, ladder_new(params));
    }
    search_set_budget(search, machine->budget);
    return search;
}

static Result *read_time(double time)
{
    Result *result = result_new(&(SeriesKey){0}, isnan(time) ? STATUS_WRONG : STATUS_OK, NULL);
    result->estimate.median = time;
    return result;
}

static Result *read_disturbed(double time, G_GNUC_UNUSED size_t configuration)
{
    Result *result = read_time(time);
    result->status = STATUS_DISTURBED;
    return result;
}

static Result *read_slow_but_the_default(double time, size_t configuration)
{
    return read_time(configuration == 0 ? time : 2.2 * time);
}

/* It is stored and read back now and then, as between spells. */
static Search *finish(const Machine *machine, Search *search, uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    size_t late_looks = 0;
    for (uint32_t heats = 1;; heats++) {
        g_auto(Heat) heat = {0};
        if (!search_plan(search, &heat)) {
            return search;
        }
        g_autoptr(GPtrArray) results = results_new();
        const double drift = 1 + machine->noise * g_rand_double(random);
        double seconds = heats == 2 ? machine->hang : 0;
        for (guint i = 0; i < heat.configurations->len; i++) {
            const size_t configuration = heat_at(&heat, i);
            assert_true(space_allows(search->space, configuration));
            late_looks += configuration > 0 && configuration == machine->fails_late;
            const bool is_late = configuration == machine->fails_late && late_looks >= 10;
            const double error = 1 - machine->noise * log(1 - g_rand_double(random));
            const double time = true_time(machine, search, configuration, heat.case_index);
            const double reading = is_late ? NAN : time * drift * error;
            const bool is_first =
                !ladder_find(search->ladders->pdata[heat.case_index], configuration);
            g_ptr_array_add(results, is_first && machine->first_look
                                         ? machine->first_look(reading, configuration)
                                         : read_time(reading));
            seconds += look_overhead + 16e-9 * fmax(time, 0);
        }
        search_record(search, &heat, results, seconds, 0);
        if (heats % 16 == 0) {
            g_autoptr(Json) stored = search_to_json(search);
            search_free(search);
            search = search_from_json(stored, seed + heats, NULL);
            assert_non_null(search);
        }
    }
}

static Search *run(const Machine *machine, uint32_t seed)
{
    return finish(machine, new_search(machine, seed), seed);
}

static size_t winner(const Search *search, size_t case_index)
{
    return search_leader(search->ladders->pdata[case_index])->configuration;
}

static void finds_the_best_from_few_of_the_configurations(G_GNUC_UNUSED void **state)
{
    const Machine machine = {valley, .cases = 1, .noise = 0.02, .budget = 12};
    size_t found = 0;
    for (uint32_t seed = 1; seed <= SEEDS; seed++) {
        g_autoptr(Search) search = run(&machine, seed);
        g_autoptr(Json) summary = tuning_summarise(search);
        const Json *best = json_at(json_get(summary, "best"), 0);
        const double time = true_time(&machine, search, winner(search, 0), 0);
        const double gain = true_time(&machine, search, 0, 0) / time;
        found += time == 1e6;
        assert_in_range(json_int(best, "tried"), 20, CONFIGURATIONS / 5);
        assert_true(json_number(best, "speedup_low") <= gain);
        assert_true(json_number(best, "speedup_high") >= gain);
        assert_true(search_seconds(search) < 1.05 * machine.budget);
        assert_string_equal(tuning_outcome(search), "done");
    }
    assert_true(found >= SEEDS - 1);
}

static void the_luckiest_of_equals_claims_no_gain(G_GNUC_UNUSED void **state)
{
    const Machine machine = {flat, .cases = 1, .noise = 0.05, .budget = 10};
    for (uint32_t seed = 1; seed <= SEEDS; seed++) {
        g_autoptr(Search) search = run(&machine, seed);
        g_autoptr(Json) summary = tuning_summarise(search);
        const Json *best = json_at(json_get(summary, "best"), 0);
        const Ladder *ladder = search->ladders->pdata[0];
        assert_true(json_number(best, "speedup_low") <= 1);
        assert_int_equal(json_length(json_get(best, "ties")), ladder->finalists - 1);
        assert_true(ladder->finalists > 2);
    }
}

static void each_case_has_its_own_best_and_one_serves_all(G_GNUC_UNUSED void **state)
{
    const Machine machine = {valley, .cases = 2, .noise = 0.01, .budget = 20};
    g_autoptr(Search) search = run(&machine, 1);
    assert_int_equal(space_position(search->space, winner(search, 0), 2), 1);
    assert_int_equal(space_position(search->space, winner(search, 1), 2), 4);
    g_autoptr(Json) summary = tuning_summarise(search);
    assert_float_equal(json_number(json_get(summary, "overall"), "slowdown"), sqrt(1.15), 0.03);
}

static void what_a_later_case_finds_can_win_on_an_earlier_one(G_GNUC_UNUSED void **state)
{
    const Machine machine = {needle, .cases = 2, .noise = 0.01, .budget = 12};
    for (uint32_t seed = 1; seed <= 3; seed++) {
        g_autoptr(Search) search = run(&machine, seed);
        assert_float_equal(true_time(&machine, search, winner(search, 0), 0), 1e6, 1);
        assert_string_equal(tuning_outcome(search), "done");
    }
}

static void one_bad_look_does_not_lose_the_best(G_GNUC_UNUSED void **state)
{
    const Machine machines[] = {
        {slope, .cases = 1, .budget = 60, .allowed = 4, .first_look = read_slow_but_the_default},
        {slope, .cases = 1, .budget = 60, .allowed = 4, .first_look = read_disturbed},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(machines); i++) {
        g_autoptr(Search) search = run(&machines[i], 1);
        g_autoptr(Json) summary = tuning_summarise(search);
        const Json *best = json_at(json_get(summary, "best"), 0);
        assert_float_equal(json_number(best, "speedup"), 1 / 0.85, 1e-6);
        assert_int_equal(json_int(best, "failed"), 0);
    }
}

static void time_that_is_left_after_a_hang_is_used(G_GNUC_UNUSED void **state)
{
    const Machine machines[] = {
        {pit, .cases = 1, .budget = 20, .allowed = 6, .hang = 12},
        {pit, .cases = 3, .budget = 40, .allowed = 6, .hang = 14},
    };
    for (uint32_t seed = 1; seed <= SEEDS; seed++) {
        g_autoptr(Search) search = run(&machines[seed % 2], seed);
        assert_int_equal(winner(search, 0), 5);
        assert_string_equal(tuning_outcome(search), "done");
    }
}

static void without_a_default_a_winner_still_needs_a_final(G_GNUC_UNUSED void **state)
{
    const Machine machine = {flat_but_the_first, .cases = 1, .noise = 0.01, .budget = 0.4};
    g_autoptr(Search) search = run(&machine, 1);
    assert_string_equal(tuning_outcome(search), "inconclusive");
}

static void one_that_fails_in_the_final_cannot_win(G_GNUC_UNUSED void **state)
{
    const size_t fastest =
        ((4 * VALUES_OF_AN_AXIS + 4) * VALUES_OF_AN_AXIS + 1) * VALUES_OF_AN_AXIS + 4;
    const Machine machine = {valley, .cases = 1, .noise = 0.01, .budget = 20,
                             .fails_late = fastest};
    g_autoptr(Search) search = run(&machine, 1);
    assert_int_equal(ladder_find(search->ladders->pdata[0], fastest)->status, STATUS_WRONG);
    assert_float_equal(true_time(&machine, search, winner(search, 0), 0), 1.03e6, 1);
    assert_string_equal(tuning_outcome(search), "done");
}

static void a_short_budget_gives_no_verdict_and_a_longer_one_goes_on(G_GNUC_UNUSED void **state)
{
    const Machine machine = {valley, .cases = 1, .noise = 0.01, .budget = 0.3};
    Search *short_one = run(&machine, 1);
    assert_string_equal(tuning_outcome(short_one), "inconclusive");
    search_set_budget(short_one, 100);
    search_set_budget(short_one, 0);
    assert_float_equal(short_one->budget, 100, 0);
    search_set_budget(short_one, 20);
    g_autoptr(Search) search = finish(&machine, short_one, 1);
    assert_string_equal(tuning_outcome(search), "done");
    assert_float_equal(true_time(&machine, search, winner(search, 0), 0), 1e6, 1);
}

static void if_nothing_works_there_is_no_winner(G_GNUC_UNUSED void **state)
{
    const Machine machine = {broken, .cases = 1, .budget = 1};
    g_autoptr(Search) search = run(&machine, 1);
    g_autoptr(Json) summary = tuning_summarise(search);
    assert_null(json_get(json_at(json_get(summary, "best"), 0), "configuration"));
    assert_null(json_get(summary, "overall"));
    assert_string_not_equal(tuning_outcome(search), "done");
}

static void a_malformed_search_is_refused(G_GNUC_UNUSED void **state)
{
    const char *const *candidates =
        WORDS("{\"configuration\": 2, \"status\": \"ok\", \"time\": 1}",
              "{\"configuration\": -1, \"status\": \"ok\", \"time\": 1}",
              "{\"configuration\": 1, \"status\": \"ok\"}",
              "{\"configuration\": 0, \"status\": \"ok\", \"time\": 1}",
              "{\"configuration\": 1, \"status\": \"ok\", \"time\": 1, \"is_running\": true}");
    for (const char *const *candidate = candidates; *candidate; candidate++) {
        g_autofree char *text = g_strdup_printf(
            "{\"space\": {\"axes\": {\"a\": [1, 2]}, \"allowed\": \"11\"}, \"cases\": [{\"params\":"
            " {}, \"stage\": \"final\", \"candidates\": [{\"configuration\": 0, \"status\": \"ok\","
            " \"time\": 1, \"readings\": [1]}, %s]}]}",
            *candidate);
        g_autoptr(Json) stored = json_tokener_parse(text);
        g_autoptr(GError) error = NULL;
        assert_null(search_from_json(stored, 0, &error));
        assert_string_equal(error->message, "the search is malformed");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_best_from_few_of_the_configurations),
        cmocka_unit_test(the_luckiest_of_equals_claims_no_gain),
        cmocka_unit_test(each_case_has_its_own_best_and_one_serves_all),
        cmocka_unit_test(what_a_later_case_finds_can_win_on_an_earlier_one),
        cmocka_unit_test(one_bad_look_does_not_lose_the_best),
        cmocka_unit_test(time_that_is_left_after_a_hang_is_used),
        cmocka_unit_test(without_a_default_a_winner_still_needs_a_final),
        cmocka_unit_test(one_that_fails_in_the_final_cannot_win),
        cmocka_unit_test(a_short_budget_gives_no_verdict_and_a_longer_one_goes_on),
        cmocka_unit_test(if_nothing_works_there_is_no_winner),
        cmocka_unit_test(a_malformed_search_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
