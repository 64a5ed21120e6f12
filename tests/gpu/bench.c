/* `make bench-gpu`: the GPU's rows of the performance targets. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ncu.h"
#include "suite.h"

#define NCU_RELATIVE_LIMIT 0.01
#define NCU_ABSOLUTE_LIMIT_NS 500

#define FRESH_PROCESSES 10
#define SPREAD_LIMIT 0.005

#define EXTRA_CASES 10
#define CASE_LIMIT_SECONDS 0.5

/* Its time comes from memory traffic, which varies as a spinning kernel's cannot. About 100 µs at
 * 3 TB/s; a simulated device gets a size that a CPU can manage. */
static const char *stream_size(const struct product *product)
{
    return product->is_simulated ? "n=4096" : "n=33554432";
}

static double stream_median(const struct product *product, const char *variant, GString *detail)
{
    g_autoptr(outcome) ended =
        product_run(product, NULL, "stream.cu", WORDS("--param", stream_size(product)));
    return number_of(expect_result(ended, variant, "ok", detail), "value");
}

static enum verdict agrees_with_ncu(const struct product *product, const char *variant,
                                    GString *detail)
{
    (void)variant;
    return ncu_agrees(product, "stream.cu", stream_size(product), NCU_RELATIVE_LIMIT,
                      NCU_ABSOLUTE_LIMIT_NS, detail);
}

static enum verdict repeats_across_processes(const struct product *product, const char *variant,
                                             GString *detail)
{
    double lowest = INFINITY;
    double highest = 0;
    for (int i = 0; i < FRESH_PROCESSES; i++) {
        const double median = stream_median(product, variant, detail);
        if (isnan(median)) {
            return FAIL;
        }
        lowest = fmin(lowest, median);
        highest = fmax(highest, median);
    }

    const double spread = highest / lowest - 1;
    g_string_append_printf(detail, "%.2f to %.2f µs, %.2f%% apart", lowest / 1000, highest / 1000,
                           100 * spread);
    return spread <= SPREAD_LIMIT ? PASS : FAIL;
}

static double seconds_for_cases(const struct product *product, const char *variant, int cases,
                                GString *detail)
{
    g_autoptr(GString) durations = g_string_new("us=100");
    for (int i = 1; i < cases; i++) {
        g_string_append_printf(durations, ",%d", 100 + i);
    }

    const gint64 start = g_get_monotonic_time();
    g_autoptr(outcome) ended = product_run(product, NULL, "spin.cu",
                                           WORDS("--variant", variant, "--param", durations->str));
    if (ended->code != 0) {
        describe_failure(ended, detail);
        return NAN;
    }
    return seconds_since(start);
}

/* Start-up cancels out of the difference between a run of one case and a run of many. */
static enum verdict cases_are_quick(const struct product *product, const char *variant,
                                    GString *detail)
{
    const bool is_built = !isnan(seconds_for_cases(product, variant, 1, detail));
    if (!is_built) {
        return FAIL;
    }
    const double one = seconds_for_cases(product, variant, 1, detail);
    const double many = seconds_for_cases(product, variant, 1 + EXTRA_CASES, detail);

    const double each = (many - one) / EXTRA_CASES;
    g_string_append_printf(detail, "%.3f s a case; a run of one case takes %.2f s", each, one);
    return each <= CASE_LIMIT_SECONDS ? PASS : FAIL;
}

static const struct check TARGETS[] = {
    {"ncu", "Within 1% or 0.5 µs of ncu", agrees_with_ncu, "scale"},
    {"repeatability", "Medians of ten fresh processes within 0.5%", repeats_across_processes,
     "scale"},
    {"speed", "At most 0.5 s a case after start-up", cases_are_quick, "plain"},
    {"sum", "sum within 3% of CUB", keeps_up_with_library, "sum cub 1.03 n=67108864"},
    {"filter", "filter within 3% of CUB", keeps_up_with_library, "filter cub 1.03 n=16777216"},
    {"spmv", "spmv within 10% of cuSPARSE", keeps_up_with_library,
     "spmv cusparse 1.1 n=1048576 per_row=32 skew=none"},
    {"gemm", "gemm at 80% of cuBLAS in bf16", keeps_up_with_library,
     "gemm cublas 1.25 n=4096 precision=bf16"},
    {"l2_batch", "l2_batch at 85% of the ceiling", nears_the_ceiling, "l2_batch"},
    {"stencil", "stencil at 85% of the ceiling", nears_the_ceiling, "stencil"},
};

int main(int argc, char **argv)
{
    const struct table table = {"warptrend GPU targets", TARGETS, G_N_ELEMENTS(TARGETS), false};
    const int code = report_main(argc, argv, &table);
    return code == EXIT_NO_GPU ? EXIT_SUCCESS : code;
}
