#include "python.h"

#include "gallery.h"
#include "ncu.h"

static bool can_import(const struct product *product, const char *library, GString *detail)
{
    const char *own = g_getenv("WARPTREND_PYTHON");
    g_autofree char *statement = g_strconcat("import ", library, NULL);
    int status = -1;
    if (product->is_simulated ||
        !g_spawn_sync(NULL, (char **)WORDS(own ? own : "python3", "-c", statement), NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, NULL, NULL,
                      &status, NULL) ||
        status != 0) {
        g_string_append_printf(detail, "It needs a real GPU, and a python3 that has %s.", library);
        return false;
    }
    return true;
}

enum verdict python_gallery_is_caught(const struct product *product, const char *benchmark,
                                      GString *detail)
{
    return can_import(product, "torch", detail) ? gallery_is_caught(product, benchmark, detail)
                                                : UNAVAILABLE;
}

enum verdict triton_agrees_with_ncu(const struct product *product, const char *benchmark,
                                    GString *detail)
{
    return can_import(product, "torch, triton", detail)
               ? ncu_agrees(product, benchmark, "n=33554432", 0.01, 500, detail)
               : UNAVAILABLE;
}

enum verdict triton_has_kernel_facts(const struct product *product, const char *benchmark,
                                     GString *detail)
{
    if (!can_import(product, "torch, triton", detail)) {
        return UNAVAILABLE;
    }
    g_autoptr(outcome) ended = product_run(product, NULL, benchmark, WORDS("--variant", "scale"));
    json_object *result = expect_result(ended, "scale", "ok", detail);
    json_object *kernel = item_where(result, "kernels", "name", "stream_scale");
    g_string_append_printf(detail, "%s, gated: %s.", json_object_to_json_string(kernel),
                           text_of(result, "gated"));
    return verdict_of(number_of(kernel, "count") == 1 && number_of(kernel, "registers") > 0 &&
                      number_of(kernel, "spill_bytes") == 0 && number_of(result, "gated") == 1);
}

enum verdict library_is_timed(const struct product *product, const char *library, GString *detail)
{
    if (!can_import(product, library, detail)) {
        return UNAVAILABLE;
    }
    g_autofree char *file = g_strdup_printf("stream_%s.py", library);
    g_autoptr(outcome) ended = product_run(product, NULL, file, NULL);
    json_object *result = expect_result(ended, "scale", "ok", detail);
    g_string_append_printf(detail, "%.1f µs.", number_of(result, "value") / 1000);
    return verdict_of(length_of(result, "kernels") > 0);
}
