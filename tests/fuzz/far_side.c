#include "far_side.h"

#include "base/files.h"
#include "campaign/attempt_outcome.h"
#include "executors/exchange.h"
#include "jobs/comparison_json.h"
#include "model/run_document.h"
#include "trace/results.h"
#include "wire/request.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static void take_line(G_GNUC_UNUSED void *owner, G_GNUC_UNUSED bool is_progress, const char *line)
{
    g_assert_true(g_utf8_validate(line, -1, NULL));
}

/* What jobs do with a report. */
static void use_report(const MeasureReport *report)
{
    g_autoptr(Json) shown = comparison_to_json(report, (const int64_t[SIDES]){0});
    g_free(attempt_judge(report, false).reason);
    for (SideIndex i = 0; i < SIDES; i++) {
        const GPtrArray *results = report->sides[i].results;
        g_free(measure_report_find_failure(report, i));
        g_ptr_array_unref(trace_list_parts(results));
        attempt_add_profile(shown, results);
        g_autoptr(Json) document = json_object_new_object();
        Json *entries = json_add_array(document, "results");
        EACH (const Result, result, results) {
            json_append(entries, result_to_json(result));
        }
        g_autoptr(Run) run = run_from_own_document(document, NULL);
    }
}

static void check_nothing_strayed(const char *files)
{
    const char *const allowed[] = {"kept", "traces", "work", NULL};
    g_auto(GStrv) names = list_directory(files, NULL);
    for (char **name = names; *name; name++) {
        g_assert_true(g_strv_contains(allowed, *name));
    }
}

static void exchange(Conduit *conduit, const char *files)
{
    static const WorkspaceOwner calls = {.log = take_line};
    g_autofree char *kept = g_build_filename(files, "kept", NULL);
    Workspace workspace = {.files_directory = files, .calls = &calls};
    const SideRequest a = {.label = "a"};
    const SideRequest b = {.label = "b", .keep_in = kept};
    const MeasureRequest request = {
        .goal = GOAL_READ, .sides = {&a, &b}, .settings.project = "default"};
    g_auto(Shipping) shipping = {
        .workspace = &workspace,
        .request = &request,
        .directory = g_build_filename(files, "work", NULL),
        .cargo = cargo_new(),
    };
    g_autoptr(Json) step = conduit_message("step");
    json_set(step, "request", request_to_wire(&request));
    Json *sides = json_add_array(json_get(step, "request"), "sides");
    json_append(sides, side_request_to_wire(&a));
    json_append(sides, side_request_to_wire(&b));
    g_autoptr(Json) device = NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(MeasureReport) report =
        conduit_find_start(conduit, &error)
            ? exchange_step(conduit, &shipping, step, "far", &device, &error)
            : NULL;
    g_assert_true(!report != !error);
    if (report) {
        use_report(report);
    }
}

void fuzz_frames(GBytes *input)
{
    gsize size = 0;
    const void *bytes = g_bytes_get_data(input, &size);
    const ConduitEnds ends = {.input = memfd_create("far", 0),
                              .output = open("/dev/null", O_WRONLY)};
    g_assert_true(size == 0 || pwrite(ends.input, bytes, size, 0) == (ssize_t)size);
    g_autofree char *files = make_unique_directory(g_getenv("FUZZ_DATA"), NULL);
    Conduit *conduit = conduit_new(ends);
    exchange(conduit, files);
    conduit_free(conduit);
    check_nothing_strayed(files);
    remove_tree(files);
    close(ends.input);
    close(ends.output);
}

void fuzz_answer(GBytes *input)
{
    gsize size = 0;
    const char *bytes = g_bytes_get_data(input, &size);
    g_autofree char *text = g_strndup(size > 0 ? bytes : "", size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GString *frames = g_string_new("warptrend speaks here\n");
    for (char **line = lines; *line; line++) {
        g_string_append_printf(frames, "%c%08zx%s\n", **line == '{' ? 'M' : 'C', strlen(*line),
                               *line);
    }
    g_autoptr(GBytes) framed = g_string_free_to_bytes(frames);
    fuzz_frames(framed);
}
