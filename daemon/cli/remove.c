#include "cli/command.h"

#include <stdio.h>
#include <unistd.h>

static const Option remove_options[] = {
    {"project", 0, OPTION_TEXT, "project", "NAME", "The benchmark's project (default: default)"},
    {"yes", 'y', OPTION_FLAG, "yes", NULL, "Do not ask"},
    {"dry-run", 0, OPTION_FLAG, "dry_run", NULL, "Only show what would go"},
    {0},
};

static void append_names(GString *text, const Json *names)
{
    JSON_EACH (name, names) {
        g_string_append_printf(text, "%s%s", name_index ? ", " : "", json_object_get_string(name));
    }
}

static char *describe(const Json *plan)
{
    static const char *const kinds[][2] = {
        {"results", "result"},         {"runs", "run"},
        {"series", "series"},          {"regressions", "regression"},
        {"annotations", "annotation"}, {"predictions", "prediction"},
        {"tunings", "tuning"},
    };
    GString *text = g_string_new(json_flag(plan, "removed") ? "Removed:\n" : "This would go:\n");
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const int64_t count = json_int(plan, kinds[i][0]);
        if (count > 0) {
            g_string_append_printf(text, "  %" PRId64 " %s\n", count, kinds[i][count == 1]);
        }
    }
    JSON_EACH (name, json_get(plan, "campaigns")) {
        g_string_append_printf(text, "  the campaign %s, with its sources and builds\n",
                               json_object_get_string(name));
    }
    if (json_length(json_get(plan, "watches")) > 0) {
        g_string_append(text, "These watches stay, and go on measuring the project: ");
        append_names(text, json_get(plan, "watches"));
        g_string_append(text, ".\n");
    }
    return g_string_free(text, false);
}

static void print(Json *plan)
{
    g_autofree char *text = describe(plan);
    fputs(text, stdout);
}

/* Fills the body too. */
static char *find_route(const Invocation *invocation, Json *body, GError **error)
{
    const char *kind = invocation_argument(invocation, 0);
    const char *name = invocation_argument(invocation, 1);
    if (strcmp(kind, "benchmark") == 0) {
        json_set_text(body, "benchmark", name);
        json_copy(body, invocation->options, "project");
        return g_strdup("benchmarks/remove");
    }
    if (strcmp(kind, "project") != 0 && strcmp(kind, "run") != 0) {
        return fail_null(error, ERROR_INPUT, "remove takes run ID, benchmark NAME or project NAME");
    }
    if (json_get(invocation->options, "project")) {
        return fail_null(error, ERROR_INPUT, "--project goes only with a benchmark");
    }
    if (strcmp(kind, "project") == 0) {
        json_set_text(body, "project", name);
        return g_strdup("projects/remove");
    }
    g_autofree char *id = client_escape(name);
    return g_strdup_printf("runs/%s/remove", id);
}

static bool ask(const Json *plan, GError **error)
{
    g_autofree char *text = describe(plan);
    if (!isatty(STDIN_FILENO)) {
        return fail(error, ERROR_INPUT, "nothing was removed; --yes does it. %s", g_strchomp(text));
    }
    char answer[16] = "";
    fprintf(stderr, "%sIt cannot be undone. Remove it? [y/N] ", text);
    return (fgets(answer, sizeof answer, stdin) &&
            g_regex_match_simple("^\\s*y(es)?\\s*$", answer, G_REGEX_CASELESS, 0)) ||
           fail(error, ERROR_INPUT, "nothing was removed");
}

static bool run(Invocation *invocation, GError **error)
{
    Client *client = invocation->client;
    g_autoptr(Json) body = json_object_new_object();
    g_autofree char *route = find_route(invocation, body, error);
    if (!route) {
        return false;
    }
    client_act_as_admin(client);
    const bool is_dry_run = json_flag(invocation->options, "dry_run");
    if (!is_dry_run && !json_flag(invocation->options, "yes")) {
        g_autoptr(Json) plan = client_post(client, body, error, "%s", route);
        if (!plan || !ask(plan, error)) {
            return false;
        }
    }
    json_set_flag(body, "confirm", !is_dry_run);
    invocation->output = client_post(client, body, error, "%s", route);
    return invocation->output != NULL;
}

const Command remove_command = {
    .name = "remove",
    .arguments = "run ID | benchmark NAME | project NAME",
    .summary = "Remove a run, a benchmark or a project for good, after showing what will go",
    .examples = "  warptrend remove run 412\n"
                "  warptrend remove benchmark old_sum --project kernels --yes",
    .min_arguments = 2,
    .max_arguments = 2,
    .options = {remove_options},
    .run = run,
    .print = print,
};
