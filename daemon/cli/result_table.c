#include "cli/result_table.h"

#include "cli/follow.h"
#include "cli/profile_table.h"
#include "cli/table.h"
#include "trace/results.h"

#include <stdio.h>

static bool is_on_cpu(const Json *result)
{
    return g_str_has_prefix(json_text_or(result, "method", ""), "monotonic");
}

/* Whether `other` has every param of `params`; it may have more, of its own tuning. */
static bool has_params(const Json *other, const Json *params)
{
    json_object_object_foreach (params, name, value) {
        if (!json_object_equal(value, json_get(other, name))) {
            return false;
        }
    }
    return true;
}

/* The params that all of a benchmark's results have, and so the case that this one is of. */
static Json *case_params(const Json *result, const GPtrArray *group)
{
    Json *params = json_object_new_object();
    json_object_object_foreach (json_get(result, "params"), name, value) {
        bool is_shared = true;
        for (guint i = 0; is_shared && i < group->len; i++) {
            is_shared = json_get(json_get(group->pdata[i], "params"), name) != NULL;
        }
        if (is_shared) {
            json_set(params, name, json_object_get(value));
        }
    }
    return params;
}

static void add_row(Table *table, const Json *result, double best_cpu_time)
{
    const bool is_time = json_text_is(result, "unit", "ns");
    const bool is_ok = json_text_is(result, "status", "ok");
    const double value = json_number(result, "value");
    const double low = json_number(result, "low");
    const double bandwidth = is_time ? json_number(result, "bytes") / value : NAN;
    table_take(table, params_text(json_get(result, "params")));
    table_add(table, "%s", json_text_or(result, "variant", ""));
    table_add(table, "%s",
              json_text_is(result, "metric", "time") ? "" : json_text(result, "metric"));
    table_add(table, "%s", json_text_or(result, "device", ""));
    table_take(table, is_time || isnan(value)
                          ? duration_text(value)
                          : g_strdup_printf("%.6g %s", value, json_text(result, "unit")));
    table_take(table,
               isfinite(low / value)
                   ? g_strdup_printf("%+.1f%% %+.1f%%", 100 * (low - value) / fabs(value),
                                     100 * (json_number(result, "high") - value) / fabs(value))
                   : g_strdup(""));
    table_take(table, bandwidth > 0 ? g_strdup_printf("%.1f", bandwidth) : g_strdup(""));
    table_take(table, is_ok && isfinite(best_cpu_time / value)
                          ? g_strdup_printf("%.2fx", best_cpu_time / value)
                          : g_strdup(""));
    table_add(table, "%s", json_text_or(result, is_ok ? "check" : "status", "unchecked"));
}

/* Takes the results of one case out of `rest`. */
static void add_case(Table *table, GPtrArray *rest, const Json *params)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    double best_cpu_time = INFINITY;
    for (guint i = 0; i < rest->len;) {
        const Json *result = rest->pdata[i];
        if (!has_params(json_get(result, "params"), params)) {
            i++;
            continue;
        }
        if (is_on_cpu(result) && json_text_is(result, "status", "ok")) {
            best_cpu_time = fmin(best_cpu_time, json_number(result, "value"));
        }
        g_ptr_array_add(rows, g_ptr_array_remove_index(rest, i));
    }
    for (guint i = 0; i < rows->len; i++) {
        add_row(table, rows->pdata[i], best_cpu_time);
    }
}

static void print_once(GHashTable *printed, const Json *result, const char *label, const char *text)
{
    const char *variant = json_text_or(result, "variant", "");
    if (g_hash_table_add(printed, g_strconcat(variant, "\n", text, NULL))) {
        g_autofree char *params = params_text(json_get(result, "params"));
        g_autofree char *name = g_strstrip(g_strjoin(" ", variant, params, NULL));
        printf("%s%s%s: %s\n", name, *name ? ": " : "", label, text);
    }
}

static void print_benchmark(const GPtrArray *group)
{
    printf("\n%s\n", json_text(group->pdata[0], "benchmark"));
    Table *table =
        table_new("params|variant|metric|device|>median|>95% interval|>GB/s|>vs best CPU|check");
    g_autoptr(GPtrArray) rest = g_ptr_array_copy((GPtrArray *)group, NULL, NULL);
    while (rest->len > 0) {
        g_autoptr(Json) params = case_params(rest->pdata[0], group);
        add_case(table, rest, params);
    }
    table_print(table);

    g_autoptr(GHashTable) printed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < group->len; i++) {
        const Json *result = group->pdata[i];
        /* The compiler's words are in the job's log, which has been shown. */
        if (json_text(result, "reason") && !json_text_is(result, "status", "build-failed")) {
            g_autofree char *reason = follow_trim_reason(json_text(result, "reason"));
            print_once(printed, result, json_text(result, "status"), reason);
        }
        JSON_EACH (note, json_get(result, "notes")) {
            print_once(printed, result, "note", json_object_get_string(note));
        }
    }
    for (guint i = 0; i < group->len; i++) {
        print_profile(group->pdata[i]);
    }
}

void print_results(Json *output)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    JSON_EACH (result, json_get(output, "results")) {
        const char *name = json_text(result, "benchmark");
        if (json_text_is(result, "method", PART_METHOD)) {
            continue;
        }
        GPtrArray *group = g_hash_table_lookup(by_name, name);
        if (!group) {
            group = g_ptr_array_new();
            g_ptr_array_add(groups, group);
            g_hash_table_insert(by_name, (void *)name, group);
        }
        g_ptr_array_add(group, result);
    }
    for (guint i = 0; i < groups->len; i++) {
        print_benchmark(groups->pdata[i]);
    }
}
