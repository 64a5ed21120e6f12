/* The job that measures a watch's past. */
#include "watch/watch.h"

#include "executors/execution.h"
#include "store/watches.h"
#include "watch/backfill.h"
#include "watch/since.h"

static const Field backfill_fields[] = {
    {.name = "watch", .type = FIELD_NAME, .is_required = true},
    {.name = "since", .type = FIELD_NAME, .is_required = true},
    {.name = "commits", .type = FIELD_INTEGER, .min = BACKFILL_FEWEST_COMMITS, .max = 10000},
    {.also = job_fields},
};

static Json *work(Job *job, Lab *lab, const Json *watch, GError **error)
{
    /* A command may move the job to another device. */
    g_autofree char *device = g_strdup(json_text(job->workspace.device, "id"));
    g_autofree char *tip = lab->fetch(lab, error);
    g_autofree char *first =
        tip ? since_resolve(real_lab_mirror(lab), tip, json_text(job->request, "since"), error)
            : NULL;
    const BackfillOrder order = {
        watch, device, first, tip,
        (guint)json_number_or(job->request, "commits", BACKFILL_DEFAULT_COMMITS)};
    return first ? backfill_run(lab, job->store, &order, error) : NULL;
}

static bool run(Job *job, GError **error)
{
    g_autoptr(Json) watch = store_get_watch(job->store, json_text(job->request, "watch"), error);
    /* It may have given up its allocation to yield, which must not pass for a cancellation. */
    Remote *remote = job->is_resumed ? job->workspace.remote : NULL;
    if (!watch || (remote && !remote_release(remote, error))) {
        return false;
    }
    Lab *lab = real_lab_new(job, watch, LAB_OF_BACKFILL);
    job->result = work(job, lab, watch, error);
    real_lab_free(lab);
    return job->result != NULL;
}

static bool summarise(G_GNUC_UNUSED Store *store, const StoredJob *job, JobSummary *summary,
                      G_GNUC_UNUSED GError **error)
{
    const Json *result = job->result;
    const size_t steps = json_length(json_get(result, "steps"));
    const size_t undecided = json_length(json_get(result, "undecided"));
    g_autofree char *doubt = g_strdup_printf(", and %zu ranges undecided", undecided);
    if (result) {
        job_summary_set_verdict(
            summary, undecided ? verdict_name(VERDICT_INCONCLUSIVE) : status_name(STATUS_OK),
            "%zu step%s in %" PRId64 " commits, of which %" PRId64 " were measured%s", steps,
            steps == 1 ? "" : "s", json_int(result, "commits"), json_int(result, "measured"),
            undecided ? doubt : "");
    }
    return true;
}

const JobKind backfill_job_kind = {
    .name = "backfill",
    .fields = backfill_fields,
    .accept = watch_accept_job,
    .run = run,
    .summarise = summarise,
    .is_least_urgent = true,
};
