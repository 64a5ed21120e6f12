#include "measure/measure.h"

#include "frontends/selection.h"
#include "host/devices.h"
#include "host/locks.h"
#include "measure/comparison.h"
#include "measure/reading.h"
#include "measure/side.h"
#include "measure/spell.h"

typedef struct {
    const MeasureRequest *request;
    MeasureReport *report;
    int count; /* of its sides */
    Side sides[SIDES];
    Side definition; /* if that is neither of them */
    SideReport definition_report;
} Measurement;

static void choose_device(const Side *side)
{
    Workspace *workspace = side->workspace;
    if (workspace->settings->may_take_cpu && workspace_is_on_gpu(workspace) &&
        !side->report->failure && !side->front_end->has_variant_for(side, true) &&
        side->front_end->has_variant_for(side, false)) {
        workspace_say(workspace, "%s has only CPU variants: measuring on the CPU",
                      side->request->label);
        json_object_put(workspace->device);
        workspace->device = devices_find("cpu", NULL);
    }
}

static bool has_other_compiler(const SideReport *a, const SideReport *b)
{
    static const char *const keys[] = {"compiler", "cxx_compiler", "toolkit"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *version = json_text(a->environment, keys[i]);
        if (version && json_text(b->environment, keys[i]) &&
            !json_text_is(b->environment, keys[i], version)) {
            return true;
        }
    }
    return false;
}

static bool share_definition(Measurement *measurement, GError **error)
{
    Side *a = &measurement->sides[SIDE_A];
    Side *b = &measurement->sides[SIDE_B];
    Side *own = &measurement->definition;
    if (!own->request || !a->front_end->takes_definition) {
        /* One build on both sides need not prepare every case twice. */
        const bool is_one_build = a->identity && g_strcmp0(a->identity, b->identity) == 0;
        b->definition = is_one_build || b->is_judged_by_first ? a : b;
        return true;
    }
    if (own->request == a->request) {
        b->definition = a;
        return true;
    }
    a->definition = b->definition = own;
    return side_open(own, true, error) && side_start(own, error) &&
           (!own->report->failure ||
            fail(error, ERROR_FAILED, "%s no longer builds", own->request->label));
}

static bool open_sides(Measurement *measurement, GError **error)
{
    Side *a = &measurement->sides[SIDE_A];
    Side *b = &measurement->sides[SIDE_B];
    if (!side_open(a, true, error)) {
        return false;
    }
    choose_device(a); /* B is built for it, if A knows its variants yet */
    if (measurement->count == 1) {
        return true;
    }
    if (!side_open(b, true, error)) {
        return false;
    }
    /* Or B would get the newer compiler's gain. */
    if (measurement->request->comparison.matches_compilers &&
        has_other_compiler(a->report, b->report) && !side_open(a, false, error)) {
        return false;
    }
    measurement->report->is_identical =
        a->report->fingerprint && g_strcmp0(a->report->fingerprint, b->report->fingerprint) == 0;
    return true;
}

static bool start_sides(Measurement *measurement, GError **error)
{
    Side *a = &measurement->sides[SIDE_A];
    if (!side_start(a, error)) {
        return false;
    }
    choose_device(a);
    return measurement->count == 1 ||
           (side_start(&measurement->sides[SIDE_B], error) &&
            (sides_have_failed(measurement->sides) || share_definition(measurement, error)));
}

static void check_params(Measurement *measurement)
{
    const MeasureRequest *request = measurement->request;
    g_autoptr(Json) axes = json_object_new_object();
    g_autoptr(GError) mistake = NULL;
    for (int i = 0; i < measurement->count; i++) {
        json_merge(axes, measurement->report->sides[i].axes);
    }
    if (!request->allows_unknown_params &&
        !selection_check_params(request->settings.params, axes, &mistake)) {
        side_fail(&measurement->sides[SIDE_A], failure_from_error(mistake));
    }
}

static void expect_results_of_a(Measurement *measurement)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    EACH (const Measurable, measurable, measurement->sides[SIDE_A].measurables) {
        g_ptr_array_add(keys, measurable->listed->key);
    }
    side_report_expect(&measurement->report->sides[SIDE_B], keys);
}

static bool run(Measurement *measurement, GError **error)
{
    const MeasureRequest *request = measurement->request;
    Side *a = &measurement->sides[SIDE_A];
    const int64_t started = g_get_monotonic_time();
    if (!open_sides(measurement, error)) {
        return false;
    }
    if (measurement->report->is_identical && request->comparison.skips_identical) {
        workspace_say(a->workspace, "%s and %s have identical code, and are not run",
                      a->request->label, request->sides[SIDE_B]->label);
        return true;
    }
    if (!start_sides(measurement, error)) {
        return false;
    }
    if (request->goal == GOAL_BUILD || sides_have_failed(measurement->sides)) {
        return true;
    }
    g_autoptr(Lock) lock = lock_device(a->workspace, error);
    if (!lock) {
        return false;
    }
    const Round listing = {.keeps_timeline = reading_counts_listing(request)};
    for (int i = 0; i < measurement->count && !sides_have_failed(measurement->sides); i++) {
        if (!side_list(&measurement->sides[i], &listing, error)) {
            return false;
        }
    }
    if (a->measurables->len > 0) {
        check_params(measurement);
    }
    expect_results_of_a(measurement);
    if (sides_have_failed(measurement->sides)) {
        return true;
    }
    if (request->goal == GOAL_TUNE) {
        g_clear_pointer(&lock, lock_release);
        return a->measurables->len == 0 || spell_run(a, started, measurement->report, error);
    }
    return request->goal == GOAL_COMPARE
               ? comparison_run(measurement->sides, measurement->report, error)
               : reading_take(a, error);
}

static void close_side(Measurement *measurement, SideIndex index)
{
    Side *side = &measurement->sides[index];
    side_close(side);
    EACH (Result, result, side->report->results) {
        side_place(side, result);
    }
    EACH (Compared, compared, measurement->report->compared) {
        side_place(side, compared->sides[index]);
    }
    EACH (Result, result, measurement->report->unpaired[index]) {
        side_place(side, result);
    }
    if (side->report->last_run) {
        side_place(side, side->report->last_run);
    }
}

static Side new_side(Workspace *workspace, const MeasureRequest *whole, const SideRequest *request,
                     SideReport *report)
{
    return (Side){.workspace = workspace, .whole = whole, .request = request, .report = report};
}

MeasureReport *measure(Workspace *workspace, const MeasureRequest *request, GError **error)
{
    g_autoptr(MeasureReport) report = measure_report_new();
    Measurement measurement = {request, report, .count = request->goal == GOAL_COMPARE ? SIDES : 1};
    for (int i = 0; i < SIDES; i++) {
        measurement.sides[i] = new_side(workspace, request, request->sides[i], &report->sides[i]);
    }
    side_report_init(&measurement.definition_report);
    measurement.definition =
        new_side(workspace, request, request->definition, &measurement.definition_report);
    measurement.sides[SIDE_B].first = measurement.definition.first = &measurement.sides[SIDE_A];
    workspace->settings = &request->settings;
    report->threshold = request->comparison.threshold;

    const bool has_run = run(&measurement, error);

    close_side(&measurement, SIDE_A);
    close_side(&measurement, SIDE_B);
    side_close(&measurement.definition);
    side_report_clear(&measurement.definition_report);
    workspace->settings = NULL;
    if (request->goal == GOAL_COMPARE) {
        comparison_describe_builds(report);
    }
    return has_run ? g_steal_pointer(&report) : NULL;
}
