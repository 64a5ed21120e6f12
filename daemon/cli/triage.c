/* The commands that list regressions, and say what is to become of them. */
#include "base/wording.h"
#include "cli/command.h"
#include "cli/table.h"

#include <stdio.h>

static const Option list_options[] = {
    {"state", 0, OPTION_TEXT, "query.state", "S,S", "These states (default: open)"},
    {"kind", 0, OPTION_TEXT, "query.kind", "K,K", "slower, failure, machine, improvement or all"},
    {"project", 0, OPTION_TEXT, "query.project", "NAME", "Only this project"},
    {"benchmark", 0, OPTION_TEXT, "query.benchmark", "NAME", "Only this benchmark"},
    {"device", 0, OPTION_TEXT, "query.device", "NAME", "Only on this model of device"},
    {"since", 0, OPTION_TEXT, "query.since", "DATE", "Only those first seen from then on"},
    {"until", 0, OPTION_TEXT, "query.until", "DATE", "Only those first seen before then"},
    {"all", 0, OPTION_FLAG, "all", NULL, "The closed ones too"},
    {0},
};

static const Option state_options[] = {
    {"note", 'm', OPTION_TEXT, "body.note", "TEXT", "Why"},
    {0},
};

static const Option mute_options[] = {
    {"until", 0, OPTION_TEXT, "body.until", "DATE", "When its messages start again"},
    {"undo", 0, OPTION_FLAG, "undo", NULL, "Unmute it now"},
    {0},
};

static const Option exclude_options[] = {
    {"reason", 'm', OPTION_TEXT, "body.reason", "TEXT", "Why it does not count"},
    {"undo", 0, OPTION_FLAG, "undo", NULL, "Count it again"},
    {0},
};

static const Option annotate_options[] = {
    {"time", 0, OPTION_TEXT, "body.time", "DATE", "When it happened (default: now)"},
    {"benchmark", 0, OPTION_TEXT, "body.benchmark", "NAME", "Only on this benchmark's charts"},
    {0},
};

static const Option project_options[] = {
    {"project", 0, OPTION_TEXT, "body.project", "NAME", "The project (default: default)"},
    {0},
};

static bool show(Invocation *invocation, GError **error)
{
    Client *client = invocation->client;
    if (!client_catch_up(client, error)) {
        return false;
    }
    if (invocation_argument(invocation, 0)) {
        g_autofree char *id = client_escape(invocation_argument(invocation, 0));
        invocation->output = client_get(client, error, "regressions/%s", id);
        return invocation->output != NULL;
    }
    g_autoptr(Json) query = json_object_new_object();
    json_set_text(query, "state", json_flag(invocation->options, "all") ? NULL : "open");
    json_set_text(query, "kind", "slower,failure,machine");
    json_merge(query, json_get(invocation->options, "query"));
    g_autofree char *path = client_path("regressions", query);
    g_autoptr(Json) items = client_list(client, path, error);
    g_autoptr(Json) overview = items ? client_get(client, error, "overview") : NULL;
    if (overview) {
        invocation->output = json_object_new_object();
        json_set(invocation->output, "items", g_steal_pointer(&items));
        json_copy(invocation->output, overview, "alerts");
    }
    return overview != NULL;
}

static void print_regression(Json *regression)
{
    printf("#%" PRId64 " (%s) %s\n", json_int(regression, "id"), json_text(regression, "state"),
           json_text(regression, "title"));
    JSON_EACH (line, json_get(regression, "lines")) {
        puts(json_object_get_string(line));
    }
    if (json_text(regression, "command")) {
        printf("Reproduce: %s\n", json_text(regression, "command"));
    }
    putchar('\n');
    Table *table = table_new(">series|>result|case|>change|");
    JSON_EACH (finding, json_get(regression, "cases")) {
        table_add(table, "%" PRId64, json_int(finding, "series"));
        table_add(table, "%" PRId64, json_int(finding, "result"));
        table_take(table, case_name(finding));
        table_add(table, "%s", json_text_or(finding, "change", ""));
        table_add(table, "%s", json_flag(finding, "fixed") ? "fixed" : "");
    }
    table_print(table);
    putchar('\n');
    JSON_EACH (event, json_get(regression, "history")) {
        printf("%.16s %s by %s%s%s\n", json_text(event, "time"), json_text(event, "state"),
               json_text_or(event, "author", "warptrend"), json_text(event, "note") ? ": " : "",
               json_text_or(event, "note", ""));
    }
}

static void print_regressions(Json *output)
{
    if (!json_get(output, "items")) {
        print_regression(output);
        return;
    }
    Table *table = table_new(">id|since|state|commit|>cases|what");
    JSON_EACH (item, json_get(output, "items")) {
        table_add(table, "%" PRId64, json_int(item, "id"));
        table_add(table, "%.10s", json_text(item, "time"));
        table_add(table, "%s", json_text(item, "state"));
        table_add(table, "%.7s", json_text_or(item, "commit", ""));
        table_add(table, "%zu", json_length(json_get(item, "series")));
        table_add(table, "%s", json_text(item, "title"));
    }
    table_print(table);
    const Json *alerts = json_get(output, "alerts");
    printf("%" PRId64 " open. People dismissed %" PRId64 " of %" PRId64 " alerts.\n",
           json_int(alerts, "open"), json_int(alerts, "dismissed"), json_int(alerts, "alerts"));
}

static Json *new_body(const Invocation *invocation)
{
    Json *body = json_object_new_object();
    json_merge(body, json_get(invocation->options, "body"));
    return body;
}

static bool post_about(Invocation *invocation, Json *body, const char *things, const char *action,
                       GError **error)
{
    g_autofree char *id = client_escape(invocation_argument(invocation, 0));
    invocation->output =
        client_post(invocation->client, body, error, "%s/%s/%s", things, id, action);
    return invocation->output != NULL;
}

static bool set_state(Invocation *invocation, GError **error)
{
    g_autoptr(Json) body = new_body(invocation);
    json_set_text(body, "state", invocation_argument(invocation, 1));
    json_set_text(body, "author", g_get_user_name());
    return post_about(invocation, body, "regressions", "state", error);
}

static bool set_or_undo(Invocation *invocation, const char *key, const char *things,
                        const char *action, GError **error)
{
    g_autoptr(Json) body = new_body(invocation);
    if (json_flag(invocation->options, "undo") == (json_get(body, key) != NULL)) {
        return fail(error, ERROR_INPUT, "give either --%s or --undo", key);
    }
    return post_about(invocation, body, things, action, error);
}

static bool mute(Invocation *invocation, GError **error)
{
    return set_or_undo(invocation, "until", "series", "mute", error);
}

static bool exclude(Invocation *invocation, GError **error)
{
    return set_or_undo(invocation, "reason", "results", "exclude", error);
}

static bool annotate(Invocation *invocation, GError **error)
{
    g_autoptr(Json) body = new_body(invocation);
    json_set_text(body, "text", invocation_argument(invocation, 0));
    invocation->output = client_post(invocation->client, body, error, "annotations");
    return invocation->output != NULL;
}

static bool rename_benchmark(Invocation *invocation, GError **error)
{
    g_autoptr(Json) body = new_body(invocation);
    json_set_text(body, "from", invocation_argument(invocation, 0));
    json_set_text(body, "to", invocation_argument(invocation, 1));
    invocation->output = client_post(invocation->client, body, error, "benchmarks/rename");
    return invocation->output != NULL;
}

const Command regressions_command = {
    .name = "regressions",
    .arguments = "[ID]",
    .summary = "List the open regressions, or show one with its evidence",
    .examples = "  warptrend regressions\n  warptrend regressions 12",
    .max_arguments = 1,
    .options = {list_options},
    .run = show,
    .print = print_regressions,
};

const Command triage_command = {
    .name = "triage",
    .arguments = "ID STATE",
    .summary = "Mark a regression acknowledged, accepted, dismissed or fixed",
    .examples = "  warptrend triage 12 accepted -m 'the price of the bounds check'",
    .min_arguments = 2,
    .max_arguments = 2,
    .options = {state_options},
    .run = set_state,
    .print = print_regression,
};

const Command mute_command = {
    .name = "mute",
    .arguments = "SERIES",
    .summary = "Send no messages about a series until a date",
    .examples = "  warptrend mute 31 --until 2027-02-01",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = {mute_options},
    .run = mute,
};

const Command exclude_command = {
    .name = "exclude",
    .arguments = "RESULT",
    .summary = "Keep a point away from the detector",
    .examples = "  warptrend exclude 4711 --reason 'the fan had failed'",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = {exclude_options},
    .run = exclude,
};

const Command annotate_command = {
    .name = "annotate",
    .arguments = "TEXT",
    .summary = "Mark a date on a project's charts",
    .examples = "  warptrend annotate 'new power supply' --time 2027-01-09 --project kernels",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = {annotate_options, project_options},
    .run = annotate,
};

const Command rename_command = {
    .name = "rename",
    .arguments = "OLD NEW",
    .summary = "Rename a benchmark, and join its history to the new name's",
    .examples = "  warptrend rename axpy saxpy --project kernels",
    .min_arguments = 2,
    .max_arguments = 2,
    .options = {project_options},
    .run = rename_benchmark,
};
