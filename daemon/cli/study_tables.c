#include "cli/study_tables.h"

#include "analysis/crossover.h"
#include "base/wording.h"
#include "cli/crossover_map.h"
#include "cli/latency_tables.h"
#include "cli/roofline_table.h"
#include "cli/table.h"

#include <stdio.h>

static void add_time(Table *table, const Json *object, const char *key)
{
    const double time = json_number(object, key);
    table_take(table, isnan(time) ? g_strdup("") : duration_text(time));
}

static void add_share(Table *table, double share)
{
    table_take(table, isnan(share) ? g_strdup("-") : g_strdup_printf("%.0f%%", 100 * share));
}

/* The columns device, params and variant. */
static void add_names(Table *table, const Json *item)
{
    table_add(table, "%s", json_text(item, "device"));
    table_take(table, params_text(json_get(item, "params")));
    table_add(table, "%s", json_text(item, "variant"));
}

static void print_prediction(const Json *prediction)
{
    g_autofree char *size = json_get(prediction, "size")
                                ? g_strdup_printf("from %.15g", json_number(prediction, "size"))
                                : g_strdup("never");
    const bool is_late = json_get(prediction, "beforehand") && !json_flag(prediction, "beforehand");
    printf("Predicted on %.10s%s, with data %s: %s. %s\n", json_text(prediction, "time"),
           is_late ? " (after a measurement)" : "", json_text(prediction, "regime"), size,
           json_text_or(prediction, "note", ""));
}

static void print_fit(const char *side, const Json *fit)
{
    g_autofree char *fixed = duration_text(json_number(fit, "fixed"));
    const bool has_bytes = json_get(fit, "per_byte") != NULL;
    if (json_get(fit, "fixed")) {
        printf("%s: %s + %.3g ns %s.\n", side, fixed,
               json_number(fit, has_bytes ? "per_byte" : "per_item"),
               has_bytes ? "a byte" : "an item");
    }
}

static void print_crossover(const Json *item, const Json *study)
{
    const bool is_sent = json_text_is(item, "regime", "sent");
    g_autofree char *params = params_text(json_get(item, "params"));
    printf("\nCrossover on %s, data %s%s%s\n", json_text(item, "device"),
           is_sent ? "sent on each call" : "resident", *params ? ", " : "", params);
    g_autoptr(GString) headings =
        g_string_new(">size|>speedup|best on CPU|>time|best on GPU|>end to end");
    for (Part part = 0; part < PARTS; part++) {
        g_string_append_printf(headings, "|>%s", part_names[part]);
    }
    Table *table = table_new(headings->str);
    JSON_EACH (row, json_get(item, "sizes")) {
        table_add(table, "%.15g", json_number(row, "size"));
        table_take(table, race_text(row));
        for (int side = 0; side < 2; side++) {
            table_add(table, "%s", json_text(json_get(row, side ? "gpu" : "cpu"), "variant"));
            add_time(table, json_get(row, side ? "gpu" : "cpu"), "time");
        }
        for (Part part = 0; part < PARTS; part++) {
            add_time(table, json_get(json_get(row, "gpu"), "parts"), part_names[part]);
        }
    }
    table_print(table);
    puts(json_text(item, "sentence"));
    print_fit("CPU", json_get(item, "cpu_fit"));
    print_fit("GPU", json_get(item, "gpu_fit"));
    if (json_get(item, "smallest_batch")) {
        printf("By these fits, the smallest batch that repays a launch is %.0f.\n",
               json_number(item, "smallest_batch"));
    }
    JSON_EACH (prediction, json_get(study, "predictions")) {
        if (json_text_is(prediction, "regime", json_text(item, "regime"))) {
            print_prediction(prediction);
        }
    }
}

static void add_cell(Table *table, const Json *cell)
{
    add_names(table, cell);
    add_time(table, cell, "time");
    table_add(table, "%s", json_text_or(cell, "runner_up", ""));
    table_take(table,
               json_get(cell, "lead") ? speedup_text(json_number(cell, "lead")) : g_strdup(""));
    table_add(table, "%s", json_flag(cell, "decided") ? "winner" : "within the noise");
}

static void add_scaling(Table *table, const Json *item)
{
    add_names(table, item);
    add_time(table, item, "time");
    table_take(table, speedup_text(json_number(item, "speedup")));
    add_share(table, json_number(item, "efficiency"));
    table_add(table, "%s", json_flag(item, "use") ? "use this" : "");
}

static void add_efficiency(Table *table, const Json *variant)
{
    bool is_first = true;
    json_object_object_foreach (json_get(variant, "efficiency"), device, share) {
        table_add(table, "%s", is_first ? json_text(variant, "variant") : "");
        if (is_first) {
            add_share(table, json_number(variant, "harmonic_mean"));
        } else {
            table_add(table, "%s", "");
        }
        table_add(table, "%s", device);
        add_share(table, share ? json_object_get_double(share) : NAN);
        is_first = false;
    }
}

static void add_trade_off(Table *table, const Json *item)
{
    table_take(table, params_text(json_get(item, "params")));
    table_add(table, "%.12s", json_text_or(item, "commit", ""));
    table_add(table, "%s", json_text_or(item, "from", ""));
    table_add(table, "%s", json_text(item, "variant"));
    table_add(table, "%s", json_text(item, "helps"));
    table_take(table, change_text(json_number(item, "helped_ratio")));
    table_add(table, "%s", json_text(item, "hurts"));
    table_take(table, change_text(json_number(item, "hurt_ratio")));
}

static void add_change(Table *table, const Json *change)
{
    add_names(table, change);
    table_add(table, "%s", json_text(change, "from"));
    table_add(table, "%.10s", json_text(change, "date"));
    table_add(table, "%.12s", json_text_or(change, "commit", ""));
}

static void add_conversion(Table *table, const Json *item)
{
    add_names(table, item);
    add_time(table, item, "conversion");
    table_add(table, "%s", json_text(item, "against"));
    table_take(table, json_get(item, "uses") ? g_strdup_printf("%.0f", json_number(item, "uses"))
                                             : g_strdup("never"));
}

static void add_twin(Table *table, const Json *item)
{
    add_names(table, item);
    table_add(table, "%s", json_text(item, "twin"));
    table_take(table, change_text(json_number(item, "ratio")));
    table_add(table, "%s", json_flag(item, "decided") ? "" : "within the noise");
}

static void add_outdated(Table *table, const Json *item)
{
    add_names(table, item);
    table_add(table, "%.10s", json_text(item, "date"));
}

static void print_list(const char *title, const char *headings, const Json *items,
                       void (*add)(Table *, const Json *))
{
    if (json_length(items) == 0) {
        return;
    }
    printf("\n%s\n", title);
    Table *table = table_new(headings);
    JSON_EACH (item, items) {
        add(table, item);
    }
    table_print(table);
}

void print_study(Json *study)
{
    if (json_get(study, "regime")) {
        print_prediction(study);
        return;
    }
    printf("From the latest tracked results %s%s. Variants are ranked by their median %s.\n",
           json_get(study, "branch") ? "on " : "that name no branch",
           json_text_or(study, "branch", ""), json_text(study, "metric"));
    print_crossover_maps(study);
    JSON_EACH (item, json_get(study, "crossover")) {
        print_crossover(item, study);
    }
    if (json_length(json_get(study, "crossover")) == 0) {
        puts("No crossover: it needs times from a CPU and a GPU at the same sizes.");
        JSON_EACH (prediction, json_get(study, "predictions")) {
            print_prediction(prediction);
        }
    }
    print_latency(study);
    JSON_EACH (item, json_get(study, "roofline")) {
        print_roofline(item);
    }
    const Json *portability = json_get(study, "portability");
    print_list("Winners", "device|params|fastest|>time|next|>lead|verdict",
               json_get(portability, "cells"), add_cell);
    print_list("How many GPUs", "device|params|fastest|>time|>against one|>efficiency|verdict",
               json_get(study, "scaling"), add_scaling);
    print_list("Efficiency against the best", "variant|>harmonic mean|device|>there",
               json_get(portability, "variants"), add_efficiency);
    print_list("Changes that help and hurt", "params|commit|from|variant|helps|>time|hurts|>time",
               json_get(portability, "trade_offs"), add_trade_off);
    print_list("Changes of winner", "device|params|winner|from|date|commit",
               json_get(portability, "winner_changes"), add_change);
    print_list("Conversions", "device|params|variant|>conversion|against|>uses to repay",
               json_get(study, "conversions"), add_conversion);
    print_list("Generic against hand-written", "device|params|variant|twin|>overhead|note",
               json_get(study, "twins"), add_twin);
    print_list("Left out as outdated", "device|params|variant|last measured",
               json_get(study, "outdated"), add_outdated);
}
