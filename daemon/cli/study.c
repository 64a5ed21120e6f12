#include "cli/command.h"
#include "cli/study_tables.h"

static const Option study_options[] = {
    {"project", 0, OPTION_TEXT, "query.project", "NAME", "The benchmark's project"},
    {"branch", 0, OPTION_TEXT, "query.branch", "NAME", "The branch (default: the main one)"},
    {"commit", 0, OPTION_TEXT, "query.commit", "SHA", "Use only this commit's results"},
    {"metric", 0, OPTION_TEXT, "query.metric", "NAME", "Another metric than time"},
    {"axis", 0, OPTION_TEXT, "query.axis", "PARAM", "The param that is the size"},
    {"dispatch", 0, OPTION_FLAG, "dispatch", NULL, "Print only the winners, as JSON"},
    {"predict", 0, OPTION_TEXT, "predict", "SIZE|never", "Record where the GPU will start to win"},
    {"regime", 0, OPTION_TEXT, "prediction.regime", "sent|resident",
     "Of the prediction (default: sent)"},
    {"note", 0, OPTION_TEXT, "prediction.note", "TEXT", "The prediction's reasoning"},
    {0},
};

static bool predict(Invocation *invocation, Json *query, const char *text, GError **error)
{
    char *end = NULL;
    const double size = g_ascii_strtod(text, &end);
    const bool is_never = strcmp(text, "never") == 0;
    if (!is_never && (*end || !(size > 0) || isinf(size))) {
        return fail(error, ERROR_INPUT, "--predict takes a size, or never");
    }
    g_autoptr(Json) body = json_object_new_object();
    json_merge(body, json_get(invocation->options, "prediction"));
    json_copy(body, query, "project");
    json_copy(body, query, "benchmark");
    json_set_number(body, "size", is_never ? NAN : size);
    invocation->output = client_post(invocation->client, body, error, "predictions");
    return invocation->output != NULL;
}

static bool study(Invocation *invocation, GError **error)
{
    g_autoptr(Json) query = json_object_new_object();
    json_merge(query, json_get(invocation->options, "query"));
    json_set_text(query, "benchmark", invocation_argument(invocation, 0));
    if (json_text(invocation->options, "predict")) {
        return predict(invocation, query, json_text(invocation->options, "predict"), error);
    }
    g_autofree char *path = client_path("study", query);
    g_autoptr(Json) found = client_get(invocation->client, error, "%s", path);
    if (found && json_flag(invocation->options, "dispatch")) {
        invocation->wants_json = true;
        invocation->output = json_object_new_object();
        json_copy(invocation->output, found, "branch");
        json_copy(invocation->output, found, "metric");
        json_copy(invocation->output, json_get(found, "portability"), "dispatch");
    } else {
        invocation->output = json_object_get(found);
    }
    return found != NULL;
}

const Command study_command = {
    .name = "study",
    .arguments = "BENCHMARK",
    .summary = "Say where the GPU pays, how near the limit each variant is, and which to ship",
    .examples = "  warptrend run ceilings sum && warptrend study sum\n"
                "  warptrend study sum --predict 1e6 --regime resident\n"
                "  warptrend study spmv --dispatch > winners.json",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = {study_options},
    .run = study,
    .print = print_study,
};
