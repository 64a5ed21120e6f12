#include "gate/gate.h"
#include "cli/requests.h"
#include "cli/side_argument.h"

#include <stdio.h>

static const Option gate_options[] = {
    {"base", 0, OPTION_TEXT, "base", "REF", "The branch that the change is for"},
    {"allow-missing", 0, OPTION_FLAG, "allow_missing", NULL, "Let the change drop or skip cases"},
    {0},
};

static Json *compare(const char *a, const char *b, bool only_checks, void *context, GError **error)
{
    const Invocation *invocation = context;
    g_autoptr(Json) request = request_new(invocation, "compare", error);
    if (!request) {
        return NULL;
    }
    json_set_flag(request, "by_name", true);
    if (only_checks) {
        json_set_number(request, "max_time", 0.001);
    }
    json_set(request, "a", side_from_argument(invocation, a, error));
    json_set(request, "b",
             json_get(request, "a") ? side_from_argument(invocation, b, error) : NULL);
    return json_get(request, "b") ? request_await(invocation, request, error) : NULL;
}

static bool gate(Invocation *invocation, GError **error)
{
    static const ExitCode codes[] = {
        [GATE_UNDECIDED] = EXIT_INCONCLUSIVE,
        [GATE_PASSED] = EXIT_DONE,
        [GATE_INCONCLUSIVE] = EXIT_INCONCLUSIVE,
        [GATE_SLOWER] = EXIT_SLOWER,
        [GATE_WRONG] = EXIT_WRONG,
        [GATE_MISSING] = EXIT_FAILED,
        [GATE_BROKEN] = EXIT_FAILED,
    };
    const GateRequest request = {
        .base = json_text(invocation->options, "base"),
        .benchmarks = invocation->arguments,
        .has_command = json_text(json_get(invocation->options, "program"), "run") != NULL,
        .allows_missing = json_flag(invocation->options, "allow_missing"),
        .compare = compare,
        .context = invocation,
    };
    if (!request.base) {
        return fail(error, ERROR_INPUT, "gate needs --base REF");
    }
    GateOutcome outcome = GATE_UNDECIDED;
    invocation->output = gate_run(&request, &outcome, error);
    invocation_raise(invocation, codes[outcome]);
    return invocation->output != NULL;
}

static void print_markdown(Json *output)
{
    fputs(json_text(output, "markdown"), stdout);
}

const Command gate_command = {
    .name = "gate",
    .arguments = "--base REF [BENCHMARK...]",
    .summary = "Compare the working tree with the merge base, as a pull request's comment",
    .examples = "  warptrend gate --base origin/main --threshold 2% > comment.md",
    .max_arguments = SIZE_MAX,
    .options = {gate_options, comparing_options, measuring_options, build_options, result_options,
                directory_options},
    .run = gate,
    .print = print_markdown,
};
