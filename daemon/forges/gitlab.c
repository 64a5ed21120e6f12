/* GitLab. Its approvals name no commit and may survive a push, so none is taken for one. */
#include "forges/requests.h"

#define HEAD_REF "refs/merge-requests/%" PRId64 "/head"

static void read_pull(const Json *item, PullRequest *pull)
{
    const int64_t source = json_int(item, "source_project_id"); /* none, if it was deleted */
    pull->head = g_strdup(json_text(item, "sha"));
    pull->target_branch = g_strdup(json_text(item, "target_branch"));
    pull->is_from_fork = source <= 0 || source != json_int(item, "target_project_id");
}

static bool can_write(Forge *forge, const ForgeUser *user, bool *is_writer, GError **error)
{
    enum { DEVELOPER = 30 };
    g_autoptr(Json) member = forge_get(forge, error, "members/all/%" PRId64, user->id);
    *is_writer = json_int(member, "access_level") >= DEVELOPER &&
                 json_text_is(member, "state", "active") &&
                 !json_text_is(member, "membership_state", "awaiting");
    return member != NULL;
}

/* Whether the merge request's pipelines run on a merged result, or in a merge train. */
static bool find_if_merged(Forge *forge, int64_t pull, bool *is_merged, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(Json) item = forge_get(forge, &failure, "merge_requests/%" PRId64, pull);
    const char *ref = json_text_or(json_get(item, "head_pipeline"), "ref", "");
    *is_merged = g_regex_match_simple("^refs/merge-requests/\\d+/(merge|train)$", ref, 0, 0);
    return error_code(failure) == ERROR_NOT_FOUND || propagate_if_set(error, &failure);
}

static bool post_status(Forge *forge, const CommitStatus *status, Json *body, GError **error)
{
    g_autoptr(GError) failure = NULL;
    bool is_merged = status->is_merged;
    if (!is_merged && !status->pipeline && status->pull &&
        !find_if_merged(forge, status->pull, &is_merged, error)) {
        return false;
    }
    if (status->pipeline) {
        json_set_int(body, "pipeline_id", status->pipeline);
    }
    /* A new pipeline on the branch, with this status alone, would stand in for the real one. */
    if (is_merged) {
        json_set_format(body, "ref", HEAD_REF, status->pull);
    }
    /* A status joins the commit's pipeline, or starts one on its branch. A fork's has neither. */
    if (!forge_post_status(forge, status, body, &failure) &&
        error_code(failure) == ERROR_NOT_FOUND && status->pull) {
        g_clear_error(&failure);
        json_set_format(body, "ref", HEAD_REF, status->pull);
        forge_post_status(forge, status, body, &failure);
    }
    const bool is_pending_already = failure && status->state == COMMIT_PENDING &&
                                    strstr(failure->message, "Cannot transition status");
    return is_pending_already || propagate_if_set(error, &failure);
}

static void set_issue_state(Json *body, const ForgeIssue *issue)
{
    json_set_text(body, "state_event", issue->is_open ? "reopen" : "close");
}

const ForgeType gitlab_forge = {
    .api_path = "/api/v4",
    .has_subgroups = true,
    .repositories = "projects",
    .page_size_name = "per_page",
    .page_size = 100,
    .number = "iid",
    .author = "author",
    .login = "username",
    .page_url = "web_url",
    .issue_text = "description",
    .pulls = "merge_requests",
    .open_pulls = "state=opened&order_by=created_at&sort=asc",
    .issues_by = "scope=all&author_username=",
    .edit_method = "PUT",
    .threads = {[THREAD_PULL] = "merge_requests", [THREAD_ISSUE] = "issues"},
    .comments = "notes",
    .comment_anchor = "note_",
    .states = {"pending", "success", "failed", "failed"},
    .read_pull = read_pull,
    .can_write = can_write,
    .post_status = post_status,
    .set_issue_state = set_issue_state,
};
