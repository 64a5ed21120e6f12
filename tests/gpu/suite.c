#include "suite.h"

#include <math.h>
#include <string.h>

#define LEAST_SHARE 0.85

static enum verdict unavailable_if_simulated(GString *detail)
{
    g_string_append(detail, "not measured: it needs a real GPU");
    return UNAVAILABLE;
}

enum verdict keeps_up_with_library(const struct product *product, const char *subject,
                                   GString *detail)
{
    if (product->is_simulated) {
        return unavailable_if_simulated(detail);
    }
    g_auto(GStrv) words = g_strsplit(subject, " ", -1);
    g_autoptr(GPtrArray) options = g_ptr_array_new();
    for (char **param = words + 3; *param; param++) {
        g_ptr_array_add(options, "--param");
        g_ptr_array_add(options, *param);
    }
    g_ptr_array_add(options, NULL);
    g_autoptr(outcome) ended =
        product_run(product, NULL, words[0], (const char *const *)options->pdata);
    const double theirs = number_of(expect_result(ended, words[1], "ok", detail), "value");
    double ours = NAN;
    for (size_t i = 0; i < length_of(ended->document, "results"); i++) {
        json_object *result = item_of(ended->document, "results", i);
        if (strcmp(text_of(result, "variant"), words[1]) != 0 &&
            strcmp(text_of(result, "status"), "ok") == 0) {
            ours = fmin(ours, number_of(result, "value"));
        }
    }
    g_string_append_printf(detail, "%.1f µs against %.1f µs", ours / 1000, theirs / 1000);
    return ours / theirs <= g_ascii_strtod(words[2], NULL) ? PASS : FAIL;
}

enum verdict nears_the_ceiling(const struct product *product, const char *benchmark,
                               GString *detail)
{
    if (product->is_simulated) {
        return unavailable_if_simulated(detail);
    }
    g_autoptr(outcome) ceilings = product_run(product, NULL, "ceilings", NULL);
    g_autoptr(outcome) measured = product_run(product, NULL, benchmark, NULL);
    g_autoptr(outcome) study = product_command(product, NULL, WORDS("study", benchmark));
    json_object *roofline = item_of(study->document, "roofline", 0);
    double largest = 0;
    double share = NAN;
    for (size_t i = 0; i < length_of(roofline, "variants"); i++) {
        json_object *row = item_of(roofline, "variants", i);
        const double size = number_of(json_object_object_get(row, "params"), "n");
        if (size >= largest) {
            share = fmax(size > largest ? NAN : share, number_of(row, "share"));
            largest = size;
        }
    }
    if (isnan(share)) {
        describe_failure(ceilings->code ? ceilings : measured, detail);
        return FAIL;
    }
    g_string_append_printf(detail, "%.0f%% at n=%.0f", 100 * share, largest);
    return share >= LEAST_SHARE ? PASS : FAIL;
}
