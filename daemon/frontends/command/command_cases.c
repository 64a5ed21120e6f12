#include "frontends/command/command_cases.h"

#include "frontends/command/program.h"
#include "frontends/selection.h"

static bool has_params(const CommandCase *c)
{
    return json_object_object_length(c->params) > 0;
}

bool command_cases_choose(Side *side, GError **error)
{
    Program *program = side->state;
    const MeasureRequest *whole = side->whole;
    g_autoptr(Json) axes = axes_choose(program->command, whole->settings.params, error);
    /* Before a long run. In a comparison a param may be the other side's. */
    const bool may_be_unknown = whole->allows_unknown_params || whole->goal == GOAL_COMPARE;
    if (!axes || !(may_be_unknown || selection_check_params(whole->settings.params, axes, error))) {
        return false;
    }
    json_object_object_foreach (axes, axis, values) {
        (void)values;
        if (!json_get(json_get(program->command, "axes"), axis) &&
            !axis_is_named_by_run(program->command, axis)) {
            workspace_say(side->workspace,
                          "the command has no {%s}, so it gets that param only as "
                          "$" AXIS_VARIABLE_PREFIX "%s",
                          axis, axis);
        }
    }
    json_merge(side->report->axes, axes);
    program->cases = axes_list_cases(axes, error);
    return program->cases != NULL;
}

const char *command_cases_check(const Side *side)
{
    const Program *program = side->state;
    const Failure *failure = side->report->failure;
    if (program->known_check) {
        return program->known_check;
    }
    if (side->report->difference || (failure && failure->status == STATUS_WRONG)) {
        return "failed";
    }
    return json_text(program->command, "test") && !failure ? "passed" : "unchecked";
}

static bool is_wanted(const Side *side, const CommandCase *c)
{
    EACH (const Result, result, side->whole->only) {
        if (axes_match_series(c->params, result->key)) {
            return true;
        }
    }
    return !side->whole->only || !has_params(c);
}

static Failure *failure_of_case(const Failure *failure, const Json *params)
{
    g_autofree char *name = params_text(params);
    return failure_new(failure->fault, failure->status, "%s%s%s", name, *name ? ": " : "",
                       failure->reason);
}

/* The params that a test depends on, as far as its script shows. */
static Json *tested_params(const char *script, const CommandCase *c)
{
    Json *params = json_object_new_object();
    json_object_object_foreach (c->params, axis, value) {
        if (axis_is_named_in(script, axis)) {
            json_set(params, axis, json_object_get(value));
        }
    }
    return params;
}

static bool test_each(Side *side, Failure **failure, GError **error)
{
    Program *program = side->state;
    g_autoptr(GHashTable) tested = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (CommandCase, c, program->cases) {
        g_autoptr(Json) params = tested_params(json_text(program->command, "test"), c);
        if (!is_wanted(side, c) || !g_hash_table_add(tested, g_strdup(json_print(params)))) {
            continue;
        }
        g_autofree Failure *cause = NULL;
        if (!program_test(program, c, &cause, error)) {
            return false;
        }
        if (cause) {
            *failure = failure_of_case(cause, params);
            break;
        }
    }
    return true;
}

bool command_cases_test(Side *side, GError **error)
{
    const Program *program = side->state;
    Failure *failure = NULL;
    if (!program->known_check && !test_each(side, &failure, error)) {
        return false;
    }
    if (failure && isinf(side->request->allowance)) {
        side->report->difference = json_object_new_object();
        json_set_text(side->report->difference, "reason", failure->reason);
        g_free(failure);
    } else {
        side_fail(side, failure);
    }
    return true;
}

static bool run_once(const Side *side, CommandCase *c, const Round *round, ProgramRun *run,
                     GError **error)
{
    if (!program_run(side->state, c, round->keeps_timeline, run, error)) {
        return false;
    }
    EACH (Result, result, run->results) {
        json_set_text(result_detail(result), "check",
                      result->status == STATUS_WRONG ? "failed" : command_cases_check(side));
    }
    return !run->traced || axes_label_result(run->traced, c->params, error);
}

/* Takes over `listed`. */
static void add_measurable(Side *side, CommandCase *c, Result *listed)
{
    Program *program = side->state;
    g_hash_table_insert(program->case_of_series, series_key_copy(listed->key), c);
    side_add_measurable(side, listed, NULL, NULL);
}

/* For a case that has not given its results. It has no value, and no other param. */
static bool add_stand_in(Side *side, CommandCase *c, SeriesKey key, GError **error)
{
    key.params = "{}";
    g_autoptr(Result) result = c->failure ? result_new(&key, c->failure->status, c->failure->reason)
                                          : result_new(&key, STATUS_OK, NULL);
    json_set_text(result_detail(result), "check", command_cases_check(side));
    if (!axes_label_result(result, c->params, error)) {
        return false;
    }
    add_measurable(side, c, g_steal_pointer(&result));
    return true;
}

/* With a test, a check has no need of the benchmark, which may take hours. */
static bool is_only_tested(const Side *side)
{
    const Program *program = side->state;
    return side->whole->goal == GOAL_CHECK && json_text(program->command, "test");
}

static bool list_tested(Side *side, GError **error)
{
    const Program *program = side->state;
    const SeriesKey key = {
        .benchmark = json_text(program->command, "name"),
        .metric = "time",
        .unit = "ns",
    };
    EACH (CommandCase, c, program->cases) {
        if (!add_stand_in(side, c, key, error)) {
            return false;
        }
    }
    return true;
}

/* The series of the first case that has any, if they have no params but that case's. */
static GPtrArray *find_model_series(const Side *side)
{
    const Program *program = side->state;
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    const CommandCase *first = NULL;
    EACH (const Measurable, measurable, side->measurables) {
        SeriesKey *key = measurable->listed->key;
        const CommandCase *c = g_hash_table_lookup(program->case_of_series, key);
        g_autofree char *params = params_canonical(c->params, NULL);
        if (g_strcmp0(params, key->params) != 0) {
            return NULL;
        }
        first = first ? first : c;
        if (c == first) {
            g_ptr_array_add(keys, key);
        }
    }
    return first ? g_steal_pointer(&keys) : NULL;
}

/* A case that fails names no series. Where the others' names do not tell them, the side fails. */
static bool list_failures(Side *side, GError **error)
{
    const Program *program = side->state;
    g_autoptr(GPtrArray) keys = find_model_series(side);
    EACH (CommandCase, c, program->cases) {
        if (c->failure && !keys) {
            side_fail(side, failure_of_case(c->failure, c->params));
            g_ptr_array_set_size(side->measurables, 0);
            break;
        }
        EACH (const SeriesKey, key, c->failure ? keys : NULL) {
            if (!add_stand_in(side, c, *key, error)) {
                return false;
            }
        }
    }
    return true;
}

static void report_progress(const Side *side, const CommandCase *c)
{
    if (has_params(c)) {
        g_autofree char *name = params_text(c->params);
        workspace_progress(side->workspace, "running %s %s", side->request->label, name);
    }
}

bool command_cases_list(Side *side, const Round *round, GError **error)
{
    const Program *program = side->state;
    SideReport *report = side->report;
    if (is_only_tested(side)) {
        return list_tested(side, error);
    }
    bool has_run = false;
    bool has_printed = false;
    EACH (CommandCase, c, program->cases) {
        if (!is_wanted(side, c)) {
            continue;
        }
        report_progress(side, c);
        g_auto(ProgramRun) run = {0};
        if (!run_once(side, c, round, &run, error)) {
            return false;
        }
        c->failure = g_steal_pointer(&run.failure);
        if (!report->last_run) {
            report->last_run = g_steal_pointer(&run.traced);
        }
        EACH (const Result, result, run.results) {
            has_run = true;
            has_printed |= run.results->len > 1 || strcmp(result->key->method, WALL_METHOD) != 0;
            if (selection_matches_printed(side->request->patterns, result->key)) {
                add_measurable(side, c, result_copy(result));
            }
        }
    }
    report->is_timed_by_default =
        has_run && !has_printed && !json_text_is(program->command, "results", "wall");
    if (!list_failures(side, error)) {
        return false;
    }
    if (side->measurables->len == 0 && has_run && !report->failure) {
        report->why_empty =
            failure_new(FAULT_REQUEST, STATUS_CRASHED, "no result of %s matches %s",
                        side->request->label, json_print((Json *)side->request->patterns));
    }
    return true;
}

/* Puts the results of the measurables that are this case's in their places. */
static bool run_case(Side *side, CommandCase *c, const GPtrArray *measurables, const Round *round,
                     GPtrArray *results, GError **error)
{
    const Program *program = side->state;
    g_auto(ProgramRun) run = {0};
    if (!run_once(side, c, round, &run, error)) {
        return false;
    }
    g_autoptr(GHashTable) by_key = g_hash_table_new(series_key_hash, series_key_equal);
    EACH (Result, result, run.results) {
        g_hash_table_insert(by_key, result->key, result);
    }
    const Status status = run.failure ? run.failure->status : STATUS_CRASHED;
    const char *reason =
        run.failure ? run.failure->reason : "the command printed this result only at first";
    EACH (const Measurable, measurable, measurables) {
        const SeriesKey *key = measurable->listed->key;
        if (g_hash_table_lookup(program->case_of_series, key) == c) {
            const Result *printed = g_hash_table_lookup(by_key, key);
            results->pdata[measurable_index] =
                printed ? result_copy(printed) : result_new(key, status, reason);
        }
    }
    return true;
}

GPtrArray *command_cases_run(Side *side, const GPtrArray *measurables, const Round *round,
                             GError **error)
{
    const Program *program = side->state;
    g_autoptr(GPtrArray) results = results_new();
    g_ptr_array_set_size(results, (int)measurables->len);
    EACH (const Measurable, measurable, measurables) {
        CommandCase *c = g_hash_table_lookup(program->case_of_series, measurable->listed->key);
        if (c->failure || is_only_tested(side)) {
            results->pdata[measurable_index] = result_copy(measurable->listed);
        } else if (!results->pdata[measurable_index] &&
                   !run_case(side, c, measurables, round, results, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&results);
}
