/* A watch's night: fetch, measure each benchmark, and then look into what moved. */
#include "watch/watch.h"

#include "base/times.h"
#include "base/wording.h"
#include "frontends/command/command_results.h"
#include "host/locks.h"
#include "jobs/run_job.h"
#include "queue/wake.h"
#include "regressions/alerts.h"
#include "regressions/detection.h"
#include "source/git.h"
#include "trace/results.h"
#include "watch/confirm.h"

static const Field night_fields[] = {
    {.name = "watch", .type = FIELD_NAME, .is_required = true},
    {.also = job_fields},
};

/* Adds a gap to each watched series that gave nothing. What is absent gets only its first. */
static void add_gaps(Json *entries, const Json *references, const Json *failure)
{
    static const char *const names[] = {"benchmark", "variant", "params", "device",
                                        "metric",    "method",  "unit"};
    g_autoptr(Json) present = json_object_new_object();
    JSON_EACH (entry, entries) {
        g_autofree char *key = entry_key(entry);
        json_set_flag(present, key, true);
    }
    g_autoptr(Json) absent = reply_new("skipped", "it is absent from the benchmark");
    JSON_EACH (reference, references) {
        g_autofree char *key = entry_key(reference);
        if (!json_get(present, key) && !json_text_is(reference, "status", "skipped")) {
            Json *gap = json_append_object(entries);
            for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
                json_copy(gap, reference, names[i]);
            }
            json_merge(gap, failure ? failure : absent);
        }
    }
}

static Json *store_entries(Night *night, Side *side, Json *entries, GError **error)
{
    if (side) {
        return side_store(side, entries, false, error);
    }
    g_autofree char *tip = g_build_filename(night->directory, "tip", NULL);
    g_autoptr(Revision) described = git_describe(tip, night->job->cancellable, error);
    if (!described) {
        return NULL;
    }
    g_autoptr(Json) revision = revision_to_json(described);
    json_set_text(revision, "branch", night->branch);
    json_set_text(revision, "purpose", "track");
    g_autoptr(Json) document = run_document_new(night->job, revision);
    json_set(document, "results", json_object_get(entries));
    return run_document_store(night->job, document, error);
}

/* One transaction, so that the daemon's detector never takes a new series for an unwatched one. */
static Json *record(Night *night, Side *side, Json *entries, GError **error)
{
    Store *store = night->job->store;
    g_autoptr(Json) stored = store_entries(night, side, entries, error);
    JSON_EACH (result, json_get(stored, "results")) {
        const Examination what = {json_int(result, "series"), night->branch, INT64_MAX,
                                  night->key.watch};
        json_object_object_del(result, "samples");
        if (json_text_is(result, "method", PART_METHOD)) {
            continue;
        }
        if ((reply_is(result, "ok") && !store_add_reference(store, &night->key, result,
                                                            night->branch, night->commit, error)) ||
            !detection_check_status(store, &what, error)) {
            return NULL;
        }
    }
    return json_object_get(json_get(stored, "results"));
}

/* Answers the stored results, which may be none. */
static Json *measure_entry(Night *night, GString *problems, GError **error)
{
    Store *store = night->job->store;
    g_autoptr(GError) fault = NULL;
    g_autoptr(Side) side = night_open(night, "tip", night->commit, &fault);
    g_autoptr(Json) entries = side ? night_measure(night, side, &fault) : NULL;
    if (fault && !night_can_survive(fault)) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return NULL;
    }
    const char *status = error_code(fault) == ERROR_NOT_FOUND ? "skipped" : "crashed";
    g_autoptr(Json) failure = fault ? reply_new(status, "%s", fault->message)
                                    : json_object_get(side ? side->failure : NULL);
    if (failure) {
        g_autofree char *reason = first_line(json_text_or(failure, "reason", ""), 300);
        job_say(night->job, "%s: %s: %s", night->key.entry, json_text(failure, "status"), reason);
        g_string_append_printf(problems, "; %s: %s", night->key.entry, reason);
        reply_shorten(failure);
    }
    entries = entries ? entries : json_object_new_array();
    g_autoptr(Json) references = store_list_references(store, &night->key, error);
    add_gaps(entries, references, failure);
    if (!references || json_length(entries) == 0) {
        return references ? g_steal_pointer(&entries) : NULL;
    }
    if (!store_begin(store, error)) {
        return NULL;
    }
    g_autoptr(Json) results = record(night, side, entries, error);
    return store_end(store, results != NULL, error) ? g_steal_pointer(&results) : NULL;
}

static const char *previous_commit(const Night *night)
{
    JSON_EACH (state, json_get(night->watch, "states")) {
        if (json_text_is(state, "device", night->key.device)) {
            return json_text(state, "commit");
        }
    }
    return NULL;
}

static bool work(Night *night, GError **error)
{
    Job *job = night->job;
    const Json *entries = json_get(night->watch, "benchmarks");
    if (!store_set_watch_state(job->store, &night->key, job->id, NULL, false, error) ||
        !night_fetch(night, previous_commit(night), error)) {
        return false;
    }
    job_say(job, "measuring %s at %.7s", night->branch, night->commit);
    job->result = json_object_new_object();
    json_set_text(job->result, "commit", night->commit);
    Json *all = json_add_array(job->result, "results");
    g_autoptr(Json) by_entry = json_object_new_array();
    g_autoptr(GString) problems = g_string_new(NULL);
    bool is_good = false;
    JSON_EACH (entry, entries) {
        night->key.entry = json_object_get_string(entry);
        Json *results = measure_entry(night, problems, error);
        if (!results) {
            return false;
        }
        json_append(by_entry, results);
        JSON_EACH (result, results) {
            json_append(all, json_object_get(result));
            is_good |= reply_is(result, "ok");
        }
    }
    double budget = 0;
    if (!store_set_watch_state(job->store, &night->key, job->id, night->commit, is_good, error) ||
        !interval_parse(json_text(night->watch, "budget"), &budget, error)) {
        return false;
    }
    night->deadline = g_get_monotonic_time() + (int64_t)(budget * G_USEC_PER_SEC);
    JSON_EACH (entry, entries) {
        night->key.entry = json_object_get_string(entry);
        if (!confirm_results(night, json_at(by_entry, entry_index), error)) {
            return false;
        }
    }
    return json_length(all) > 0 ||
           fail(error, ERROR_FAILED, "nothing was measured at %.7s%s", night->commit,
                problems->len ? problems->str : ": no variant is for this device");
}

static bool run(Job *job, GError **error)
{
    static const char *const settings[] = {"project", "variants", "params", "threshold"};
    const char *name = json_text(job->request, "watch");
    const char *device = json_text(job->device, "id");
    g_autofree char *lock_name = g_strdup_printf("watch-%s-%s", name, device);
    g_autoptr(Lock) lock = lock_in_data(job, lock_name, "this watch", error);
    g_auto(Night) night = {
        .job = job,
        .watch = lock ? store_get_watch(job->store, name, error) : NULL,
        .key = {name, device, NULL},
        .directory = g_build_filename(job->files_directory, "watches", name, device, NULL),
    };
    if (!night.watch) {
        return false;
    }
    night.branch = json_text(night.watch, "branch");
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        json_copy(job->request, night.watch, settings[i]);
    }
    /* What was found before a failure is still worth telling. */
    const bool has_worked = work(&night, error);
    return alerts_announce(job->store, name, has_worked ? error : NULL) && has_worked;
}

static char *accept_request(Store *store, Json *request, GError **error)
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

const JobKind watch_job_kind = {"watch", night_fields, accept_request, run};
