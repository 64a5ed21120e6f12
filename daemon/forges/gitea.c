/* Gitea, and Forgejo, which has its API. */
#include "forges/requests.h"

static bool can_write(Forge *forge, const ForgeUser *user, bool *is_writer, GError **error)
{
    if (github_can_write(forge, user, is_writer, error)) {
        return true;
    }
    if (error_code(*error) == ERROR_FORBIDDEN) {
        g_prefix_error(error, "only an administrator of the repository may ask who can write: ");
    }
    return false;
}

static Json *list_approvals(Forge *forge, const PullRequest *pull, GError **error)
{
    return github_list_last_approvals(forge, pull, "REQUEST_CHANGES", error);
}

static void set_issue_state(Json *body, const ForgeIssue *issue)
{
    json_set_text(body, "state", issue->is_open ? "open" : "closed");
}

const ForgeType gitea_forge = {
    .api_path = "/api/v1",
    .repositories = "repos",
    .page_size_name = "limit",
    .page_size = 50,
    .number = "number",
    .author = "user",
    .login = "login",
    .page_url = "html_url",
    .issue_text = "body",
    .pulls = "pulls",
    .open_pulls = "state=open&sort=oldest",
    .issues_by = "state=all&type=issues&created_by=",
    .edit_method = "PATCH",
    .threads = {"issues", "issues"},
    .comments = "comments",
    .edited_comments = "issues/comments",
    .comment_anchor = "issuecomment-",
    .states = {"pending", "success", "failure", "error"},
    .read_pull = github_read_pull,
    .can_write = can_write,
    .list_approvals = list_approvals,
    .post_status = forge_post_status,
    .set_issue_state = set_issue_state,
};
