/* `compare`, and `noise`, which compares something with itself. */
#include "base/wording.h"
#include "cli/comparison_table.h"
#include "cli/requests.h"
#include "cli/side_argument.h"
#include "cli/table.h"

#include <stdio.h>

static const Option noise_options[] = {
    {"exec", 0, OPTION_FLAG, "exec", NULL, "The argument is a shell command"},
    {0},
};

static const Option compare_options[] = {
    {"exec", 0, OPTION_FLAG, "exec", NULL, "The arguments are shell commands"},
    {"skip-identical", 0, OPTION_FLAG, "job.skip_identical", NULL,
     "Run nothing if both have identical code"},
    {0},
};

static bool add_side(Json *request, const char *key, const Invocation *invocation,
                     const char *argument, GError **error)
{
    Json *side = json_flag(invocation->options, "exec")
                     ? side_from_shell_command(invocation, argument, error)
                     : side_from_argument(invocation, argument, error);
    json_set(request, key, side);
    return side != NULL;
}

static bool compare(Invocation *invocation, GError **error)
{
    g_autoptr(Json) request = request_new(invocation, "compare", error);
    if (!request ||
        !add_side(request, "a", invocation, invocation_argument(invocation, 0), error) ||
        !add_side(request, "b", invocation, invocation_argument(invocation, 1), error) ||
        !(invocation->output = request_await(invocation, request, error))) {
        return false;
    }
    invocation_raise_for_comparison(invocation, invocation->output);
    return true;
}

static bool measure_noise(Invocation *invocation, GError **error)
{
    const char *argument = invocation_argument(invocation, 0);
    g_autoptr(Json) request = request_new(invocation, "noise", error);
    if (!request || !add_side(request, "a", invocation, argument ? argument : "sum", error) ||
        !(invocation->output = request_await(invocation, request, error))) {
        return false;
    }
    JSON_EACH (item, json_get(invocation->output, "comparisons")) {
        if (json_text(item, "failed_side")) {
            invocation_raise(invocation, exit_code_for_status(json_text(item, "verdict")));
        }
    }
    if (!json_get(invocation->output, "smallest_change")) {
        invocation_raise(invocation, EXIT_INCONCLUSIVE);
    }
    return true;
}

static char *percent_text(double fraction)
{
    return isnan(fraction) ? g_strdup("-") : g_strdup_printf("%.2f%%", 100 * fraction);
}

static void print_noise(Json *report)
{
    if (!json_get(report, "smallest_change")) {
        print_comparison(report);
        return;
    }
    Table *table = table_new("case|>median|>noise of a pair|>rounds|>smallest change seen");
    JSON_EACH (item, json_get(report, "comparisons")) {
        table_take(table, case_name(item));
        table_take(table,
                   value_text(json_number(json_get(item, "a"), "value"), json_text(item, "unit")));
        table_take(table, percent_text(json_number(item, "noise")));
        table_add(table, "%" PRId64, json_int(item, "rounds"));
        table_take(table, percent_text(json_number(item, "smallest_change")));
    }
    table_print(table);
    printf("\nIn %.0f s, %s tells a change of %.2f%% from none on every case.\n",
           json_number(report, "seconds"), json_text(report, "device"),
           100 * json_number(report, "smallest_change"));
}

const Command compare_command = {
    .name = "compare",
    .arguments = "A B",
    .summary = "Run two things in turn until it is clear which is faster",
    .examples = "Each is a FILE, DIRECTORY or BENCHMARK, with [/BENCHMARK][/VARIANT][@GITREF]; or\n"
                "CAMPAIGN:ATTEMPT.\n\n"
                "  warptrend compare old.cu new.cu\n"
                "  warptrend compare sum/tree sum/shuffle --param n=1048576\n"
                "  warptrend compare saxpy@main saxpy --threshold 2%\n"
                "  warptrend compare --exec 'gzip -1 <data' 'gzip -2 <data'",
    .min_arguments = 2,
    .max_arguments = 2,
    .options = {compare_options, comparing_options, measuring_options, build_options,
                result_options, directory_options},
    .run = compare,
    .print = print_comparison,
};

const Command noise_command = {
    .name = "noise",
    .arguments = "[BENCHMARK|FILE|DIRECTORY]",
    .summary = "Find the smallest change that this machine can see",
    .examples = "  warptrend noise ./saxpy.cu --max-time 30",
    .max_arguments = 1,
    .options = {noise_options, comparing_options, measuring_options, build_options, result_options,
                directory_options},
    .run = measure_noise,
    .print = print_noise,
};
