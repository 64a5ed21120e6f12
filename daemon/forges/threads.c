/* Our comments and issues. A hidden first line marks each, and only our own account's count. */
#include "forges/threads.h"

#include "base/wording.h"

enum { MAX_TITLE = 250 };

bool thread_is_open(const Json *thread)
{
    return g_str_has_prefix(json_text_or(thread, "state", ""), "open");
}

static char *comments_path(const ForgeType *type, ThreadKind kind, int64_t number)
{
    return g_strdup_printf("%s/%" PRId64 "/%s", type->threads[kind], number, type->comments);
}

Json *thread_list_comments(Forge *forge, ThreadKind kind, int64_t number, GError **error)
{
    g_autofree char *path = comments_path(forge->address.type, kind, number);
    return forge_list(forge, error, "%s", path);
}

static char *make_marker(const char *key)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    return g_strdup_printf("<!-- warptrend %.24s -->", hash);
}

/* Forges drop the white space at the end. */
static void set_marked_text(Json *body, const char *member, const char *key, const char *markdown)
{
    g_autofree char *marker = make_marker(key);
    g_autofree char *valid = g_utf8_make_valid(markdown, -1);
    json_set_format(body, member, "%s\n\n%s", marker, g_strchomp(valid));
}

static bool find_account(Forge *forge, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (!forge->account) {
        forge->account = forge_get(forge, &failure, "/user");
    }
    const bool is_nobody =
        error_code(failure) == ERROR_FORBIDDEN || error_code(failure) == ERROR_NOT_FOUND;
    if (failure && is_nobody && forge->address.type->is_bot) {
        forge->account = json_object_new_object();
        return true;
    }
    return propagate_if_set(error, &failure);
}

static bool is_ours(const Forge *forge, const Json *item, const char *member, const char *key)
{
    const ForgeType *type = forge->address.type;
    const Json *author = json_get(item, type->author);
    const int64_t id = json_int(forge->account, "id");
    g_autofree char *marker = make_marker(key);
    return g_str_has_prefix(json_text_or(item, member, ""), marker) &&
           (id ? json_int(author, "id") == id : type->is_bot && type->is_bot(author));
}

static bool edit_comment(Forge *forge, const char *path, const Json *old, Json *body,
                         GError **error)
{
    const ForgeType *type = forge->address.type;
    if (json_text_is(old, "body", json_text(body, "body"))) {
        return true;
    }
    g_autoptr(Json) edited =
        forge_write(forge, type->edit_method, body, error, "%s/%" PRId64,
                    type->edited_comments ? type->edited_comments : path, json_int(old, "id"));
    return edited != NULL;
}

/* Two runs at once can each have added one, and neither may stay behind. */
static bool write_comment(Forge *forge, ThreadKind kind, const ForgeComment *comment,
                          const Json *existing, int64_t *id, GError **error)
{
    g_autofree char *path = comments_path(forge->address.type, kind, comment->pull);
    g_autoptr(Json) body = json_object_new_object();
    set_marked_text(body, "body", comment->key, comment->markdown);
    *id = 0;
    JSON_EACH (old, existing) {
        if (is_ours(forge, old, "body", comment->key)) {
            *id = json_int(old, "id");
            if (!edit_comment(forge, path, old, body, error)) {
                return false;
            }
        }
    }
    if (*id || comment->only_replaces) {
        return true;
    }
    g_autoptr(Json) added = forge_create(forge, path, body, error);
    *id = json_int(added, "id");
    return added != NULL;
}

bool forge_put_comment(Forge *forge, const ForgeComment *comment, bool *is_outdated, char **url,
                       GError **error)
{
    if (!find_account(forge, error)) {
        return false;
    }
    /* A comment whose answer was lost may be there, so each attempt looks first. */
    for (int attempts = 1;; attempts++) {
        g_autoptr(Json) existing = thread_list_comments(forge, THREAD_PULL, comment->pull, error);
        g_autoptr(PullRequest) pull = existing ? forge_get_pull(forge, comment->pull, error) : NULL;
        if (!pull) {
            return false;
        }
        const bool has_moved = strcmp(pull->head, comment->commit) != 0;
        if (is_outdated) {
            *is_outdated = has_moved;
        }
        g_autoptr(GError) failure = NULL;
        int64_t id = 0;
        if (has_moved || write_comment(forge, THREAD_PULL, comment, existing, &id, &failure)) {
            if (url && id) {
                *url = g_strdup_printf("%s#%s%" PRId64, pull->url,
                                       forge->address.type->comment_anchor, id);
            }
            return true;
        }
        if (!forge_tries_again(forge, attempts, &failure, error)) {
            return false;
        }
    }
}

/* A title has no Markdown to quote with, and yet GitLab finds @names and #numbers in it. A word
 * joiner, which cannot be seen, breaks them up. */
static char *fit_title(const char *text)
{
    g_autoptr(GString) title = g_string_new(text);
    g_string_replace(title, "@", "@\u2060", 0);
    g_string_replace(title, "#", "#\u2060", 0);
    return first_line(title->str, MAX_TITLE);
}

static bool open_issue(Forge *forge, const ForgeIssue *issue, GError **error)
{
    g_autoptr(Json) body = json_object_new_object();
    g_autofree char *title = fit_title(issue->title);
    json_set_text(body, "title", title);
    set_marked_text(body, forge->address.type->issue_text, issue->key, issue->markdown);
    g_autoptr(Json) opened = forge_create(forge, "issues", body, error);
    return opened != NULL;
}

/* The state comes last, since it is what tells the next attempt that all is done. */
static bool turn_issue(Forge *forge, int64_t number, const ForgeIssue *issue, GError **error)
{
    const ForgeType *type = forge->address.type;
    const ForgeComment remark = {
        .pull = number, .key = issue->remark_key, .markdown = issue->remark};
    g_autoptr(Json) existing = thread_list_comments(forge, THREAD_ISSUE, number, error);
    int64_t id;
    if (!existing || !write_comment(forge, THREAD_ISSUE, &remark, existing, &id, error)) {
        return false;
    }
    g_autoptr(Json) body = json_object_new_object();
    type->set_issue_state(body, issue);
    g_autoptr(Json) turned =
        forge_write(forge, type->edit_method, body, error, "issues/%" PRId64, number);
    return turned != NULL;
}

bool forge_put_issue(Forge *forge, const ForgeIssue *issue, GError **error)
{
    const ForgeType *type = forge->address.type;
    if (!find_account(forge, error)) {
        return false;
    }
    g_autofree char *login =
        g_uri_escape_string(json_text_or(forge->account, type->login, ""), NULL, false);
    g_autoptr(Json) items = forge_list(forge, error, "issues?%s%s", type->issues_by, login);
    JSON_EACH (item, items) {
        if (is_ours(forge, item, type->issue_text, issue->key)) {
            return thread_is_open(item) == issue->is_open ||
                   turn_issue(forge, json_int(item, type->number), issue, error);
        }
    }
    return items && (!issue->is_open || open_issue(forge, issue, error));
}
