#include "measure/pairing.h"

#include "frontends/command/command_results.h"

static Json *distinct(const Json *units, const char *key)
{
    Json *names = json_object_new_object();
    JSON_EACH (unit, units) {
        json_set_flag(names, json_text_or(unit, key, ""), true);
    }
    return names;
}

/* Whether the name cannot be what tells the sides' units apart. */
static bool may_ignore(const Json *a_units, const Json *b_units, const char *key, bool needs_both)
{
    g_autoptr(Json) a_names = distinct(a_units, key);
    g_autoptr(Json) b_names = distinct(b_units, key);
    json_object_object_foreach (a_names, name, flag) {
        (void)flag;
        if (json_get(b_names, name)) {
            return false;
        }
    }
    const int singles =
        (json_object_object_length(a_names) == 1) + (json_object_object_length(b_names) == 1);
    return singles >= (needs_both ? 2 : 1);
}

/* Lists of units, by key, in the order of their first members. */
static Json *group(const Json *units, bool ignores_benchmark, bool ignores_variant)
{
    Json *groups = json_object_new_object();
    JSON_EACH (unit, units) {
        g_autoptr(Json) names = json_object_new_object();
        json_merge(names, unit);
        json_set_text(names, "benchmark", ignores_benchmark ? NULL : json_text(unit, "benchmark"));
        json_set_text(names, "variant", ignores_variant ? NULL : json_text(unit, "variant"));
        g_autofree char *key = entry_key(names);
        Json *members = json_get(groups, key);
        json_append(members ? members : json_add_array(groups, key), json_object_get(unit));
    }
    return groups;
}

static bool go_together(const Json *a, const Json *b, const Json *a_group, const Json *b_group)
{
    return json_length(a_group) == 1 || json_length(b_group) == 1 ||
           json_object_equal(json_get(a, "tuning"), json_get(b, "tuning"));
}

static void match_groups(Json *matched, const Json *a_group, const Json *b_group)
{
    g_autofree bool *b_is_paired = g_new0(bool, json_length(b_group));
    JSON_EACH (a, a_group) {
        bool is_paired = false;
        JSON_EACH (b, b_group) {
            if (go_together(a, b, a_group, b_group)) {
                Json *pair = json_append_object(json_get(matched, "pairs"));
                json_set(pair, "a", json_object_get(a));
                json_set(pair, "b", json_object_get(b));
                is_paired = b_is_paired[b_index] = true;
            }
        }
        if (!is_paired) {
            json_append(json_get(matched, "only_a"), json_object_get(a));
        }
    }
    JSON_EACH (b, b_group) {
        if (!b_is_paired[b_index]) {
            json_append(json_get(matched, "only_b"), json_object_get(b));
        }
    }
}

Json *pairing_match(const Json *a_units, const Json *b_units, bool may_rename)
{
    const bool ignores_benchmark = may_rename && may_ignore(a_units, b_units, "benchmark", true);
    const bool ignores_variant = may_rename && may_ignore(a_units, b_units, "variant", false);
    g_autoptr(Json) a_groups = group(a_units, ignores_benchmark, ignores_variant);
    g_autoptr(Json) b_groups = group(b_units, ignores_benchmark, ignores_variant);
    Json *matched = json_object_new_object();
    json_add_array(matched, "pairs");
    json_add_array(matched, "only_a");
    json_add_array(matched, "only_b");
    json_object_object_foreach (a_groups, a_key, a_group) {
        match_groups(matched, a_group, json_get(b_groups, a_key));
    }
    json_object_object_foreach (b_groups, b_key, b_group) {
        if (!json_get(a_groups, b_key)) {
            match_groups(matched, NULL, b_group);
        }
    }
    return matched;
}
