#include "cli/profile_table.h"

#include "base/wording.h"
#include "cli/table.h"

#include <stdio.h>

enum { ROWS = 15, NAME_LENGTH = 70 };

static void print_group(const Json *items, const char *headings, const char *const *times)
{
    if (json_length(items) == 0) {
        return;
    }
    putchar('\n');
    Table *table = table_new(headings);
    for (size_t i = 0; i < MIN(json_length(items), ROWS); i++) {
        const Json *item = json_at(items, i);
        const char *domain = json_text(item, "domain");
        g_autofree char *name =
            first_line(json_text_or(item, "demangled", json_text(item, "name")), NAME_LENGTH);
        table_add(table, "%.1f%%", 100 * json_number(item, "share"));
        table_add(table, "%" PRId64, json_int(item, "count"));
        for (const char *const *key = times; *key; key++) {
            table_take(table, json_get(item, *key) ? duration_text(json_number(item, *key))
                                                   : g_strdup(""));
        }
        table_add(table, "%s%s%s %s", domain ? domain : "", domain ? ":" : "", name,
                  json_get(item, "grid") ? json_print(json_get(item, "grid")) : "");
    }
    table_print(table);
    if (json_length(items) > ROWS) {
        printf("… and %zu more, with --json\n", json_length(items) - ROWS);
    }
}

static void print_loop(const Json *loop)
{
    g_autofree char *mean = duration_text(json_number(loop, "mean"));
    printf("\nEach of the %" PRId64 " iterations of %s takes %s:\n", json_int(loop, "count"),
           json_text(loop, "name"), mean);
    Table *table = table_new("section|>host|>GPU");
    JSON_EACH (section, json_get(loop, "sections")) {
        table_take(table, first_line(json_text(section, "name"), NAME_LENGTH));
        table_take(table, duration_text(json_number(section, "time")));
        table_take(table, json_get(section, "gpu_time")
                              ? duration_text(json_number(section, "gpu_time"))
                              : g_strdup(""));
    }
    table_add(table, "(outside them)");
    table_take(table, duration_text(json_number(loop, "outside_sections")));
    table_add(table, "%s", "");
    table_print(table);
}

static void print_trace(const Json *result, const Json *trace)
{
    const char *const times[] = {"total",  "mean",      "median",   "min", "max",
                                 "stddev", "self_time", "gpu_time", NULL};
    const char *const fewer[] = {"total", "median", NULL};
    print_group(json_get(result, "ranges"),
                ">time|>count|>total|>mean|>median|>min|>max|>stddev|>self|>GPU|range", times);
    print_group(json_get(result, "kernels"), ">time|>count|>total|>median|kernel", fewer);
    print_group(json_get(trace, "transfers"), ">time|>count|>total|>median|transfer", fewer);
    print_group(json_get(trace, "calls"), ">time|>count|>total|>median|CUDA call", fewer);
    if (json_length(json_get(json_get(trace, "loop"), "sections")) > 0) {
        print_loop(json_get(trace, "loop"));
    }
    if (json_get(trace, "gpu_busy")) {
        printf("\nThe GPU was busy for %.0f%% of the time.\n",
               100 * json_number(trace, "gpu_busy"));
    } else if (json_length(json_get(result, "ranges")) + json_length(json_get(trace, "calls")) ==
               0) {
        puts("\nThe program used neither NVTX nor CUDA.");
    }
    JSON_EACH (problem, json_get(trace, "problems")) {
        printf("The trace is incomplete: %s.\n", json_object_get_string(problem));
    }
}

static void print_counters(const Json *counters)
{
    static const char *const shown[][2] = {
        {"l2_hit_rate", "L2 hits"},
        {"dram_throughput", "DRAM throughput"},
        {"achieved_occupancy", "occupancy"},
        {"bank_conflicts", "bank conflicts"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++) {
        if (json_get(counters, shown[i][0])) {
            printf("%s %.0f%%, ", shown[i][1], 100 * json_number(counters, shown[i][0]));
        }
    }
    printf("%.1f sectors a load, %.1f threads an instruction\n",
           json_number(counters, "sectors_per_load"), json_number(counters, "active_threads"));
}

void print_findings(const Json *findings)
{
    JSON_EACH (finding, findings) {
        printf("[%s%s] %s\n    %s\n    Fix: %s\n", json_text_or(finding, "severity", ""),
               json_flag(finding, "new") ? ", new" : "", json_text_or(finding, "issue", ""),
               json_text_or(finding, "impact", ""), json_text_or(finding, "fix", ""));
    }
}

void print_profile(const Json *result)
{
    if (json_get(result, "trace")) {
        print_trace(result, json_get(result, "trace"));
    }
    if (json_get(result, "counters") || json_length(json_get(result, "findings")) > 0) {
        g_autofree char *name = case_name(result);
        printf("\n%s:\n", name);
    }
    if (json_get(result, "counters")) {
        print_counters(json_get(result, "counters"));
    }
    print_findings(json_get(result, "findings"));
}
