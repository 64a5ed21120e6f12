#include "campaign/attempt_outcome.h"
#include "cli/campaign.h"
#include "cli/comparison_table.h"
#include "cli/requests.h"
#include "frontends/front_end.h"
#include "source/directory_snapshot.h"

#include <stdio.h>

static const Option try_options[] = {
    {"message", 'm', OPTION_TEXT, "job.message", "TEXT", "What you changed, and why (required)"},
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
    if (!json_text(request, "message")) {
        return fail(error, ERROR_INPUT, "say what you changed, and why: -m TEXT");
    }
    g_autoptr(Json) campaign = campaign_choose(invocation, path, error);
    Json *source = campaign ? take_snapshot(invocation, campaign,
                                            path ? path : json_text(campaign, "origin"), error)
                            : NULL;
    json_set(request, "source", source);
    json_set_text(request, "campaign", json_text(campaign, "name"));
    invocation->output = source ? request_await(invocation, request, error) : NULL;
    if (invocation->output) {
        json_copy(invocation->output, json_get(invocation->output, "attempt"), "outcome");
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
