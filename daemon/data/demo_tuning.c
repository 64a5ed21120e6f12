#include "data/demo_tuning.h"

#include "base/choices.h"
#include "search/search_json.h"
#include "source/tuned_line.h"
#include "store/tunings.h"
#include "tuning/tuning_summary.h"

enum { MAX_THREADS = 1024, MAX_SHARED_CELLS = 4096 };

static const double look_seconds = 0.2;

static int64_t count_threads(const Json *values)
{
    return json_int(values, "WIDTH") * json_int(values, "HEIGHT");
}

static Space *invent_space(const Json *script, GError **error)
{
    const Json *axes = json_get(script, "axes");
    g_autofree char *allowed = g_strnfill(choices_count(axes), '0');
    for (size_t i = 0; allowed[i]; i++) {
        g_autoptr(Json) values = choices_at(axes, i);
        allowed[i] = count_threads(values) <= MAX_THREADS ? '1' : '0';
    }
    g_autoptr(Json) description = json_object_new_object();
    json_copy(description, script, "axes");
    json_copy(description, script, "constants");
    json_set_text(description, "allowed", allowed);
    return space_new(description, error);
}

/* The further each number is from the case's ideal, the slower. */
static Result *invent_look(const Json *script, const Json *of_case, const Json *values,
                           GRand *random)
{
    const SeriesKey key = {0};
    if (count_threads(values) * json_int(values, "rows") > MAX_SHARED_CELLS) {
        return result_new(&key, STATUS_CRASHED, "an invented failure: too much shared memory");
    }
    double time = json_number(of_case, "time") * g_rand_double_range(random, 0.99, 1.01) *
                  json_number(json_get(script, "halo_costs"), json_text(values, "halo"));
    json_object_object_foreach (json_get(of_case, "ideal"), name, ideal) {
        time *= 1 + 0.07 * pow(log2(json_number(values, name) / json_object_get_double(ideal)), 2);
    }
    Result *result = result_new(&key, STATUS_OK, NULL);
    result->estimate.median = rint(time);
    return result;
}

/* False if the search is over. */
static bool invent_heat(Search *search, const Json *script)
{
    g_auto(Heat) heat = {0};
    if (!search_plan(search, &heat)) {
        return false;
    }
    const Json *of_case = json_at(json_get(script, "cases"), heat.case_index);
    g_autoptr(GPtrArray) results = results_new();
    for (guint i = 0; i < heat.configurations->len; i++) {
        g_autoptr(Json) values = space_values(search->space, heat_at(&heat, i));
        g_ptr_array_add(results, invent_look(script, of_case, values, search->random));
    }
    search_record(search, &heat, results, look_seconds * results->len, 0);
    return true;
}

static bool store_search(Store *store, const Json *script, const Search *search, GError **error)
{
    g_autoptr(Json) summary = tuning_summarise(search);
    g_autoptr(Json) state = search_to_json(search);
    StoredTuning tuning = {
        .project = json_text(script, "project"),
        .benchmark = json_text(script, "benchmark"),
        .variant = json_text(script, "variant"),
        .device = json_text(script, "device"),
        .source = "demo",
        .identity = "demo",
        .outcome = tuning_outcome(search),
        .summary = summary,
        .search = state,
    };
    Json *overall = json_get(summary, "overall");
    if (overall) {
        g_autofree char *variant = g_strjoin("/", tuning.benchmark, tuning.variant, NULL);
        g_autofree char *line = tuned_line_for(".cu", variant, json_get(overall, "configuration"));
        json_set_text(overall, "line", line);
    }
    return store_put_tuning(store, &tuning, error);
}

bool demo_add_tuning(Store *store, const Json *script, GError **error)
{
    const double threshold = 0.01;
    Space *space = invent_space(script, error);
    if (!space) {
        return false;
    }
    g_autoptr(Search) search = search_new(space, threshold, 1);
    JSON_EACH (of_case, json_get(script, "cases")) {
        g_ptr_array_add(search->ladders, ladder_new(json_get(of_case, "params")));
    }
    search_set_budget(search, json_number(script, "budget"));
    while (invent_heat(search, script)) {
    }
    return store_search(store, script, search, error);
}
