#include "harness/catalog.h"

#include "harness/case.h"

#include <stdlib.h>

enum { MAX_COMBINATIONS = 10000 };

static Json *new_request(const char *benchmark, Json *params, const char *label)
{
    Json *request = json_object_new_object();
    json_set_text(request, "benchmark", benchmark);
    json_set(request, "params", json_object_get(params));
    if (label) {
        json_set_text(request, "label", label);
    }
    return request;
}

/* Defines a case. That it is skipped is no failure here. */
static bool define(Case *c, const char *benchmark, Json *params, const char *label,
                   const char *variant, bool *skipped, Outcome *outcome)
{
    Json *request = new_request(benchmark, params, label);
    Outcome own = {0};
    case_define(c, request, variant, &own);
    json_object_put(request);
    *skipped = own.kind == OUTCOME_SKIPPED;
    return own.kind == OUTCOME_OK || *skipped ||
           fail(outcome, own.kind, "%s: %s", benchmark, own.reason);
}

/* Every choice of one value for each axis, the last axis varying fastest. NULL if too many. */
static Json *combine(const Json *axes, const Json *overrides, Outcome *outcome)
{
    Json *combinations = json_object_new_array();
    json_append_object(combinations);
    json_object_object_foreach (axes, name, own_values) {
        const Json *values = json_get(overrides, name) ? json_get(overrides, name) : own_values;
        if (json_length(combinations) * json_length(values) > MAX_COMBINATIONS) {
            json_object_put(combinations);
            fail(outcome, OUTCOME_INVALID, "the axes make more than %d cases", MAX_COMBINATIONS);
            return NULL;
        }
        Json *longer = json_object_new_array();
        JSON_EACH (combination, combinations) {
            JSON_EACH (value, values) {
                Json *params = json_append_object(longer);
                json_merge(params, combination);
                json_set(params, name, json_object_get(value));
            }
        }
        json_object_put(combinations);
        combinations = longer;
    }
    return combinations;
}

/* Takes over `item`. Values such as 1e3 and 1000 would otherwise be measured twice. */
static void append_once(Json *list, Json *item)
{
    JSON_EACH (earlier, list) {
        if (json_object_equal(earlier, item)) {
            json_object_put(item);
            return;
        }
    }
    json_append(list, item);
}

static bool add_case(Json *cases, const char *benchmark, Json *params, const char *label,
                     Outcome *outcome)
{
    Case c;
    bool skipped;
    const bool defined = define(&c, benchmark, params, label, NULL, &skipped, outcome);
    if (defined && !skipped) {
        append_once(cases, new_request(benchmark, c.params, label));
    }
    case_free(&c);
    return defined;
}

/* Reads "n=0, dim=3". */
static bool parse_params(const char *text, const Json *axes, Json *params)
{
    char *copy = memcpy(allocate(strlen(text) + 1, 1), text, strlen(text) + 1);
    char *rest = NULL;
    bool parsed = true;
    for (char *word = strtok_r(copy, ", ", &rest); word && parsed;
         word = strtok_r(NULL, ", ", &rest)) {
        const char *name = strsep(&word, "=");
        parsed = word && json_get(axes, name);
        json_set_text(params, name, word);
    }
    free(copy);
    return parsed;
}

static bool add_check_cases(Json *cases, const Case *first, Outcome *outcome)
{
    const char *benchmark = first->benchmark->benchmark;
    json_object_object_foreach (first->check_cases, label, value) {
        const char *text = value ? json_object_get_string(value) : "";
        Json *params = json_object_new_object();
        const bool added =
            parse_params(text, first->axes, params)
                ? add_case(cases, benchmark, params, label, outcome)
                : fail(outcome, OUTCOME_INVALID,
                       "%s: the check case \"%s\" must be AXIS=VALUE pairs with commas between",
                       benchmark, text);
        json_object_put(params);
        if (!added) {
            return false;
        }
    }
    return true;
}

static bool add_timed_cases(Json *cases, const Case *first, const Json *overrides, Outcome *outcome)
{
    Json *combinations = combine(first->axes, overrides, outcome);
    JSON_EACH (params, combinations) {
        if (!add_case(cases, first->benchmark->benchmark, params, NULL, outcome)) {
            break;
        }
    }
    json_object_put(combinations);
    return outcome->kind == OUTCOME_OK;
}

/* Adds a tuning with its values as the variant read them: 256, not "256". */
static bool add_tuning(Json *tunings, const wt_hook *variant, const Json *base, Json *tuning,
                       Outcome *outcome)
{
    Json *params = json_object_new_object();
    json_merge(params, base);
    json_merge(params, tuning);
    Case c;
    bool skipped;
    const bool defined =
        define(&c, variant->benchmark, params, NULL, variant->name, &skipped, outcome);
    Json *parsed = json_object_new_object();
    json_object_object_foreach (tuning, name, value) {
        (void)value;
        json_copy(parsed, c.params, name);
    }
    append_once(tunings, parsed);
    case_free(&c);
    json_object_put(params);
    return defined;
}

static bool add_variant(Json *reply, const wt_hook *variant, Json *base, const Json *overrides,
                        Outcome *outcome)
{
    Json *entry = json_append_object(json_get(reply, "variants"));
    json_set_text(entry, "benchmark", variant->benchmark);
    json_set_text(entry, "name", variant->name);
    json_set_flag(entry, "gpu", variant->kind == WT_HOOK_GPU_VARIANT);
    Json *tunings = json_add_array(entry, "tunings");

    Case c;
    bool skipped;
    if (define(&c, variant->benchmark, base, NULL, variant->name, &skipped, outcome)) {
        json_merge(json_get(reply, "axes"), c.axes);
        json_object_object_foreach (base, name, value) {
            (void)value;
            json_object_object_del(c.axes, name);
        }
        Json *combinations = combine(c.axes, overrides, outcome);
        JSON_EACH (tuning, combinations) {
            if (!add_tuning(tunings, variant, base, tuning, outcome)) {
                break;
            }
        }
        json_object_put(combinations);
    }
    case_free(&c);
    return outcome->kind == OUTCOME_OK;
}

/* A case on which to learn a variant's axes: one that it skips may end before it declares them. */
static Json *find_base(const Json *cases, const wt_hook *variant, const Case *first)
{
    for (size_t i = json_length(cases); i-- > 0;) {
        Json *request = json_at(cases, i);
        if (!json_text_is(request, "benchmark", variant->benchmark)) {
            break;
        }
        Case c;
        Outcome outcome = {0};
        case_define(&c, request, variant->name, &outcome);
        case_free(&c);
        if (outcome.kind != OUTCOME_SKIPPED) {
            return json_get(request, "params");
        }
    }
    return first->params;
}

static bool add_variants(Json *reply, const Case *first, const Json *overrides, Outcome *outcome)
{
    const char *benchmark = first->benchmark->benchmark;
    const Json *cases = json_get(reply, "cases");
    const wt_hook *hook;
    for (size_t i = 0; (hook = module_hook_at(i)); i++) {
        if (hook_is_variant(hook) && strcmp(hook->benchmark, benchmark) == 0 &&
            !add_variant(reply, hook, find_base(cases, hook, first), overrides, outcome)) {
            return false;
        }
    }
    return true;
}

bool catalog_describe(Json *request, Json *reply, Outcome *outcome)
{
    const Json *overrides = json_get(request, "params");
    Json *cases = json_add_array(reply, "cases");
    Json *axes = json_add_object(reply, "axes");
    json_add_array(reply, "variants");

    const wt_hook *hook;
    for (size_t i = 0; outcome->kind == OUTCOME_OK && (hook = module_hook_at(i)); i++) {
        if (hook->kind != WT_HOOK_BENCHMARK) {
            continue;
        }
        Case first;
        bool skipped;
        if (define(&first, hook->benchmark, NULL, NULL, NULL, &skipped, outcome) &&
            add_check_cases(cases, &first, outcome) &&
            add_timed_cases(cases, &first, overrides, outcome)) {
            json_merge(axes, first.axes);
            add_variants(reply, &first, overrides, outcome);
        }
        case_free(&first);
    }
    return outcome->kind == OUTCOME_OK;
}
