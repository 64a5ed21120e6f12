#include "base/wording.h"
#include "cli/command.h"
#include "cli/input_files.h"
#include "cli/table.h"
#include "formats/history.h"

#include <stdio.h>

static const Option detect_options[] = {
    {"higher-is-better", 0, OPTION_FLAG, "higher_is_better", NULL,
     "The values are like throughputs"},
    {0},
};

static Json *read_series(const Invocation *invocation, const char *name, GError **error)
{
    const Json *options = invocation->options;
    g_autoptr(Json) said = json_object_new_object();
    json_merge(said, json_get(options, "query"));
    json_set_text(said, "better", json_flag(options, "higher_is_better") ? "higher" : NULL);
    g_auto(TableOptions) table = {0};
    if (!table_options_read(&table, said, error)) {
        return NULL;
    }
    g_autoptr(GPtrArray) copies = input_copies_new();
    const ImportSource source = {.path = input_file_prepare(name, copies, error), .table = &table};
    if (!source.path) {
        return NULL;
    }
    g_autoptr(GError) failure = NULL;
    Json *series = history_find_changes(&source, &failure);
    return series ? series : input_file_fail(&detect_command, invocation, name, failure, error);
}

static bool detect(Invocation *invocation, GError **error)
{
    g_autoptr(Json) output = json_object_new_object();
    Json *list = json_add_array(output, "series");
    JSON_EACH (argument, invocation->arguments) {
        g_autoptr(Json) found = read_series(invocation, json_object_get_string(argument), error);
        if (!found) {
            return false;
        }
        Json *series = json_append_object(list);
        json_set(series, "file", json_object_get(argument));
        json_merge(series, found);
    }
    invocation->output = g_steal_pointer(&output);
    return true;
}

static void print_changes(Json *output)
{
    Table *table = table_new("file|>row|commit|date|>before|>after|>change|>noise|kind|evidence");
    size_t count = 0;
    int64_t cases = 0;
    JSON_EACH (series, json_get(output, "series")) {
        cases += json_int(series, "cases");
        JSON_EACH (change, json_get(series, "changes")) {
            table_add(table, "%s%s%s", json_text(series, "file"),
                      json_text(change, "case") ? ": " : "", json_text_or(change, "case", ""));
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
    printf("%zu change%s in %" PRId64 " series.\n", count, count == 1 ? "" : "s", cases);
    JSON_EACH (series, json_get(output, "series")) {
        print_file_notes(series);
    }
}

const Command detect_command = {
    .name = "detect",
    .arguments = "FILE.csv...",
    .summary = "Find where the level changed in tables of time, commit and value",
    .examples = "  warptrend detect nightly.csv",
    .min_arguments = 1,
    .max_arguments = SIZE_MAX,
    .options = {detect_options, table_options},
    .run = detect,
    .print = print_changes,
};
