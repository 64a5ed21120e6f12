#include "cli/command.h"
#include "cli/table.h"

#include <stdio.h>

static const Option add_options[] = {
    {"role", 0, OPTION_TEXT, "role", "ROLE", "read (the default), submit, run or admin"},
    {0},
};

static bool add(Invocation *invocation, GError **error)
{
    g_autoptr(Json) body = json_object_new_object();
    json_set_text(body, "name", invocation_argument(invocation, 0));
    json_set_text(body, "role", json_text_or(invocation->options, "role", "read"));
    client_act_as_admin(invocation->client);
    invocation->output = client_post(invocation->client, body, error, "tokens");
    return invocation->output != NULL;
}

static void print_secret(Json *token)
{
    say("The %s token %s, which cannot be shown again:", json_text(token, "role"),
        json_text(token, "name"));
    puts(json_text(token, "token"));
}

static bool revoke_one(Invocation *invocation, GError **error)
{
    g_autofree char *name = client_escape(invocation_argument(invocation, 0));
    client_act_as_admin(invocation->client);
    invocation->output = client_post(invocation->client, NULL, error, "tokens/%s/revoke", name);
    return invocation->output != NULL;
}

static bool list(Invocation *invocation, GError **error)
{
    const char *word = invocation_argument(invocation, 0);
    if (word && strcmp(word, "list") != 0) {
        return fail(error, ERROR_INPUT, "token takes add, revoke or list");
    }
    client_act_as_admin(invocation->client);
    invocation->output = client_get(invocation->client, error, "tokens");
    return invocation->output != NULL;
}

static void print_list(Json *tokens)
{
    Table *table = table_new("name|role|created");
    JSON_EACH (token, json_get(tokens, "items")) {
        table_add(table, "%s", json_text(token, "name"));
        table_add(table, "%s", json_text(token, "role"));
        table_add(table, "%.10s", json_text(token, "created"));
    }
    table_print(table);
}

const Command token_add_command = {
    .name = "token add",
    .arguments = "NAME",
    .summary = "Make a token, and print it once",
    .examples = "  warptrend token add ci --role submit",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = {add_options},
    .run = add,
    .print = print_secret,
};

const Command token_revoke_command = {
    .name = "token revoke",
    .arguments = "NAME",
    .summary = "Make a token stop working",
    .examples = "  warptrend token revoke ci",
    .min_arguments = 1,
    .max_arguments = 1,
    .run = revoke_one,
};

const Command token_command = {
    .name = "token",
    .arguments = "[list]",
    .summary = "List the named tokens",
    .examples = "  warptrend token",
    .max_arguments = 1,
    .run = list,
    .print = print_list,
};
