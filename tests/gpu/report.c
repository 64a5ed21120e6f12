#include "report.h"

#include <stdio.h>
#include <stdlib.h>

#include "captures.h"

static const char *const VERDICT_NAMES[] = {"pass", "fail", "unavailable"};

static void append_cell(GString *report, const char *text)
{
    g_autofree char *cell = g_strdelimit(g_strstrip(g_strdup(text)), "|\n", ' ');
    g_string_append_printf(report, " %s |", cell);
}

static void append_row(GString *report, const struct check *check, const char *verdict,
                       const char *detail)
{
    g_string_append_c(report, '|');
    append_cell(report, check->name);
    append_cell(report, check->title);
    append_cell(report, verdict);
    append_cell(report, detail);
    g_string_append_c(report, '\n');
}

struct run {
    struct product product;
    const char *path;
    GString *report;
    GPtrArray *checks;
    char *captures; /* may be NULL */
};

static bool save(const struct run *run, const char *text)
{
    g_autoptr(GError) error = NULL;
    if (!g_file_set_contents(run->path, text, -1, &error)) {
        fprintf(stderr, "%s\n", error->message);
    }
    return !error;
}

/* A machine that is taken away, or hangs, still leaves what was found until then. */
static bool save_progress(const struct run *run, guint next)
{
    g_autoptr(GString) text = g_string_new(run->report->str);
    for (guint i = next; i < run->checks->len; i++) {
        append_row(text, run->checks->pdata[i], i == next ? "unfinished" : "not run", "");
    }
    return save(run, text->str);
}

static int run_checks(struct run *run)
{
    unsigned totals[G_N_ELEMENTS(VERDICT_NAMES)] = {0};
    const gint64 start = g_get_monotonic_time();

    g_string_append(run->report, "| Name | Check | Result | Detail |\n|---|---|---|---|\n");
    for (guint i = 0; i < run->checks->len; i++) {
        const struct check *check = run->checks->pdata[i];
        if (!save_progress(run, i)) {
            return EXIT_FAILURE;
        }
        fprintf(stderr, "[%u/%u] %s\n", i + 1, run->checks->len, check->title);
        g_autoptr(GString) detail = g_string_new(NULL);
        captures_begin(run->captures, check->name);
        const enum verdict verdict = check->run(&run->product, check->subject, detail);
        captures_end();
        totals[verdict]++;
        append_row(run->report, check, VERDICT_NAMES[verdict], detail->str);
    }

    g_string_append_printf(run->report, "\n%u passed, %u failed, %u unavailable, in %.0f s.\n",
                           totals[PASS], totals[FAIL], totals[UNAVAILABLE], seconds_since(start));
    return totals[FAIL] ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int write_body(struct run *run)
{
    g_autoptr(GString) problem = g_string_new(NULL);
    if (!product_find_gpu(&run->product, problem)) {
        g_string_append_printf(run->report, "Not measured, because there is no usable GPU: %s\n",
                               problem->str);
        return EXIT_NO_GPU;
    }

    g_string_append_printf(run->report, "%s\n\n", run->product.device);
    if (run->product.is_simulated) {
        g_string_append(run->report, "**The device was simulated. This report exercises the "
                                     "checks, and says nothing about any real GPU.**\n\n");
    }
    return run_checks(run);
}

/* In the table's order. NULL if a name is unknown. */
static GPtrArray *choose_checks(const struct table *table, const char *const *names)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (size_t i = 0; i < table->count; i++) {
        g_strv_builder_add(builder, table->checks[i].name);
        if (!*names || g_strv_contains(names, table->checks[i].name)) {
            g_ptr_array_add(chosen, (void *)&table->checks[i]);
        }
    }
    g_auto(GStrv) known = g_strv_builder_end(builder);
    for (; *names; names++) {
        if (!g_strv_contains((const char *const *)known, *names)) {
            g_autofree char *list = g_strjoinv(" ", known);
            fprintf(stderr, "There is no check named %s; there are: %s\n", *names, list);
            return NULL;
        }
    }
    return g_steal_pointer(&chosen);
}

int report_main(int argc, char **argv, const struct table *table)
{
    if (argc < 4) {
        fprintf(stderr, "usage: %s WARPTREND BENCHMARK-DIRECTORY REPORT.md [CHECK...]\n", argv[0]);
        return 2;
    }
    g_autoptr(GPtrArray) checks = choose_checks(table, (const char *const *)argv + 4);
    if (!checks) {
        return 2;
    }
    g_autofree char *relative_home = g_path_get_dirname(argv[3]);
    g_autofree char *home = g_canonicalize_filename(relative_home, NULL);
    g_autofree char *data = g_build_filename(home, "gpu-data", NULL);
    g_autofree char *captures = g_build_filename(home, "gpu-capture", NULL);
    g_autofree char *scratch = g_dir_make_tmp("warptrend-check-XXXXXX", NULL);
    if (!scratch) {
        perror("cannot make a temporary directory");
        return EXIT_FAILURE;
    }

    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *date = g_date_time_format(now, "%F %R UTC");
    g_autoptr(GString) report = g_string_new(NULL);
    g_string_printf(report, "# %s\n\nHost: %s, %s\n\n", table->title, g_get_host_name(), date);
    struct run run = {
        .product = {.program = argv[1], .benchmarks = argv[2], .data = data, .scratch = scratch},
        .path = argv[3],
        .report = report,
        .checks = checks,
        .captures = table->captures ? captures : NULL,
    };

    const int code = write_body(&run);
    g_free(run.product.device);
    if (!g_spawn_sync(NULL, (char **)WORDS("rm", "-rf", "--", scratch), NULL, G_SPAWN_SEARCH_PATH,
                      NULL, NULL, NULL, NULL, NULL, NULL)) {
        fprintf(stderr, "cannot remove %s\n", scratch);
    }
    fputs(report->str, stdout);
    if (!save(&run, report->str)) {
        return EXIT_FAILURE;
    }
    fprintf(stderr, "The report is in %s\n", run.path);
    return code;
}
