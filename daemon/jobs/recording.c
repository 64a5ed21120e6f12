#include "jobs/recording.h"

#include "base/times.h"
#include "jobs/comparison_json.h"
#include "model/run_document.h"
#include "store/runs.h"
#include "trace/results.h"

bool record_run(const Job *job, const SideReport *side, bool is_trial, int64_t *run, GError **error)
{
    *run = 0;
    if (side->results->len == 0) {
        return true;
    }
    g_autoptr(Json) document = json_object_new_object();
    json_merge(document, side->revision);
    json_copy(document, job->request, "project");
    json_set(document, "time", time_to_json(g_get_real_time()));
    json_set_text(document, "device", json_text(side->device, "name"));
    Json *environment = json_add_object(document, "environment");
    json_merge(environment, side->machine);
    json_merge(environment, side->environment);
    g_autoptr(GPtrArray) parts = is_trial ? NULL : trace_list_parts(side->results);
    if (is_trial) {
        json_set_text(document, "purpose", "trial");
    }
    Json *entries = json_add_array(document, "results");
    EACH (const Result, result, side->results) {
        json_append(entries, result_to_json(result));
    }
    EACH (const Result, part, parts) {
        json_append(entries, result_to_json(part));
    }
    g_autoptr(Json) receipt = store_add_run(job->store, document, job->id, error);
    *run = json_int(receipt, "id");
    return receipt != NULL;
}

Json *recorded_results(const Job *job, int64_t run, bool with_samples, GError **error)
{
    Json *results = store_list_results(job->store, run, with_samples, error);
    JSON_EACH (result, results) {
        if (!json_get(result, "statistic")) {
            json_set_text(result, "statistic", json_get(result, "value") ? "median" : NULL);
        }
    }
    return results;
}

Json *record_side(const Job *job, const SideReport *side, bool is_trial, GError **error)
{
    int64_t run;
    Json *results = record_run(job, side, is_trial, &run, error)
                        ? recorded_results(job, run, true, error)
                        : NULL;
    if (!results) {
        return NULL;
    }
    Json *answer = json_object_new_object();
    json_set(answer, "run", run ? json_object_new_int64(run) : NULL);
    json_set(answer, "results", results);
    return answer;
}

Json *record_comparison(const Job *job, const MeasureReport *report, GError **error)
{
    int64_t runs[SIDES];
    return record_run(job, &report->sides[SIDE_A], true, &runs[SIDE_A], error) &&
                   record_run(job, &report->sides[SIDE_B], true, &runs[SIDE_B], error)
               ? comparison_to_json(report, runs)
               : NULL;
}
