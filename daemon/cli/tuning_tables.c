#include "cli/tuning_tables.h"

#include "base/wording.h"
#include "cli/table.h"

#include <stdio.h>

static char *configuration_text(const Json *item)
{
    const Json *values = json_get(item, "configuration");
    return values ? params_text(values) : g_strdup("none");
}

static char *gain_text(const Json *best)
{
    const Json *standard = json_get(best, "default");
    if (standard && !json_text_is(standard, "status", "ok")) {
        return g_strdup_printf("- (%s)", json_text(standard, "status"));
    }
    if (standard &&
        json_object_equal(json_get(standard, "configuration"), json_get(best, "configuration"))) {
        return g_strdup("it is the default");
    }
    g_autofree char *gain = speedup_with_interval(best);
    if (!json_get(best, "verdict") || json_text_is(best, "verdict", "faster")) {
        return g_steal_pointer(&gain);
    }
    return g_strconcat(gain, json_get(best, "speedup_low") ? ", no clear gain" : ", unsettled",
                       NULL);
}

static void print_best(const Json *tuning)
{
    Table *table = table_new("case|best configuration|>time|over the default|>tried|>failed");
    JSON_EACH (best, json_get(tuning, "best")) {
        table_take(table, params_text(json_get(best, "case")));
        table_take(table, configuration_text(best));
        table_take(table, value_text(json_number(best, "value"), "ns"));
        table_take(table, gain_text(best));
        table_add(table, "%" PRId64, json_int(best, "tried"));
        table_add(table, "%" PRId64, json_int(best, "failed"));
    }
    table_print(table);
}

static size_t count_in_cases(const Json *tuning, const char *list)
{
    size_t count = 0;
    JSON_EACH (best, json_get(tuning, "best")) {
        count += json_length(json_get(best, list));
    }
    return count;
}

static void print_ties(const Json *tuning)
{
    puts("\nThese finalists cannot be told from the best:");
    Table *table = table_new("case|configuration|>time|>99% interval");
    JSON_EACH (best, json_get(tuning, "best")) {
        JSON_EACH (tie, json_get(best, "ties")) {
            table_take(table, params_text(json_get(best, "case")));
            table_take(table, configuration_text(tie));
            table_take(table, change_text(json_number(tie, "ratio")));
            table_take(table, interval_text(tie));
        }
    }
    table_print(table);
}

/* One that does not build fails on every case, so each reason is shown once. */
static void print_failures(const Json *tuning)
{
    enum { MAX_SHOWN = 5 };
    puts("\nThese were among the failures:");
    Table *table = table_new("case|configuration|status|reason");
    g_autoptr(GHashTable) shown = g_hash_table_new(g_str_hash, g_str_equal);
    JSON_EACH (best, json_get(tuning, "best")) {
        JSON_EACH (failure, json_get(best, "failures")) {
            const char *reason = json_text_or(failure, "reason", "");
            if (g_hash_table_size(shown) < MAX_SHOWN && g_hash_table_add(shown, (char *)reason)) {
                table_take(table, params_text(json_get(best, "case")));
                table_take(table, configuration_text(failure));
                table_add(table, "%s", json_text(failure, "status"));
                table_add(table, "%s", reason);
            }
        }
    }
    table_print(table);
}

static void print_advice(const Json *tuning)
{
    const Json *overall = json_get(tuning, "overall");
    if (json_text_is(tuning, "state", "inconclusive")) {
        puts(
            "\nThe budget ran out before the best was settled. A larger --budget goes on from here.");
    } else if (json_text_is(tuning, "state", "interrupted")) {
        puts("\nIt was interrupted. The same command goes on from here.");
    } else if (json_text_is(tuning, "state", "failed")) {
        puts("\nWhere the best is \"none\", every configuration failed or was skipped.");
    } else if (json_text_is(tuning, "state", "done") && overall) {
        const double loss = 100 * (json_number(overall, "slowdown") - 1);
        if (loss > 0) {
            printf(
                "\nOne configuration for all cases takes about %.1f%% longer than each one's best.",
                loss);
        }
        printf("\nTo keep it, make this the file's `tuned` line for the variant:\n\n    %s\n",
               json_text(overall, "line"));
    } else if (json_text_is(tuning, "state", "done")) {
        puts(
            "\nNone of these is known to work on every case. --header or --table chooses by case.");
    }
}

void print_tuning(Json *tuning)
{
    g_autofree char *standard =
        configuration_text(json_get(json_at(json_get(tuning, "best"), 0), "default"));
    printf("Tuning %" PRId64 " of %s/%s on %s: %" PRId64 " configurations, %.0f of %.0f s used.\n"
           "The default is %s.\n\n",
           json_int(tuning, "id"), json_text(tuning, "benchmark"), json_text(tuning, "variant"),
           json_text(tuning, "device"), json_int(tuning, "configurations"),
           json_number(tuning, "seconds"), json_number(tuning, "budget"), standard);
    print_best(tuning);
    if (count_in_cases(tuning, "ties") > 0) {
        print_ties(tuning);
    }
    if (count_in_cases(tuning, "failures") > 0) {
        print_failures(tuning);
    }
    print_advice(tuning);
}

void print_tunings(const Json *tunings)
{
    if (json_length(tunings) == 0) {
        puts("Nothing has been tuned yet: see `warptrend tune --help`.");
        return;
    }
    Table *table = table_new(">tuning|variant|device|state|date|best for all cases");
    JSON_EACH (tuning, tunings) {
        table_add(table, "%" PRId64, json_int(tuning, "id"));
        table_add(table, "%s/%s", json_text(tuning, "benchmark"), json_text(tuning, "variant"));
        table_add(table, "%s", json_text(tuning, "device"));
        table_add(table, "%s", json_text(tuning, "state"));
        table_add(table, "%.10s", json_text(tuning, "time"));
        table_take(table, configuration_text(json_get(tuning, "overall")));
    }
    table_print(table);
}
