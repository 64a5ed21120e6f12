#include "campaign/attempt_outcome.h"
#include "cli/campaign.h"
#include "cli/follow.h"
#include "cli/requests.h"
#include "cli/result_table.h"
#include "source/suite.h"

#include <stdio.h>

static const Option start_options[] = {
    {"name", 0, OPTION_TEXT, "job.name", "NAME", "The campaign's name (default: the benchmark's)"},
    {"max-attempts", 0, OPTION_NUMBER, "job.max_attempts", "N", "Stop after these (default: 10)"},
    {"patience", 0, OPTION_NUMBER, "job.patience", "N",
     "Stop after so many in a row without a gain (default: 3)"},
    {"edit", 0, OPTION_LIST, "job.editable", "PATH", "In a directory, what attempts may change"},
    {"reference", 0, OPTION_LIST, "job.reference", "V", "The variant or result that is the CPU's"},
    {"reference-run", 0, OPTION_TEXT, "job.reference_run", "COMMAND",
     "The command that measures the CPU reference"},
    {0},
};

static bool start(Invocation *invocation, GError **error)
{
    const char *argument = invocation_argument(invocation, 0);
    g_autofree char *path = g_canonicalize_filename(argument ? argument : ".", NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        g_autofree char *bundled = argument ? suite_path(argument) : NULL;
        return bundled ? fail(error, ERROR_INPUT,
                              "a campaign edits files of your own: copy the "
                              "directory of %s, and start on the copy",
                              bundled)
                       : fail(error, ERROR_INPUT, "there is no file %s", path);
    }
    g_autoptr(Json) request = request_new(invocation, "opt-start", error);
    if (!request || !request_set_path(request, invocation, path, true, error)) {
        return false;
    }
    json_set_text(request, "origin", path);
    invocation->output = request_await(invocation, request, error);
    if (invocation->output && outcome_of(invocation->output) != OUTCOME_BASELINE) {
        invocation_raise(invocation,
                         exit_code_for_status(json_text(invocation->output, "outcome")));
    }
    return invocation->output != NULL;
}

static void print_start(Json *output)
{
    if (outcome_of(output) == OUTCOME_BASELINE) {
        print_results(output);
        putchar('\n');
        print_campaign_standing(json_get(output, "campaign"));
    } else if (outcome_of(output) == OUTCOME_BUILD_FAILED) {
        puts("No campaign was started: the baseline does not build.");
    } else {
        g_autofree char *reason = follow_trim_reason(json_text_or(output, "reason", ""));
        printf("No campaign was started: %s\n", reason);
    }
}

const Command opt_start_command = {
    .name = "opt start",
    .arguments = "[FILE|DIRECTORY]",
    .summary = "Begin an optimization campaign, and store its baseline",
    .examples = "  warptrend opt start ./saxpy.cu --variant naive\n"
                "  warptrend opt start . --edit src --build make --test 'make check' --run ./bench",
    .max_arguments = 1,
    .options = {start_options, comparing_options, measuring_options, build_options, result_options,
                directory_options},
    .run = start,
    .print = print_start,
};
