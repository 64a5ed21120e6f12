#include "gate/gatekeeper.h"

#include "base/times.h"
#include "executors/roster.h"
#include "gate/gate_job.h"
#include "gate/pull_report.h"
#include "store/watches.h"

/* So that a poll costs no more when many pull requests wait for approval. */
enum { OLD_HEADS_PER_POLL = 5 };

/* Fewer may be particular to their pull requests, which must not hold up the others for good. */
enum { SERVER_ERRORS_OF_AN_OUTAGE = 3 };

/* One pass over the heads. */
typedef struct {
    Gatekeeper *keeper;
    Store *store;
    Json *watch;
    bool is_poll;
    int server_errors;
    GError *trouble; /* the first that did not end it */
} Round;

static bool is_outage(const GError *failure)
{
    return failure && error_code(failure) == ERROR_UNAVAILABLE;
}

/* Whether asking about any other pull request would go the same way. */
static bool is_general(const Round *round, const GError *failure)
{
    if (is_outage(failure)) {
        return round->server_errors >= SERVER_ERRORS_OF_AN_OUTAGE ||
               forge_retry_after(round->keeper->forge) > 0;
    }
    return error_code(failure) == ERROR_UNAUTHORIZED ||
           g_error_matches(failure, G_IO_ERROR, G_IO_ERROR_CANCELLED);
}

static void note_trouble(Round *round, const Json *head, const GError *failure)
{
    if (!round->trouble) {
        fail(&round->trouble, error_code(failure), "#%" PRId64 ": %s", json_int(head, "number"),
             failure->message);
    }
}

/* Answers whether the round goes on. `failure` is the forge's, or NULL. */
static bool survives(Round *round, const Json *head, GError **failure, GError **error)
{
    round->server_errors += is_outage(*failure);
    if (*failure && !is_general(round, *failure)) {
        note_trouble(round, head, *failure);
        return true;
    }
    return propagate_if_set(error, failure);
}

static bool is_current(const Json *head)
{
    return json_int(head, "ending") == ENDING_NONE;
}

static const PullRequest *find_pull(const GPtrArray *pulls, const Json *head)
{
    EACH (const PullRequest, pull, pulls) {
        if (pull->number == json_int(head, "number")) {
            return pull;
        }
    }
    return NULL;
}

static bool end_head(const Round *round, const Json *head, PullEnding ending, GError **error)
{
    const bool is_ended = store_end_pull_head(round->store, json_int(head, "id"), ending, error);
    queue_wake(round->keeper->queue);
    return is_ended;
}

static bool end_if_over(Round *round, const GPtrArray *pulls, const Json *head, GError **error)
{
    const PullRequest *listed = find_pull(pulls, head);
    g_autoptr(GError) failure = NULL;
    g_autoptr(PullRequest) unlisted =
        listed ? NULL : forge_get_pull(round->keeper->forge, json_int(head, "number"), &failure);
    if (failure && error_code(failure) != ERROR_NOT_FOUND) {
        return survives(round, head, &failure, error);
    }
    const PullEnding ending =
        pull_find_ending(json_text(head, "commit"), json_text(head, "branch"),
                         json_text(round->watch, "branch"), listed ? listed : unlisted);
    return ending == ENDING_NONE || end_head(round, head, ending, error);
}

static bool follow_pulls(Round *round, const GPtrArray *pulls, GError **error)
{
    const char *name = round->keeper->watch;
    g_autoptr(Json) heads = store_list_pull_heads(round->store, name, error);
    JSON_EACH (head, heads) {
        if (is_current(head) && !end_if_over(round, pulls, head, error)) {
            return false;
        }
    }
    EACH (const PullRequest, pull, heads ? pulls : NULL) {
        const NewPullHead head = {name,        pull->number,      pull->head, pull->target_branch,
                                  pull->title, pull->author.name, pull->url};
        if (json_text_is(round->watch, "branch", pull->target_branch) &&
            !store_put_pull_head(round->store, &head, error)) {
            return false;
        }
    }
    return heads != NULL;
}

/* An approval can be taken back until the gates have run. */
static bool hangs_on_approval(const Json *head, const PullRequest *pull)
{
    if (!is_current(head) || !pull || !json_text_is(head, "commit", pull->head)) {
        return false;
    }
    const bool is_approved =
        pull->is_from_fork || !json_text_is(head, "voucher", pull->author.name);
    return !json_text(head, "voucher") ||
           (is_approved && json_text_is(head, "standing", pull_standing_name(PULL_MEASURING)));
}

static bool seek_voucher(Round *round, const PullRequest *pull, const Json *head, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autofree char *voucher = NULL;
    if (!forge_find_voucher(round->keeper->forge, pull, &voucher, &failure)) {
        return survives(round, head, &failure, error);
    }
    if (json_text(head, "voucher")) {
        return voucher || end_head(round, head, ENDING_REVOKED, error);
    }
    const char *standing = pull_standing_name(voucher ? PULL_MEASURING : PULL_WAITING);
    return json_text_is(head, "standing", standing) ||
           store_set_pull_voucher(round->store, json_int(head, "id"), voucher, standing, error);
}

/* For each new head, and for a few of the others in turn. */
static bool seek_vouchers(Round *round, const GPtrArray *pulls, GError **error)
{
    Gatekeeper *keeper = round->keeper;
    g_autoptr(Json) heads = store_list_pull_heads(round->store, keeper->watch, error);
    const size_t count = json_length(heads);
    size_t start = 0;
    while (start < count && json_int(json_at(heads, start), "id") <= keeper->last_asked) {
        start++;
    }
    int turns = 0;
    for (size_t i = 0; i < count; i++) {
        const Json *head = json_at(heads, (start + i) % count);
        const bool is_new = !json_text(head, "standing");
        const PullRequest *pull = find_pull(pulls, head);
        if (!hangs_on_approval(head, pull) || (!is_new && turns == OLD_HEADS_PER_POLL)) {
            continue;
        }
        if (!is_new) {
            turns++;
            keeper->last_asked = json_int(head, "id");
        }
        if (!seek_voucher(round, pull, head, error)) {
            return false;
        }
    }
    return heads != NULL;
}

static Progress progress_of(const Json *job)
{
    if (!job) {
        return PROGRESS_NO_JOB;
    }
    if (json_text_is(job, "state", "done")) {
        return json_text(job, "outcome") ? PROGRESS_DONE : PROGRESS_FAILED;
    }
    if (json_text_is(job, "state", "failed")) {
        return error_from_status(json_int(job, "error_status")) == ERROR_UNAVAILABLE
                   ? PROGRESS_UNAVAILABLE
                   : PROGRESS_FAILED;
    }
    return json_text_is(job, "state", "cancelled") ? PROGRESS_CANCELLED : PROGRESS_UNFINISHED;
}

/* A device that the watch has not been placed on yet has another name than its jobs have. */
static DeviceGate read_gate(const Json *jobs, const char *device)
{
    const Json *job = json_find(jobs, "device", device);
    g_autoptr(Json) found = !job && json_length(jobs) > 0 ? roster_find(device, NULL) : NULL;
    if (found) {
        job = json_find(jobs, "device", json_text(found, "id"));
    }
    DeviceGate gate = {
        .progress = progress_of(job),
        .setbacks = json_int(job, "setbacks"),
        .outcome = gate_outcome_from_name(json_text(job, "outcome")),
        .device = device,
        .job = json_int(job, "id"),
    };
    time_from_json(job, "finished", &gate.finished, NULL);
    return gate;
}

/* Only a poll tries a job again: it has just seen that the pull request is still as it was. */
static bool is_due(const Round *round, const DeviceGate *gate)
{
    const int64_t pause = device_gate_pause(gate) * round->keeper->interval;
    const bool has_rested = round->is_poll && g_get_real_time() >= gate->finished + pause;
    return device_gate_needs_job(gate) && (gate->setbacks == 0 || has_rested);
}

/* A gate goes before a night, but a stream of them must not keep one from starting. */
static Json *queue_gate(const Round *round, Json *request, GError **error)
{
    g_autoptr(Json) device = roster_find(json_text(request, "device"), NULL);
    bool takes_its_turn = false;
    if (device &&
        !store_has_overdue_job(round->store, json_text(device, "id"),
                               g_get_real_time() - G_TIME_SPAN_HOUR, &takes_its_turn, error)) {
        return NULL;
    }
    return queue_add(round->keeper->queue, round->store, request,
                     takes_its_turn ? PRIORITY_SCHEDULED : PRIORITY_PULL_REQUEST, error);
}

static void start_gate(Round *round, const Json *head, DeviceGate *gate)
{
    g_autoptr(Json) request = json_object_new_object();
    json_set_text(request, "kind", gate_job_kind.name);
    json_set_int(request, "pull_head", json_int(head, "id"));
    json_set_text(request, "device", gate->device);
    g_autoptr(GError) failure = NULL;
    g_autoptr(Json) job = queue_gate(round, request, &failure);
    gate->progress = job ? PROGRESS_UNFINISHED : PROGRESS_FAILED;
    gate->job = json_int(job, "id");
    if (!job) {
        note_trouble(round, head, failure);
    }
}

/* DeviceGates, worst first. */
static GArray *tend_gates(Round *round, const Json *head, GError **error)
{
    g_autoptr(Json) jobs = store_list_pull_jobs(round->store, json_int(head, "id"), error);
    if (!jobs) {
        return NULL;
    }
    const bool may_run = is_current(head) && json_text(head, "voucher");
    GArray *gates = g_array_new(false, false, sizeof(DeviceGate));
    JSON_EACH (device, json_get(round->watch, "wanted_devices")) {
        DeviceGate gate = read_gate(jobs, json_object_get_string(device));
        if (may_run && is_due(round, &gate)) {
            start_gate(round, head, &gate);
        }
        g_array_append_val(gates, gate);
    }
    g_array_sort(gates, device_gate_compare);
    return gates;
}

static bool send_status(const Round *round, const Json *head, const PullReport *report,
                        GError **error)
{
    g_autofree char *context = g_strconcat("warptrend/", round->keeper->watch, NULL);
    const CommitStatus status = {
        .commit = json_text(head, "commit"),
        .state = report->state,
        .context = context,
        .description = report->description,
        .url = report->url,
        .pull = json_int(head, "number"),
    };
    return forge_set_status(round->keeper->forge, &status, error);
}

/* Answers whether it is there. One about a commit that has just been replaced is not. */
static bool send_comment(const Round *round, const PullFacts *facts, const PullReport *report,
                         GError **error)
{
    g_autofree char *key = g_strconcat("watch ", round->keeper->watch, NULL);
    const ForgeComment comment = {
        .pull = json_int(facts->head, "number"),
        .commit = json_text(facts->head, "commit"),
        .key = key,
        .markdown = report->markdown,
        .only_replaces = facts->standing == PULL_WITHDRAWN,
    };
    bool is_outdated = false;
    return forge_put_comment(round->keeper->forge, &comment, &is_outdated, NULL, error) &&
           !is_outdated;
}

/* A status belongs to a commit, and anyone can open a second pull request of one that is gated. */
static bool may_set_status(const Json *head)
{
    return json_text(head, "voucher") || !json_flag(head, "is_commit_vouched");
}

/* Answers false if the store fails. `failure` gets the forge's. */
static bool tell_forge(Round *round, const PullFacts *facts, GError **failure, GError **error)
{
    const Json *head = facts->head;
    g_autofree char *key = pull_report_key(facts);
    const bool owes_status = may_set_status(head) && !json_text_is(head, "sent_status", key);
    const bool owes_comment =
        !json_text_is(head, "sent_comment", key) && json_int(head, "ending") != ENDING_PUSHED;
    if (!owes_status && !owes_comment && !json_text(head, "error")) {
        return true;
    }
    g_auto(PullReport) report = {0};
    if (!pull_report_write(round->store, facts, &report, error)) {
        return false;
    }
    /* A call that fails may still have taken effect, so until it is answered nothing is known. */
    PullReportRecord record = {
        .standing = pull_standing_name(facts->standing),
        .sent_status = owes_status || !may_set_status(head) ? NULL : key,
        .sent_comment = owes_comment ? NULL : key,
    };
    if (!store_record_pull_report(round->store, json_int(head, "id"), &record, error)) {
        return false;
    }
    if (owes_status && send_status(round, head, &report, failure)) {
        record.sent_status = key;
    }
    if (owes_comment && !is_outage(*failure) &&
        send_comment(round, facts, &report, *failure ? NULL : failure)) {
        record.sent_comment = key;
    }
    record.error = *failure ? (*failure)->message : NULL;
    return store_record_pull_report(round->store, json_int(head, "id"), &record, error);
}

static bool tend_head(Round *round, const Json *head, GError **error)
{
    const int64_t id = json_int(head, "id");
    if (!json_text(head, "standing")) {
        return is_current(head) || store_remove_pull_head(round->store, id, error);
    }
    g_autoptr(GArray) list = tend_gates(round, head, error);
    if (!list) {
        return false;
    }
    const DeviceGate *gates = (const DeviceGate *)(void *)list->data;
    const PullFacts facts = {
        .head = head,
        .standing = pull_decide((PullEnding)json_int(head, "ending"),
                                json_text(head, "voucher") != NULL, gates, list->len),
        .gates = gates,
        .count = list->len,
        .public_url = round->keeper->public_url,
        .allows_missing = json_flag(json_get(round->watch, "pull_requests"), "allow_missing"),
    };
    g_autoptr(GError) failure = NULL;
    if (!tell_forge(round, &facts, &failure, error)) {
        return false;
    }
    const bool is_kept = is_current(head) || is_outage(failure);
    return survives(round, head, &failure, error) &&
           (is_kept || store_remove_pull_head(round->store, id, error));
}

/* Oldest first, so that the last word on a commit or a pull request is that of its newest head. */
static bool tend_heads(Round *round, GError **error)
{
    g_autoptr(Json) heads = store_list_pull_heads(round->store, round->keeper->watch, error);
    JSON_EACH (head, heads) {
        if ((round->is_poll || !json_text(head, "error")) && !tend_head(round, head, error)) {
            return false;
        }
    }
    return heads != NULL;
}

static bool catch_up(Round *round, GError **error)
{
    g_autoptr(GPtrArray) pulls = forge_list_pulls(round->keeper->forge, error);
    return pulls && follow_pulls(round, pulls, error) && seek_vouchers(round, pulls, error);
}

static bool go_round(Gatekeeper *keeper, bool is_poll, GError **error)
{
    g_autoptr(Json) watch = store_get_watch(keeper->store, keeper->watch, error);
    Round round = {.keeper = keeper, .store = keeper->store, .watch = watch, .is_poll = is_poll};
    keeper->is_up_to_date =
        watch && (!is_poll || catch_up(&round, error)) && tend_heads(&round, error);
    g_autoptr(GError) trouble = round.trouble;
    return keeper->is_up_to_date && propagate_if_set(error, &trouble);
}

bool gatekeeper_poll(Gatekeeper *keeper, GError **error)
{
    return go_round(keeper, true, error);
}

bool gatekeeper_report(Gatekeeper *keeper, GError **error)
{
    return !keeper->is_up_to_date || go_round(keeper, false, error);
}
