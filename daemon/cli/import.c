#include "base/wording.h"
#include "cli/command.h"
#include "cli/input_files.h"
#include "cli/table.h"

#include <stdio.h>

static const Option import_options[] = {
    {"commit", 0, OPTION_TEXT, "query.commit", "SHA", "The commit, in place of the file's"},
    {"branch", 0, OPTION_TEXT, "query.branch", "NAME", "The branch"},
    {"device", 0, OPTION_TEXT, "query.device", "NAME", "The device's model"},
    {"time", 0, OPTION_TEXT, "query.time", "T", "When it ran (default: the file's, else now)"},
    {"project", 0, OPTION_TEXT, "query.project", "NAME", "The project (default: default)"},
    {"benchmark", 0, OPTION_TEXT, "query.benchmark", "NAME", "For a table that names none"},
    {"unit", 0, OPTION_TEXT, "query.unit", "UNIT", "For a table that names none"},
    {"better", 0, OPTION_TEXT, "query.better", "higher|lower",
     "Which way a table's values are better"},
    {"dry-run", 0, OPTION_FLAG, "query.dry_run", NULL, "Show what it holds, and store nothing"},
    {0},
};

static const Option export_options[] = {
    {"format", 0, OPTION_TEXT, "query.format", "jsonl|csv",
     "Default: by the file's name, else jsonl"},
    {"project", 0, OPTION_TEXT, "query.project", "NAME", "Only this project's runs"},
    {"benchmark", 0, OPTION_TEXT, "query.benchmark", "NAME", "Only this benchmark's results"},
    {"device", 0, OPTION_TEXT, "query.device", "NAME", "Only the results on this model of device"},
    {"branch", 0, OPTION_TEXT, "query.branch", "NAME", "Only this branch's runs"},
    {"commit", 0, OPTION_TEXT, "query.commit", "SHA", "Only this commit's runs"},
    {"since", 0, OPTION_TEXT, "query.since", "DATE", "Only the runs from then on"},
    {"until", 0, OPTION_TEXT, "query.until", "DATE", "Only the runs before then"},
    {0},
};

/* A parameter is given once, so the lists of an option that was repeated are joined. */
static char *make_route(const Json *query, const char *file)
{
    g_autoptr(Json) flat = json_object_new_object();
    json_object_object_foreach (query, name, value) {
        g_autoptr(GString) joined = g_string_new(NULL);
        JSON_EACH (item, value) {
            g_string_append_printf(joined, "%s%s", item_index > 0 ? "," : "",
                                   json_object_get_string(item));
        }
        json_set(flat, name,
                 json_length(value) > 0 ? json_object_new_string(joined->str)
                                        : json_object_get(value));
    }
    if (g_file_test(file, G_FILE_TEST_IS_REGULAR)) {
        g_autofree char *name_alone = g_filename_display_basename(file);
        json_set_text(flat, "file", name_alone);
    }
    return client_path("import", flat);
}

static Json *send_all(const Invocation *invocation, const GPtrArray *paths, const Json *query,
                      GError **error)
{
    g_autoptr(Json) output = json_object_new_object();
    Json *results = json_add_array(output, "results");
    Json *files = json_add_array(output, "files");
    json_set_flag(output, "dry_run", json_flag(query, "dry_run"));
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *route = make_route(query, invocation_argument(invocation, i));
        g_autoptr(GError) failure = NULL;
        Json *summary = client_upload(invocation->client, route, paths->pdata[i], &failure);
        if (!summary) {
            return input_file_fail(&import_command, invocation, invocation_argument(invocation, i),
                                   failure, error);
        }
        JSON_EACH (result, json_get(summary, "results")) {
            json_append(results, json_object_get(result));
        }
        json_object_object_del(summary, "results");
        json_set_format(summary, "file", "%s", invocation_argument(invocation, i));
        json_append(files, summary);
    }
    return g_steal_pointer(&output);
}

static bool import(Invocation *invocation, GError **error)
{
    g_autoptr(GPtrArray) copies = input_copies_new();
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    JSON_EACH (argument, invocation->arguments) {
        const char *path = input_file_prepare(json_object_get_string(argument), copies, error);
        if (!path) {
            return false;
        }
        g_ptr_array_add(paths, (void *)path);
    }
    g_autoptr(Json) query = json_object_new_object();
    json_merge(query, json_get(invocation->options, "query"));
    if (paths->len > 1 && !json_flag(query, "dry_run")) {
        /* So that a bad file keeps the good ones out too. */
        g_autoptr(Json) rehearsal = json_object_new_object();
        json_merge(rehearsal, query);
        json_set_flag(rehearsal, "dry_run", true);
        g_autoptr(Json) checked = send_all(invocation, paths, rehearsal, error);
        if (!checked) {
            return false;
        }
    }
    invocation->output = send_all(invocation, paths, query, error);
    return invocation->output != NULL;
}

static void print_summary(const Json *file, bool is_dry_run)
{
    const int64_t timings = json_int(file, "timings");
    const int64_t runs = json_int(file, "runs");
    printf("%s (%s): %" PRId64 " timing%s; %" PRId64 " run%s %s", json_text(file, "file"),
           json_text(file, "format"), timings, timings == 1 ? "" : "s", runs, runs == 1 ? "" : "s",
           is_dry_run ? "would be added" : "added");
    if (json_int(file, "repeated") > 0) {
        printf(", %" PRId64 " were there already", json_int(file, "repeated"));
    }
    json_object_object_foreach (json_get(file, "left_out"), cause, count) {
        if (json_object_get_int64(count) > 0) {
            printf("; %s rows %s", json_print(count), cause);
        }
    }
    puts(json_int(file, "rows_left_out") > 0
             ? "; jobs, campaigns and triage go only into an empty directory."
             : ".");
    print_file_notes(file);
}

static void print_import(Json *output)
{
    enum { SHOWN = 40 };
    const Json *results = json_get(output, "results");
    bool has_trials = false;
    Table *table = table_new("case|device|commit|>value|statistic");
    JSON_EACH (result, results) {
        has_trials |= json_text_is(result, "purpose", "trial");
        if (result_index < SHOWN) {
            g_autofree char *name = case_name(result);
            table_take(table, first_line(name, 70));
            table_add(table, "%s", json_text(result, "device"));
            table_add(table, "%.7s", json_text_or(result, "commit", ""));
            table_take(table, value_text(json_number(result, "value"), json_text(result, "unit")));
            table_add(table, "%s", json_text(result, "statistic"));
        }
    }
    table_print(table);
    if (json_length(results) > SHOWN) {
        printf("… and %zu more\n", json_length(results) - SHOWN);
    }
    JSON_EACH (file, json_get(output, "files")) {
        print_summary(file, json_flag(output, "dry_run"));
    }
    if (has_trials) {
        puts("Results from a changed working tree are trials, off the trend line. --commit "
             "overrides that.");
    }
}

static bool export(Invocation *invocation, GError **error)
{
    const char *file = invocation_argument(invocation, 0);
    if (!file && invocation->wants_json) {
        return fail(error, ERROR_INPUT, "with --json, the export needs a file to go to");
    }
    g_autoptr(Json) query = json_object_new_object();
    json_set_text(query, "format", file && g_str_has_suffix(file, ".csv") ? "csv" : NULL);
    json_merge(query, json_get(invocation->options, "query"));
    g_autofree char *route = client_path("export", query);
    invocation->output = json_object_new_object();
    json_set_text(invocation->output, "file", file);
    return client_save(invocation->client, route, file, error);
}

const Command import_command = {
    .name = "import",
    .arguments = "FILE|DIRECTORY...",
    .summary = "Store results from nsys, ncu, NVBench, Google Benchmark, asv, tables and others",
    .examples =
        "  warptrend import nvbench.json --commit \"$(git rev-parse HEAD)\"\n"
        "  warptrend import .asv/results\n"
        "  warptrend import matmul.csv --variants cuBLAS,Triton --unit TFLOPS\n"
        "  nsys stats -r nvtx_sum -f csv report.nsys-rep | warptrend import - --device H100",
    .min_arguments = 1,
    .max_arguments = SIZE_MAX,
    .options = {import_options, table_options},
    .run = import,
    .print = print_import,
};

const Command export_command = {
    .name = "export",
    .arguments = "[FILE]",
    .summary = "Write out everything, raw samples included",
    .examples = "  warptrend export | gzip > all.jsonl.gz\n  warptrend export results.csv",
    .max_arguments = 1,
    .options = {export_options},
    .run = export,
};
