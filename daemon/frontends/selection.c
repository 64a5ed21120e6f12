#include "frontends/selection.h"

#include "base/fields.h"

#include <fnmatch.h>

/* At commas, but not at those in a Python list or tuple. */
static char **split_values(const char *text)
{
    g_autoptr(GStrvBuilder) values = g_strv_builder_new();
    const char *start = text;
    for (int depth = 0;; text++) {
        depth += (*text == '[' || *text == '(') - (*text == ']' || *text == ')');
        if (!*text || (*text == ',' && depth <= 0)) {
            g_autofree char *value = g_strndup(start, (gsize)(text - start));
            g_strv_builder_add(values, value);
            start = text + 1;
        }
        if (!*text) {
            return g_strv_builder_end(values);
        }
    }
}

Json *selection_parse_params(const Json *assignments, GError **error)
{
    g_autoptr(Json) params = json_object_new_object();
    JSON_EACH (assignment, assignments) {
        const char *text = json_object_get_string(assignment);
        g_auto(GStrv) sides = g_strsplit(text, "=", 2);
        if (!sides[0] || !*g_strstrip(sides[0]) || !sides[1] || !*sides[1]) {
            return fail_null(error, ERROR_INPUT,
                             "a param is like n=1024 or n=1024,4096, not \"%s\"", text);
        }
        Json *known = json_get(params, sides[0]);
        Json *list = known ? known : json_add_array(params, sides[0]);
        g_auto(GStrv) values = split_values(sides[1]);
        for (char **value = values; *value; value++) {
            /* 1,000,000 would otherwise be the three sizes 1, 0 and 0. */
            if (value != values && g_regex_match_simple("^0\\d\\d$", *value, 0, 0)) {
                return fail_null(error, ERROR_INPUT,
                                 "commas separate the values in %s: write a number without them",
                                 text);
            }
            json_append_text(list, g_strstrip(*value));
        }
    }
    return g_steal_pointer(&params);
}

bool selection_accept_params(Json *request, GError **error)
{
    Json *params = json_get(request, "params");
    if (!params) {
        return true;
    }
    g_autoptr(Json) lists = json_object_new_object();
    json_object_object_foreach (params, name, given) {
        Json *list = json_add_array(lists, name);
        if (!json_object_is_type(given, json_type_array)) {
            json_append(list, json_object_get(given));
        }
        JSON_EACH (value, given) {
            json_append(list, json_object_get(value));
        }
        bool is_valid = json_length(list) > 0;
        JSON_EACH (value, list) {
            is_valid &= json_is_number(value) ? isfinite(json_object_get_double(value)) != 0
                                              : json_is_text(value, MAX_NAME_LENGTH);
        }
        if (!is_valid) {
            return fail(error, ERROR_INPUT, "params.%.100s must be numbers or texts", name);
        }
    }
    json_set(request, "params", g_steal_pointer(&lists));
    return true;
}

bool selection_check_params(const Json *params, const Json *axes, GError **error)
{
    if (!params) {
        return true;
    }
    json_object_object_foreach (params, name, values) {
        (void)values;
        if (!json_get(axes, name)) {
            g_autoptr(GString) names = g_string_new(NULL);
            json_object_object_foreach (axes, axis, listed) {
                (void)listed;
                g_string_append_printf(names, "%s%s", names->len ? ", " : "", axis);
            }
            return fail(error, ERROR_INPUT, "there is no axis named %s; there are: %s", name,
                        names->len ? names->str : "none");
        }
    }
    return true;
}

static bool selection_matches(const Json *patterns, const char *name)
{
    JSON_EACH (pattern, patterns) {
        if (fnmatch(json_object_get_string(pattern), name, 0) == 0) {
            return true;
        }
    }
    return json_length(patterns) == 0;
}

bool selection_matches_printed(const Json *patterns, const SeriesKey *key)
{
    g_autofree char *both = g_strjoin("/", key->benchmark, key->variant, NULL);
    return selection_matches(patterns, both) || selection_matches(patterns, key->benchmark) ||
           (*key->variant && selection_matches(patterns, key->variant));
}

static bool has_variant_named(const Json *variants, const char *name)
{
    JSON_EACH (variant, variants) {
        if (json_text_is(variant, "name", name)) {
            return true;
        }
    }
    return false;
}

bool selection_matches_variant(const Json *patterns, const char *benchmark, const char *variant)
{
    g_autofree char *both = g_strjoin("/", benchmark, variant, NULL);
    JSON_EACH (item, patterns) {
        const char *pattern = json_object_get_string(item);
        if (fnmatch(pattern, strchr(pattern, '/') ? both : variant, 0) == 0) {
            return true;
        }
    }
    return json_length(patterns) == 0;
}

static bool names_benchmark(const Json *patterns, const Json *variants, const char *benchmark)
{
    return json_lists_text(patterns, benchmark) && !has_variant_named(variants, benchmark);
}

Json *selection_variants(const Json *catalog, bool on_gpu, const Json *patterns)
{
    const Json *variants = json_get(catalog, "variants");
    Json *chosen = json_object_new_array();
    JSON_EACH (variant, variants) {
        const char *benchmark = json_text(variant, "benchmark");
        if (json_flag(variant, "gpu") == on_gpu &&
            (selection_matches_variant(patterns, benchmark, json_text(variant, "name")) ||
             names_benchmark(patterns, variants, benchmark))) {
            json_append(chosen, json_object_get(variant));
        }
    }
    return chosen;
}

char *selection_list_names(const Json *variants)
{
    bool has_several_benchmarks = false;
    JSON_EACH (variant, variants) {
        has_several_benchmarks |=
            !json_text_is(variant, "benchmark", json_text(json_at(variants, 0), "benchmark"));
    }
    GString *names = g_string_new(NULL);
    JSON_EACH (variant, variants) {
        g_string_append(names, names->len ? ", " : "");
        if (has_several_benchmarks) {
            g_string_append_printf(names, "%s/", json_text(variant, "benchmark"));
        }
        g_string_append(names, json_text(variant, "name"));
    }
    return g_string_free(names->len ? names : g_string_append(names, "none"), false);
}
