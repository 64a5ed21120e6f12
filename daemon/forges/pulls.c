/* Pull requests, and who lets their code run. */
#include "forges/threads.h"

#include "base/times.h"

void pull_request_free(PullRequest *pull)
{
    g_free(pull->title);
    g_free(pull->author.name);
    g_free(pull->head);
    g_free(pull->target_branch);
    g_free(pull->url);
    g_free(pull);
}

/* Its name is the item's. */
static ForgeUser read_author(const ForgeType *type, const Json *item)
{
    const Json *user = json_get(item, type->author);
    return (ForgeUser){json_int(user, "id"), (char *)json_text_or(user, type->login, "")};
}

bool forge_is_commit(const char *text)
{
    const size_t length = text ? strspn(text, "0123456789abcdef") : 0;
    return (length == 40 || length == 64) && !text[length];
}

/* NULL if it has no commit, as when its branch is gone. */
static PullRequest *read_pull(const ForgeType *type, const Json *item)
{
    const ForgeUser author = read_author(type, item);
    g_autoptr(PullRequest) pull = g_new(PullRequest, 1);
    *pull = (PullRequest){
        .number = json_int(item, type->number),
        .title = g_strdup(json_text_or(item, "title", "")),
        .author = {author.id, g_strdup(author.name)},
        .url = g_strdup(json_text_or(item, type->page_url, "")),
        .is_open = thread_is_open(item),
    };
    type->read_pull(item, pull);
    return pull->number > 0 && forge_is_commit(pull->head) && pull->target_branch
               ? g_steal_pointer(&pull)
               : NULL;
}

GPtrArray *forge_list_pulls(Forge *forge, GError **error)
{
    const ForgeType *type = forge->address.type;
    g_autoptr(Json) items = forge_list(forge, error, "%s?%s", type->pulls, type->open_pulls);
    if (!items) {
        return NULL;
    }
    GPtrArray *pulls = g_ptr_array_new_with_free_func((GDestroyNotify)pull_request_free);
    JSON_EACH (item, items) {
        PullRequest *pull = read_pull(type, item);
        if (pull) {
            g_ptr_array_add(pulls, pull);
        }
    }
    return pulls;
}

PullRequest *forge_get_pull(Forge *forge, int64_t number, GError **error)
{
    const ForgeType *type = forge->address.type;
    g_autoptr(Json) item = forge_get(forge, error, "%s/%" PRId64, type->pulls, number);
    PullRequest *pull = item ? read_pull(type, item) : NULL;
    return pull || !item ? pull
                         : fail_null(error, ERROR_NOT_FOUND,
                                     "the forge names no commit for pull request %" PRId64, number);
}

bool forge_can_write(Forge *forge, const ForgeUser *user, bool *can_write, GError **error)
{
    g_autoptr(GError) failure = NULL;
    *can_write = false;
    /* A deleted account has no id, and a stranger is not found. */
    return user->id <= 0 || forge->address.type->can_write(forge, user, can_write, &failure) ||
           error_code(failure) == ERROR_NOT_FOUND || propagate_if_set(error, &failure);
}

static bool is_unedited(const Json *comment)
{
    int64_t created = 0;
    int64_t updated = INT64_MAX;
    return time_from_json(comment, "created_at", &created, NULL) &&
           time_from_json(comment, "updated_at", &updated, NULL) &&
           updated - G_USEC_PER_SEC < created;
}

/* Only the first line counts, so a quotation does not, nor does our own advice to write it. */
static Json *list_commands(Forge *forge, const PullRequest *pull, GError **error)
{
    g_autoptr(Json) comments = thread_list_comments(forge, THREAD_PULL, pull->number, error);
    g_autofree char *pattern =
        g_strdup_printf("^\\s*" FORGE_RUN_COMMAND "[ \t]+%s[ \t]*(\r?\n|$)", pull->head);
    Json *commands = comments ? json_object_new_array() : NULL;
    JSON_EACH (comment, comments) {
        if (!json_flag(comment, "system") && is_unedited(comment) &&
            g_regex_match_simple(pattern, json_text_or(comment, "body", ""),
                                 G_REGEX_CASELESS | G_REGEX_RAW, 0)) {
            json_append(commands, json_object_get(comment));
        }
    }
    return commands;
}

/* Among the authors of `items`, which it takes, and which is NULL after an error. */
static bool find_writer(Forge *forge, Json *items, char **writer, GError **error)
{
    g_autoptr(Json) taken = items;
    g_autoptr(GHashTable) asked = g_hash_table_new(g_str_hash, g_str_equal);
    JSON_EACH (item, taken) {
        const ForgeUser user = read_author(forge->address.type, item);
        bool can_write = false;
        if (g_hash_table_add(asked, user.name) &&
            !forge_can_write(forge, &user, &can_write, error)) {
            return false;
        }
        if (can_write) {
            *writer = g_strdup(user.name);
            break;
        }
    }
    return taken != NULL;
}

bool forge_find_voucher(Forge *forge, const PullRequest *pull, char **voucher, GError **error)
{
    const ForgeType *type = forge->address.type;
    bool is_trusted = false;
    *voucher = NULL;
    if (!pull->is_from_fork && !forge_can_write(forge, &pull->author, &is_trusted, error)) {
        return false;
    }
    if (is_trusted) {
        *voucher = g_strdup(pull->author.name);
        return true;
    }
    return find_writer(forge, list_commands(forge, pull, error), voucher, error) &&
           (*voucher || !type->list_approvals ||
            find_writer(forge, type->list_approvals(forge, pull, error), voucher, error));
}
