#include "cli/command.h"
#include "cli/table.h"
#include "config/config.h"
#include "notify/channel.h"
#include "notify/message.h"
#include "outbox/outbox.h"

#include <stdio.h>

enum { POLL_MS = 50, MAX_WAIT_SECONDS = 150, DEFAULT_LIMIT = 20 };

static const Option test_options[] = {
    {"config", 0, OPTION_TEXT, "config", "FILE", "Send to this file's channels, without a daemon"},
    {0},
};

static const Option list_options[] = {
    {"limit", 0, OPTION_NUMBER, "limit", "N", "How many messages (default: 20)"},
    {"undelivered", 0, OPTION_FLAG, "undelivered", NULL, "Only those that are pending or failed"},
    {0},
};

static const Option choice_options[] = {
    {"failed", 0, OPTION_FLAG, "failed", NULL, "Every message that failed"},
    {"channel", 0, OPTION_TEXT, "channel", "NAME", "Only for this channel"},
    {0},
};

static bool has_delivery(const Json *message, const char *state)
{
    JSON_EACH (delivery, json_get(message, "deliveries")) {
        if (json_text_is(delivery, "state", state)) {
            return true;
        }
    }
    return false;
}

static Json *test_through_daemon(Client *client, const char *channel, GError **error)
{
    g_autoptr(Json) request = json_object_new_object();
    json_set_text(request, "channel", channel);
    Json *message = client_post(client, request, error, "channels/test");
    const int64_t id = json_int(message, "id");
    const int64_t deadline = g_get_monotonic_time() + MAX_WAIT_SECONDS * G_TIME_SPAN_SECOND;
    while (has_delivery(message, "pending") && g_get_monotonic_time() < deadline) {
        g_usleep((gulong)POLL_MS * 1000);
        json_object_put(message);
        message = client_get(client, error, "messages/%" PRId64, id);
    }
    return message;
}

static Json *test_from_here(const char *path, const char *name, GError **error)
{
    g_autoptr(Json) config = config_load(path, error);
    const Json *channels = json_get(config, "channels");
    g_autoptr(Json) test = message_new_test();
    Json *message =
        config && outbox_check_channel(channels, name, error) ? message_accept(test, error) : NULL;
    if (!message) {
        return NULL;
    }
    message_resolve_links(message, json_text(config, "public_url"));
    Json *deliveries = json_object_new_array();
    JSON_EACH (channel, channels) {
        if (!name || json_text_is(channel, "name", name)) {
            g_autoptr(Json) reached = json_object_new_array();
            const SendOutcome outcome = channel_send(channel, message, reached, NULL);
            Json *delivery = json_append_object(deliveries);
            json_set_text(delivery, "channel", json_text(channel, "name"));
            json_set_text(delivery, "state", outcome.status == SEND_DONE ? "sent" : "failed");
            json_set_text(delivery, "problem", *outcome.problem ? outcome.problem : NULL);
        }
    }
    json_set(message, "deliveries", deliveries);
    return message;
}

static bool run_test(Invocation *invocation, GError **error)
{
    const char *path = json_text(invocation->options, "config");
    const char *channel = invocation_argument(invocation, 0);
    if (path && client_is_remote(invocation->client)) {
        return fail(error, ERROR_INPUT, "give --config or --server, not both");
    }
    invocation->output = path ? test_from_here(path, channel, error)
                              : test_through_daemon(invocation->client, channel, error);
    JSON_EACH (delivery, json_get(invocation->output, "deliveries")) {
        if (!json_text_is(delivery, "state", "sent")) {
            invocation_raise(invocation, EXIT_FAILED);
        }
    }
    return invocation->output != NULL;
}

static void print_test(Json *message)
{
    Table *table = table_new("channel|state|problem");
    JSON_EACH (delivery, json_get(message, "deliveries")) {
        table_add(table, "%s", json_text_or(delivery, "channel", ""));
        table_add(table, "%s", json_text_or(delivery, "state", ""));
        table_add(table, "%s", json_text_or(delivery, "problem", ""));
    }
    table_print(table);
}

static bool run_list(Invocation *invocation, GError **error)
{
    const double limit = json_number_or(invocation->options, "limit", DEFAULT_LIMIT);
    const char *filter = json_flag(invocation->options, "undelivered") ? "&status=undelivered" : "";
    g_autoptr(Json) channels = client_get(invocation->client, error, "channels");
    g_autoptr(Json) messages =
        channels ? client_get(invocation->client, error, "messages?limit=%g%s", limit, filter)
                 : NULL;
    if (!messages) {
        return false;
    }
    invocation->output = json_object_new_object();
    json_set(invocation->output, "channels", json_object_get(json_get(channels, "items")));
    json_set(invocation->output, "messages", json_object_get(json_get(messages, "items")));
    return true;
}

static char *join_texts(const Json *texts)
{
    GString *joined = g_string_new(NULL);
    JSON_EACH (text, texts) {
        g_string_append_printf(joined, "%s%s", joined->len ? "," : "",
                               json_object_get_string(text));
    }
    return g_string_free(joined, false);
}

static void print_channels(const Json *channels)
{
    Table *table = table_new("channel|type|>pending|>sent|>failed|projects|kinds");
    JSON_EACH (channel, channels) {
        const Json *projects = json_get(channel, "projects");
        table_add(table, "%s", json_text_or(channel, "name", ""));
        table_add(table, "%s", json_text_or(channel, "type", ""));
        table_add(table, "%" PRId64, json_int(channel, "pending"));
        table_add(table, "%" PRId64, json_int(channel, "sent"));
        table_add(table, "%" PRId64, json_int(channel, "failed"));
        table_take(table, projects ? join_texts(projects) : g_strdup("(all)"));
        table_take(table, join_texts(json_get(channel, "kinds")));
    }
    table_print(table);
}

/* `delivery` is NULL for a message that no channel wanted. */
static void add_delivery_row(Table *table, const Json *message, const Json *delivery)
{
    table_add(table, "%" PRId64, json_int(message, "id"));
    table_add(table, "%.19s", json_text_or(message, "time", ""));
    table_add(table, "%s", json_text_or(message, "title", ""));
    table_add(table, "%s", json_text_or(delivery, "channel", "(none)"));
    table_add(table, "%s",
              json_flag(delivery, "dismissed") ? "dismissed" : json_text_or(delivery, "state", ""));
    table_add(table, "%" PRId64, json_int(delivery, "attempts"));
    table_add(table, "%.19s", json_text_or(delivery, "next_attempt", ""));
    table_add(table, "%s", json_text_or(delivery, "problem", ""));
}

static void print_messages(const Json *messages)
{
    Table *table = table_new(">message|time (UTC)|title|channel|state|>attempts|next|problem");
    JSON_EACH (message, messages) {
        const Json *deliveries = json_get(message, "deliveries");
        for (size_t i = 0; i < MAX(json_length(deliveries), 1); i++) {
            add_delivery_row(table, message, json_at(deliveries, i));
        }
    }
    table_print(table);
}

static void print_list(Json *output)
{
    if (json_length(json_get(output, "channels")) > 0) {
        print_channels(json_get(output, "channels"));
    } else {
        puts("No channels: the daemon takes them from `channels` in its configuration file.");
    }
    if (json_length(json_get(output, "messages")) > 0) {
        putchar('\n');
        print_messages(json_get(output, "messages"));
    }
}

static bool post_choice(Invocation *invocation, const char *action, GError **error)
{
    const char *message = invocation_argument(invocation, 0);
    if ((message != NULL) == json_flag(invocation->options, "failed")) {
        return fail(error, ERROR_INPUT, "give either a message's number or --failed");
    }
    if (message && !g_ascii_string_to_signed(message, 10, 1, G_MAXINT64, NULL, NULL)) {
        return fail(error, ERROR_INPUT,
                    "\"%s\" is not a message's number, as `notify list` shows it", message);
    }
    g_autoptr(Json) request = json_object_new_object();
    json_copy(request, invocation->options, "channel");
    g_autofree char *path = g_build_path("/", "messages", message ? message : "", action, NULL);
    invocation->output = client_post(invocation->client, request, error, "%s", path);
    return invocation->output != NULL;
}

static bool run_resend(Invocation *invocation, GError **error)
{
    return post_choice(invocation, "resend", error);
}

static bool run_dismiss(Invocation *invocation, GError **error)
{
    return post_choice(invocation, "dismiss", error);
}

static void print_count(const Json *output, const char *fate)
{
    const int64_t count = json_int(output, "deliveries");
    printf("%" PRId64 " %s %s.\n", count, count == 1 ? "delivery" : "deliveries", fate);
}

static void print_resend(Json *output)
{
    print_count(output, "queued for the daemon");
}

static void print_dismiss(Json *output)
{
    print_count(output, "dismissed");
}

const Command notify_test_command = {
    .name = "notify test",
    .arguments = "[CHANNEL]",
    .summary = "Send a test message to one channel, or to all",
    .examples = "  warptrend notify test\n"
                "  warptrend notify test team-slack --config warptrend.yaml",
    .max_arguments = 1,
    .options = {test_options},
    .run = run_test,
    .print = print_test,
};

const Command notify_list_command = {
    .name = "notify list",
    .arguments = "",
    .summary = "Show the channels, and what became of the latest messages",
    .examples = "  warptrend notify list\n"
                "  warptrend notify list --limit 100 --json",
    .options = {list_options},
    .run = run_list,
    .print = print_list,
};

const Command notify_resend_command = {
    .name = "notify resend",
    .arguments = "[MESSAGE]",
    .summary = "Send a message again to those who have not got it",
    .examples = "  warptrend notify resend 42\n"
                "  warptrend notify resend --failed --channel mail",
    .max_arguments = 1,
    .options = {choice_options},
    .run = run_resend,
    .print = print_resend,
};

const Command notify_dismiss_command = {
    .name = "notify dismiss",
    .arguments = "[MESSAGE]",
    .summary = "Give up a message, and stop counting it as undelivered",
    .examples = "  warptrend notify dismiss 42\n"
                "  warptrend notify dismiss --failed --channel old-team",
    .max_arguments = 1,
    .options = {choice_options},
    .run = run_dismiss,
    .print = print_dismiss,
};
