#include "frameworks.h"

#include <math.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

enum verdict trace_agrees_with_torch(const struct product *product, const char *framework,
                                     GString *detail)
{
    g_autofree char *script = g_build_filename(product->benchmarks, "frameworks.py", NULL);
    g_autofree char *file = g_build_filename(product->scratch, "framework.json", NULL);
    int status = -1;
    if (product->is_simulated ||
        !g_spawn_sync(NULL, (char **)WORDS("python3", script, framework, "profile", file), NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, NULL, NULL,
                      &status, NULL) ||
        status != 0) {
        g_string_append_printf(detail, "It needs a real GPU, and a python3 that can run %s.",
                               framework);
        return UNAVAILABLE;
    }
    g_autoptr(json_object) theirs = json_object_from_file(file);
    g_autoptr(outcome) ended =
        product_command(product, NULL,
                        WORDS("exec", framework, "--device", "0", "--range", "loop", "--",
                              "python3", script, framework, "plain", file));
    g_autoptr(json_object) ours = json_object_from_file(file);
    json_object *result = expect_result(ended, "", "ok", detail);
    json_object *kernel = item_of(result, "kernels", 0);
    const double totals = number_of(kernel, "total") / number_of(theirs, "total");
    const double times = number_of(ours, "seconds") / number_of(theirs, "seconds");
    g_string_append_printf(
        detail,
        "%.0f launches against %.0f; kernel total %.3f, and loop time %.3f, of torch.profiler's.",
        number_of(kernel, "count"), number_of(theirs, "count"), totals, times);
    return number_of(kernel, "count") == number_of(theirs, "count") && fabs(totals - 1) <= 0.02 &&
                   times <= 1.02
               ? PASS
               : FAIL;
}

static outcome *trace_training(const struct product *product, const char *range, const char *mode,
                               GString *detail)
{
    int status = -1;
    if (product->is_simulated ||
        !g_spawn_command_line_sync("python3 -c 'import torch'", NULL, NULL, &status, NULL) ||
        status != 0) {
        g_string_append(detail, "It needs a real GPU, and a python3 that has PyTorch.");
        return NULL;
    }
    g_autofree char *script = g_build_filename(product->benchmarks, "training.py", NULL);
    return product_command(
        product, NULL, WORDS("exec", "training", "--range", range, "--", "python3", script, mode));
}

static double total_kernel_time(json_object *result)
{
    double total = 0;
    for (size_t i = 0; i < length_of(result, "kernels"); i++) {
        total += number_of(item_of(result, "kernels", i), "total");
    }
    return total;
}

enum verdict step_gets_backward_pass(const struct product *product, const char *range,
                                     GString *detail)
{
    g_autoptr(outcome) ended = trace_training(product, range, "whole", detail);
    if (!ended) {
        return UNAVAILABLE;
    }
    json_object *result = expect_result(ended, "", "ok", detail);
    const double kernels = total_kernel_time(result);
    const double step = number_of(item_where(result, "ranges", "name", range), "gpu_time");
    const double backward = number_of(item_where(result, "ranges", "name", "backward"), "gpu_time");
    g_string_append_printf(detail, "On %s, step has %.3f and backward %.3f of the kernels' time.",
                           text_of(result, "device"), step / kernels, backward / kernels);
    return verdict_of(result && strstr(product->device, text_of(result, "device")) &&
                      step >= 0.99 * kernels && backward >= 0.25 * kernels);
}

enum verdict killed_trace_has_kernels(const struct product *product, const char *range,
                                      GString *detail)
{
    g_autoptr(outcome) ended = trace_training(product, range, "killed", detail);
    if (!ended) {
        return UNAVAILABLE;
    }
    json_object *result = expect_result(ended, "", "crashed", detail);
    g_string_append_printf(detail, "%zu kinds of kernel were kept.", length_of(result, "kernels"));
    return verdict_of(length_of(result, "kernels") > 0);
}

enum verdict counters_are_read(const struct product *product, const char *benchmark,
                               GString *detail)
{
    const char *size = product->is_simulated ? "n=4096" : "n=33554432";
    g_autoptr(outcome) ended = product_run(
        product, NULL, benchmark, WORDS("--counters", "--param", size, "--max-time", "0.02"));
    json_object *result = expect_result(ended, "scale", "ok", detail);
    json_object *counters = NULL;
    if (json_object_object_get_ex(result, "counters", &counters) && counters) {
        g_string_append(detail, json_object_to_json_string(counters));
        /* A range that held more than the kernel would show far less. */
        return verdict_of(number_of(counters, "dram_throughput") > 0.6);
    }
    g_string_append(detail, text_of(result, "notes"));
    return strstr(text_of(result, "notes"), "not permitted") ? UNAVAILABLE : FAIL;
}
