#include "jobs/differences.h"

G_GNUC_PRINTF(2, 3)
static void add_sentence(Json *sentences, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_append_text(sentences, sentence);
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
            add_sentence(sentences, "%s: %s went from %s to %s", name, properties[i][1],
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
        if (json_get(b, a_name)) {
            compare_kernel(sentences, a_name, a_kernel, json_get(b, a_name));
        } else {
            add_sentence(sentences, "%s is no longer %s", a_name, verb);
        }
    }
    json_object_object_foreach (b, b_name, b_kernel) {
        (void)b_kernel;
        if (!json_get(a, b_name)) {
            add_sentence(sentences, "%s is newly %s", b_name, verb);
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
    static const char *const keys[] = {"compiler", "cxx_compiler", "toolkit",    "cflags",
                                       "cxxflags", "nvccflags",    "shared_data"};
    Json *sentences = json_object_new_array();
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *before = json_text(a_environment, keys[i]);
        const char *after = json_text(b_environment, keys[i]);
        if (before && after && strcmp(before, after) != 0) {
            add_sentence(sentences, "%s went from \"%s\" to \"%s\"", keys[i], before, after);
        }
    }
    compare_kernels(sentences, json_get(a_build, "kernels"), json_get(b_build, "kernels"), "built");
    return sentences;
}
