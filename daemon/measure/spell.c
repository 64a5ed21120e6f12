#include "measure/spell.h"

#include "base/times.h"
#include "base/wording.h"
#include "frontends/harness/harnessed.h"
#include "frontends/selection.h"
#include "host/locks.h"
#include "search/search_json.h"

/* Sampling in one look. The evidence is in the number of looks, as in a comparison's rounds. */
static const double cpu_look_seconds = 0.002;
static const double gpu_look_seconds = 0.02;

/* A spell lasts at least this many times as long as its start, which the next one repeats. */
static const double least_length = 8;

/* In seconds. One that takes longer has waited for another job, and is not the search's time. */
static const double longest_opening = 10;

typedef struct {
    Side *side;
    Search *search;
    const Json *variant;
    GHashTable *measurables; /* by case and configuration; the side owns them */
} Spell;

static const Json *find_variant(const Side *side, GError **error)
{
    g_autoptr(Json) variants = json_object_new_array();
    const Json *last = NULL;
    EACH (const Measurable, measurable, side->measurables) {
        if (measurable->variant != last) {
            last = measurable->variant;
            json_append(variants, json_object_get((Json *)last));
        }
    }
    if (json_length(variants) > 1) {
        g_autofree char *names = selection_list_names(variants);
        return fail_null(error, ERROR_INPUT, "choose one variant to tune with --variant: %s",
                         names);
    }
    if (side->measurables->len > MAX_SEARCHED_CASES) {
        return fail_null(error, ERROR_INPUT,
                         "a tuning takes up to %d cases, and this has %u: choose some with --param",
                         MAX_SEARCHED_CASES, side->measurables->len);
    }
    return last;
}

static Search *begin_search(const Side *side, const Json *variant, GError **error)
{
    g_autoptr(Json) description = json_object_new_object();
    json_merge(description, json_get(variant, "space"));
    json_copy(description, variant, "constants");
    Space *space = space_new(description, error);
    if (!space) {
        g_prefix_error(error, "%s cannot be tuned: ", json_text(variant, "name"));
        return NULL;
    }
    Search *search = search_new(space, side->whole->comparison.threshold, 0);
    EACH (const Measurable, measurable, side->measurables) {
        g_ptr_array_add(search->ladders, ladder_new(json_get(measurable->c, "params")));
    }
    return search;
}

/* Its numbers mean configurations and cases only of the file that it began with. */
static Search *resume_search(const Side *side, const Search *fresh, GError **error)
{
    const Json *earlier = side->whole->tuning.search;
    const guint seed = (guint)side->whole->settings.seed ^ g_str_hash(json_print((Json *)earlier));
    g_autoptr(Search) search = search_from_json(earlier, seed, error);
    if (!search) {
        return NULL;
    }
    if (search->ladders->len != fresh->ladders->len ||
        !json_object_equal(search->space->description, fresh->space->description)) {
        return fail_null(error, ERROR_CONFLICT, "the axes of %s have changed during its tuning",
                         side->request->label);
    }
    search->builds_ahead = workspace_is_on_gpu(side->workspace);
    search->width = CLAMP(g_get_num_processors(), search->width, 2 * search->width);
    search_set_budget(search, side->whole->tuning.budget);
    return g_steal_pointer(&search);
}

/* NULL if the side's own build has them. */
static Json *find_constants(const Spell *spell, size_t configuration)
{
    g_autoptr(Json) constants = space_constants(spell->search->space, configuration);
    const bool is_own = !spell->side->front_end->start_build ||
                        json_object_equal(constants, json_get(spell->variant, "constants"));
    return is_own ? NULL : g_steal_pointer(&constants);
}

static void start_builds(const Spell *spell, const GArray *configurations)
{
    for (guint i = 0; i < configurations->len; i++) {
        g_autoptr(Json) constants = find_constants(spell, g_array_index(configurations, size_t, i));
        if (constants) {
            spell->side->front_end->start_build(spell->side, constants);
        }
    }
}

/* Adds the time of a build that it needs to `building`. */
static Measurable *make_ready(const Spell *spell, size_t case_index, size_t configuration,
                              double *building, GError **error)
{
    Side *side = spell->side;
    const gint64 key = (gint64)(configuration * MAX_SEARCHED_CASES + case_index);
    Measurable *measurable = g_hash_table_lookup(spell->measurables, &key);
    if (measurable) {
        return measurable;
    }
    g_autoptr(Json) constants = find_constants(spell, configuration);
    const Json *build =
        constants ? side->front_end->await_build(side, constants, building, error) : NULL;
    if (constants && !build) {
        return NULL;
    }
    const Measurable *of_case = side->measurables->pdata[case_index];
    g_autoptr(Json) values = space_values(spell->search->space, configuration);
    measurable = harnessed_add_measurable(side, spell->variant, of_case->c, values);
    measurable->build = build;
    g_hash_table_insert(spell->measurables, g_memdup2(&key, sizeof key), measurable);
    return measurable;
}

/* The line of a compiler's output that says what is wrong, or else the start of the reason. */
static void shorten_failure(Result *result)
{
    enum { MAX_CHARACTERS = 300 };
    const char *start = result->reason;
    const char *mistake = strstr(start, "error");
    if (mistake && result->status == STATUS_BUILD_FAILED) {
        const char *line_end = g_strrstr_len(start, mistake - start, "\n");
        start = line_end ? line_end + 1 : start;
    }
    g_autofree char *valid = g_utf8_make_valid(start, -1);
    g_autofree char *line = first_line(valid, MAX_CHARACTERS);
    result_set_status(result, result->status, line);
}

/* A fresh process for each look, as `run` has, unless that would mean a new context on a GPU. */
static bool time_heat(const Spell *spell, const Heat *heat, const GPtrArray *measurables,
                      GPtrArray **results, GError **error)
{
    const bool is_on_gpu = workspace_is_on_gpu(spell->side->workspace);
    const Round round = {
        .seconds = is_on_gpu ? gpu_look_seconds : cpu_look_seconds,
        .isolates_variants = !is_on_gpu || !spell->side->front_end->start_build,
        .is_quiet = true,
        .hopeless_time = heat->hopeless_time,
        .timeout = heat->timeout,
    };
    if (!side_run_round(spell->side, measurables, &round, results, error)) {
        return false;
    }
    EACH (Result, result, *results) {
        if (result->status != STATUS_OK && result->reason) {
            shorten_failure(result);
        }
    }
    return true;
}

/* The wait for another job's lock is not the search's time. */
static bool run_heat(const Spell *spell, const Heat *heat, double planning, GError **error)
{
    const int64_t started = g_get_monotonic_time();
    start_builds(spell, heat->configurations);
    if (spell->search->builds_ahead) {
        start_builds(spell, spell->search->queue);
    }
    g_autoptr(GPtrArray) measurables = g_ptr_array_new();
    double building = 0;
    for (guint i = 0; i < heat->configurations->len; i++) {
        Measurable *ready = make_ready(spell, heat->case_index, heat_at(heat, i), &building, error);
        if (!ready) {
            return false;
        }
        g_ptr_array_add(measurables, ready);
    }
    building = fmin(building, seconds_since(started));

    g_autoptr(Lock) lock = lock_device(spell->side->workspace, error);
    if (!lock || !side_gather_gpus(spell->side, measurables, error)) {
        return false;
    }
    const int64_t locked = g_get_monotonic_time();
    g_autoptr(GPtrArray) results = NULL;
    if (!time_heat(spell, heat, measurables, &results, error)) {
        return false;
    }
    if (!spell->side->report->failure) {
        search_record(spell->search, heat, results, planning + seconds_since(locked), building);
    }
    return true;
}

static void say_progress(const Spell *spell, const Heat *heat)
{
    const Search *search = spell->search;
    const Ladder *ladder = search->ladders->pdata[heat->case_index];
    const Candidate *leader = search_leader(ladder);
    g_autofree char *params = params_text(ladder->params);
    g_autofree char *time = value_text(leader ? candidate_time(leader) : NAN, "ns");
    workspace_progress(spell->side->workspace, "%.0f of %.0f s: %s %s, %u of %zu tried, best %s",
                       search_seconds(search), search->budget,
                       heat->is_round ? "comparing on" : "exploring", params,
                       ladder->candidates->len, search->space->allowed_count, time);
}

static bool run_heats(const Spell *spell, int64_t opened, bool *is_over, GError **error)
{
    const double opening = seconds_since(opened);
    double length = NAN;
    int64_t said = 0;
    while (!spell->side->report->failure && !(seconds_since(opened) >= length)) {
        const int64_t started = g_get_monotonic_time();
        g_auto(Heat) heat = {0};
        *is_over = !search_plan(spell->search, &heat);
        if (*is_over) {
            break;
        }
        if (seconds_since(said) >= 1) {
            say_progress(spell, &heat);
            said = started;
        }
        if (!run_heat(spell, &heat, seconds_since(started), error)) {
            return false;
        }
        if (isnan(length)) {
            Ladder *ladder = spell->search->ladders->pdata[heat.case_index];
            ladder->seconds += opening < longest_opening ? opening : 0;
            const double start = opening + seconds_since(started) / heat.configurations->len;
            length = fmax(spell->side->whole->tuning.seconds, fmin(least_length * start, 600));
        }
    }
    return true;
}

bool spell_run(Side *side, int64_t opened, MeasureReport *report, GError **error)
{
    g_autoptr(GError) problem = NULL;
    const Json *variant = find_variant(side, &problem);
    g_autoptr(Search) fresh = variant ? begin_search(side, variant, &problem) : NULL;
    g_autoptr(Search) resumed =
        fresh && side->whole->tuning.search ? resume_search(side, fresh, &problem) : NULL;
    if (problem) {
        return propagate_if_set(error, &problem);
    }
    g_autoptr(GHashTable) measurables =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    const Spell spell = {side, resumed, variant, measurables};
    bool is_over = false;
    if (resumed && !run_heats(&spell, opened, &is_over, &problem) &&
        workspace_may_continue(side->workspace, NULL)) {
        return propagate_if_set(error, &problem);
    }
    report->search = search_to_json(resumed ? resumed : fresh);
    json_copy(report->search, variant, "benchmark");
    json_set_text(report->search, "variant", json_text(variant, "name"));
    json_set_flag(report->search, "is_over", is_over);
    return true;
}
