#include "base/wording.h"
#include "cli/command.h"
#include "cli/table.h"
#include "formats/history.h"

#include <stdio.h>

static const Option detect_options[] = {
    {"higher-is-better", 0, OPTION_FLAG, "higher_is_better", NULL,
     "The values are like throughputs"},
    {0},
};

static Json *read_series(const char *path, GError **error)
{
    g_autoptr(GFile) file = g_file_new_for_path(path);
    g_autoptr(GError) failure = NULL;
    g_autoptr(GFileInputStream) input = g_file_read(file, NULL, &failure);
    Json *series = input ? history_find_changes(G_INPUT_STREAM(input), &failure) : NULL;
    return series ? series : fail_null(error, ERROR_INPUT, "%s: %s", path, failure->message);
}

static bool detect(Invocation *invocation, GError **error)
{
    g_autoptr(Json) output = json_object_new_object();
    Json *list = json_add_array(output, "series");
    JSON_EACH (argument, invocation->arguments) {
        g_autoptr(Json) found = read_series(json_object_get_string(argument), error);
        if (!found) {
            return false;
        }
        Json *series = json_append_object(list);
        json_set(series, "file", json_object_get(argument));
        json_merge(series, found);
        const bool higher_is_better = json_flag(invocation->options, "higher_is_better") ||
                                      json_flag(found, "higher_is_better");
        json_set_flag(series, "higher_is_better", higher_is_better);
        JSON_EACH (change, json_get(series, "changes")) {
            const bool rises = json_number(change, "after") > json_number(change, "before");
            json_set_text(change, "kind", rises != higher_is_better ? "regression" : "improvement");
        }
    }
    invocation->output = g_steal_pointer(&output);
    return true;
}

static void print_changes(Json *output)
{
    Table *table = table_new("file|>row|commit|date|>before|>after|>change|>noise|kind|evidence");
    size_t count = 0;
    JSON_EACH (series, json_get(output, "series")) {
        JSON_EACH (change, json_get(series, "changes")) {
            table_add(table, "%s", json_text(series, "file"));
            table_add(table, "%" PRId64, json_int(change, "index"));
            table_add(table, "%.12s", json_text_or(change, "commit", ""));
            table_add(table, "%.10s", json_text_or(change, "time", ""));
            table_add(table, "%.5g", json_number(change, "before"));
            table_add(table, "%.5g", json_number(change, "after"));
            table_take(table, change_text(json_number(change, "ratio")));
            table_add(table, "%.1f%%", 100 * json_number(change, "noise"));
            table_add(table, "%s%s", json_text(change, "kind"),
                      json_flag(change, "drift") ? ", drift" : "");
            table_add(table, "%s", json_flag(change, "certain") ? "certain" : "suspected");
            count++;
        }
    }
    table_print(table);
    printf("%zu change%s in %zu series.\n", count, count == 1 ? "" : "s",
           json_length(json_get(output, "series")));
}

const Command detect_command = {
    .name = "detect",
    .arguments = "FILE.csv...",
    .summary = "Find where the level changed in tables of time, commit and value",
    .examples = "  warptrend detect nightly.csv",
    .min_arguments = 1,
    .max_arguments = SIZE_MAX,
    .options = {detect_options},
    .run = detect,
    .print = print_changes,
};
