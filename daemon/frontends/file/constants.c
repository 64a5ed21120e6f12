#include "frontends/file/constants.h"

static bool want(Json *wanted, const char *name, Json *value, GError **error)
{
    const char *text = json_object_get_string(value);
    gint64 number;
    if (!g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, &number, NULL)) {
        return fail(error, ERROR_INPUT, "%s must be a whole number in digits, not \"%s\"", name,
                    text);
    }
    if (json_get(wanted, name) && json_int(wanted, name) != number) {
        return fail(error, ERROR_INPUT, "two variants are tuned to different values of %s", name);
    }
    json_set_int(wanted, name, number);
    return true;
}

static bool add_wanted(Json *wanted, const Json *variant, const Json *params, const Json *tuned,
                       bool is_searched, GError **error)
{
    const Json *line =
        json_get(json_get(tuned, json_text(variant, "benchmark")), json_text(variant, "name"));
    json_object_object_foreach (json_get(variant, "constants"), name, built) {
        (void)built;
        const Json *given = json_get(params, name);
        if (json_length(given) > 1 && !is_searched) {
            return fail(error, ERROR_INPUT,
                        "%s is a constant, and a run has one build: give it one value, or search "
                        "its values with `warptrend tune`",
                        name);
        }
        Json *value = json_length(given) == 1 ? json_at(given, 0) : json_get(line, name);
        if (value && !want(wanted, name, value, error)) {
            return false;
        }
    }
    return true;
}

Json *constants_to_change(const Json *catalog, const Json *params, const Json *tuned,
                          bool is_searched, GError **error)
{
    g_autoptr(Json) wanted = json_object_new_object();
    g_autoptr(Json) changes = json_object_new_object();
    JSON_EACH (variant, json_get(catalog, "variants")) {
        if (!add_wanted(wanted, variant, params, tuned, is_searched, error)) {
            return NULL;
        }
        json_object_object_foreach (json_get(variant, "constants"), name, built) {
            if (json_get(wanted, name) && !json_object_equal(json_get(wanted, name), built)) {
                json_copy(changes, wanted, name);
            }
        }
    }
    return g_steal_pointer(&changes);
}
