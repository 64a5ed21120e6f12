#include "cli/requests.h"
#include "cli/result_table.h"

static const Option exec_options[] = {
    {"device", 0, OPTION_TEXT, "job.device", "D", "cpu or a GPU (default: GPU 0 if it uses one)"},
    {"param", 0, OPTION_LIST, "params", "n=1,2", "Run it for each value, in place of {n}"},
    {"check-only", 0, OPTION_FLAG, "job.check_only", NULL, "Build and test, and store nothing"},
    {"repeat", 0, OPTION_NUMBER, "job.repeat", "N", "Run it this often (default: 1)"},
    {"warmup", 0, OPTION_NUMBER, "job.warmup", "N", "Runs to discard first (default: 0)"},
    {"timeout", 0, OPTION_NUMBER, "job.timeout", "S", "Seconds after which it counts as hung"},
    {"wait", 0, OPTION_NUMBER, "job.wait", "S", "Seconds to wait for a busy GPU (default: 600)"},
    {"allow-busy", 0, OPTION_FLAG, "job.allow_busy", NULL, "Measure on a busy GPU, as disturbed"},
    {"timeline", 0, OPTION_TEXT, "timeline", "FILE.json.gz", "Save the trace for Perfetto"},
    {"project", 0, OPTION_TEXT, "job.project", "NAME", "The project (default: default)"},
    {0},
};

static bool exec(Invocation *invocation, GError **error)
{
    Json *words = json_get(invocation->options, "command");
    if (json_length(words) == 0) {
        return fail(error, ERROR_INPUT,
                    "give the command after --: warptrend exec NAME -- COMMAND");
    }
    if (!*invocation_argument(invocation, 0)) {
        return fail(error, ERROR_INPUT, "give it a name: warptrend exec NAME -- COMMAND");
    }
    const char *timeline = json_text(invocation->options, "timeline");
    if (timeline && json_flag(json_get(invocation->options, "job"), "check_only")) {
        return fail(error, ERROR_INPUT, "--check-only stores nothing, so there is no --timeline");
    }
    g_autoptr(Json) request = request_new(invocation, "exec", error);
    if (!request) {
        return false;
    }
    Json *command = json_add_object(request, "command");
    json_set_text(command, "name", invocation_argument(invocation, 0));
    json_set(command, "argv", json_object_get(words));
    g_autofree char *directory = g_get_current_dir();
    const bool uploads = client_is_remote(invocation->client);
    invocation->output = request_set_path(request, invocation, directory, uploads, error)
                             ? request_await(invocation, request, error)
                             : NULL;
    JSON_EACH (result, json_get(invocation->output, "results")) {
        invocation_raise(invocation, exit_code_for_status(json_text(result, "status")));
    }
    const Json *first = json_at(json_get(invocation->output, "results"), 0);
    g_autofree char *path = g_strdup_printf("results/%" PRId64 "/timeline", json_int(first, "id"));
    return invocation->output &&
           (!timeline || client_save(invocation->client, path, timeline, error));
}

const Command exec_command = {
    .name = "exec",
    .arguments = "NAME -- COMMAND...",
    .summary = "Time any program, or collect the results that it prints, and store them",
    .examples = "  warptrend exec train --trace --range step --skip 5 -- python train.py\n"
                "  warptrend exec etl --repeat 5 -- ./etl --rows 1000000\n"
                "  warptrend exec etl --param rows=1000,1000000 -- ./etl --rows {rows}\n"
                "  warptrend exec gemm --pattern 'median (?<value>\\S+) (?<unit>ms)' "
                "-- python gemm.py",
    .min_arguments = 1,
    .max_arguments = 1,
    .takes_command = true,
    .options = {exec_options, result_options},
    .run = exec,
    .print = print_results,
};
