#include "base/files.h"
#include "base/markdown.h"
#include "base/wording.h"
#include "cli/comparison_table.h"
#include "cli/requests.h"
#include "cli/side_argument.h"
#include "frontends/command/command_spec.h"
#include "source/git.h"

#include <stdio.h>

static const Option gate_options[] = {
    {"base", 0, OPTION_TEXT, "base", "REF", "The branch that the change is for"},
    {0},
};

/* This directory if it has a manifest, and else the benchmark files under it. */
static Json *find_benchmarks(const Invocation *invocation, GError **error)
{
    if (json_length(invocation->arguments) > 0) {
        return json_object_get(invocation->arguments);
    }
    g_autoptr(Json) paths = json_object_new_array();
    if (g_file_test(MANIFEST_NAME, G_FILE_TEST_EXISTS) ||
        json_get(invocation->options, "program")) {
        json_append_text(paths, ".");
        return g_steal_pointer(&paths);
    }
    g_autofree char *found = git(".", NULL, NULL, "-c", "core.quotePath=false", "grep", "-lIE",
                                 "-e", "^ *WT_BENCHMARK *\\(", NULL);
    g_auto(GStrv) lines = g_strsplit(found ? found : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        if (g_regex_match_simple("\\.(c|cc|cpp|cxx|cu)$", *line, 0, 0)) {
            json_append_text(paths, *line);
        }
    }
    return json_length(paths) > 0
               ? g_steal_pointer(&paths)
               : fail_null(error, ERROR_INPUT,
                           "there is no " MANIFEST_NAME " and no benchmark file here: name one");
}

static Json *compare_one(const Invocation *invocation, const char *path, const char *base,
                         GError **error)
{
    g_autofree char *old = g_strdup_printf("%s@%.12s", path, base);
    g_autoptr(Json) request = request_new(invocation, "compare", error);
    Json *a = request ? side_from_argument(invocation, old, error) : NULL;
    if (!a) {
        return NULL;
    }
    json_set(request, "a", a);
    Json *b = side_from_argument(invocation, path, error);
    json_set(request, "b", b);
    return b ? request_await(invocation, request, error) : NULL;
}

static bool is_new(const char *path, const char *base)
{
    g_autofree char *listed = git(".", NULL, NULL, "ls-tree", base, "--", path, NULL);
    return listed && !*listed && g_file_test(path, G_FILE_TEST_EXISTS);
}

static void add_row(GString *text, const Json *item)
{
    const char *unit = json_text(item, "unit");
    g_autofree char *name = case_name(item);
    g_autofree char *before = value_text(json_number(json_get(item, "a"), "value"), unit);
    g_autofree char *after = value_text(json_number(json_get(item, "b"), "value"), unit);
    g_autofree char *change = change_text(json_number(item, "ratio"));
    g_autofree char *interval = interval_text(item);
    g_autofree char *verdict =
        g_strconcat(json_text(item, "verdict"),
                    json_text_is(item, "failed_side", "a") ? " at the base" : "", NULL);
    markdown_row(text, name, before, after, change, interval, verdict, NULL);
}

static void add_remarks(GString *text, const char *prefix, const Json *remarks)
{
    JSON_EACH (remark, remarks) {
        g_autofree char *name = case_name(remark);
        g_string_append_printf(text, "- %s", prefix);
        markdown_append(text, *name ? name : json_object_get_string(remark));
        g_string_append_c(text, '\n');
    }
}

static char *write_markdown(const Json *output, ExitCode code)
{
    const char *const headlines[] = {
        [EXIT_DONE] = "nothing is slower",
        [EXIT_SLOWER] = "slower",
        [EXIT_WRONG] = "wrong output",
        [EXIT_INCONCLUSIVE] = "inconclusive",
        [EXIT_FAILED] = "something did not build or run",
    };
    GString *text = g_string_new(NULL);
    g_string_printf(text, "### Performance against %.7s: %s\n\n", json_text(output, "base"),
                    headlines[code] ? headlines[code] : "failed");
    markdown_head(text, "Case|>Base|>This change|>Cost|>99% interval|Verdict");
    JSON_EACH (item, json_get(output, "comparisons")) {
        add_row(text, item);
    }
    g_string_append_c(text, '\n');
    add_remarks(text, "", json_get(output, "remarks"));
    add_remarks(text, "Removed: ", json_get(output, "only_a"));
    add_remarks(text, "New: ", json_get(output, "only_b"));
    return g_string_free(text, false);
}

static void append_all(Json *to, const Json *from)
{
    JSON_EACH (item, from) {
        json_append(to, json_object_get(item));
    }
}

static void add_report(Json *output, const char *path, const Json *report)
{
    Json *remarks = json_get(output, "remarks");
    JSON_EACH (item, json_get(report, "comparisons")) {
        json_set_text(item, "benchmark", json_text_or(item, "benchmark", path));
        if (json_text(item, "reason")) {
            g_autofree char *name = case_name(item);
            g_autofree char *reason = first_line(json_text(item, "reason"), 300);
            json_append_format(remarks, "%s: %s", name, reason);
        }
    }
    append_all(json_get(output, "comparisons"), json_get(report, "comparisons"));
    append_all(json_get(output, "only_a"), json_get(report, "only_a"));
    append_all(json_get(output, "only_b"), json_get(report, "only_b"));
    append_all(remarks, json_get(report, "differences"));
}

static bool gate(Invocation *invocation, GError **error)
{
    const char *ref = json_text(invocation->options, "base");
    g_autofree char *base = ref ? git_merge_base(".", ref, NULL, error)
                                : fail_null(error, ERROR_INPUT, "gate needs --base REF");
    if (!base) {
        return false;
    }
    g_autoptr(Json) paths = find_benchmarks(invocation, error);
    g_autoptr(Json) output = json_object_new_object();
    json_set_text(output, "base", base);
    json_add_array(output, "comparisons");
    json_add_array(output, "only_a");
    json_add_array(output, "remarks");
    Json *added = json_add_array(output, "only_b");
    JSON_EACH (item, paths) {
        const char *path = json_object_get_string(item);
        if (is_new(path, base)) {
            json_set_text(json_append_object(added), "benchmark", path);
            continue;
        }
        g_autoptr(Json) report = compare_one(invocation, path, base, error);
        if (!report) {
            return false;
        }
        invocation_raise_for_comparison(invocation, report);
        add_report(output, path, report);
    }
    g_autofree char *markdown = write_markdown(output, invocation->exit_code);
    json_set_text(output, "markdown", markdown);
    invocation->output = paths ? g_steal_pointer(&output) : NULL;
    return paths != NULL;
}

static void print_markdown(Json *output)
{
    fputs(json_text(output, "markdown"), stdout);
}

const Command gate_command = {
    .name = "gate",
    .arguments = "--base REF [BENCHMARK...]",
    .summary = "Compare the working tree with the merge base, as a pull request's comment",
    .examples = "  warptrend gate --base origin/main --threshold 2% > comment.md",
    .max_arguments = SIZE_MAX,
    .options = {gate_options, comparing_options, measuring_options, build_options, result_options,
                directory_options},
    .run = gate,
    .print = print_markdown,
};
