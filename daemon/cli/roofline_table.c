#include "cli/roofline_table.h"

#include "base/wording.h"
#include "cli/table.h"

#include <stdio.h>

static char *rate_text(const Json *ceilings, const char *key, const char *unit)
{
    return value_text(rint(10 * json_number(ceilings, key)) / 10, unit);
}

static void print_ceilings(const Json *item)
{
    const Json *ceilings = json_get(item, "ceilings");
    g_autofree char *memory = rate_text(ceilings, "bandwidth", "GB/s");
    g_autofree char *transfer = rate_text(ceilings, "transfer", "GB/s");
    g_autofree char *launch = duration_text(json_number(ceilings, "launch"));
    printf("Memory %s, transfer %s, launch %s\n", memory, transfer, launch);

    const Json *compute = json_get(item, "compute");
    g_autoptr(GString) rates = g_string_new(NULL);
    json_object_object_foreach (compute, kind, rate) {
        if (rate) {
            g_autofree char *text = rate_text(compute, kind, "GFLOP/s");
            g_string_append_printf(rates, "%s%s %s", rates->len ? ", " : "", kind, text);
        }
    }
    printf("Arithmetic: %s\n", rates->len ? rates->str : "not measured");
}

static void add_rows(Table *table, const Json *rows)
{
    JSON_EACH (row, rows) {
        const double intensity = json_number_or(row, "intensity", INFINITY);
        const double share = json_number(row, "share");
        table_take(table, params_text(json_get(row, "params")));
        table_add(table, "%s", json_text(row, "variant"));
        table_add(table, "%s%s", json_text_or(row, "arithmetic", ""),
                  json_flag(row, "arithmetic_assumed") ? " (assumed)" : "");
        table_add(table, intensity < 100 ? "%.3g" : "%.0f", intensity);
        table_add(table, "%.1f", json_number(row, "bandwidth"));
        table_take(table, json_get(row, "arithmetic")
                              ? g_strdup_printf("%.1f", json_number(row, "flops"))
                              : g_strdup(""));
        table_take(table, isnan(share) ? g_strdup("-") : g_strdup_printf("%.0f%%", 100 * share));
        table_add(table, "%s", json_text_or(row, "bound", "unknown"));
        table_add(table, "%s", json_text(row, "sentence"));
    }
}

void print_roofline(const Json *item)
{
    const Json *judged = json_get(item, "variants");
    const Json *unjudged = json_get(item, "unjudged");
    printf("\nRoofline on %s\n", json_text(item, "device"));
    if (json_length(judged) + json_length(unjudged) == 0) {
        puts(json_text_or(item, "missing", ""));
        return;
    }
    print_ceilings(item);
    Table *table =
        table_new("params|variant|arithmetic|>FLOP/B|>GB/s|>GFLOP/s|>share|bound|worth tuning?");
    add_rows(table, judged);
    add_rows(table, unjudged);
    table_print(table);
}
