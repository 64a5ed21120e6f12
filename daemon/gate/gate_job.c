#include "gate/gate_job.h"

#include "base/files.h"
#include "base/wording.h"
#include "executors/execution.h"
#include "gate/comment.h"
#include "gate/gate.h"
#include "host/locks.h"
#include "host/reach.h"
#include "jobs/measuring.h"
#include "jobs/recording.h"
#include "jobs/side_spec.h"
#include "source/mirror.h"
#include "store/pull_requests.h"
#include "store/watches.h"

static const Field gate_fields[] = {
    {.name = "pull_head", .type = FIELD_INTEGER, .is_required = true, .min = 1, .max = 0x1p53},
    {.also = job_fields},
};

/* All that the pull request brings stays in the job's work directory, and goes with it. */
typedef struct {
    Job *job;
    const Json *watch;
    Mirror branch; /* lasts, for all of the watch's gates, and has only what is merged */
    Mirror own;
    const char *commits[SIDES];
    const char *checkouts[SIDES];
} Trial;

static Json *find_head(Store *store, const Json *request, GError **error)
{
    g_autoptr(Json) head = store_get_pull_head(store, json_int(request, "pull_head"), error);
    if (head && json_int(head, "ending") != ENDING_NONE) {
        return fail_null(error, ERROR_CONFLICT, "the pull request has moved on");
    }
    if (head && !json_text(head, "voucher")) {
        return fail_null(error, ERROR_CONFLICT, "no maintainer has approved %.7s",
                         json_text(head, "commit"));
    }
    return g_steal_pointer(&head);
}

static char *accept_request(Store *store, Json *request, GError **error)
{
    g_autoptr(Json) head = find_head(store, request, error);
    g_autofree char *title = head ? first_line(json_text(head, "title"), 100) : NULL;
    return head ? g_strdup_printf("%s #%" PRId64 " at %.7s: %s", json_text(head, "watch"),
                                  json_int(head, "number"), json_text(head, "commit"), title)
                : NULL;
}

static char *fetch_branch(const Trial *trial, GError **error)
{
    g_autofree char *name = g_strconcat("gates-", json_text(trial->watch, "name"), NULL);
    g_autoptr(Lock) lock = lock_in_data(&trial->job->workspace, name, "another's fetch", error);
    return lock ? mirror_fetch(&trial->branch, error) : NULL;
}

/* Such a job is tried again. */
static void *blame_remote(const Trial *trial, const GError *failure, GError **error)
{
    return workspace_may_continue(&trial->job->workspace, error)
               ? fail_null(error, ERROR_UNAVAILABLE, "cannot fetch: %s", failure->message)
               : NULL;
}

/* Answers the branch's tip. */
static char *fetch(const Trial *trial, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autofree char *tip = fetch_branch(trial, &failure);
    return tip && mirror_fetch_apart(&trial->own, &trial->branch, trial->commits[SIDE_B], &failure)
               ? g_steal_pointer(&tip)
               : blame_remote(trial, failure, error);
}

static char *find_base(const Trial *trial, const char *tip, GError **error)
{
    const char *head = trial->commits[SIDE_B];
    const char *branch = trial->branch.branch;
    g_autofree char *base = mirror_merge_base(&trial->own, tip, head, error);
    if (base && !*base) {
        return fail_null(error, ERROR_INPUT, "%.7s and %s have no common commit", head, branch);
    }
    /* It would pass against itself. The next poll most likely finds the pull request merged. */
    if (g_strcmp0(base, head) == 0) {
        return fail_null(error, ERROR_UNAVAILABLE, "%.7s is part of %s already", head, branch);
    }
    return g_steal_pointer(&base);
}

static SideRequest *prepare_side(const Trial *trial, SideIndex index, const char *entry,
                                 GError **error)
{
    g_autofree char *path = g_canonicalize_filename(entry, trial->checkouts[index]);
    g_autoptr(Json) spec = json_object_new_object();
    json_set_format(spec, "label", "%s@%.7s", entry, trial->commits[index]);
    json_set_text(spec, "name", strcmp(entry, ".") == 0 ? json_text(trial->watch, "name") : NULL);
    json_set_text(spec, "benchmark", path);
    json_set_text(json_add_object(spec, "revision"), "commit", trial->commits[index]);
    SideRequest *side = side_spec_read(trial->job, spec, error);
    if (side) {
        side->checkout = g_strdup(trial->checkouts[index]);
    }
    return side;
}

/* Of the benchmark's file, or of its manifest. */
static char *hash_definition(const SideRequest *side)
{
    const bool is_file = front_end_for_path(side->path)->takes_definition;
    g_autofree char *path = g_build_filename(side->path, is_file ? NULL : MANIFEST_NAME, NULL);
    g_auto(ReachScope) scope = reach_grant(side->checkout, ACCESS_READ);
    return reach_hash(path, NULL);
}

static bool has_other_definition(const SideRequest *a, const SideRequest *b)
{
    g_autofree char *before = hash_definition(a);
    g_autofree char *after = hash_definition(b);
    return g_strcmp0(before, after) != 0;
}

static void note_edited_definition(const SideRequest *b, const MeasureReport *report, Json *shown)
{
    if (front_end_for_path(b->path)->takes_definition) {
        const bool has_run = !report->sides[SIDE_A].failure && !report->sides[SIDE_B].failure;
        json_set_flag(shown, "may_hide_cases", has_run);
    } else {
        json_append_format(
            json_get(shown, "differences"),
            "%s has another " MANIFEST_NAME ", so the sides may not do the same work", b->label);
    }
}

static Json *compare(G_GNUC_UNUSED const char *old, const char *entry, bool only_checks,
                     void *context, GError **error)
{
    const Trial *trial = context;
    Job *job = trial->job;
    g_autoptr(SideRequest) a = prepare_side(trial, only_checks ? SIDE_B : SIDE_A, entry, error);
    g_autoptr(SideRequest) b = a ? prepare_side(trial, SIDE_B, entry, error) : NULL;
    if (!b) {
        return NULL;
    }
    const bool is_edited = has_other_definition(a, b);
    MeasureRequest request = measure_request_for(job, GOAL_COMPARE);
    request.sides[SIDE_A] = a;
    request.sides[SIDE_B] = b;
    request.definition = a; /* or a change could pass by easing its inputs or its tolerance */
    request.allows_unknown_params = true;
    request.comparison.skips_identical = !only_checks;
    request.comparison.max_time = only_checks ? 0.001 : 0;
    g_autoptr(MeasureReport) report = execute(&job->workspace, &request, error);
    if (!report || !measure_report_check(report, error)) {
        return NULL;
    }
    Json *shown = record_comparison(job, report, error);
    /* As in a night, a benchmark may be for only some of the watch's devices. */
    if (shown && report->sides[SIDE_A].why_empty && report->sides[SIDE_B].why_empty) {
        json_append_text(json_get(shown, "differences"), report->sides[SIDE_B].why_empty->reason);
    }
    if (shown && is_edited && !report->is_identical) {
        note_edited_definition(b, report, shown);
    }
    return shown;
}

static Json *judge(Trial *trial, const char *tip, GError **error)
{
    const GateRequest request = {
        .directory = trial->checkouts[SIDE_B],
        .base = tip,
        .benchmarks = json_get(trial->watch, "benchmarks"),
        .allows_missing = json_flag(json_get(trial->watch, "pull_requests"), "allow_missing"),
        .compare = compare,
        .context = trial,
        .cancellable = trial->job->workspace.cancellable,
    };
    for (int i = 0; i < SIDES; i++) {
        g_autoptr(GError) failure = NULL;
        if (!mirror_check_out(&trial->own, trial->checkouts[i], trial->commits[i], &failure)) {
            return blame_remote(trial, failure, error); /* of a submodule, or of a large file */
        }
    }
    GateOutcome outcome = GATE_UNDECIDED;
    Json *answer = gate_run(&request, &outcome, error);
    if (answer) {
        json_object_object_del(answer, "markdown");
        json_set_text(answer, "outcome", gate_outcome_name(outcome));
        json_set_text(answer, "head", trial->commits[SIDE_B]);
        json_set_text(answer, "device", json_text(trial->job->workspace.device, "name"));
    }
    return answer;
}

static Json *try_head(Job *job, const Json *watch, const Json *head, GError **error)
{
    const Workspace *workspace = &job->workspace;
    g_autofree char *lasting = g_build_filename(workspace->files_directory, "watches",
                                                json_text(watch, "name"), "gates", NULL);
    g_autofree char *own = g_build_filename(workspace->work_directory, "source", NULL);
    g_autofree char *base_checkout = g_build_filename(own, "base", NULL);
    g_autofree char *head_checkout = g_build_filename(own, "head", NULL);
    const char *url = json_text(watch, "repository");
    Trial trial = {
        .job = job,
        .watch = watch,
        .branch = {lasting, url, json_text(head, "branch"), workspace->cancellable},
        .own = {own, url, json_text(head, "branch"), workspace->cancellable},
        .commits = {[SIDE_B] = json_text(head, "commit")},
        .checkouts = {base_checkout, head_checkout},
    };
    g_auto(ReachScope) reading_branch = reach_grant(lasting, ACCESS_READ);
    g_auto(ReachScope) reading_own = reach_grant(own, ACCESS_READ);
    g_autofree char *tip = fetch(&trial, error);
    g_autofree char *base = tip ? find_base(&trial, tip, error) : NULL;
    if (!base) {
        return NULL;
    }
    job_say(job, "gating %.7s against %.7s, on the word of %s", json_text(head, "commit"), base,
            json_text(head, "voucher"));
    trial.commits[SIDE_A] = base;
    return judge(&trial, tip, error);
}

static bool finish(Job *job, void *answer, G_GNUC_UNUSED GError **error)
{
    job->result = json_object_get(answer);
    return true;
}

static bool run(Job *job, GError **error)
{
    g_autoptr(Json) head = find_head(job->store, job->request, error);
    g_autoptr(Json) watch =
        head ? store_get_watch(job->store, json_text(head, "watch"), error) : NULL;
    if (!watch) {
        return false;
    }
    job_follow_watch(job, watch);
    g_autoptr(Json) answer = try_head(job, watch, head, error);
    if (!answer) {
        return false;
    }
    Json *pull = json_add_object(answer, "pull_request");
    json_copy(pull, head, "number");
    json_copy(pull, head, "url");
    return job_finish_with(job, finish, answer, error);
}

static bool summarise(G_GNUC_UNUSED Store *store, const StoredJob *job, JobSummary *summary,
                      G_GNUC_UNUSED GError **error)
{
    if (job->is_done && job->result) {
        const GateOutcome outcome = gate_outcome_from_name(json_text(job->result, "outcome"));
        g_autofree char *text = gate_write_summary(job->result, outcome);
        job_summary_set_verdict(summary, gate_outcome_name(outcome), "%s", text);
    }
    return true;
}

const JobKind gate_job_kind = {
    .name = "gate",
    .fields = gate_fields,
    .accept = accept_request,
    .run = run,
    .summarise = summarise,
};
