#include "ncu.h"

#include <glib/gstdio.h>
#include <math.h>
#include <string.h>

#define NCU_METRIC "gpu__time_duration.sum"

static int compare_doubles(const void *left, const void *right)
{
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Rows of ncu's CSV end in `"METRIC","UNIT","1,234"`. Returns NaN when there are none. */
static double median_of_ncu_log(const char *log)
{
    g_autoptr(GArray) durations = g_array_new(FALSE, FALSE, sizeof(double));
    g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *metric = strstr(*line, "\"" NCU_METRIC "\",");
        g_auto(GStrv) cells = g_strsplit(metric ? metric : "", "\",\"", -1);
        if (g_strv_length(cells) >= 3) {
            g_autoptr(GString) digits = g_string_new(cells[2]);
            g_string_replace(digits, ",", "", 0);
            const double duration = g_ascii_strtod(digits->str, NULL);
            g_array_append_val(durations, duration);
        }
    }

    g_array_sort(durations, compare_doubles);
    return durations->len ? g_array_index(durations, double, durations->len / 2) : NAN;
}

enum verdict ncu_agrees(const struct product *product, const char *benchmark, const char *size,
                        double relative_limit, double absolute_limit_ns, GString *detail)
{
    g_autofree char *ncu = find_tool("ncu");
    if (!ncu) {
        g_string_append(detail, "not measured: ncu is not installed");
        return UNAVAILABLE;
    }
    g_autoptr(outcome) timed =
        product_run(product, NULL, benchmark, WORDS("--variant", "scale", "--param", size));
    const double ours = number_of(expect_result(timed, "scale", "ok", detail), "value");

    /* ncu holds CUPTI, so the worker under it uses events, and its own result is ignored. */
    g_autofree char *path = g_build_filename(product->data, "ncu.csv", NULL);
    g_remove(path);
    g_autoptr(outcome) ended = product_run(
        product,
        WORDS(ncu, "--clock-control", "none", "--cache-control", "all", "--target-processes", "all",
              "--kernel-name", "stream_scale", "--launch-count", "15", "--metrics", NCU_METRIC,
              "--print-units", "base", "--csv", "--log-file", path),
        benchmark, WORDS("--variant", "scale", "--param", size, "--timer", "events"));

    g_autofree char *log = NULL;
    const bool has_log = g_file_get_contents(path, &log, NULL, NULL);
    if (has_log &&
        (strstr(log, "ERR_NVGPUCTRPERM") || strstr(log, "Failed to initialize the profiler"))) {
        g_string_append(detail, "not measured: ncu cannot read this GPU's counters");
        return UNAVAILABLE;
    }
    const double theirs = has_log ? median_of_ncu_log(log) : NAN;
    if (isnan(theirs)) {
        g_string_append_printf(detail, "no durations in %s; ", path);
        describe_failure(ended, detail);
        return FAIL;
    }

    g_string_append_printf(detail, "%.2f µs, and %.2f µs by ncu", ours / 1000, theirs / 1000);
    const double limit = fmax(relative_limit * theirs, absolute_limit_ns);
    return fabs(ours - theirs) <= limit ? PASS : FAIL;
}
