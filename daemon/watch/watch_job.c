/* The job that is one night of a watch. */
#include "watch/watch.h"

#include "executors/roster.h"
#include "host/locks.h"
#include "jobs/recording.h"
#include "jobs/verdicts.h"
#include "regressions/alerts.h"
#include "store/regressions.h"
#include "store/watches.h"
#include "watch/night.h"

enum { MOST_LISTED = 1000 };

static const Field night_fields[] = {
    {.name = "watch", .type = FIELD_NAME, .is_required = true},
    {.also = job_fields},
};

static Json *list_open(Job *job, GError **error)
{
    const RegressionFilter filter = {
        .states = OPEN_STATES,
        .kinds = "slower,failure,machine",
        .watch = json_text(job->request, "watch"),
    };
    g_autoptr(Json) list =
        store_list_regressions(job->store, &filter, (Page){.limit = MOST_LISTED}, error);
    return json_object_get(json_get(list, "items"));
}

static const Json *find_by_id(const Json *regressions, int64_t id)
{
    JSON_EACH (regression, regressions) {
        if (json_int(regression, "id") == id) {
            return regression;
        }
    }
    return NULL;
}

static bool add_regressions(Job *job, const Json *open_before, GError **error)
{
    Json *open = list_open(job, error);
    json_set(job->result, "regressions", open);
    JSON_EACH (regression, open) {
        alerts_describe(regression);
        /* What a backfill saw first is news when a night confirms it, and not before. */
        const Json *before = find_by_id(open_before, json_int(regression, "id"));
        const bool was_known = before && !json_flag(before, "backfilled");
        json_set_flag(regression, "new", !was_known && !json_flag(regression, "backfilled"));
    }
    Json *closed = json_add_array(job->result, "closed");
    JSON_EACH (regression, open_before) {
        if (!find_by_id(open, json_int(regression, "id"))) {
            json_append(closed, json_object_get(json_get(regression, "id")));
        }
    }
    return open != NULL;
}

static bool set_result(Job *job, const NightReport *report, const Json *open_before, GError **error)
{
    job->result = json_object_new_object();
    json_set_text(job->result, "commit", report->commit);
    json_set_int(job->result, "undecided", (int64_t)report->undecided);
    Json *all = json_add_array(job->result, "results");
    for (guint i = 0; i < report->runs->len; i++) {
        g_autoptr(Json) results =
            recorded_results(job, g_array_index(report->runs, int64_t, i), false, error);
        if (!results) {
            return false;
        }
        JSON_EACH (result, results) {
            json_append(all, json_object_get(result));
        }
    }
    return add_regressions(job, open_before, error);
}

static bool run(Job *job, GError **error)
{
    const char *name = json_text(job->request, "watch");
    /* A command may move the job to another device. */
    g_autofree char *device = g_strdup(json_text(job->workspace.device, "id"));
    g_autofree char *device_name = device_file_name(device);
    g_autofree char *lock_name = g_strdup_printf("watch-%s-%s", name, device_name);
    g_autoptr(Lock) lock = lock_in_data(&job->workspace, lock_name, "this watch", error);
    g_autoptr(Json) watch = lock ? store_get_watch(job->store, name, error) : NULL;
    g_autoptr(Json) open_before = watch ? list_open(job, error) : NULL;
    if (!open_before) {
        return false;
    }
    Lab *lab = real_lab_new(job, watch, LAB_OF_NIGHT);
    g_auto(NightReport) report = {0};
    const bool has_run = night_run(lab, job->store, watch, device, job->id, &report, error);
    real_lab_free(lab);
    return report.commit && set_result(job, &report, open_before, has_run ? error : NULL) &&
           has_run;
}

char *watch_accept_job(Store *store, Json *request, GError **error)
{
    g_autoptr(Json) watch = store_get_watch(store, json_text(request, "watch"), error);
    const char *used = json_text(json_at(json_get(watch, "states"), 0), "device");
    const char *wanted = json_object_get_string(json_at(json_get(watch, "devices"), 0));
    const bool names_one = wanted && strcmp(wanted, "gpu") != 0 && strcmp(wanted, "all") != 0;
    if (!json_get(request, "device")) {
        json_set_text(request, "device", names_one ? wanted : used);
    }
    return watch ? g_strdup(json_text(watch, "name")) : NULL;
}

/* Sets the verdict, and returns true, if the night has opened regressions of that kind. */
static bool verdict_of_news(const Json *night, RegressionKind kind, const char *noun,
                            JobSummary *summary)
{
    const char *word = regression_kind_names[kind];
    const char *culprit = NULL;
    size_t count = 0;
    JSON_EACH (regression, json_get(night, "regressions")) {
        if (json_flag(regression, "new") && json_text_is(regression, "kind", word)) {
            culprit = json_text(regression, "commit");
            count++;
        }
    }
    if (count == 1 && culprit) {
        job_summary_set_verdict(summary, word, "1 new %s, from commit %.7s", noun, culprit);
    } else if (count > 0) {
        job_summary_set_verdict(summary, word, "%zu new %s%s at %.7s", count, noun,
                                count == 1 ? "" : "s", json_text(night, "commit"));
    }
    return count > 0;
}

static bool summarise(G_GNUC_UNUSED Store *store, const StoredJob *job, JobSummary *summary,
                      G_GNUC_UNUSED GError **error)
{
    const Json *night = job->result;
    /* It goes when its results are removed. */
    if (!night) {
        return true;
    }
    if (verdict_of_news(night, KIND_SLOWER, "slowdown", summary) ||
        verdict_of_news(night, KIND_FAILURE, "failure", summary) ||
        verdict_of_news(night, KIND_MACHINE, "machine change", summary) ||
        verdict_of_failures(json_get(night, "results"), summary) || !job->is_done) {
        return true;
    }
    if (json_int(night, "undecided") > 0) {
        job_summary_set_verdict(summary, verdict_name(VERDICT_INCONCLUSIVE),
                                "%" PRId64 " series undecided at %.7s, to be compared again",
                                json_int(night, "undecided"), json_text(night, "commit"));
    } else {
        job_summary_set_verdict(
            summary, status_name(STATUS_OK), "no new regression at %.7s, and %zu open",
            json_text(night, "commit"), json_length(json_get(night, "regressions")));
    }
    return true;
}

const JobKind watch_job_kind = {
    .name = "watch",
    .fields = night_fields,
    .accept = watch_accept_job,
    .run = run,
    .summarise = summarise,
};
