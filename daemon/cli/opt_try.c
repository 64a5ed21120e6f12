#include "campaign/attempt_outcome.h"
#include "cli/campaign.h"
#include "cli/comparison_table.h"
#include "cli/requests.h"
#include "frontends/front_end.h"
#include "source/directory_snapshot.h"
#include "source/snapshot.h"
#include "source/tuned_line.h"

#include <stdio.h>

static const Option try_options[] = {
    {"message", 'm', OPTION_TEXT, "job.message", "TEXT", "What you changed, and why (required)"},
    {"tuning", 0, OPTION_TEXT, "tuning", "NUMBER", "Try the file with that tuning's winner"},
    {"predict", 0, OPTION_FACTOR, "job.prediction", "1.3x", "The speed-up that you expect"},
    {"tag", 0, OPTION_LIST, "job.tags", "TAG", "The kind of change, such as coalescing"},
    {"retry", 0, OPTION_FLAG, "job.retry", NULL, "This fixes the last attempt, which was broken"},
    {"again", 0, OPTION_FLAG, "job.again", NULL, "Measure source that was already tried"},
    {"keep-mixed", 0, OPTION_FLAG, "job.keep_mixed", NULL, "Keep a win overall that loses a case"},
    {"trade-off", 0, OPTION_TEXT, "job.trade_off", "EVIDENCE",
     "Propose it although its output differs"},
    {"counters", 0, OPTION_FLAG, "job.counters", NULL, "Also read the GPU's hardware counters"},
    {"sanitize", 0, OPTION_FLAG, "job.sanitize", NULL, "Also run memcheck and racecheck"},
    {"max-time", 0, OPTION_NUMBER, "job.max_time", "S", "Seconds after which to stop comparing"},
    {0},
};

static Json *take_snapshot(const Invocation *invocation, const Json *campaign, const char *path,
                           GError **error)
{
    const Json *settings = json_get(campaign, "settings");
    const Json *editable = json_get(settings, "editable");
    if (!path || !g_file_test(path, editable ? G_FILE_TEST_IS_DIR : G_FILE_TEST_IS_REGULAR)) {
        return fail_null(error, ERROR_INPUT, "%s is not here: name the %s to try",
                         path ? path : "the campaign's source", editable ? "directory" : "file");
    }
    const char *data = invocation->data_directory;
    return editable ? snapshot_directory(path, json_get(settings, "command"), editable, data, error)
                    : front_end_for_path(path)->snapshot(path, settings, data, error);
}

/* The campaign's params hold for every attempt, and would override the line. */
static bool may_add_line(const Json *tuning, const Json *campaign, GError **error)
{
    const Json *settings = json_get(campaign, "settings");
    const Json *overall = json_get(tuning, "overall");
    if (!json_text_is(tuning, "state", "done") || !overall) {
        return fail(error, ERROR_CONFLICT, "tuning %" PRId64 " has no winner for all its cases",
                    json_int(tuning, "id"));
    }
    if (json_get(settings, "editable") ||
        !json_text_is(campaign, "benchmark", json_text(tuning, "benchmark"))) {
        return fail(error, ERROR_INPUT, "tuning %" PRId64 " is of %s, and the campaign %s is not",
                    json_int(tuning, "id"), json_text(tuning, "benchmark"),
                    json_text(campaign, "name"));
    }
    json_object_object_foreach (json_get(overall, "configuration"), name, value) {
        (void)value;
        if (json_get(json_get(settings, "params"), name)) {
            return fail(error, ERROR_INPUT,
                        "the campaign fixes %s with --param, so no attempt can tune it; start one "
                        "on a file that fixes it with a `tuned` line",
                        name);
        }
    }
    return true;
}

/* Adds the tuning's line to the uploaded copy of the file. */
static bool add_winner(const Invocation *invocation, const Json *campaign, Json *request,
                       GError **error)
{
    g_autofree char *id = client_escape(json_text(invocation->options, "tuning"));
    g_autoptr(Json) tuning = client_get(invocation->client, error, "tunings/%s", id);
    if (!tuning || !may_add_line(tuning, campaign, error)) {
        return false;
    }
    const Json *overall = json_get(tuning, "overall");
    const char *main_file = json_text(json_get(request, "source"), "main");
    Json *files = json_get(json_get(request, "source"), "files");
    g_autofree char *variant =
        g_strjoin("/", json_text(tuning, "benchmark"), json_text(tuning, "variant"), NULL);
    g_autofree char *line = tuned_line_for(main_file, variant, json_get(overall, "configuration"));
    g_autoptr(GBytes) before = snapshot_contents(json_get(files, main_file));
    g_autoptr(GBytes) after = tuned_line_insert(before, variant, line);
    json_set(files, main_file,
             snapshot_encode(after, json_flag(json_get(files, main_file), "executable")));
    if (!json_text(request, "message")) {
        g_autofree char *values = params_text(json_get(overall, "configuration"));
        json_set_format(request, "message", "the winner of tuning %s: %s", id, values);
    }
    return true;
}

static ExitCode exit_code_for_attempt(const Json *output)
{
    const Json *attempt = json_get(output, "attempt");
    switch (outcome_of(attempt)) {
    case OUTCOME_IMPROVED:
        return json_flag(output, "repeated") ? EXIT_SLOWER : EXIT_DONE;
    case OUTCOME_INCONCLUSIVE:
        return EXIT_INCONCLUSIVE;
    case OUTCOME_REGRESSED:
    case OUTCOME_NO_EFFECT:
    case OUTCOME_BASELINE:
        return EXIT_SLOWER;
    case OUTCOME_WRONG:
        return json_flag(attempt, "approved") ? EXIT_SLOWER : EXIT_WRONG;
    default:
        return EXIT_FAILED;
    }
}

static bool try(Invocation *invocation, GError **error)
{
    const char *argument = invocation_argument(invocation, 0);
    g_autofree char *path = argument ? g_canonicalize_filename(argument, NULL) : NULL;
    g_autoptr(Json) request = request_new(invocation, "opt-try", error);
    const bool is_tuned = json_text(invocation->options, "tuning") != NULL;
    if (!json_text(request, "message") && !is_tuned) {
        return fail(error, ERROR_INPUT, "say what you changed, and why: -m TEXT");
    }
    g_autoptr(Json) campaign = campaign_choose(invocation, path, error);
    Json *source = campaign ? take_snapshot(invocation, campaign,
                                            path ? path : json_text(campaign, "origin"), error)
                            : NULL;
    json_set(request, "source", source);
    json_set_text(request, "campaign", json_text(campaign, "name"));
    if (!source || (is_tuned && !add_winner(invocation, campaign, request, error))) {
        return false;
    }
    invocation->output = request_await(invocation, request, error);
    if (invocation->output) {
        json_copy(invocation->output, json_get(invocation->output, "attempt"), "outcome");
        json_copy(invocation->output, invocation->options, "tuning");
        invocation_raise(invocation, exit_code_for_attempt(invocation->output));
    }
    return invocation->output != NULL;
}

static const char *advice_for(const Json *attempt)
{
    if (json_get(attempt, "trade_off")) {
        return "It is proposed as a trade-off: `warptrend opt approve` would keep it.";
    }
    if (outcome_is_broken(outcome_of(attempt))) {
        return "Not kept. Fix it and use --retry, or go back with `warptrend opt restore`.";
    }
    return json_flag(attempt, "kept") ? "Kept as a checkpoint."
                                      : "Not kept: `warptrend opt restore` goes back to the best.";
}

static void print_try(Json *output)
{
    const Json *attempt = json_get(output, "attempt");
    const bool is_repeat = json_flag(output, "repeated");
    if (is_repeat) {
        printf("This source was tried before, as attempt %" PRId64
               " (%s); --again measures it anew.\n",
               json_int(attempt, "number"), json_text(attempt, "message"));
    }
    if (json_get(attempt, "comparison")) {
        print_comparison(json_get(attempt, "comparison"));
        const bool is_explained =
            !json_get(attempt, "speedup") &&
            json_length(json_get(json_get(attempt, "comparison"), "only_a")) == 0;
        printf("\nAttempt %" PRId64 ": %s%s%s.\n", json_int(attempt, "number"),
               json_text(attempt, "outcome"), is_explained ? "" : ", ",
               is_explained ? "" : json_text_or(attempt, "reason", ""));
    }
    if (json_get(attempt, "prediction") && json_get(attempt, "speedup")) {
        printf("Predicted %.2fx, measured %.2fx.\n", json_number(attempt, "prediction"),
               json_number(attempt, "speedup"));
    }
    if (!is_repeat) {
        puts(advice_for(attempt));
    }
    if (json_get(output, "tuning") && json_flag(attempt, "kept")) {
        puts("`warptrend opt restore` writes its `tuned` line into your file.");
    }
    print_campaign_standing(json_get(output, "campaign"));
}

const Command opt_try_command = {
    .name = "opt try",
    .arguments = "-m TEXT [FILE|DIRECTORY]",
    .summary = "Check the edited source, compare it with the best so far, and log it",
    .examples = "  warptrend opt try -m 'load float4: the loads were not coalesced' --predict 1.3x",
    .max_arguments = 1,
    .options = {try_options, campaign_options},
    .run = try,
    .print = print_try,
};
