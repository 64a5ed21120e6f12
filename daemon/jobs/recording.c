#include "jobs/recording.h"

#include "base/times.h"
#include "jobs/comparison_json.h"
#include "model/run_document.h"
#include "store/runs.h"
#include "trace/results.h"

static bool has_same_cases(const Run *run, const Json *stored_results)
{
    bool is_same = json_length(stored_results) == run->results->len;
    EACH (const Result, result, is_same ? run->results : NULL) {
        const Json *stored = json_at(stored_results, result_index);
        g_autofree SeriesKey *stored_key = series_key_from_json(stored);
        SeriesKey key = *result->key;
        key.project = run->project;
        is_same = is_same && series_key_equal(&key, stored_key) &&
                  json_text_is(stored, "status", status_name(result->status));
    }
    return is_same;
}

/* A job that starts again measures again what it had stored. The first reading then stands for the
 * second, unless they differ in more than their values. Leaves `id` alone if there is none. */
static bool take_earlier_run(const Job *job, Json *document, int64_t *id, GError **error)
{
    g_autoptr(Run) run = run_from_own_document(document, error);
    JSON_EACH (earlier, run ? job->earlier_runs : NULL) {
        if (g_strcmp0(json_text(earlier, "commit"), run->commit) != 0 ||
            json_text_is(earlier, "purpose", "track") != run->is_tracked) {
            continue;
        }
        g_autoptr(Json) results =
            store_list_results(job->store, json_int(earlier, "id"), false, error);
        if (!results) {
            return false;
        }
        if (has_same_cases(run, results)) {
            *id = json_int(earlier, "id");
            json_object_array_del_idx(job->earlier_runs, earlier_index, 1);
            break;
        }
    }
    return run != NULL;
}

bool record_run(const Job *job, const SideReport *side, bool is_trial, int64_t *run, GError **error)
{
    *run = 0;
    if (side->results->len == 0) {
        return true;
    }
    g_autoptr(Json) document = json_object_new_object();
    json_set(document, "time", time_to_json(g_get_real_time()));
    json_merge(document, side->revision);
    json_copy(document, job->request, "project");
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
    if (json_length(job->earlier_runs) > 0 && !take_earlier_run(job, document, run, error)) {
        return false;
    }
    if (*run) {
        return true;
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
    json_set_id(answer, "run", run);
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
