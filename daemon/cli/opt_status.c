#include "base/wording.h"
#include "cli/campaign.h"
#include "cli/profile_table.h"
#include "cli/table.h"

#include <stdio.h>

enum { MAX_MESSAGE = 70 };

static bool get_status(Invocation *invocation, GError **error)
{
    invocation->output = campaign_choose(invocation, NULL, error);
    return invocation->output != NULL;
}

static void print_attempts(const Json *campaign)
{
    Table *table =
        table_new(">attempt|outcome|>measured|>against|>gain|>predicted|kept|review|change");
    JSON_EACH (attempt, json_get(campaign, "attempts")) {
        if (json_flag(attempt, "superseded")) {
            continue;
        }
        table_add(table, "%" PRId64, json_int(attempt, "number"));
        table_add(table, "%s", json_text_or(attempt, "standing", json_text(attempt, "outcome")));
        const char *unit = json_text(attempt, "unit");
        table_take(table, value_text(json_number(attempt, "value"), unit));
        table_take(table, value_text(json_number(attempt, "parent_value"), unit));
        table_take(table, speedup_text(json_number(attempt, "speedup")));
        table_take(table, speedup_text(json_number(attempt, "prediction")));
        table_add(table, "%s", json_flag(attempt, "kept") ? "yes" : "");
        table_add(table, "%s", json_text_or(attempt, "review", ""));
        table_take(table, first_line(json_text(attempt, "message"), MAX_MESSAGE));
    }
    table_print(table);
}

static void print_hot_spots(const Json *spots, const char *kind)
{
    if (json_length(spots) > 0) {
        printf("\nThe best's hottest %s:\n", kind);
    }
    JSON_EACH (spot, spots) {
        printf("  %5.1f%%  %s", 100 * json_number(spot, "share"), json_text(spot, "name"));
        if (json_get(spot, "registers")) {
            printf(" (%" PRId64 " registers)", json_int(spot, "registers"));
        }
        putchar('\n');
    }
}

static void print_status(Json *campaign)
{
    print_campaign_standing(campaign);
    putchar('\n');
    print_attempts(campaign);
    print_hot_spots(json_get(json_get(campaign, "best"), "kernels"), "kernels");
    print_hot_spots(json_get(json_get(campaign, "best"), "ranges"), "ranges");
    print_findings(json_get(json_get(campaign, "best"), "findings"));
    if (json_length(json_get(campaign, "dead_ends")) > 0) {
        puts("\nDead ends:");
    }
    JSON_EACH (dead_end, json_get(campaign, "dead_ends")) {
        printf("  %s: %s\n", json_text_or(dead_end, "outcome", "noted"),
               json_text(dead_end, "text"));
    }
}

const Command opt_status_command = {
    .name = "opt status",
    .arguments = "",
    .summary = "Show the best so far, the attempts left, the hot spots and the dead ends",
    .examples = "  warptrend opt status --json",
    .options = {campaign_options},
    .run = get_status,
    .print = print_status,
};
