#include "cli/latency_tables.h"

#include "analysis/latency.h"
#include "cli/table.h"

#include <stdio.h>

static void add_names(Table *table, const Json *item)
{
    table_add(table, "%.15g", json_number(item, "batch"));
    table_add(table, "%s", json_text(item, "device"));
    table_add(table, "%s", json_text(item, "variant"));
}

static void print_sweep(const Json *item)
{
    g_autofree char *params = params_text(json_get(item, "params"));
    printf("\nLatency against throughput%s%s\n", *params ? ", " : "", params);
    Table *table = table_new(">batch|device|variant|>latency|>queries/s|note");
    JSON_EACH (point, json_get(item, "points")) {
        if (json_flag(point, "fastest") || json_flag(point, "unbeaten")) {
            add_names(table, point);
            table_take(table, duration_text(json_number(point, "latency")));
            table_take(table, throughput_text(json_number(point, "throughput")));
            table_add(table, "%s", json_flag(point, "unbeaten") ? "unbeaten" : "");
        }
    }
    JSON_EACH (missing, json_get(item, "missing")) {
        add_names(table, missing);
        table_add(table, "-");
        table_add(table, "-");
        table_add(table, "%s", json_text(missing, "status"));
    }
    table_print(table);
    puts(json_text(item, "sentence"));
}

void print_latency(const Json *study)
{
    JSON_EACH (item, json_get(study, "latency")) {
        print_sweep(item);
    }
}
