/* GitHub, and GitHub Enterprise Server. */
#include "forges/requests.h"

#include "base/times.h"

void github_read_pull(const Json *item, PullRequest *pull)
{
    const Json *head = json_get(item, "head");
    const Json *base = json_get(item, "base");
    const int64_t source = json_int(json_get(head, "repo"), "id"); /* none, if it was deleted */
    pull->head = g_strdup(json_text(head, "sha"));
    pull->target_branch = g_strdup(json_text(base, "ref"));
    pull->is_from_fork = source <= 0 || source != json_int(json_get(base, "repo"), "id");
}

/* "maintain" is answered as "write", and "triage" as "read". Only Gitea says "owner". */
bool github_can_write(Forge *forge, const ForgeUser *user, bool *can_write, GError **error)
{
    g_autofree char *login = g_uri_escape_string(user->name, NULL, false);
    g_autoptr(Json) answer = forge_get(forge, error, "collaborators/%s/permission", login);
    *can_write = json_int(json_get(answer, "user"), "id") == user->id &&
                 g_strv_contains(WORDS("write", "admin", "owner"),
                                 json_text_or(answer, "permission", "none"));
    return answer != NULL;
}

Json *github_list_last_approvals(Forge *forge, const PullRequest *pull, const char *objection,
                                 GError **error)
{
    g_autoptr(Json) reviews = forge_list(forge, error, "pulls/%" PRId64 "/reviews", pull->number);
    g_autoptr(GHashTable) decided = g_hash_table_new(g_str_hash, g_str_equal);
    Json *approvals = reviews ? json_object_new_array() : NULL;
    for (size_t i = json_length(reviews); i-- > 0;) {
        Json *review = json_at(reviews, i);
        const char *state = json_text_or(review, "state", "");
        const char *login = json_text_or(json_get(review, "user"), "login", "");
        if (g_strv_contains(WORDS("APPROVED", "DISMISSED", objection), state) &&
            g_hash_table_add(decided, (void *)login) && strcmp(state, "APPROVED") == 0 &&
            !json_flag(review, "dismissed") && json_text_is(review, "commit_id", pull->head)) {
            json_append(approvals, json_object_get(review));
        }
    }
    return approvals;
}

/* INT64_MAX if the forge does not say when. */
static int64_t find_last_force_push(const Json *events)
{
    int64_t last = 0;
    JSON_EACH (event, events) {
        int64_t time = INT64_MAX;
        if (json_text_is(event, "event", "head_ref_force_pushed")) {
            time_from_json(event, "created_at", &time, NULL);
            last = MAX(last, time);
        }
    }
    return last;
}

/* GitHub can move an approval's commit_id to a later head: after a force-push, or when the target
 * branch is merged in. So it proves nothing if either may have happened since. */
static Json *list_approvals(Forge *forge, const PullRequest *pull, GError **error)
{
    g_autoptr(Json) reviews = github_list_last_approvals(forge, pull, "CHANGES_REQUESTED", error);
    if (json_length(reviews) == 0) {
        return g_steal_pointer(&reviews);
    }
    g_autoptr(Json) commit = forge_get(forge, error, "git/commits/%s", pull->head);
    g_autoptr(Json) events =
        commit ? forge_list(forge, error, "issues/%" PRId64 "/events", pull->number) : NULL;
    if (!events) {
        return NULL;
    }
    const bool is_plain = json_length(json_get(commit, "parents")) == 1;
    const int64_t pushed = find_last_force_push(events);
    Json *approvals = json_object_new_array();
    JSON_EACH (review, reviews) {
        int64_t submitted = 0;
        if (is_plain && time_from_json(review, "submitted_at", &submitted, NULL) &&
            submitted > pushed) {
            json_append(approvals, json_object_get(review));
        }
    }
    return approvals;
}

/* The token of a workflow or an app. Only those whom the owners installed comment as bots. */
static bool is_bot(const Json *user)
{
    return json_text_is(user, "type", "Bot");
}

static void set_issue_state(Json *body, const ForgeIssue *issue)
{
    const char *reason = issue->is_fixed ? "completed" : "not_planned";
    json_set_text(body, "state", issue->is_open ? "open" : "closed");
    json_set_text(body, "state_reason", issue->is_open ? "reopened" : reason);
}

const ForgeType github_forge = {
    .api_path = "/api/v3",
    .repositories = "repos",
    .page_size_name = "per_page",
    .page_size = 100,
    .number = "number",
    .author = "user",
    .login = "login",
    .page_url = "html_url",
    .issue_text = "body",
    .pulls = "pulls",
    .open_pulls = "state=open&sort=created&direction=asc",
    .issues_by = "state=all&creator=",
    .edit_method = "PATCH",
    .threads = {"issues", "issues"},
    .comments = "comments",
    .edited_comments = "issues/comments",
    .comment_anchor = "issuecomment-",
    .states = {"pending", "success", "failure", "error"},
    .read_pull = github_read_pull,
    .can_write = github_can_write,
    .list_approvals = list_approvals,
    .is_bot = is_bot,
    .post_status = forge_post_status,
    .set_issue_state = set_issue_state,
};
