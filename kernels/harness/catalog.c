#include "harness/catalog.h"

#include "base/choices.h"
#include "harness/case.h"
#include "harness/channel.h"

#include <stdlib.h>

enum { MAX_COMBINATIONS = 10000, MAX_CONFIGURATIONS = 100000 };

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
    json_set_flag(request, "is_listed", true);
    Outcome own = {0};
    case_define(c, request, variant, &own);
    json_object_put(request);
    *skipped = own.kind == OUTCOME_SKIPPED;
    return own.kind == OUTCOME_OK || *skipped ||
           fail(outcome, own.kind, "%s: %s", benchmark, own.reason);
}

static bool may_list(const Json *axes, const char *advice, Outcome *outcome)
{
    return choices_count(axes) <= MAX_COMBINATIONS ||
           fail(outcome, OUTCOME_INVALID, "the axes make more than %d cases%s", MAX_COMBINATIONS,
                advice);
}

/* The list's length if it is not there. */
static size_t find_place(const Json *list, Json *value)
{
    size_t place = 0;
    while (place < json_length(list) && !json_object_equal(json_at(list, place), value)) {
        place++;
    }
    return place;
}

/* Takes over `item`. Values such as 1e3 and 1000 would otherwise be measured twice. */
static void append_once(Json *list, Json *item)
{
    if (find_place(list, item) < json_length(list)) {
        json_object_put(item);
    } else {
        json_append(list, item);
    }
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
    Json *axes = json_object_new_object();
    json_object_object_foreach (first->axes, name, values) {
        (void)values;
        json_copy(axes, json_get(overrides, name) ? overrides : first->axes, name);
    }
    bool is_added = may_list(axes, "", outcome);
    for (size_t i = 0; is_added && i < choices_count(axes); i++) {
        Json *params = choices_at(axes, i);
        is_added = add_case(cases, first->benchmark->benchmark, params, NULL, outcome);
        json_object_put(params);
    }
    json_object_put(axes);
    return is_added;
}

/* A variant while it is described. */
typedef struct {
    const wt_hook *hook;
    const Json *cases;
    Json *base; /* the params of a case that it does not skip */
    const Json *overrides;
    const Json *tuned; /* from its `tuned` line; may be NULL */
    bool is_searched;
} Listing;

static bool define_configuration(Case *c, const Listing *listing, const Json *of_case,
                                 const Json *configuration, Outcome *outcome)
{
    Json *params = json_object_new_object();
    json_merge(params, of_case);
    json_merge(params, configuration);
    bool skipped;
    const bool defined =
        define(c, listing->hook->benchmark, params, NULL, listing->hook->name, &skipped, outcome);
    json_object_put(params);
    return defined;
}

/* A value as the variant reads it: 256, not "256". */
static Json *read_value(const Listing *listing, const char *name, Json *value, Outcome *outcome)
{
    Json *configuration = json_object_new_object();
    json_set(configuration, name, json_object_get(value));
    Case c;
    define_configuration(&c, listing, listing->base, configuration, outcome);
    Json *read = json_object_get(json_get(c.params, name) ? json_get(c.params, name) : value);
    case_free(&c);
    json_object_put(configuration);
    return read;
}

/* The value that the file has now, as the variant reads it. */
static Json *read_default(const Listing *listing, const Case *plain, const char *name,
                          Outcome *outcome)
{
    Json *tuned = json_get(listing->tuned, name);
    const bool is_tuned = tuned && !json_get(plain->constants, name);
    return is_tuned ? read_value(listing, name, tuned, outcome)
                    : json_object_get(json_get(plain->params, name));
}

/* A constant's own value or a tuned one stands alone, unless it is searched or overridden. */
static void add_axis(Json *axes, const Listing *listing, const Case *plain, const char *name,
                     Outcome *outcome)
{
    const Json *given = json_get(listing->overrides, name);
    Json *built = json_get(plain->constants, name);
    if (built && !given && !listing->is_searched) {
        return; /* it is part of the code, so a change to it must not start a new series */
    }
    Json *values = json_add_array(axes, name);
    const bool is_preset = !given && (built || json_get(listing->tuned, name));
    if (!is_preset || listing->is_searched) {
        JSON_EACH (value, given ? given : json_get(plain->axes, name)) {
            append_once(values, read_value(listing, name, value, outcome));
        }
    }
    if (is_preset) {
        append_once(values, read_default(listing, plain, name, outcome));
    }
}

/* Whether the constraints allow it on some timed case. On the others it is skipped. */
static bool is_allowed(const Listing *listing, const Json *configuration, Outcome *outcome)
{
    bool is_ruled_out = false;
    JSON_EACH (request, listing->cases) {
        if (!json_text_is(request, "benchmark", listing->hook->benchmark) ||
            json_text(request, "label")) {
            continue;
        }
        Case c;
        define_configuration(&c, listing, json_get(request, "params"), configuration, outcome);
        is_ruled_out = c.is_ruled_out;
        case_free(&c);
        if (!is_ruled_out) {
            break;
        }
    }
    return !is_ruled_out;
}

static void add_configurations(Json *entry, const Listing *listing, const Json *axes,
                               Outcome *outcome)
{
    Json *configurations = json_add_array(entry, "configurations");
    may_list(axes, "; `warptrend tune` searches a variant's", outcome);
    for (size_t i = 0; outcome->kind == OUTCOME_OK && i < choices_count(axes); i++) {
        Json *configuration = choices_at(axes, i);
        /* One that was asked for is shown as skipped, rather than left out in silence. */
        if (is_allowed(listing, configuration, outcome) || choices_count(axes) == 1) {
            json_append(configurations, json_object_get(configuration));
        }
        json_object_put(configuration);
    }
}

/* Each keeps its place in its axis, since the search expects neighbours to be alike. */
static void add_defaults(Json *space, const Listing *listing, const Case *plain, Outcome *outcome)
{
    Json *defaults = json_add_object(space, "defaults");
    json_object_object_foreach (json_get(space, "axes"), name, values) {
        Json *value = read_default(listing, plain, name, outcome);
        const size_t place = find_place(values, value);
        json_set_int(defaults, name, place < json_length(values) ? (int64_t)place : 0);
        json_object_put(value);
    }
}

static void add_space(Json *entry, const Listing *listing, Json *axes, Outcome *outcome)
{
    json_append_object(json_add_array(entry, "configurations"));
    Json *space = json_add_object(entry, "space");
    json_set(space, "axes", json_object_get(axes));
    const size_t count = choices_count(axes);
    if (count > MAX_CONFIGURATIONS) {
        return;
    }
    char *allowed = allocate(count + 1, 1);
    for (size_t i = 0; outcome->kind == OUTCOME_OK && i < count; i++) {
        Json *configuration = choices_at(axes, i);
        allowed[i] = is_allowed(listing, configuration, outcome) ? '1' : '0';
        json_object_put(configuration);
        channel_keep_alive();
    }
    json_set_text(space, "allowed", allowed);
    free(allowed);
}

static bool add_variant(Json *reply, const Listing *listing, Outcome *outcome)
{
    const wt_hook *variant = listing->hook;
    Json *entry = json_append_object(json_get(reply, "variants"));
    json_set_text(entry, "benchmark", variant->benchmark);
    json_set_text(entry, "name", variant->name);
    json_set_flag(entry, "gpu", variant->kind == WT_HOOK_GPU_VARIANT);

    Case plain;
    define_configuration(&plain, listing, listing->base, NULL, outcome);
    json_merge(json_get(reply, "axes"), plain.axes);
    json_set_flag(entry, "takes_gpus", plain.takes_gpus);
    json_set(entry, "constants", json_object_get(plain.constants));
    Json *axes = json_object_new_object();
    Json *names = json_add_array(entry, "axes");
    json_object_object_foreach (plain.axes, name, values) {
        (void)values;
        if (!json_get(listing->base, name)) {
            json_append_text(names, name);
            add_axis(axes, listing, &plain, name, outcome);
        }
    }
    if (listing->is_searched) {
        add_space(entry, listing, axes, outcome);
        add_defaults(json_get(entry, "space"), listing, &plain, outcome);
    } else {
        add_configurations(entry, listing, axes, outcome);
    }
    json_object_put(axes);
    case_free(&plain);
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

static bool add_variants(Json *reply, const Case *first, const Json *request, Outcome *outcome)
{
    const char *benchmark = first->benchmark->benchmark;
    const Json *cases = json_get(reply, "cases");
    const wt_hook *hook;
    for (size_t i = 0; (hook = module_hook_at(i)); i++) {
        if (!hook_is_variant(hook) || strcmp(hook->benchmark, benchmark) != 0) {
            continue;
        }
        const Listing listing = {
            .hook = hook,
            .cases = cases,
            .base = find_base(cases, hook, first),
            .overrides = json_get(request, "params"),
            .tuned = json_get(json_get(json_get(request, "tuned"), benchmark), hook->name),
            .is_searched = json_flag(request, "is_searched"),
        };
        if (!add_variant(reply, &listing, outcome)) {
            return false;
        }
    }
    return true;
}

/* The reference and the cases come from one build, whatever is tuned. */
static bool has_no_constants(const Case *first, Outcome *outcome)
{
    return json_object_object_length(first->constants) == 0 ||
           fail(outcome, OUTCOME_INVALID, "%s: WT_AXIS_CONSTANT goes in a variant's WT_CONFIGURE",
                first->benchmark->benchmark);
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
            has_no_constants(&first, outcome) && add_check_cases(cases, &first, outcome) &&
            add_timed_cases(cases, &first, overrides, outcome)) {
            json_merge(axes, first.axes);
            add_variants(reply, &first, request, outcome);
        }
        case_free(&first);
    }
    return outcome->kind == OUTCOME_OK;
}
