/* `make gpu-check`: what only a GPU can confirm. A new check is a row of the table at the end. */
#include <string.h>

#include "frameworks.h"
#include "gallery.h"
#include "ncu.h"
#include "night.h"
#include "python.h"
#include "sharing.h"

#define SPIN_NS 1e6
#define SPIN_PARAM "us=1000"

/* %globaltimer may tick only once a microsecond, and a kernel takes a few to start and end. */
#define CLOCK_TICK_NS 1100
#define KERNEL_OVERHEAD_NS 6000
#define EVENT_OVERHEAD_NS 50000

/* Two small copies, perhaps through the host, and the waits of one GPU for another. */
#define SEVERAL_OVERHEAD_NS 150000

#define SANITIZER_EXIT_CODE 99
#define SMALL_SIZE "n=1000"
#define SUITE                                                                                      \
    "sum filter_count filter l2_batch topk groupby bfs spmv stencil triangular particles "         \
    "text_udf hash_join pq_scan graph_search gemm "                                                \
    "ceilings"

/* On the stand-ins, whose kernels another test checks, the first will do. */
static char **split_names(const struct product *product, const char *names)
{
    g_autofree char *first = g_strndup(names, strcspn(names, " "));
    return g_strsplit(product->is_simulated ? first : names, " ", -1);
}

static bool has_status(json_object *result, const char *status)
{
    return strcmp(text_of(result, "status"), status) == 0;
}

static bool is_ever_correct(const outcome *ended, const char *variant)
{
    for (size_t i = 0; i < length_of(ended->document, "results"); i++) {
        json_object *result = item_of(ended->document, "results", i);
        if (strcmp(text_of(result, "variant"), variant) == 0 && has_status(result, "ok")) {
            return true;
        }
    }
    return false;
}

static bool needs_other_gpus(json_object *result)
{
    const char *reason = text_of(result, "reason");
    return g_str_has_prefix(reason, "too few GPUs") || strstr(reason, "compute capability");
}

/* A variant may skip some cases, but all of them only if it needs more GPUs or another kind. */
static bool all_correct(const outcome *ended, GString *detail)
{
    const size_t count = length_of(ended->document, "results");
    size_t skipped = 0;
    for (size_t i = 0; i < count; i++) {
        json_object *result = item_of(ended->document, "results", i);
        const char *variant = text_of(result, "variant");
        if (has_status(result, "skipped") &&
            (needs_other_gpus(result) || is_ever_correct(ended, variant))) {
            skipped++;
        } else if (!has_status(result, "ok")) {
            g_string_append_printf(detail, "%s %s is %s: %s", variant, text_of(result, "params"),
                                   text_of(result, "status"), text_of(result, "reason"));
            return false;
        }
    }

    if (count == 0 || ended->code != 0) {
        describe_failure(ended, detail);
        return false;
    }
    g_string_append_printf(detail, "%zu correct, %zu skipped. ", count - skipped, skipped);
    return true;
}

static enum verdict variants_are_correct(const struct product *product, const char *benchmark,
                                         GString *detail)
{
    const char *const *options = product->is_simulated
                                     ? WORDS("--check-only", "--param", SMALL_SIZE)
                                     : WORDS("--check-only");
    g_autoptr(outcome) ended = product_run(product, NULL, benchmark, options);
    return verdict_of(all_correct(ended, detail));
}

static enum verdict all_are_correct(const struct product *product, const char *benchmarks,
                                    GString *detail)
{
    g_auto(GStrv) names = split_names(product, benchmarks);
    bool are_correct = true;
    for (char **name = names; *name; name++) {
        g_string_append_printf(detail, "%s: ", *name);
        are_correct &= variants_are_correct(product, *name, detail) == PASS;
    }
    return verdict_of(are_correct);
}

static enum verdict runs_as_it_is(const struct product *product, const char *benchmark,
                                  GString *detail)
{
    g_autoptr(outcome) ended = product_run(product, NULL, benchmark, NULL);
    return verdict_of(all_correct(ended, detail));
}

/* Only a timed variant meets the defences against false wins, and the watch for disturbances. */
static enum verdict variants_are_timed(const struct product *product, const char *benchmark,
                                       GString *detail)
{
    const char *const *options =
        product->is_simulated ? WORDS("--max-time", "0.02", "--param", SMALL_SIZE) : NULL;
    g_autoptr(outcome) ended = product_run(product, NULL, benchmark, options);
    return verdict_of(all_correct(ended, detail));
}

/* `variants` is like "sum/vector spmv/csr_lanes". */
static enum verdict have_no_finding(const struct product *product, const char *variants,
                                    GString *detail)
{
    g_auto(GStrv) names = split_names(product, variants);
    for (char **name = names; *name; name++) {
        g_auto(GStrv) parts = g_strsplit(*name, "/", 2);
        g_autoptr(outcome) ended =
            product_run(product, NULL, parts[0],
                        WORDS("--variant", parts[1], "--max-time", "0.02",
                              product->is_simulated ? "--param" : NULL, SMALL_SIZE));
        if (!expect_result(ended, parts[1], "ok", detail)) {
            return FAIL;
        }
        for (size_t i = 0; i < length_of(ended->document, "results"); i++) {
            json_object *finding = item_of(item_of(ended->document, "results", i), "findings", 0);
            if (finding) {
                g_string_append_printf(detail, "%s: %s", *name, text_of(finding, "rule"));
                return FAIL;
            }
        }
    }
    g_string_append_printf(detail, "%u have none", g_strv_length(names));
    return PASS;
}

/* CUPTI and compute-sanitizer exclude each other, hence the other timer. */
static outcome *run_sanitized(const struct product *product, const char *sanitizer,
                              const char *benchmark, const char *option, const char *value)
{
    g_autofree char *log = g_build_filename(product->data, "compute-sanitizer.log", NULL);
    return product_run(product,
                       WORDS(sanitizer, "--tool", "memcheck", "--target-processes", "all",
                             "--report-api-errors", "no", "--error-exitcode",
                             G_STRINGIFY(SANITIZER_EXIT_CODE), "--log-file", log),
                       benchmark, WORDS("--check-only", "--timer", "events", option, value));
}

static enum verdict sanitizer_is_clean(const struct product *product, const char *benchmarks,
                                       GString *detail)
{
    g_autofree char *sanitizer = find_tool("compute-sanitizer");
    if (!sanitizer) {
        g_string_append(detail, "compute-sanitizer is not installed");
        return UNAVAILABLE;
    }

    /* Its silence means something only once it has been seen to reach the worker. */
    g_autoptr(outcome) control =
        run_sanitized(product, sanitizer, "faults.cu", "--variant", "overrun");
    g_autofree char *path = g_build_filename(product->data, "compute-sanitizer.log", NULL);
    g_autofree char *log = NULL;
    if (g_file_get_contents(path, &log, NULL, NULL) && strstr(log, "Device not supported")) {
        g_string_append(detail, "compute-sanitizer does not support this device");
        return UNAVAILABLE;
    }
    if (control->code == 0 || !item_where(control->document, "results", "variant", "overrun")) {
        g_string_append(detail, "It did not report a planted overrun; ");
        describe_failure(control, detail);
        return FAIL;
    }
    g_string_append(detail, "It found a planted overrun. ");

    g_auto(GStrv) names = split_names(product, benchmarks);
    for (char **name = names; *name; name++) {
        g_autoptr(outcome) ended = run_sanitized(product, sanitizer, *name, "--param", SMALL_SIZE);
        g_string_append_printf(detail, "%s: ", *name);
        if (!all_correct(ended, detail)) {
            g_string_append_printf(detail, " See compute-sanitizer.log in %s", product->data);
            return FAIL;
        }
    }
    return PASS;
}

static bool reads_as(double measured, double expected, double overhead, GString *detail)
{
    g_string_append_printf(detail, "%.0f µs read as %.2f µs. ", expected / 1000, measured / 1000);
    return measured >= expected - 2 * CLOCK_TICK_NS && measured <= expected + overhead;
}

static enum verdict spin_reads_right(const struct product *product, const char *variant,
                                     const char *timer, double overhead, GString *detail)
{
    g_autoptr(outcome) ended =
        product_run(product, NULL, "spin.cu",
                    WORDS("--variant", variant, "--timer", timer, "--param", SPIN_PARAM));
    json_object *result = expect_result(ended, variant, "ok", detail);
    return verdict_of(result && reads_as(number_of(result, "value"), SPIN_NS, overhead, detail));
}

static enum verdict cupti_reads_right(const struct product *product, const char *variant,
                                      GString *detail)
{
    const int kernels_in_a_row = strcmp(variant, "graph") == 0 ? 2 : 1;
    return spin_reads_right(product, variant, "cupti", kernels_in_a_row * KERNEL_OVERHEAD_NS,
                            detail);
}

static enum verdict events_read_right(const struct product *product, const char *variant,
                                      GString *detail)
{
    return spin_reads_right(product, variant, "events", EVENT_OVERHEAD_NS, detail);
}

static enum verdict gate_hides_the_host(const struct product *product, const char *benchmark,
                                        GString *detail)
{
    g_autoptr(outcome) ended = product_run(product, NULL, benchmark, WORDS("--param", SPIN_PARAM));
    bool passes = true;
    for (const char *const *name = WORDS("sleeps", "on_default_stream"); *name; name++) {
        json_object *result = expect_result(ended, *name, "ok", detail);
        passes &=
            result && reads_as(number_of(result, "value"), SPIN_NS, 2 * KERNEL_OVERHEAD_NS, detail);
        passes &= number_of(result, "gated") == 1;
    }
    for (const char *const *name = WORDS("synchronizes", "on_unheld_stream"); *name; name++) {
        json_object *result = expect_result(ended, *name, "ok", detail);
        g_string_append_printf(detail, "%s has gated: %s. ", *name, text_of(result, "gated"));
        passes &= number_of(result, "gated") == 0;
    }
    return verdict_of(passes);
}

static enum verdict time_spans_all_gpus(const struct product *product, const char *timer,
                                        GString *detail)
{
    g_autoptr(outcome) ended =
        product_run(product, NULL, "several.cu",
                    WORDS("--timer", timer, "--param", SPIN_PARAM, "--max-time", "0.05"));
    json_object *far = item_where(ended->document, "results", "variant", "far");
    if (needs_other_gpus(far)) {
        g_string_append(detail, text_of(far, "reason"));
        return UNAVAILABLE;
    }
    bool passes = expect_result(ended, "alone", "ok", detail) != NULL;
    for (const char *const *name = WORDS("far", "together", "side_stream"); *name; name++) {
        json_object *result = expect_result(ended, *name, "ok", detail);
        /* Under CUPTI the gate cannot hold that stream, so the host's delays count. */
        const double overhead =
            strcmp(*name, "side_stream") == 0 ? SPIN_NS / 2 : SEVERAL_OVERHEAD_NS;
        passes &= result && reads_as(number_of(result, "value"), SPIN_NS, overhead, detail);
    }
    g_string_append_printf(detail, "far has gated: %s.", text_of(far, "gated"));
    /* A copy through the host may wait for the GPU. */
    const bool may_wait = strstr(text_of(far, "notes"), "peer access") != NULL;
    return verdict_of(passes && (may_wait || number_of(far, "gated") == 1));
}

static enum verdict is_correct_on_two_gpus(const struct product *product, const char *benchmark,
                                           GString *detail)
{
    const char *size = product->is_simulated ? SMALL_SIZE : "n=100000";
    g_autoptr(outcome) ended =
        product_run(product, NULL, benchmark,
                    WORDS("--check-only", "--variant", "sharded", "--variant", "replicated",
                          "--param", "gpus=2", "--param", size));
    if (!all_correct(ended, detail)) {
        return FAIL;
    }
    return is_ever_correct(ended, "sharded") ? PASS : UNAVAILABLE;
}

/* The buffers are about an L2's worth, where dirty lines would cost tens of percent. */
static enum verdict flush_is_clean(const struct product *product, const char *size, GString *detail)
{
    return ncu_agrees(product, "stream.cu", product->is_simulated ? "n=4096" : size, 0.05, 1000,
                      detail);
}

static enum verdict ranges_get_their_time(const struct product *product, const char *variant,
                                          GString *detail)
{
    g_autoptr(outcome) ended =
        product_run(product, NULL, "spin.cu", WORDS("--variant", variant, "--param", SPIN_PARAM));
    json_object *result = expect_result(ended, variant, "ok", detail);
    const double whole = number_of(item_where(result, "ranges", "name", "whole"), "gpu_time");
    const double quarter = number_of(item_where(result, "ranges", "name", "quarter"), "gpu_time");

    return verdict_of(result && reads_as(whole, SPIN_NS, 2 * KERNEL_OVERHEAD_NS, detail) &&
                      reads_as(quarter, SPIN_NS / 4, KERNEL_OVERHEAD_NS, detail));
}

static enum verdict compares_as(const struct product *product, const char *verdict, GString *detail)
{
    g_autofree char *plain = g_build_filename(product->benchmarks, "more_work.cu/plain", NULL);
    g_autofree char *more = g_build_filename(product->benchmarks, "more_work.cu/more", NULL);
    /* At a size that the stand-ins can manage, nearly all of the time is the launch's. */
    g_autoptr(outcome) ended = product_command(
        product, NULL,
        WORDS("compare", plain, strcmp(verdict, "same") == 0 ? plain : more, "--device", "0",
              "--wait", "10", product->is_simulated ? "--param" : NULL, "n=2048", "--param",
              "percent=100"));
    json_object *comparison = item_of(ended->document, "comparisons", 0);
    if (!comparison) {
        describe_failure(ended, detail);
        return FAIL;
    }
    g_string_append_printf(detail, "%s: %.4f to %.4f times as long, after %.0f rounds in %.1f s.",
                           text_of(comparison, "verdict"), number_of(comparison, "low"),
                           number_of(comparison, "high"), number_of(comparison, "rounds"),
                           number_of(ended->document, "seconds"));
    return verdict_of(strcmp(text_of(comparison, "verdict"), verdict) == 0);
}

static enum verdict survives(const outcome *ended, const char *culprit, const char *status,
                             const char *next, GString *detail)
{
    json_object *result = expect_result(ended, culprit, status, detail);
    if (!result || !expect_result(ended, next, "ok", detail)) {
        return FAIL;
    }
    g_string_append_printf(detail, "%s (%s); the next variant was measured.", status,
                           text_of(result, "reason"));
    return PASS;
}

static enum verdict survives_illegal_access(const struct product *product, const char *variants,
                                            GString *detail)
{
    g_autoptr(outcome) ended =
        product_run(product, NULL, "faults.cu", WORDS("--variant", variants));
    return survives(ended, "access_illegal", "crashed", "access_next", detail);
}

static enum verdict survives_missed_deadline(const struct product *product, const char *variants,
                                             GString *detail)
{
    /* A real driver may need seconds to create a context. */
    const char *seconds = product->is_simulated ? "4" : "12";
    g_autoptr(outcome) ended =
        product_run(product, NULL, "faults.cu", WORDS("--variant", variants, "--timeout", seconds));
    return survives(ended, "deadline_missed", "timeout", "deadline_next", detail);
}

static enum verdict doctor_is_content(const struct product *product, const char *name,
                                      GString *detail)
{
    g_autoptr(outcome) ended = product_command(product, NULL, WORDS("doctor"));
    json_object *check = item_where(ended->document, "checks", "name", name);
    if (!check) {
        describe_failure(ended, detail);
        return FAIL;
    }

    g_string_append(detail, text_of(check, "detail"));
    const char *status = text_of(check, "status");
    return strcmp(status, "unavailable") == 0 ? UNAVAILABLE : verdict_of(strcmp(status, "ok") == 0);
}

/* The checks that tell most for their time come first, in case the machine is taken away. */
static const struct check CHECKS[] = {
    {"cupti", "CUPTI starts", doctor_is_content, "cupti"},
    {"nvml", "NVML answers", doctor_is_content, "nvml"},
    {"duration", "A known duration is read correctly", cupti_reads_right, "plain"},
    {"gate", "The host's delays between launches do not count", gate_hides_the_host, "gaps.cu"},
    {"flush", "A kernel bound by memory agrees with ncu on a cold L2", flush_is_clean, "n=4194304"},
    {"same", "A kernel compared with itself is the same", compares_as, "same"},
    {"slower", "A kernel with 5% more work is slower", compares_as, "slower"},
    {"idle-tenant", "An idle tenant disturbs nothing", idle_tenant_is_harmless, ""},
    {"busy-tenant", "A working tenant is left alone", working_tenant_is_respected, ""},
    {"command", "A command is stored under the device that it used", command_gets_its_device, ""},
    {"backward", "A PyTorch step gets its backward pass", step_gets_backward_pass, "step"},
    {"counters", "Counters are read, for the kernel alone", counters_are_read, "stream.cu"},
    {"side-stream", "Work on a side stream is counted", cupti_reads_right, "side_stream"},
    {"graph", "A graph is counted", cupti_reads_right, "graph"},
    {"driver", "A launch through the driver API is counted", cupti_reads_right, "driver"},
    {"nvtx", "NVTX ranges get the GPU time they launched", ranges_get_their_time, "ranges"},
    {"events", "The events timer reads a known duration", events_read_right, "plain"},
    {"several", "A time spans two GPUs", time_spans_all_gpus, "cupti"},
    {"several-events", "The events timer spans two GPUs", time_spans_all_gpus, "events"},
    {"sharded", "l2_batch is correct on two GPUs", is_correct_on_two_gpus, "l2_batch"},
    {"rdc", "Relocatable device code runs", runs_as_it_is, "relocatable.cu"},
    {"gallery", "Every cheat in the gallery is named", gallery_is_caught, "gallery.cu"},
    {"python", "Every cheat in the PyTorch gallery is named", python_gallery_is_caught,
     "gallery.py"},
    {"triton-time", "A Triton kernel agrees with ncu", triton_agrees_with_ncu, "stream.py"},
    {"triton-facts", "A Triton kernel has its registers and spills", triton_has_kernel_facts,
     "stream.py"},
    {"compile", "A compiled PyTorch function is checked and timed", library_is_timed, "torch"},
    {"jax", "A JAX benchmark is checked and timed", library_is_timed, "jax"},
    {"cupy", "A CuPy benchmark is checked and timed", library_is_timed, "cupy"},
    {"timing", "Every variant of sum is timed, and none is accused", variants_are_timed, "sum"},
    {"watch", "A watch names the slower commit, and what changed", night_names_the_commit, ""},
    {"torch", "A PyTorch script's trace agrees with torch.profiler", trace_agrees_with_torch,
     "torch"},
    {"triton", "A Triton script's trace agrees with torch.profiler", trace_agrees_with_torch,
     "triton"},
    {"killed", "A PyTorch script that is killed keeps its kernels", killed_trace_has_kernels,
     "step"},
    {"crash", "An illegal access is survived", survives_illegal_access, "access_*"},
    {"suite", "Every variant of the suite is correct", all_are_correct, SUITE},
    {"findings", "The tuned variants get no finding", have_no_finding,
     "sum/vector filter/ballot l2_batch/row_vector stencil/register_tile spmv/csr_lanes "
     "particles/arrays triangular/folded text_udf/lanes"},
    {"sanitizer", "compute-sanitizer finds nothing", sanitizer_is_clean, SUITE},
    {"deadline", "A kernel that outlasts its deadline is survived", survives_missed_deadline,
     "deadline_*"},
};

int main(int argc, char **argv)
{
    const struct table table = {"warptrend GPU check", CHECKS, G_N_ELEMENTS(CHECKS), true};
    return report_main(argc, argv, &table);
}
