#include "base/wording.h"
#include "cli/requests.h"
#include "cli/table.h"

#include <stdio.h>

static const Option options[] = {
    {"since", 0, OPTION_TEXT, "job.since", "REF|DATE", "The oldest commit: an id, a tag or a date"},
    {"commits", 0, OPTION_NUMBER, "job.commits", "N", "Measure at most so many (default: 100)"},
    {"device", 0, OPTION_TEXT, "job.device", "D", "cpu, an index or a UUID"},
    {0},
};

static bool backfill(Invocation *invocation, GError **error)
{
    g_autoptr(Json) request = request_new(invocation, "backfill", error);
    if (!request) {
        return false;
    }
    if (!json_get(request, "since")) {
        return fail(error, ERROR_INPUT,
                    "say how far back to go, as in --since v1.0, --since 2026-01-31 or --since "
                    "'6 months'");
    }
    json_set_text(request, "watch", invocation_argument(invocation, 0));
    invocation->output = request_await(invocation, request, error);
    return invocation->output != NULL;
}

static void print_steps(const Json *steps)
{
    Table *table = table_new(">id|commit|change|state|subject");
    JSON_EACH (step, steps) {
        table_add(table, "%" PRId64, json_int(step, "id"));
        if (json_text(step, "commit")) {
            table_add(table, "%.7s", json_text(step, "commit"));
        } else {
            table_add(table, "%.7s..%.7s", json_text(step, "last_good"),
                      json_text(step, "first_bad"));
        }
        table_add(table, "%s", json_text(step, "title"));
        table_add(table, "%s",
                  json_text_is(step, "kind", "slower") ? json_text(step, "state") : "");
        table_take(
            table,
            first_line(json_text_or(step, "subject", json_text_or(step, "why_range", "")), 60));
    }
    table_print(table);
}

static void print_backfill(Json *result)
{
    const Json *steps = json_get(result, "steps");
    printf("Measured %" PRId64 " commits to cover the %" PRId64 " from %.7s to %.7s.\n",
           json_int(result, "measured"), json_int(result, "commits"), json_text(result, "first"),
           json_text(result, "last"));
    if (json_length(steps) > 0) {
        putchar('\n');
        print_steps(steps);
        puts("\nNo alert was sent. `warptrend regressions ID` shows a step's evidence.");
    } else {
        puts("No step was found.");
    }
    JSON_EACH (range, json_get(result, "undecided")) {
        printf("Undecided: %zu series gave no clear answer in %.7s..%.7s.\n",
               json_length(json_get(range, "series")), json_text(range, "from"),
               json_text(range, "to"));
    }
    if (json_int(result, "unusable") > 0) {
        printf("%" PRId64
               " of the measured commits did not build or run; the job's log says why.\n",
               json_int(result, "unusable"));
    }
    if (json_length(json_get(result, "partial")) > 0) {
        printf("%zu series gave results for only a part of that; --json says which part.\n",
               json_length(json_get(result, "partial")));
    }
    if (json_int(result, "uncovered") > 0) {
        printf("That leaves %" PRId64 " commits at the ends of the history uncovered.\n",
               json_int(result, "uncovered"));
    }
}

const Command watch_backfill_command = {
    .name = "watch backfill",
    .arguments = "NAME",
    .summary = "Measure a watch's past commits, and mark those that changed the speed",
    .examples = "  warptrend watch backfill kernels --since v1.0\n"
                "  warptrend watch backfill kernels --since '6 months' --commits 200",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = {options},
    .run = backfill,
    .print = print_backfill,
};
