#include "search/search.h"

#include "search/proposals.h"
#include "search/rounds.h"
#include "search/timetable.h"

enum { MAX_DISTURBANCES = 3 };

/* A single call can be slow for its cold caches and clocks, but not by both of these. */
static const double hopeless_ratio = 3;
static const double hopeless_margin_ns = 1e6;

void heat_clear(Heat *heat)
{
    g_clear_pointer(&heat->configurations, g_array_unref);
}

Search *search_new(Space *space, double threshold, uint32_t seed)
{
    Search *search = g_new(Search, 1);
    *search = (Search){
        .space = space,
        .ladders = g_ptr_array_new_with_free_func((GDestroyNotify)ladder_free),
        .threshold = threshold,
        .random = g_rand_new_with_seed(seed),
        .is_built = g_new0(bool, space->count),
        .queue = g_array_new(false, false, sizeof(size_t)),
        .width = 8,
    };
    return search;
}

void search_free(Search *search)
{
    space_free(search->space);
    g_ptr_array_unref(search->ladders);
    g_rand_free(search->random);
    g_free(search->is_built);
    g_array_unref(search->queue);
    g_free(search);
}

void search_set_budget(Search *search, double seconds)
{
    const double default_for_a_case = 60;
    const double usual = fmax(default_for_a_case * search->ladders->len, search->budget);
    const double budget = seconds > 0 ? seconds : usual;
    EACH (Ladder, ladder, search->ladders) {
        if (budget > search->budget && ladder->stage != STAGE_SETTLED) {
            ladder_enter(ladder, STAGE_EXPLORING);
        }
    }
    search->budget = budget;
}

double search_seconds(const Search *search)
{
    double seconds = 0;
    EACH (const Ladder, ladder, search->ladders) {
        seconds += ladder->seconds;
    }
    return seconds;
}

const Candidate *search_leader(const Ladder *ladder)
{
    if (ladder->stage == STAGE_EXPLORING) {
        const Candidate *first = ladder_first(ladder);
        return first && first->status == STATUS_OK ? first : NULL;
    }
    g_autoptr(GPtrArray) standings = rounds_standings(ladder);
    return standings->len ? standings->pdata[0] : NULL;
}

bool search_has_verdict(const Ladder *ladder)
{
    return ladder->stage == STAGE_SETTLED ||
           (ladder->stage == STAGE_FINAL &&
            rounds_count(ladder) >= rounds_for_interval(ladder->finalists));
}

/* It is selected on the race's readings, so only fresh ones can say how far ahead it is. */
static void begin_final(const Search *search, Ladder *ladder)
{
    g_autoptr(GPtrArray) standings = rounds_standings(ladder);
    Candidate *standard = ladder_find(ladder, search->space->standard);
    const bool has_standard = standard && standard->status == STATUS_OK;
    const bool is_rival = has_standard && standings->len > 0 && standings->pdata[0] != standard;
    const size_t places = MAX(is_rival ? 1 : 2, timetable_finalists(search, ladder));
    g_ptr_array_set_size(standings, (int)MIN(standings->len, places));
    if (has_standard && !g_ptr_array_find(standings, standard, NULL)) {
        g_ptr_array_add(standings, standard);
    }
    ladder_enter(ladder, standings->len > 1 ? STAGE_FINAL : STAGE_SETTLED);
    ladder->finalists = standings->len;
    EACH (Candidate, candidate, standings) {
        candidate->is_running = true;
    }
}

static bool has_seen_all(const Search *search, const Ladder *ladder)
{
    return ladder->candidates->len == search->space->allowed_count;
}

/* With nothing left to explore, there is time to doubt a single slow look. */
static void begin_race(const Search *search, Ladder *ladder)
{
    ladder_enter(ladder, STAGE_RACING);
    g_autoptr(GPtrArray) ranked = ladder_rank(ladder);
    const Candidate *fastest = ranked->pdata[0];
    const size_t places = timetable_racers(search, ladder, fastest->time);
    const double ratio = has_seen_all(search, ladder) ? hopeless_ratio : CONTENDING_RATIO;
    size_t count = 0;
    bool has_doubt = false;
    EACH (Candidate, candidate, ranked) {
        candidate->is_running = count < places && candidate->time <= ratio * fastest->time;
        count += candidate->is_running;
        has_doubt |= candidate->is_running && candidate->time > CONTENDING_RATIO * fastest->time;
    }
    if (count <= timetable_finalists(search, ladder) && !has_doubt) {
        begin_final(search, ladder);
    }
}

/* The default, and then what has won on other cases. */
static void queue_known(Search *search, Ladder *ladder)
{
    if (!ladder_find(ladder, search->space->standard)) {
        g_array_append_val(search->queue, search->space->standard);
    }
    EACH (const Ladder, other, search->ladders) {
        const Candidate *leader = search_leader(other);
        if (leader && !ladder_find(ladder, leader->configuration) &&
            !proposals_include(search->queue, leader->configuration)) {
            g_array_append_val(search->queue, leader->configuration);
        }
    }
}

static void turn_to(Search *search, Ladder *ladder)
{
    if (search->queued_for != ladder) {
        search->queued_for = ladder;
        g_array_set_size(search->queue, 0);
        queue_known(search, ladder);
    }
}

static void take_first_looks(Search *search, const Ladder *ladder, size_t count, Heat *heat)
{
    count = MIN(count, search->queue->len);
    g_array_append_vals(heat->configurations, search->queue->data, (guint)count);
    g_array_remove_range(search->queue, 0, (guint)count);
    const Candidate *leader = search_leader(ladder);
    if (leader) {
        heat->hopeless_time = hopeless_ratio * leader->time + hopeless_margin_ns;
        heat->timeout = timetable_timeout(ladder, leader->time);
    }
}

static void plan_exploring(Search *search, Ladder *ladder, Heat *heat)
{
    if (ladder->stage != STAGE_EXPLORING || has_seen_all(search, ladder)) {
        return;
    }
    const size_t count = timetable_first_looks(search, ladder);
    if (count == 0) {
        return;
    }
    turn_to(search, ladder);
    const Candidate *leader = search_leader(ladder);
    const Prospect prospect = {
        .space = search->space,
        .ladder = ladder,
        .is_built = search->is_built,
        .build_cost = leader ? search->build_seconds / timetable_look(ladder, leader->time) : 0,
        .random = search->random,
    };
    proposals_add(&prospect, search->queue, search->builds_ahead ? 2 * count : count);
    take_first_looks(search, ladder, count, heat);
}

/* In a new order each time, so that no place in a round favours anyone. */
static void plan_round(Search *search, const Ladder *ladder, Heat *heat)
{
    heat->is_round = true;
    EACH (const Candidate, candidate, ladder->candidates) {
        if (candidate->is_running) {
            const int places = (int)heat->configurations->len + 1;
            g_array_insert_val(heat->configurations, g_rand_int_range(search->random, 0, places),
                               candidate->configuration);
        }
    }
}

/* The other cases' leaders, and those whose look was disturbed, which says nothing about them. */
static void plan_known(Search *search, Ladder *ladder, Heat *heat)
{
    search->queued_for = NULL;
    turn_to(search, ladder);
    EACH (const Candidate, candidate, ladder->candidates) {
        if (ladder->stage == STAGE_EXPLORING && candidate->status == STATUS_DISTURBED &&
            candidate->disturbances < MAX_DISTURBANCES) {
            g_array_append_val(search->queue, candidate->configuration);
        }
    }
    take_first_looks(search, ladder, search->width, heat);
}

static void plan_rounds(Search *search, Ladder *ladder, Heat *heat)
{
    if (ladder->stage == STAGE_EXPLORING && timetable_allows_look(search, ladder)) {
        plan_known(search, ladder, heat);
    }
    if (ladder->stage == STAGE_EXPLORING && heat->configurations->len == 0 &&
        (has_seen_all(search, ladder) || (search_leader(ladder) && ladder->candidates->len > 1))) {
        g_array_set_size(search->queue, 0);
        search->queued_for = NULL;
        begin_race(search, ladder);
    }
    if (ladder->stage == STAGE_RACING && !timetable_allows_race(search, ladder)) {
        begin_final(search, ladder);
    }
    if ((ladder->stage == STAGE_RACING || ladder->stage == STAGE_FINAL) &&
        timetable_allows_round(search, ladder)) {
        plan_round(search, ladder, heat);
    }
}

/* Each case's winner on the other cases, from which follows the best one for all of them. */
static void plan_crossing(Search *search, Ladder *ladder, Heat *heat)
{
    if (search_seconds(search) < search->budget) {
        plan_known(search, ladder, heat);
    }
}

/* A case that was settled for lack of time goes on, if the others have left it enough. */
static void plan_leftover(Search *search, Ladder *ladder, Heat *heat)
{
    if (ladder->stage != STAGE_SETTLED || has_seen_all(search, ladder)) {
        return;
    }
    ladder->stage = STAGE_EXPLORING; /* for the timetable to give it a share */
    if (timetable_first_looks(search, ladder) == 0) {
        ladder->stage = STAGE_SETTLED;
        return;
    }
    ladder_enter(ladder, STAGE_EXPLORING);
    plan_exploring(search, ladder, heat);
    if (heat->configurations->len == 0) {
        plan_rounds(search, ladder, heat);
    }
}

/* Every case explores before any races, so that what a later one finds can win on an earlier one.
 */
bool search_plan(Search *search, Heat *heat)
{
    *heat = (Heat){.configurations = g_array_new(false, false, sizeof(size_t))};
    void (*const planners[])(Search *, Ladder *, Heat *) = {plan_exploring, plan_rounds,
                                                            plan_leftover, plan_crossing};
    for (size_t i = 0; i < G_N_ELEMENTS(planners); i++) {
        EACH (Ladder, ladder, search->ladders) {
            planners[i](search, ladder, heat);
            if (heat->configurations->len > 0) {
                heat->case_index = ladder_index;
                return true;
            }
        }
    }
    return false;
}

static void take_status(Candidate *candidate, const Result *result)
{
    const bool is_ok = result->status == STATUS_OK;
    candidate->status = result->status;
    candidate->time = is_ok ? result->estimate.median : NAN;
    g_free(candidate->reason);
    candidate->reason = is_ok ? NULL : g_strdup(result->reason);
    candidate->disturbances += result->status == STATUS_DISTURBED;
    candidate->is_running = false;
    g_array_set_size(candidate->readings, 0);
}

/* One that fails now may have beaten others, so the race begins again without it. A disturbed
 * reading spoils only its round. */
static void record_round(Search *search, Ladder *ladder, const Heat *heat, const GPtrArray *results)
{
    bool has_failure = false;
    bool is_disturbed = false;
    EACH (const Result, result, results) {
        is_disturbed |= result->status == STATUS_DISTURBED;
        if (result->status != STATUS_OK && result->status != STATUS_DISTURBED) {
            take_status(ladder_find(ladder, heat_at(heat, result_index)), result);
            has_failure = true;
        }
    }
    if (has_failure) {
        ladder_enter(ladder, STAGE_EXPLORING);
    }
    if (has_failure || is_disturbed) {
        return;
    }
    EACH (const Result, result, results) {
        Candidate *candidate = ladder_find(ladder, heat_at(heat, result_index));
        g_array_append_val(candidate->readings, result->estimate.median);
    }
    if (ladder->stage == STAGE_RACING) {
        if (rounds_thin_race(ladder, timetable_finalists(search, ladder))) {
            begin_final(search, ladder);
        }
    } else if (rounds_thin_final(ladder, ladder_find(ladder, search->space->standard),
                                 search->threshold)) {
        ladder->stage = STAGE_SETTLED;
    }
}

void search_record(Search *search, const Heat *heat, const GPtrArray *results, double looking,
                   double building)
{
    Ladder *ladder = search->ladders->pdata[heat->case_index];
    ladder->seconds += looking + building;
    timetable_learn(ladder, heat, results, looking);
    if (heat->is_round) {
        record_round(search, ladder, heat, results);
        return;
    }
    size_t builds = 0;
    EACH (const Result, result, results) {
        const size_t configuration = heat_at(heat, result_index);
        Candidate *known = ladder_find(ladder, configuration);
        take_status(known ? known : ladder_add(ladder, configuration), result);
        bool *is_built = &search->is_built[space_build_of(search->space, configuration)];
        builds += !*is_built;
        *is_built = true;
    }
    if (builds > 0) {
        search->build_seconds = (search->build_seconds + building / (double)builds) / 2;
    }
}
