#include "wire/report.h"

#include "frontends/command/command_spec.h"
#include "model/run_document.h"
#include "source/git.h"
#include "wire/members.h"

static const Field device_fields[] = {
    {.name = "id", .type = FIELD_NAME, .is_required = true},
    {.name = "kind", .type = FIELD_CHOICE, .choices = "cpu gpu", .is_required = true},
    {.name = "name", .type = FIELD_NAME, .is_required = true},
    {.name = "index", .type = FIELD_INTEGER, .max = G_MAXUINT16},
    {.name = "architecture", .type = FIELD_NAME},
    {.name = "memory", .type = FIELD_INTEGER, .max = 0x1p53},
    {0},
};

static const Field build_fields[] = {
    {.name = "environment", .type = FIELD_OBJECT},
    {.name = "kernels", .type = FIELD_OBJECT},
    {.name = "command", .type = FIELD_OBJECT, .inner = command_fields},
    {.name = "built_in", .type = FIELD_NAME},
    {0},
};

static const Member key_members[] = {
    {MEMBER(SeriesKey, benchmark), MEMBER_TEXT}, {MEMBER(SeriesKey, variant), MEMBER_TEXT},
    {MEMBER(SeriesKey, params), MEMBER_TEXT},    {MEMBER(SeriesKey, device), MEMBER_TEXT},
    {MEMBER(SeriesKey, metric), MEMBER_TEXT},    {MEMBER(SeriesKey, method), MEMBER_TEXT},
    {MEMBER(SeriesKey, unit), MEMBER_TEXT},      {0},
};

static const Member result_members[] = {
    {MEMBER(Result, better), MEMBER_ENUM, .last = BETTER_HIGHER},
    {MEMBER(Result, is_better_assumed), MEMBER_FLAG},
    {MEMBER(Result, status), MEMBER_ENUM, .last = STATUS_DISTURBED},
    {MEMBER(Result, reason), MEMBER_TEXT},
    {MEMBER(Result, estimate.median), MEMBER_NUMBER},
    {MEMBER(Result, estimate.low), MEMBER_NUMBER},
    {MEMBER(Result, estimate.high), MEMBER_NUMBER},
    {MEMBER(Result, step), MEMBER_NUMBER},
    {MEMBER(Result, bytes), MEMBER_NUMBER},
    {MEMBER(Result, flops), MEMBER_NUMBER},
    {MEMBER(Result, arithmetic), MEMBER_ENUM, .last = ARITHMETIC_KINDS - 1},
    {MEMBER(Result, detail), MEMBER_OBJECT},
    {0},
};

static const Member failure_members[] = {
    {MEMBER(Failure, fault), MEMBER_ENUM, .last = FAULT_REQUEST},
    {MEMBER(Failure, status), MEMBER_ENUM, .last = STATUS_DISTURBED},
    {0},
};

static const Member side_members[] = {
    {MEMBER(SideReport, label), MEMBER_TEXT},
    {MEMBER(SideReport, device), MEMBER_OBJECT},
    {MEMBER(SideReport, machine), MEMBER_OBJECT},
    {MEMBER(SideReport, revision), MEMBER_OBJECT},
    {MEMBER(SideReport, environment), MEMBER_OBJECT},
    {MEMBER(SideReport, build), MEMBER_OBJECT, .inner = build_fields},
    {MEMBER(SideReport, fingerprint), MEMBER_TEXT},
    {MEMBER(SideReport, axes), MEMBER_OBJECT},
    {MEMBER(SideReport, has_cpu_variants), MEMBER_FLAG},
    {MEMBER(SideReport, is_timed_by_default), MEMBER_FLAG},
    {MEMBER(SideReport, was_rebuilt), MEMBER_FLAG},
    {MEMBER(SideReport, reads_editable), MEMBER_FLAG},
    {MEMBER(SideReport, difference), MEMBER_OBJECT},
    {MEMBER(SideReport, skipped_checks), MEMBER_OBJECT},
    {0},
};

static const Member compared_members[] = {
    {MEMBER(Compared, verdict), MEMBER_ENUM, .last = VERDICT_FAILED},
    {MEMBER(Compared, ratio.median), MEMBER_NUMBER},
    {MEMBER(Compared, ratio.low), MEMBER_NUMBER},
    {MEMBER(Compared, ratio.high), MEMBER_NUMBER},
    {MEMBER(Compared, values[SIDE_A]), MEMBER_NUMBER},
    {MEMBER(Compared, values[SIDE_B]), MEMBER_NUMBER},
    {MEMBER(Compared, noise), MEMBER_NUMBER},
    {MEMBER(Compared, rounds), MEMBER_COUNT},
    {MEMBER(Compared, failed_side), MEMBER_ENUM, .last = SIDE_B},
    {MEMBER(Compared, open_reason), MEMBER_ENUM, .last = OPEN_TOO_FEW_GPUS},
    {MEMBER(Compared, differences), MEMBER_NAMES},
    {MEMBER(Compared, code), MEMBER_ENUM, .last = CODE_DIFFERENT},
    {0},
};

static const Member report_members[] = {
    {MEMBER(MeasureReport, mean.median), MEMBER_NUMBER},
    {MEMBER(MeasureReport, mean.low), MEMBER_NUMBER},
    {MEMBER(MeasureReport, mean.high), MEMBER_NUMBER},
    {MEMBER(MeasureReport, mean_verdict), MEMBER_ENUM, .last = VERDICT_FAILED},
    {MEMBER(MeasureReport, threshold), MEMBER_NUMBER},
    {MEMBER(MeasureReport, rounds), MEMBER_COUNT},
    {MEMBER(MeasureReport, seconds), MEMBER_NUMBER},
    {MEMBER(MeasureReport, differences), MEMBER_NAMES},
    {MEMBER(MeasureReport, gpu_code), MEMBER_ENUM, .last = CODE_DIFFERENT},
    {MEMBER(MeasureReport, is_identical), MEMBER_FLAG},
    {MEMBER(MeasureReport, search), MEMBER_OBJECT},
    {0},
};

bool device_check_wire(const Json *device, GError **error)
{
    return fields_check(device, device_fields, NULL) ||
           fail(error, ERROR_FAILED, "its device is malformed");
}

static Json *result_to_wire(const Result *result)
{
    if (!result) {
        return NULL;
    }
    g_autofree char *samples = g_base64_encode((const guchar *)result->samples->data,
                                               result->samples->len * sizeof(double));
    Json *wire = members_write(result, result_members);
    json_set(wire, "key", members_write(result->key, key_members));
    json_set_text(wire, "samples", samples);
    return wire;
}

static bool read_samples(Result *result, const char *encoded, GError **error)
{
    gsize size = 0;
    g_autofree guchar *bytes = g_base64_decode(encoded, &size);
    const size_t count = size / sizeof(double);
    if (count > MAX_SAMPLES) {
        return fail(error, ERROR_FAILED, "a result has over %d samples", MAX_SAMPLES);
    }
    g_array_append_vals(result->samples, bytes, (guint)count);
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(g_array_index(result->samples, double, i))) {
            return fail(error, ERROR_FAILED, "a sample is no number");
        }
    }
    return true;
}

static Result *result_from_wire(const Json *wire, const char *project, GError **error)
{
    SeriesKey key = {.project = project, .params = ""};
    if (!members_read(&key, key_members, json_get(wire, "key"), MEMBERS_BORROW, error)) {
        return NULL;
    }
    g_autoptr(Json) params = json_parse_object(key.params, strlen(key.params), NULL);
    g_autofree char *canonical = params ? params_canonical(params, NULL) : NULL;
    if (!canonical || !key.benchmark) {
        return fail_null(error, ERROR_FAILED, "a result's name is malformed");
    }
    g_autoptr(Result) result = result_new(&key, STATUS_CRASHED, NULL);
    return members_read(result, result_members, wire, MEMBERS_OWN, error) &&
                   result_check_detail(result->detail, error) &&
                   read_samples(result, json_text_or(wire, "samples", ""), error)
               ? g_steal_pointer(&result)
               : NULL;
}

Json *results_to_wire(const GPtrArray *results)
{
    Json *wire = json_object_new_array();
    EACH (const Result, result, results) {
        json_append(wire, result_to_wire(result));
    }
    return wire;
}

static bool check_count(const Json *list, GError **error)
{
    return json_length(list) <= MAX_RESULTS ||
           fail(error, ERROR_FAILED, "it has over %d results", MAX_RESULTS);
}

bool results_from_wire(GPtrArray *results, const Json *wire, const char *project, GError **error)
{
    if (!check_count(wire, error)) {
        return false;
    }
    JSON_EACH (item, wire) {
        Result *result = result_from_wire(item, project, error);
        if (!result) {
            return false;
        }
        g_ptr_array_add(results, result);
    }
    return true;
}

Json *failure_to_wire(const Failure *failure)
{
    Json *wire = failure ? members_write(failure, failure_members) : NULL;
    if (wire) {
        json_set_text(wire, "reason", failure->reason);
    }
    return wire;
}

bool failure_from_wire(Failure **failure, const Json *wire, GError **error)
{
    enum { MAX_REASON = 1 << 18 };
    if (!wire) {
        return true;
    }
    *failure = failure_new(FAULT_UNKNOWN, STATUS_CRASHED, "%.*s", MAX_REASON,
                           json_text_or(wire, "reason", ""));
    return members_read(*failure, failure_members, wire, MEMBERS_BORROW, error);
}

static Json *side_to_wire(const MeasureReport *report, SideIndex index)
{
    const SideReport *side = &report->sides[index];
    Json *wire = members_write(side, side_members);
    json_set(wire, "results", results_to_wire(side->results));
    json_set(wire, "unpaired", results_to_wire(report->unpaired[index]));
    json_set(wire, "last_run", result_to_wire(side->last_run));
    json_set(wire, "failure", failure_to_wire(side->failure));
    json_set(wire, "why_empty", failure_to_wire(side->why_empty));
    return wire;
}

static bool side_from_wire(MeasureReport *report, SideIndex index, const Json *wire,
                           const char *project, GError **error)
{
    SideReport *side = &report->sides[index];
    const Json *last_run = json_get(wire, "last_run");
    side->last_run = last_run ? result_from_wire(last_run, project, error) : NULL;
    if ((last_run && !side->last_run) ||
        !members_read(side, side_members, wire, MEMBERS_OWN, error)) {
        return false;
    }
    /* It is merged into a run, whose other members are ours to choose. */
    if (!fields_check_all(side->revision, revision_fields, NULL)) {
        return fail(error, ERROR_FAILED, "its revision is malformed");
    }
    return device_check_wire(side->device, error) &&
           results_from_wire(side->results, json_get(wire, "results"), project, error) &&
           results_from_wire(report->unpaired[index], json_get(wire, "unpaired"), project, error) &&
           failure_from_wire(&side->failure, json_get(wire, "failure"), error) &&
           failure_from_wire(&side->why_empty, json_get(wire, "why_empty"), error);
}

Json *report_to_wire(const MeasureReport *report)
{
    Json *wire = members_write(report, report_members);
    Json *sides = json_add_array(wire, "sides");
    for (SideIndex i = 0; i < SIDES; i++) {
        json_append(sides, side_to_wire(report, i));
    }
    Json *cases = json_add_array(wire, "compared");
    EACH (const Compared, compared, report->compared) {
        Json *item = members_write(compared, compared_members);
        json_set(item, "a", result_to_wire(compared->sides[SIDE_A]));
        json_set(item, "b", result_to_wire(compared->sides[SIDE_B]));
        json_append(cases, item);
    }
    return wire;
}

static bool add_compared(MeasureReport *report, const Json *wire, const char *project,
                         GError **error)
{
    Compared *compared = g_new0(Compared, 1);
    g_ptr_array_add(report->compared, compared);
    compared->sides[SIDE_A] = result_from_wire(json_get(wire, "a"), project, error);
    if (compared->sides[SIDE_A]) {
        compared->sides[SIDE_B] = result_from_wire(json_get(wire, "b"), project, error);
    }
    return compared->sides[SIDE_B] &&
           members_read(compared, compared_members, wire, MEMBERS_OWN, error);
}

MeasureReport *report_from_wire(const Json *wire, const char *project, GError **error)
{
    g_autoptr(MeasureReport) report = measure_report_new();
    const Json *cases = json_get(wire, "compared");
    bool is_valid =
        members_read(report, report_members, wire, MEMBERS_OWN, error) && check_count(cases, error);
    for (SideIndex i = 0; is_valid && i < SIDES; i++) {
        is_valid = side_from_wire(report, i, json_at(json_get(wire, "sides"), i), project, error);
    }
    for (size_t i = 0; is_valid && i < json_length(cases); i++) {
        is_valid = add_compared(report, json_at(cases, i), project, error);
    }
    return is_valid ? g_steal_pointer(&report) : NULL;
}
