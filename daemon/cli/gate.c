#include "gate/gate.h"
#include "cli/requests.h"
#include "cli/side_argument.h"
#include "gate/ci_checkout.h"
#include "gate/ci_report.h"

#include <stdio.h>

static const Option gate_options[] = {
    {"base", 0, OPTION_TEXT, "base", "REF", "The branch that the change is for; CI knows it"},
    {"allow-missing", 0, OPTION_FLAG, "allow_missing", NULL, "Let the change drop or skip cases"},
    {"comment", 0, OPTION_FLAG, "comment", NULL, "In CI, post a comment and a commit status"},
    {"name", 0, OPTION_TEXT, "name", "NAME", "Keep these apart from another gate's"},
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
    json_set_flag(request, "skip_identical", !only_checks);
    if (only_checks) {
        json_set_number(request, "max_time", 0.001);
    }
    json_set(request, "a", side_from_argument(invocation, a, error));
    json_set(request, "b",
             json_get(request, "a") ? side_from_argument(invocation, b, error) : NULL);
    return json_get(request, "b") ? request_await(invocation, request, error) : NULL;
}

/* `job` is NULL outside CI, where there is a --base. */
static bool measure(Invocation *invocation, const CiJob *job, GateOutcome *outcome, GError **error)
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
    const char *given = json_text(invocation->options, "base");
    g_autofree char *base = given ? g_strdup(given) : ci_checkout_find_base(job, error);
    const GateRequest request = {
        .base = base,
        .benchmarks = invocation->arguments,
        .has_command = json_text(json_get(invocation->options, "program"), "run") != NULL,
        .allows_missing = json_flag(invocation->options, "allow_missing"),
        .compare = compare,
        .context = invocation,
    };
    invocation->output = base ? gate_run(&request, outcome, error) : NULL;
    invocation_raise(invocation, codes[*outcome]);
    return invocation->output != NULL;
}

static bool measure_and_report(Invocation *invocation, CiJob *job, GError **error)
{
    g_autoptr(CiReport) report =
        ci_report_begin(job, json_text(invocation->options, "name"), error);
    GateOutcome outcome = GATE_UNDECIDED;
    if (!report) {
        return false;
    }
    if (!ci_checkout_check_head(job, error) || !ci_checkout_check_token(job, error) ||
        !measure(invocation, job, &outcome, error)) {
        ci_report_failure(report, *error);
        return false;
    }
    return ci_report_verdict(report, invocation->output, outcome,
                             json_flag(invocation->options, "allow_missing"), error);
}

static bool gate(Invocation *invocation, GError **error)
{
    const bool comments = json_flag(invocation->options, "comment");
    GateOutcome outcome = GATE_UNDECIDED;
    if (!comments && json_text(invocation->options, "name")) {
        return fail(error, ERROR_INPUT, "--name goes with --comment");
    }
    if (!comments && json_text(invocation->options, "base")) {
        return measure(invocation, NULL, &outcome, error);
    }
    g_autoptr(CiJob) job = ci_job_find(error);
    if (!job) {
        g_prefix_error(error, comments ? "cannot comment: " : "gate needs --base REF: ");
        return false;
    }
    if (comments) {
        return measure_and_report(invocation, job, error);
    }
    return (!job->head || ci_checkout_check_head(job, error)) &&
           measure(invocation, job, &outcome, error);
}

static void print_markdown(Json *output)
{
    fputs(json_text(output, "markdown"), stdout);
}

const Command gate_command = {
    .name = "gate",
    .arguments = "[--base REF] [BENCHMARK...]",
    .summary = "Compare the working tree with the merge base, as a pull request's comment",
    .examples = "  warptrend gate --base origin/main --threshold 2% > comment.md\n"
                "  warptrend gate --comment --threshold 2%   # in a pull request's CI job",
    .max_arguments = SIZE_MAX,
    .options = {gate_options, comparing_options, measuring_options, build_options, result_options,
                directory_options},
    .run = gate,
    .print = print_markdown,
};
