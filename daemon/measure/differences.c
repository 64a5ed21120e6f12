#include "measure/differences.h"

#include "base/demangle.h"
#include "trace/findings.h"

/* Without its return type and its arguments. */
static char *readable(const char *symbol)
{
    g_autofree char *name = demangle(symbol);
    char *arguments = g_str_has_suffix(name, ")") ? strrchr(name, '(') : NULL;
    if (arguments && arguments > name) {
        *arguments = '\0';
    }
    return g_strdup(name + (g_str_has_prefix(name, "void ") ? strlen("void ") : 0));
}

static void compare_kernel(Json *sentences, const char *name, const Json *a, const Json *b)
{
    static const char *const properties[][2] = {
        {"count", "launches a call"},
        {"registers", "registers"},
        {"spill_bytes", "spilled bytes"},
        {"shared_memory", "shared memory"},
        {"grid", "grid"},
        {"block", "block"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++) {
        Json *before = json_get(a, properties[i][0]);
        Json *after = json_get(b, properties[i][0]);
        if (before && after && strcmp(json_print(before), json_print(after)) != 0) {
            json_append_format(sentences, "%s: %s went from %s to %s", name, properties[i][1],
                               json_print(before), json_print(after));
        }
    }
}

/* Both are objects of kernels by name. */
static void compare_kernels(Json *sentences, const Json *a, const Json *b, const char *verb)
{
    if (!a || !b) {
        return;
    }
    json_object_object_foreach (a, a_name, a_kernel) {
        g_autofree char *name = readable(a_name);
        if (json_get(b, a_name)) {
            compare_kernel(sentences, name, a_kernel, json_get(b, a_name));
        } else {
            json_append_format(sentences, "%s is no longer %s", name, verb);
        }
    }
    json_object_object_foreach (b, b_name, b_kernel) {
        (void)b_kernel;
        if (!json_get(a, b_name)) {
            g_autofree char *name = readable(b_name);
            json_append_format(sentences, "%s is newly %s", name, verb);
        }
    }
}

/* A kernel that is launched in several shapes keeps its longest, with the count of them all. */
static Json *by_name(const Json *kernels)
{
    Json *named = json_object_new_object();
    JSON_EACH (kernel, kernels) {
        const char *name = json_text_or(kernel, "name", "");
        Json *known = json_get(named, name);
        if (known) {
            json_set_number(known, "count",
                            json_number(known, "count") + json_number(kernel, "count"));
        } else {
            json_merge(json_add_object(named, name), kernel);
        }
    }
    return named;
}

Json *differences_in_launches(const Json *a_kernels, const Json *b_kernels)
{
    g_autoptr(Json) a = by_name(a_kernels);
    g_autoptr(Json) b = by_name(b_kernels);
    Json *sentences = json_object_new_array();
    compare_kernels(sentences, a, b, "launched");
    return sentences;
}

Json *differences_in_builds(const Json *a_build, const Json *b_build, const Json *a_environment,
                            const Json *b_environment)
{
    static const char *const keys[] = {"compiler", "cxx_compiler", "toolkit",     "cflags",
                                       "cxxflags", "nvccflags",    "shared_data", "precision"};
    Json *sentences = json_object_new_array();
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *before = json_text(a_environment, keys[i]);
        const char *after = json_text(b_environment, keys[i]);
        if (before && after && strcmp(before, after) != 0) {
            json_append_format(sentences, "%s went from \"%s\" to \"%s\"", keys[i], before, after);
        }
    }
    compare_kernels(sentences, json_get(a_build, "kernels"), json_get(b_build, "kernels"), "built");
    return sentences;
}

Json *differences_in_machines(const Json *a_environment, const Json *b_environment,
                              const Json *a_clocks, const Json *b_clocks)
{
    const char *const not_the_machine[] = {"seed",      "command",        "cflags",    "cxxflags",
                                           "nvccflags", "method_version", "precision", NULL};
    Json *sentences = json_object_new_array();
    const double a_method = json_number_or(a_environment, "method_version", 1);
    const double b_method = json_number_or(b_environment, "method_version", 1);
    if (a_method != b_method) {
        json_append_format(sentences, "the method of timing went from version %g to %g", a_method,
                           b_method);
    }
    if (json_object_is_type(a_environment, json_type_object)) {
        json_object_object_foreach (a_environment, key, before) {
            Json *after = json_get(b_environment, key);
            if (before && after && !json_object_equal(before, after) &&
                !g_strv_contains(not_the_machine, key)) {
                json_append_format(sentences, "%s went from %s to %s", key, json_print(before),
                                   json_print(after));
            }
        }
    }
    if (json_object_is_type(a_clocks, json_type_object)) {
        json_object_object_foreach (a_clocks, name, reading) {
            const double now = json_number(b_clocks, name);
            if (json_is_number(reading) && g_str_has_suffix(name, "mhz") &&
                fabs(now / json_object_get_double(reading) - 1) > 0.01) {
                json_append_format(sentences, "the clock %s went from %s to %g", name,
                                   json_print(reading), now);
            }
        }
    }
    return sentences;
}

/* By name, for one sample. A range's own time, so that its parents are not named with it. */
static Json *sum_times(const Json *entry, const char *key, double *all)
{
    Json *sums = json_object_new_object();
    *all = 0;
    JSON_EACH (item, json_get(entry, key)) {
        const char *name = json_text_or(item, "name", "");
        const double time = json_number_or(item, "self_time", json_number(item, "total")) /
                            json_number_or(json_get(entry, "trace"), "samples", 1);
        json_set_number(sums, name, json_number_or(sums, name, 0) + time);
        *all += time;
    }
    return sums;
}

static void add_movers(Json *sentences, const Json *a, const Json *b, const char *key, double ratio)
{
    double before_all;
    double after_all;
    g_autoptr(Json) before = sum_times(a, key, &before_all);
    g_autoptr(Json) after = sum_times(b, key, &after_all);
    json_object_object_foreach (before, symbol, time) {
        const double old = json_object_get_double(time);
        const double new = json_number(after, symbol);
        if (json_object_object_length(before) > 1 &&
            (new - old) / (before_all * (ratio - 1)) > 0.3) {
            g_autofree char *name = readable(symbol);
            g_autofree char *from = duration_text(old);
            g_autofree char *to = duration_text(new);
            json_append_format(sentences, "the %.*s %s went from %s to %s", (int)strlen(key) - 1,
                               key, name, from, to);
        }
    }
}

void differences_in_profiles(Json *sentences, const Json *a, const Json *b, double ratio)
{
    if (ratio != 1) {
        add_movers(sentences, a, b, "ranges", ratio);
        add_movers(sentences, a, b, "kernels", ratio);
    }
    const double before = json_number_or(json_get(a, "phases"), "conversion", 0);
    const double after = json_number_or(json_get(b, "phases"), "conversion", 0);
    if (ratio < 1 && after > 2 * before) {
        g_autofree char *time = duration_text(after);
        json_append_format(sentences, "B has moved work into converting its inputs, which takes %s",
                           time);
    }
    JSON_EACH (finding, json_get(b, "findings")) {
        if (!findings_include(json_get(a, "findings"), finding)) {
            g_autofree char *issue = g_strdup(json_text_or(finding, "issue", "."));
            issue[strlen(issue) - g_str_has_suffix(issue, ".")] = '\0';
            json_append_format(sentences, "new finding (%s): %s",
                               json_text_or(finding, "severity", ""), issue);
        }
    }
}
