/* The commands that add a person's word to a campaign's log. */
#include "cli/campaign.h"

static const Option word_options[] = {
    {"message", 'm', OPTION_TEXT, "event.text", "TEXT", "Your notes"},
    {"by", 0, OPTION_TEXT, "event.author", "NAME", "Who says so (default: your user name)"},
    {0},
};

static const Option note_options[] = {
    {"attempt", 0, OPTION_NUMBER, "event.attempt", "N", "The attempt that it is about"},
    {"dead-end", 0, OPTION_FLAG, "event.dead_end", NULL, "List it among the dead ends"},
    {0},
};

static const Option extend_options[] = {
    {"attempts", 0, OPTION_NUMBER, "event.attempts", "N", "Allow so many more attempts"},
    {0},
};

/* `attempt` is NULL for an event of the whole campaign, and `key` for one without an argument. */
static bool post_event(Invocation *invocation, const char *attempt, const char *action,
                       const char *key, GError **error)
{
    g_autoptr(Json) campaign = campaign_choose(invocation, NULL, error);
    if (!campaign) {
        return false;
    }
    g_autoptr(Json) event = json_object_new_object();
    json_set_text(event, "author", g_get_user_name());
    if (key) {
        json_set_text(event, key, invocation_argument(invocation, 0));
    }
    json_merge(event, json_get(invocation->options, "event"));
    g_autofree char *escaped = attempt ? client_escape(attempt) : NULL;
    g_autofree char *path =
        attempt ? g_strjoin("/", "attempts", escaped, action, NULL) : g_strdup(action);
    invocation->output = client_post(invocation->client, event, error, "campaigns/%" PRId64 "/%s",
                                     json_int(campaign, "id"), path);
    return invocation->output != NULL;
}

static bool approve(Invocation *invocation, GError **error)
{
    return post_event(invocation, invocation_argument(invocation, 0), "approve", NULL, error);
}

static bool review(Invocation *invocation, GError **error)
{
    const char *attempt = invocation_argument(invocation, 1);
    return post_event(invocation, attempt ? attempt : "best", "review", "verdict", error);
}

static bool note(Invocation *invocation, GError **error)
{
    return post_event(invocation, NULL, "notes", "text", error);
}

static bool extend(Invocation *invocation, GError **error)
{
    return post_event(invocation, NULL, "extend", NULL, error);
}

const Command opt_approve_command = {
    .name = "opt approve",
    .arguments = "ATTEMPT",
    .summary = "Keep an attempt that was proposed as a trade-off; needs the admin token",
    .examples =
        "  WARPTREND_TOKEN=$(cat admin.token) warptrend opt approve 4 -m 'fine for inference'",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = {word_options, campaign_options},
    .run = approve,
    .print = print_campaign_standing,
};

const Command opt_review_command = {
    .name = "opt review",
    .arguments = "pass|fail [ATTEMPT]",
    .summary = "Record a review of a checkpoint, by default the best",
    .examples = "  warptrend opt review fail 3 -m 'reads past the end when n is odd'",
    .min_arguments = 1,
    .max_arguments = 2,
    .options = {word_options, campaign_options},
    .run = review,
    .print = print_campaign_standing,
};

const Command opt_note_command = {
    .name = "opt note",
    .arguments = "TEXT",
    .summary = "Add a surprise or a dead end to the log",
    .examples =
        "  warptrend opt note --dead-end 'shared memory cannot help: nothing is read twice'",
    .max_arguments = 1,
    .options = {note_options, word_options, campaign_options},
    .run = note,
    .print = print_campaign_standing,
};

const Command opt_extend_command = {
    .name = "opt extend",
    .arguments = "",
    .summary = "Let a stopped campaign go on",
    .examples = "  warptrend opt extend --attempts 5 -m 'the profile shows a new bottleneck'",
    .options = {extend_options, word_options, campaign_options},
    .run = extend,
    .print = print_campaign_standing,
};
