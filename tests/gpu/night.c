#include "night.h"

#include <string.h>

enum { BROKEN = 2, SLOWER = 4, FIX = 6 };

static const char source[] = "#include \"%s/spin.cuh\"\n"
                             "#include \"warptrend.h\"\n"
                             "struct nightly { const float *x; float *y; };\n"
                             "WT_BENCHMARK(nightly) { WT_INPUT(x, 1); WT_OUTPUT(y, 1); }\n"
                             "WT_REFERENCE(nightly) { *p->y = *p->x; }\n"
                             "WT_GPU_VARIANT(nightly, plain) { spin_then_copy<<<1, %d, 0, "
                             "run->stream>>>(%s, p->x, p->y); }\n";

static bool git(const char *directory, const char *arguments)
{
    g_autofree char *quoted = g_shell_quote(directory);
    g_autofree char *line = g_strdup_printf(
        "git -C %s -c user.name=check -c user.email=check@example.invalid %s", quoted, arguments);
    int status = 0;
    return g_spawn_command_line_sync(line, NULL, NULL, &status, NULL) && status == 0;
}

static bool commit(const struct product *product, const char *directory, int number)
{
    const bool is_slow = number >= SLOWER && number < FIX;
    const char *microseconds = number == BROKEN ? "undeclared" : is_slow ? "3000" : "1000";
    g_autofree char *headers = g_canonicalize_filename(product->benchmarks, NULL);
    g_autofree char *text = g_strdup_printf(source, headers, is_slow ? 2 : 1, microseconds);
    g_autofree char *path = g_build_filename(directory, "nightly.cu", NULL);
    g_autofree char *arguments = g_strdup_printf("commit -q --allow-empty -m 'Commit %d'", number);
    return g_file_set_contents(path, text, -1, NULL) && git(directory, "add -A") &&
           git(directory, arguments);
}

/* Answers the first regression after the night. */
static outcome *run_night(const struct product *product, const char *name, GString *detail)
{
    g_autoptr(outcome) night = product_command(product, NULL, WORDS("watch", "run", name));
    if (night->code != 0) {
        describe_failure(night, detail);
    }
    g_autoptr(outcome) listed =
        product_command(product, NULL, WORDS("regressions", "--all", "--project", name));
    const size_t count = length_of(listed->document, "items");
    const char *id = count == 1 ? text_of(item_of(listed->document, "items", 0), "id") : "0";
    return product_command(product, NULL, WORDS("regressions", id));
}

enum verdict night_names_the_commit(const struct product *product, const char *unused,
                                    GString *detail)
{
    (void)unused;
    /* Its own, because the data directory holds the watches of earlier checks. */
    g_autofree char *name = g_strdup_printf("nightly-%" G_GINT64_FORMAT, g_get_real_time());
    g_autofree char *directory = g_build_filename(product->scratch, name, NULL);
    if (g_mkdir_with_parents(directory, 0700) != 0 || !git(directory, "init -q -b main") ||
        !commit(product, directory, 0)) {
        g_string_append(detail, "git is needed.");
        return UNAVAILABLE;
    }
    outcome_free(
        product_command(product, NULL,
                        WORDS("watch", "add", directory, "nightly.cu", "--device", "0", "--repeat",
                              "1", "--threshold", product->is_simulated ? "40%" : "1%")));
    outcome_free(run_night(product, name, detail));
    bool is_committed = true;
    for (int number = 1; number < FIX; number++) {
        is_committed &= commit(product, directory, number);
    }
    g_autoptr(outcome) found = run_night(product, name, detail);
    is_committed &= commit(product, directory, FIX);
    g_autoptr(outcome) closed = run_night(product, name, detail);
    const char *lines = text_of(found->document, "lines");
    g_string_append_printf(detail, "%s; blamed \"%s\"; then %s.", text_of(found->document, "title"),
                           text_of(found->document, "subject"), text_of(closed->document, "state"));
    return is_committed && strcmp(text_of(found->document, "subject"), "Commit 4") == 0 &&
                   strstr(lines, "block went from") &&
                   strcmp(text_of(closed->document, "state"), "fixed") == 0
               ? PASS
               : FAIL;
}
