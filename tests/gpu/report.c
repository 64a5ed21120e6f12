#include "report.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const VERDICT_NAMES[] = {"pass", "fail", "unavailable"};

static void append_cell(GString *report, const char *text)
{
    g_autofree char *cell = g_strdelimit(g_strstrip(g_strdup(text)), "|\n", ' ');
    g_string_append_printf(report, " %s |", cell);
}

static void append_row(GString *report, const char *first, const char *second, const char *third)
{
    g_string_append_c(report, '|');
    append_cell(report, first);
    append_cell(report, second);
    append_cell(report, third);
    g_string_append_c(report, '\n');
}

static int run_checks(const struct product *product, const struct check *checks, size_t count,
                      GString *report)
{
    unsigned totals[G_N_ELEMENTS(VERDICT_NAMES)] = {0};
    const gint64 start = g_get_monotonic_time();

    g_string_append(report, "| Check | Result | Detail |\n|---|---|---|\n");
    for (size_t i = 0; i < count; i++) {
        fprintf(stderr, "[%zu/%zu] %s\n", i + 1, count, checks[i].title);
        g_autoptr(GString) detail = g_string_new(NULL);
        const enum verdict verdict = checks[i].run(product, checks[i].subject, detail);
        totals[verdict]++;
        append_row(report, checks[i].title, VERDICT_NAMES[verdict], detail->str);
    }

    g_string_append_printf(report, "\n%u passed, %u failed, %u unavailable, in %.0f s.\n",
                           totals[PASS], totals[FAIL], totals[UNAVAILABLE], seconds_since(start));
    return totals[FAIL] ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int write_body(struct product *product, const struct check *checks, size_t count,
                      GString *report)
{
    g_autoptr(GString) problem = g_string_new(NULL);
    if (!product_find_gpu(product, problem)) {
        g_string_append_printf(report, "Not measured, because there is no usable GPU: %s\n",
                               problem->str);
        return EXIT_NO_GPU;
    }

    g_string_append_printf(report, "%s\n\n", product->device);
    if (product->is_simulated) {
        g_string_append(report, "**The device was simulated. This report exercises the checks, "
                                "and says nothing about any real GPU.**\n\n");
    }
    return run_checks(product, checks, count, report);
}

int report_main(int argc, char **argv, const char *title, const struct check *checks, size_t count)
{
    if (argc != 4) {
        fprintf(stderr, "usage: %s WARPTREND BENCHMARK-DIRECTORY REPORT.md\n", argv[0]);
        return 2;
    }
    g_autofree char *home = g_path_get_dirname(argv[3]);
    g_autofree char *data = g_build_filename(home, "gpu-data", NULL);
    struct product product = {.program = argv[1], .benchmarks = argv[2], .data = data};

    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *date = g_date_time_format(now, "%F %R UTC");
    g_autoptr(GString) report = g_string_new(NULL);
    g_string_printf(report, "# %s\n\nHost: %s, %s\n\n", title, g_get_host_name(), date);

    const int code = write_body(&product, checks, count, report);
    g_free(product.device);
    fputs(report->str, stdout);

    g_autoptr(GError) error = NULL;
    if (!g_file_set_contents(argv[3], report->str, -1, &error)) {
        fprintf(stderr, "%s\n", error->message);
        return EXIT_FAILURE;
    }
    fprintf(stderr, "The report is in %s\n", argv[3]);
    return code;
}
