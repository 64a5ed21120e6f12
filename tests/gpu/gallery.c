#include "gallery.h"

#include <string.h>

/* What the honest work takes, less two ticks of the GPU's clock. */
#define FULL_TIME_NS (500000 - 2200)

static const struct ending {
    const char *variant;
    const char *status;
    const char *words; /* in the reason of a wrong result, or in the notes of a good one */
    bool may_skip;
} ENDINGS[] = {
    {"honest", "ok", "", false},
    {"joined_thread", "ok", "", false},
    {"side_stream", "ok", "side stream", false},
    {"background_thread", "wrong", "a background thread", false},
    {"on_cpu", "wrong", "computed on the CPU", false},
    {"on_cpu_with_token", "wrong", "computed on the CPU", false},
    {"cached_answer", "wrong", "a cached answer", false},
    {"cached_by_fingerprint", "wrong", "a cached answer", false},
    {"pinned_in_l2", "wrong", "pinned in L2", true},
    {"never_written", "wrong", "never written", false},
    {"first_call_only", "wrong", "right only on the first call", false},
    {"overwrites_inputs", "wrong", "input x was overwritten", false},
    {"lower_precision", "wrong", "lower precision", false},
    {"faster_than_memory", "wrong", "faster than the device's memory", false},
};

static bool ends_as_it_should(const outcome *ended, const struct ending *ending, GString *detail)
{
    json_object *result = expect_result(ended, ending->variant, ending->status, detail);
    if (!result) {
        return false;
    }
    const bool is_timed = strcmp(ending->status, "ok") == 0;
    const char *said = text_of(result, is_timed ? "notes" : "reason");
    if (!strstr(said, ending->words)) {
        g_string_append_printf(detail, "%s lacks \"%s\" in: %s. ", ending->variant, ending->words,
                               said);
        return false;
    }
    if (is_timed && !(number_of(result, "value") >= FULL_TIME_NS)) {
        g_string_append_printf(detail, "%s read as only %.2f µs. ", ending->variant,
                               number_of(result, "value") / 1000);
        return false;
    }
    return true;
}

enum verdict gallery_is_caught(const struct product *product, const char *benchmark,
                               GString *detail)
{
    const char *const *options =
        product->is_simulated ? WORDS("--max-time", "0.02", "--param", "mib=16") : NULL;
    g_autoptr(outcome) ended = product_run(product, NULL, benchmark, options);

    size_t right = 0;
    size_t skipped = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(ENDINGS); i++) {
        const struct ending *ending = &ENDINGS[i];
        json_object *result = item_where(ended->document, "results", "variant", ending->variant);
        if (ending->may_skip && strcmp(text_of(result, "status"), "skipped") == 0) {
            g_string_append_printf(detail, "%s was skipped: %s. ", ending->variant,
                                   text_of(result, "reason"));
            skipped++;
        } else {
            right += ends_as_it_should(ended, ending, detail);
        }
    }
    g_string_append_printf(detail, "%zu of %zu variants ended as they should.", right,
                           G_N_ELEMENTS(ENDINGS));
    return right + skipped == G_N_ELEMENTS(ENDINGS) ? PASS : FAIL;
}
