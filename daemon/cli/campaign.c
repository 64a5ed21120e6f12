#include "cli/campaign.h"

#include "base/files.h"
#include "base/wording.h"

#include <stdio.h>

const Option campaign_options[] = {
    {"campaign", 'c', OPTION_TEXT, "campaign", "NAME", "The campaign (default: this directory's)"},
    {0},
};

/* Higher for a campaign that is more likely the one meant. */
static int nearness(const char *origin, const char *path)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *parent = g_path_get_dirname(origin);
    if (g_strcmp0(origin, path) == 0) {
        return 3;
    }
    if (strcmp(parent, here) == 0 || path_is_under(here, origin)) {
        return 2;
    }
    return path_is_under(origin, here);
}

static char *nearest_name(Client *client, const char *path, GError **error)
{
    g_autoptr(Json) campaigns = client_list(client, "campaigns", error);
    g_autoptr(Json) by_origin = json_object_new_object();
    int highest = 0;
    JSON_EACH (campaign, campaigns) {
        const char *origin = json_text_or(campaign, "origin", json_text(campaign, "name"));
        const int score = nearness(origin, path);
        if (score > highest) {
            json_object_put(by_origin);
            by_origin = json_object_new_object();
            highest = score;
        }
        if (score == highest &&
            json_int(campaign, "id") > json_int(json_get(by_origin, origin), "id")) {
            json_set(by_origin, origin, json_object_get(campaign));
        }
    }
    g_autoptr(GString) names = g_string_new(NULL);
    json_object_object_foreach (by_origin, origin, campaign) {
        (void)origin;
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", json_text(campaign, "name"));
    }
    if (json_object_object_length(by_origin) == 1) {
        return g_strdup(names->str);
    }
    if (campaigns && names->len) {
        fail(error, ERROR_INPUT, "choose a campaign with --campaign, or work in its directory: %s",
             names->str);
    } else if (campaigns) {
        fail(error, ERROR_NOT_FOUND, "there is no campaign yet: `warptrend opt start` begins one");
    }
    return NULL;
}

Json *campaign_choose(const Invocation *invocation, const char *path, GError **error)
{
    const char *named = json_text(invocation->options, "campaign");
    g_autofree char *name = named ? g_strdup(named) : nearest_name(invocation->client, path, error);
    g_autofree char *escaped = name ? client_escape(name) : NULL;
    return name ? client_get(invocation->client, error, "campaigns/%s", escaped) : NULL;
}

void print_campaign_standing(Json *campaign)
{
    const Json *best = json_get(campaign, "best");
    const double measured = json_number_or(campaign, "best_value", json_number(best, "value"));
    g_autofree char *value = value_text(measured, json_text(best, "unit"));
    g_autofree char *speedup = speedup_text(json_number(campaign, "speedup"));
    printf("%s: the best is ", json_text(campaign, "name"));
    if (json_int(best, "number") == 0) {
        printf("the baseline, at %s. ", value);
    } else if (!json_get(campaign, "speedup")) {
        printf("attempt %" PRId64 ", at %s. ", json_int(best, "number"), value);
    } else {
        printf("attempt %" PRId64 ", at %s, %s the baseline's speed%s. ", json_int(best, "number"),
               value, speedup,
               json_flag(campaign, "speedup_is_direct") ? ", measured directly" : "");
    }
    if (json_text_is(campaign, "state", "stopped")) {
        printf("Stopped: %s.\n", json_text(campaign, "stop_reason"));
    } else {
        printf("Attempts left: %" PRId64 "; it stops after %" PRId64 " more without a gain.\n",
               json_int(campaign, "attempts_left"),
               json_int(campaign, "patience") - json_int(campaign, "streak"));
    }
}
