#include "regressions/spread.h"

#include "regressions/testimony.h"

static Json *find_model(const Json *regression, const char *model)
{
    return json_find(json_get(regression, "devices"), "device", model);
}

static Json *add_model(Json *regression, const char *model)
{
    static const char *const members[] = {"verdict", "series", "change", "ratio", "regression",
                                          "commit",  "cases",  "why",    "job"};
    Json *device = json_append_object(json_get(regression, "devices"));
    json_set_text(device, "device", model);
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
        json_set(device, members[i], NULL);
    }
    return device;
}

/* The cases come worst first, and the fixed ones last. */
static void add_movements(Json *regression)
{
    JSON_EACH (movement, json_get(regression, "cases")) {
        const char *model = json_text(movement, "device");
        if (json_flag(movement, "certain") && !find_model(regression, model)) {
            Json *device = add_model(regression, model);
            json_set_text(device, "verdict", json_flag(movement, "fixed") ? "fixed" : "shows");
            json_copy(device, movement, "series");
            json_copy(device, movement, "ratio");
        }
    }
    JSON_EACH (movement, json_get(regression, "cases")) {
        const char *model = json_text(movement, "device");
        if (!find_model(regression, model)) {
            Json *device = add_model(regression, model);
            json_set_text(device, "verdict", "unknown");
            json_set_text(device, "why", DOUBT_UNDECIDED);
            json_copy(device, movement, "series");
            json_copy(device, movement, "ratio");
        }
    }
}

/* Of two cards of one model, one that was measured speaks, and a doubt before a clearance. */
static bool outweighs(const Testimony *testimony, const Json *known)
{
    const bool is_clear = !testimony->doubt && !testimony->elsewhere;
    return testimony->commit && !json_get(known, "series") && !json_get(known, "regression") &&
           (!is_clear || !json_get(known, "commit"));
}

static void add_testimony(Json *regression, const Testimony *testimony)
{
    Json *device = find_model(regression, testimony->model);
    if (device && !outweighs(testimony, device)) {
        return;
    }
    device = device ? device : add_model(regression, testimony->model);
    const char *otherwise = testimony->doubt ? "unknown" : "unaffected";
    json_set_text(device, "verdict", testimony->elsewhere ? "shows" : otherwise);
    json_set_id(device, "regression", testimony->elsewhere);
    json_set_text(device, "commit", testimony->commit);
    json_set(device, "cases", testimony->cases ? json_object_new_int64(testimony->cases) : NULL);
    json_set_text(device, "why", testimony->elsewhere ? NULL : testimony->doubt);
    json_set_id(device, "job", testimony->job);
}

bool spread_add(Store *store, Json *regression, GError **error)
{
    json_add_array(regression, "devices");
    add_movements(regression);
    if (!json_text_is(regression, "kind", "slower") &&
        !json_text_is(regression, "kind", "failure")) {
        return true;
    }
    return json_text(regression, "watch")
               ? testimony_of_nights(store, regression, add_testimony, error)
               : testimony_of_history(store, regression, add_testimony, error);
}
