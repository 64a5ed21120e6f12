#include "gate/pull_report.h"

#include "forges/text.h"
#include "gate/comment.h"
#include "notify/message.h"
#include "store/jobs.h"

enum { SMALLEST_SECTION = 2000, ROOM_FOR_A_ROW = 600, UUID_SHOWN = 12 };

void pull_report_clear(PullReport *report)
{
    g_free(report->description);
    g_free(report->url);
    g_free(report->markdown);
}

static bool is_delayed(const DeviceGate *gate)
{
    return gate->setbacks > 0 && device_gate_standing(gate) == PULL_MEASURING;
}

/* Each further try of a delayed gate is no news. */
char *pull_report_key(const PullFacts *facts)
{
    GString *key = g_string_new(pull_standing_name(facts->standing));
    for (size_t i = 0; i < facts->count && facts->standing < PULL_WAITING; i++) {
        const DeviceGate *gate = &facts->gates[i];
        g_string_append_printf(key, " %s=%" PRId64 ",%s", gate->device,
                               is_delayed(gate) ? 0 : gate->job,
                               pull_standing_name(device_gate_standing(gate)));
    }
    return g_string_free(key, false);
}

static char *job_url(const PullFacts *facts, int64_t job)
{
    g_autoptr(Json) message = json_object_new_object();
    Json *link = json_append_object(json_add_array(message, "links"));
    json_set_format(link, "path", job ? "#/jobs/%" PRId64 : "#/jobs", job);
    message_resolve_links(message, facts->public_url);
    return g_strdup(json_text(link, "url"));
}

/* `advice` is Markdown, or NULL. */
static void write_notice(const PullFacts *facts, const char *headline, const char *advice,
                         PullReport *report)
{
    g_autofree char *notice =
        gate_write_notice(json_text(facts->head, "commit"), headline, NULL, report->url);
    report->description = g_strdup(headline);
    report->description[0] = g_ascii_toupper(*headline);
    report->markdown = advice ? g_strdup_printf("%s\n%s\n", notice, advice) : g_strdup(notice);
}

static void write_waiting(const PullFacts *facts, PullReport *report)
{
    g_autofree char *advice = g_strdup_printf(
        "This code comes from a fork, or from someone without write access, and would run on the "
        "project's machines. To have it measured, someone with write access reads it and then "
        "posts this comment:\n\n```\n" FORGE_RUN_COMMAND " %s\n```\n\nEach new push needs a new "
        "approval.",
        json_text(facts->head, "commit"));
    write_notice(facts, "waiting for a maintainer's approval", advice, report);
}

static void write_withdrawn(const PullFacts *facts, PullReport *report)
{
    static const char *const headlines[] = {
        [ENDING_PUSHED] = "not measured, because a newer commit was pushed",
        [ENDING_CLOSED] = "not measured, because the pull request was closed",
        [ENDING_RETARGETED] = "no verdict, because the target is not the watched branch",
        [ENDING_REVOKED] = "not measured, because the approval was withdrawn",
    };
    write_notice(facts, headlines[json_int(facts->head, "ending")], NULL, report);
}

static void write_unjudged(const PullFacts *facts, const DeviceGate *gate, PullReport *report)
{
    const PullStanding standing = device_gate_standing(gate);
    if (is_delayed(gate)) {
        write_notice(facts, "delayed, and will be tried again",
                     "The commit could not be fetched, or the device could not be had.", report);
    } else if (standing == PULL_MEASURING) {
        write_notice(facts, "measuring", NULL, report);
    } else if (!gate->job) {
        write_notice(facts, "the device is not available", NULL, report);
    } else {
        write_notice(facts,
                     standing == PULL_CANCELLED ? "the gate was cancelled" : "the gate failed",
                     "There is no verdict. The job's page on the dashboard has its log, and can "
                     "run it again.",
                     report);
    }
}

static bool write_device(Store *store, const PullFacts *facts, const DeviceGate *gate,
                         size_t max_size, PullReport *report, GError **error)
{
    report->url = job_url(facts, gate->job);
    if (gate->progress != PROGRESS_DONE) {
        write_unjudged(facts, gate, report);
        return true;
    }
    g_autoptr(Json) job = store_get_job(store, gate->job, error);
    Json *answer = json_get(job, "result");
    if (job) {
        const CommentOptions options = {
            .allows_missing = facts->allows_missing, .is_of_watch = true, .max_size = max_size};
        json_set_text(answer, "url", report->url);
        report->description = gate_write_summary(answer, gate->outcome);
        report->markdown = gate_write_comment(answer, gate->outcome, &options);
    }
    return job != NULL;
}

static void append_device(GString *list, const DeviceGate *gate, const PullReport *part)
{
    const bool is_uuid = g_regex_match_simple("^(GPU|MIG)-[0-9a-f-]{36}$", gate->device, 0, 0);
    g_autofree char *name = g_strndup(gate->device, is_uuid ? UUID_SHOWN : strlen(gate->device));
    g_autofree char *device = forge_quote(name);
    g_autofree char *link = forge_link(device, part->url);
    g_autofree char *description = forge_quote(part->description);
    g_string_append_printf(list, "- %s: %s\n", link, description);
}

static void write_heading(const PullFacts *facts, const PullReport *worst, PullReport *report)
{
    size_t alike = 0;
    for (size_t i = 0; i < facts->count; i++) {
        alike += device_gate_standing(&facts->gates[i]) == facts->standing &&
                 facts->gates[i].outcome == facts->gates[0].outcome;
    }
    const char *word = facts->standing == PULL_REFUSED ? gate_outcome_name(facts->gates[0].outcome)
                                                       : pull_standing_name(facts->standing);
    g_autofree char *headline =
        g_strdup_printf("%s on %zu of %zu devices", word, alike, facts->count);
    write_notice(facts, headline, NULL, report);
    report->url = g_strdup(worst->url);
}

/* The worst device gives the headline, a list has them all, and then come the verdicts that fit. */
static bool write_devices(Store *store, const PullFacts *facts, PullReport *report, GError **error)
{
    const size_t for_list = MIN((facts->count + 2) * ROOM_FOR_A_ROW, FORGE_TEXT_LIMIT);
    const size_t room = FORGE_TEXT_LIMIT - for_list;
    const size_t share = MAX(room / facts->count, SMALLEST_SECTION);
    g_autoptr(GString) list = g_string_new(NULL);
    g_autoptr(GString) sections = g_string_new(NULL);
    for (size_t i = 0; i < facts->count; i++) {
        const DeviceGate *gate = &facts->gates[i];
        g_auto(PullReport) part = {0};
        if (!write_device(store, facts, gate, share, &part, error)) {
            return false;
        }
        if (i == 0) {
            write_heading(facts, &part, report);
        }
        append_device(list, gate, &part);
        if (gate->progress == PROGRESS_DONE && sections->len + share <= room) {
            g_string_append_printf(sections, "\n%s", part.markdown);
        }
    }
    g_autofree char *notice = report->markdown;
    report->markdown = g_strconcat(notice, "\n", list->str, sections->str, NULL);
    return true;
}

bool pull_report_write(Store *store, const PullFacts *facts, PullReport *report, GError **error)
{
    static const CommitState states[] = {
        [PULL_PASSED] = COMMIT_SUCCESS,  [PULL_MEASURING] = COMMIT_PENDING,
        [PULL_CANCELLED] = COMMIT_ERROR, [PULL_FAILED] = COMMIT_ERROR,
        [PULL_REFUSED] = COMMIT_FAILURE, [PULL_WAITING] = COMMIT_PENDING,
        [PULL_WITHDRAWN] = COMMIT_ERROR,
    };
    report->state = states[facts->standing];
    if (facts->standing == PULL_WAITING) {
        write_waiting(facts, report);
    } else if (facts->standing == PULL_WITHDRAWN) {
        write_withdrawn(facts, report);
    } else if (facts->count == 0) {
        write_notice(facts, "waiting for a device", NULL, report);
    } else if (facts->count == 1) {
        return write_device(store, facts, facts->gates, FORGE_TEXT_LIMIT, report, error);
    } else {
        return write_devices(store, facts, report, error);
    }
    return true;
}
