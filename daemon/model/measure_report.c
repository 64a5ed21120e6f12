#include "model/measure_report.h"

void compared_free(Compared *compared)
{
    result_free(compared->sides[SIDE_A]);
    result_free(compared->sides[SIDE_B]);
    json_object_put(compared->differences);
    g_free(compared);
}

void side_report_init(SideReport *side)
{
    *side = (SideReport){
        .revision = json_object_new_object(),
        .environment = json_object_new_object(),
        .results = results_new(),
        .build = json_object_new_object(),
        .axes = json_object_new_object(),
        .skipped_checks = json_object_new_object(),
    };
}

void side_report_clear(SideReport *side)
{
    Json *const documents[] = {side->device, side->machine, side->revision,   side->environment,
                               side->build,  side->axes,    side->difference, side->skipped_checks};
    for (size_t i = 0; i < G_N_ELEMENTS(documents); i++) {
        json_object_put(documents[i]);
    }
    g_free(side->label);
    g_free(side->fingerprint);
    g_ptr_array_unref(side->results);
    g_free(side->failure);
    result_free(side->last_run);
    g_free(side->why_empty);
}

void side_report_expect(SideReport *side, const GPtrArray *keys)
{
    EACH (const SeriesKey, key, keys) {
        if (strcmp(key->method, WALL_METHOD) == 0) {
            return;
        }
    }
    if (side->is_timed_by_default && !side->failure && keys->len > 0) {
        g_ptr_array_set_size(side->results, 0);
        side->failure = failure_new(FAULT_COMMIT, STATUS_CRASHED,
                                    "it printed none of its results; to time it as a whole "
                                    "instead, set its results to wall");
    }
}

MeasureReport *measure_report_new(void)
{
    MeasureReport *report = g_new0(MeasureReport, 1);
    for (int i = 0; i < SIDES; i++) {
        side_report_init(&report->sides[i]);
        report->unpaired[i] = results_new();
    }
    report->compared = g_ptr_array_new_with_free_func((GDestroyNotify)compared_free);
    report->mean = (Estimate){NAN, NAN, NAN};
    return report;
}

void measure_report_free(MeasureReport *report)
{
    for (int i = 0; i < SIDES; i++) {
        side_report_clear(&report->sides[i]);
        g_ptr_array_unref(report->unpaired[i]);
    }
    g_ptr_array_unref(report->compared);
    json_object_put(report->differences);
    json_object_put(report->search);
    g_free(report);
}

bool measure_report_check(const MeasureReport *report, GError **error)
{
    for (int i = 0; i < SIDES; i++) {
        const Failure *failure = report->sides[i].failure;
        if (failure && failure->fault != FAULT_COMMIT) {
            return failure_to_error(failure, error);
        }
    }
    return true;
}

Failure *measure_report_find_failure(const MeasureReport *report, SideIndex index)
{
    const SideReport *side = &report->sides[index];
    if (side->failure) {
        return failure_copy(side->failure);
    }
    EACH (const Result, result, side->results) {
        if (result->status != STATUS_OK && result->status != STATUS_SKIPPED) {
            g_autofree char *name = series_key_name(result->key);
            const Fault fault = result->status == STATUS_DISTURBED ? FAULT_MACHINE : FAULT_COMMIT;
            return failure_new(fault, result->status, "%s: %s", name,
                               result->reason ? result->reason : "");
        }
    }
    return NULL;
}
