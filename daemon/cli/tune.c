/* `tune`, and `tunings`, which shows what it has found. */
#include "cli/requests.h"
#include "cli/tuning_tables.h"

static const Option tune_options[] = {
    {"budget", 0, OPTION_NUMBER, "job.budget", "S", "Seconds in all (default: 60 for each case)"},
    {"restart", 0, OPTION_FLAG, "job.restart", NULL, "Begin anew, although one could resume"},
    {"device", 0, OPTION_TEXT, "job.device", "D", "cpu, an index, a UUID or ssh://HOST/0"},
    {"threshold", 0, OPTION_FRACTION, "job.threshold", "1%", "The smallest change that matters"},
    {0},
};

static const Option table_options[] = {
    {"header", 0, OPTION_TEXT, "header", "FILE", "Write the table of the best as a C header"},
    {"table", 0, OPTION_TEXT, "table", "FILE", "Write it as JSON"},
    {0},
};

static bool save_tables(const Invocation *invocation, GError **error)
{
    const int64_t id = json_int(invocation->output, "id");
    const char *header = json_text(invocation->options, "header");
    g_autofree char *route = g_strdup_printf("tunings/%" PRId64 "/table.h", id);
    if (header && !client_save(invocation->client, route, header, error)) {
        return false;
    }
    const char *file = json_text(invocation->options, "table");
    g_autoptr(Json) table =
        file ? client_get(invocation->client, error, "tunings/%" PRId64 "/table", id) : NULL;
    return !file || (table && g_file_set_contents(file, json_print(table), -1, error));
}

static void raise_for_failures(Invocation *invocation)
{
    JSON_EACH (best, json_get(invocation->output, "best")) {
        JSON_EACH (failure, json_get(best, "configuration") ? NULL : json_get(best, "failures")) {
            invocation_raise(invocation, exit_code_for_status(json_text(failure, "status")));
        }
    }
    if (invocation->exit_code == EXIT_DONE) {
        invocation_raise(invocation, EXIT_FAILED);
    }
}

static bool tune(Invocation *invocation, GError **error)
{
    g_autoptr(Json) request = request_new(invocation, "tune", error);
    if (!request ||
        !request_set_benchmark(request, invocation, invocation_argument(invocation, 0), error)) {
        return false;
    }
    invocation->output = request_await(invocation, request, error);
    if (json_text_is(invocation->output, "state", "done")) {
        return save_tables(invocation, error);
    }
    if (json_text_is(invocation->output, "state", "inconclusive")) {
        invocation_raise(invocation, EXIT_INCONCLUSIVE);
    } else if (invocation->output) {
        raise_for_failures(invocation);
    }
    return invocation->output != NULL;
}

static bool show(Invocation *invocation, GError **error)
{
    const char *argument = invocation_argument(invocation, 0);
    if (argument) {
        g_autofree char *id = client_escape(argument);
        invocation->output = client_get(invocation->client, error, "tunings/%s", id);
        return invocation->output && save_tables(invocation, error);
    }
    if (json_get(invocation->options, "header") || json_get(invocation->options, "table")) {
        return fail(error, ERROR_INPUT, "name the tuning whose table you want, by its number");
    }
    Json *items = client_list(invocation->client, "tunings", error);
    if (items) {
        invocation->output = json_object_new_object();
        json_set(invocation->output, "items", items);
    }
    return items != NULL;
}

static void print_shown(Json *output)
{
    if (json_get(output, "items")) {
        print_tunings(json_get(output, "items"));
    } else {
        print_tuning(output);
    }
}

const Command tune_command = {
    .name = "tune",
    .arguments = "FILE|BENCHMARK",
    .summary = "Search a variant's axes for its fastest configuration",
    .examples = "  warptrend tune examples/matmul.c --variant tiled --budget 30\n"
                "  warptrend tune gemm.cu --variant tensor --param n=4096 --header gemm_tuned.h",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = {tune_options, table_options, measuring_options, build_options},
    .run = tune,
    .print = print_tuning,
};

const Command tunings_command = {
    .name = "tunings",
    .arguments = "[NUMBER]",
    .summary = "List the tunings, or show one and write its table",
    .examples = "  warptrend tunings 3 --header matmul_tuned.h",
    .max_arguments = 1,
    .options = {table_options},
    .run = show,
    .print = print_shown,
};
