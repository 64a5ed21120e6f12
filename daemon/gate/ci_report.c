#include "gate/ci_report.h"

#include "base/secrets.h"
#include "base/wording.h"
#include "forges/text.h"
#include "gate/ci_checkout.h"
#include "gate/comment.h"

enum { LONGEST_FAILURE = 500 };

struct CiReport {
    const CiJob *job;
    Forge *forge; /* NULL for a fork's job without a token */
    char *context;
    char *signature;   /* ends the comment */
    PullRequest *pull; /* if it had to be looked up, and then it holds some of the job's texts */
};

typedef struct {
    CommitState state;
    const char *description;
    const char *markdown;
} News;

void ci_report_free(CiReport *report)
{
    g_clear_pointer(&report->forge, forge_free);
    g_clear_pointer(&report->pull, pull_request_free);
    g_free(report->context);
    g_free(report->signature);
    g_free(report);
}

static bool send_status(const CiReport *report, const News *news, GError **error)
{
    const CiJob *job = report->job;
    const CommitStatus status = {
        .commit = job->head,
        .state = news->state,
        .context = report->context,
        .description = news->description,
        .url = job->url,
        .pull = job->pull,
        .pipeline = job->pipeline,
        .is_merged = job->merged && strcmp(job->merged, job->head) != 0,
    };
    return forge_set_status(report->forge, &status, error);
}

static bool send_comment(const CiReport *report, const News *news, char **url, GError **error)
{
    g_autofree char *markdown = g_strconcat(news->markdown, report->signature, NULL);
    const ForgeComment comment = {
        .pull = report->job->pull,
        .commit = report->job->head,
        .key = report->context,
        .markdown = markdown,
        .only_replaces = news->state == COMMIT_PENDING,
    };
    bool is_outdated = false;
    if (!forge_put_comment(report->forge, &comment, &is_outdated, url, error)) {
        return false;
    }
    if (is_outdated && news->state != COMMIT_PENDING) {
        say("warptrend: the pull request has moved on from %.7s, so its comment is left alone",
            comment.commit);
    }
    return true;
}

static bool blame_forge(const GError *failure, GError **error)
{
    const char *advice = error_code(failure) == ERROR_FORBIDDEN
                             ? "; the token must be allowed to write statuses and comments"
                             : "";
    return fail(error, ERROR_FAILED, "cannot report to the forge: %s%s", failure->message, advice);
}

/* A token may be allowed only one of the two, so each is tried. `url` may be NULL. */
static bool tell(const CiReport *report, const News *news, char **url, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (!report->forge) {
        return true;
    }
    send_status(report, news, &failure);
    if (report->job->pull) {
        send_comment(report, news, url, failure ? NULL : &failure);
    }
    if (failure && report->job->is_from_fork && error_code(failure) == ERROR_FORBIDDEN) {
        if (news->state != COMMIT_PENDING) {
            say("warptrend: the token of a fork's job may not report; the exit code has the verdict");
        }
        return true;
    }
    return !failure || blame_forge(failure, error);
}

/* Only the verdict's delivery decides the exit code, so a failure here is just said. */
static void tell_notice(const CiReport *report, CommitState state, const char *headline,
                        const char *detail)
{
    g_autofree char *markdown =
        gate_write_notice(report->job->head, headline, detail, report->job->url);
    g_autoptr(GError) failure = NULL;
    if (!tell(report, &(News){state, headline, markdown}, NULL, &failure)) {
        say("warptrend: %s", failure->message);
    }
}

/* A job for a push is not told of the branch's pull request. A fork's of the same commit is not
 * that: anyone can open one, into a branch of their choice. */
static bool find_pull(CiReport *report, CiJob *job, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(GPtrArray) pulls = forge_list_pulls(report->forge, &failure);
    if (!pulls) {
        return blame_forge(failure, error);
    }
    EACH (const PullRequest, pull, pulls) {
        if (!pull->is_from_fork && strcmp(pull->head, job->head) == 0) {
            report->pull = g_ptr_array_steal_index(pulls, pull_index);
            job->pull = pull->number;
            job->target_branch = pull->target_branch;
            return true;
        }
    }
    say("warptrend: no open pull request has the head %.7s, so it only gets a status", job->head);
    return true;
}

/* For a job that is told little but the number. The forge's head may be newer than the job, and
 * must then hear nothing of it. */
static bool describe_pull(CiReport *report, CiJob *job, GError **error)
{
    g_autoptr(GError) failure = NULL;
    report->pull = forge_get_pull(report->forge, job->pull, &failure);
    if (!report->pull) {
        return blame_forge(failure, error);
    }
    job->target_branch = report->pull->target_branch;
    job->is_from_fork = report->pull->is_from_fork;
    if (job->head) {
        return true;
    }
    job->head = report->pull->head;
    return ci_checkout_check_head(job, error);
}

static bool connect_forge(CiReport *report, CiJob *job, GError **error)
{
    if (!job->forge.token && job->is_from_fork && job->head) {
        say("warptrend: a fork's job has no token, so the verdict is only here");
        return true;
    }
    if (!job->forge.token) {
        return fail(error, ERROR_INPUT, "--comment needs a token in $%s: %s",
                    job->token_variables[0], job->token_advice);
    }
    report->forge = forge_new(&job->forge, NULL, error);
    if (!report->forge) {
        return false;
    }
    if (!job->pull) {
        return find_pull(report, job, error);
    }
    return (job->head && job->target_branch) || describe_pull(report, job, error);
}

CiReport *ci_report_begin(CiJob *job, const char *name, GError **error)
{
    if (name && !g_regex_match_simple("^[\\w.-]{1,60}\\z", name, G_REGEX_RAW, 0)) {
        return fail_null(error, ERROR_INPUT,
                         "--name takes up to 60 letters, digits, dots and dashes");
    }
    for (const char *const *variable = job->token_variables; *variable; variable++) {
        secret_hide(g_getenv(*variable));
    }
    g_autofree char *quoted = name ? forge_quote(name) : NULL;
    g_autoptr(CiReport) report = g_new(CiReport, 1);
    *report = (CiReport){
        .job = job,
        .context = g_strjoin("/", "warptrend", name, NULL),
        .signature = name ? g_strdup_printf("\nGate: %s.\n", quoted) : g_strdup(""),
    };
    if (!connect_forge(report, job, error)) {
        return NULL;
    }
    tell_notice(report, COMMIT_PENDING, "measuring", NULL);
    return g_steal_pointer(&report);
}

bool ci_report_verdict(CiReport *report, Json *answer, GateOutcome outcome, bool allows_missing,
                       GError **error)
{
    if (!report->forge) {
        return true;
    }
    json_set_text(answer, "head", report->job->head);
    json_set_text(answer, "url", report->job->url);
    const CommentOptions options = {
        .allows_missing = allows_missing,
        .max_size = FORGE_TEXT_LIMIT - strlen(report->signature),
    };
    g_autofree char *markdown = gate_write_comment(answer, outcome, &options);
    g_autofree char *summary = gate_write_summary(answer, outcome);
    g_autofree char *url = NULL;
    const News news = {outcome == GATE_PASSED ? COMMIT_SUCCESS : COMMIT_FAILURE, summary, markdown};
    const bool is_told = tell(report, &news, &url, error);
    json_set_text(answer, "comment_url", url);
    return is_told;
}

/* The rest may quote a build's output, in which only the job's log masks the CI's secrets. */
void ci_report_failure(CiReport *report, const GError *failure)
{
    g_autofree char *valid = g_utf8_make_valid(failure->message, -1);
    g_autofree char *line = first_line(valid, LONGEST_FAILURE);
    tell_notice(report, COMMIT_ERROR, "the gate failed", line);
}
