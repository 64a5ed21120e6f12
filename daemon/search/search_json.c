#include "search/search_json.h"

#include "search/rounds.h"

static const char *const stage_names[STAGES] = {"exploring", "racing", "final", "settled"};

static void add_candidate(Json *list, const Candidate *candidate)
{
    Json *item = json_append_object(list);
    json_set_int(item, "configuration", (int64_t)candidate->configuration);
    json_set_text(item, "status", status_name(candidate->status));
    if (candidate->status != STATUS_OK) {
        json_set_text(item, "reason", candidate->reason);
        json_set_int(item, "disturbances", candidate->disturbances);
        return;
    }
    json_set_number(item, "time", candidate->time);
    if (candidate->is_running || candidate->readings->len > 0) {
        json_set_flag(item, "is_running", candidate->is_running);
        Json *readings = json_add_array(item, "readings");
        for (guint i = 0; i < candidate->readings->len; i++) {
            json_append(readings, json_new_number(g_array_index(candidate->readings, double, i)));
        }
    }
}

Json *search_to_json(const Search *search)
{
    Json *json = json_object_new_object();
    json_set(json, "space", json_object_get(search->space->description));
    json_set_number(json, "budget", search->budget);
    json_set_number(json, "threshold", search->threshold);
    json_set_number(json, "build_seconds", search->build_seconds);
    Json *cases = json_add_array(json, "cases");
    EACH (const Ladder, ladder, search->ladders) {
        Json *item = json_append_object(cases);
        json_set(item, "params", json_object_get(ladder->params));
        json_set_text(item, "stage", stage_names[ladder->stage]);
        json_set_int(item, "finalists", (int64_t)ladder->finalists);
        json_set_number(item, "seconds", ladder->seconds);
        json_set_number(item, "look_seconds", ladder->look_seconds);
        Json *candidates = json_add_array(item, "candidates");
        EACH (const Candidate, candidate, ladder->candidates) {
            add_candidate(candidates, candidate);
        }
    }
    return json;
}

static bool read_candidate(Search *search, Ladder *ladder, const Json *item)
{
    const size_t configuration = (size_t)json_int(item, "configuration");
    if (!space_allows(search->space, configuration) || ladder_find(ladder, configuration)) {
        return false;
    }
    search->is_built[space_build_of(search->space, configuration)] = true;
    Candidate *candidate = ladder_add(ladder, configuration);
    candidate->status = status_from_name(json_text(item, "status"));
    if (candidate->status != STATUS_OK) {
        candidate->reason = g_strdup(json_text(item, "reason"));
        candidate->disturbances = (int)json_int(item, "disturbances");
        return true;
    }
    candidate->time = json_number(item, "time");
    candidate->is_running = json_flag(item, "is_running");
    bool are_times = candidate->time > 0;
    JSON_EACH (value, json_get(item, "readings")) {
        const double reading = json_object_get_double(value);
        g_array_append_val(candidate->readings, reading);
        are_times &= reading > 0;
    }
    return are_times;
}

static bool has_whole_rounds(const Ladder *ladder)
{
    const size_t rounds = rounds_count(ladder);
    EACH (const Candidate, candidate, ladder->candidates) {
        if (candidate->is_running && candidate->readings->len != rounds) {
            return false;
        }
    }
    return true;
}

static bool read_ladder(Search *search, const Json *item)
{
    Ladder *ladder = ladder_new(json_get(item, "params"));
    g_ptr_array_add(search->ladders, ladder);
    ladder->stage = (Stage)find_name(stage_names, STAGES, json_text(item, "stage"), STAGES);
    ladder->finalists = (size_t)json_int(item, "finalists");
    ladder->seconds = json_number_or(item, "seconds", 0);
    ladder->look_seconds = json_number(item, "look_seconds");
    JSON_EACH (candidate, json_get(item, "candidates")) {
        if (!read_candidate(search, ladder, candidate)) {
            return false;
        }
    }
    return json_object_is_type(ladder->params, json_type_object) && ladder->stage != STAGES &&
           ladder->finalists <= ladder->candidates->len && has_whole_rounds(ladder);
}

Search *search_from_json(const Json *json, uint32_t seed, GError **error)
{
    Space *space = space_new(json_get(json, "space"), error);
    if (!space) {
        return NULL;
    }
    g_autoptr(Search) search = search_new(space, json_number(json, "threshold"), seed);
    search->budget = json_number_or(json, "budget", 0);
    search->build_seconds = json_number_or(json, "build_seconds", 0);
    JSON_EACH (item, json_get(json, "cases")) {
        if (item_index == MAX_SEARCHED_CASES || !read_ladder(search, item)) {
            return fail_null(error, ERROR_FAILED, "the search is malformed");
        }
    }
    return g_steal_pointer(&search);
}
