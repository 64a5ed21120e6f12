/* Lets a test call the forges and the comment's writer: a line of JSON in, and one out. */
#include "forges/address.h"
#include "gate/comment.h"

#include <stdio.h>

static ForgeSettings read_settings(const Json *call)
{
    return (ForgeSettings){
        .type = json_text(call, "type"),
        .api_url = json_text(call, "apiUrl"),
        .repository = json_text(call, "repository"),
        .clone_url = json_text(call, "cloneUrl"),
        .token = json_text(call, "token"),
        .ca_file = json_text(call, "caFile"),
    };
}

static void find_address(const Json *call, Json *answer, GError **error)
{
    const ForgeSettings settings = read_settings(call);
    g_auto(ForgeAddress) address = {0};
    if (forge_address_find(&settings, &address, error)) {
        json_set_format(answer, "value", "%s %s", address.api_url, address.repository);
    }
}

static void list_pulls(Forge *forge, Json *answer, GError **error)
{
    g_autoptr(GPtrArray) pulls = forge_list_pulls(forge, error);
    Json *items = json_add_array(answer, "value");
    EACH (const PullRequest, pull, pulls) {
        Json *item = json_append_object(items);
        json_set_int(item, "number", pull->number);
        json_set_text(item, "title", pull->title);
        json_set_text(item, "author", pull->author.name);
        json_set_text(item, "head", pull->head);
        json_set_text(item, "target", pull->target_branch);
        json_set_flag(item, "isFork", pull->is_from_fork);
    }
}

static void find_voucher(Forge *forge, const Json *call, Json *answer, GError **error)
{
    g_autoptr(PullRequest) pull = forge_get_pull(forge, json_int(call, "pull"), error);
    g_autofree char *voucher = NULL;
    if (pull && forge_find_voucher(forge, pull, &voucher, error)) {
        json_set_text(answer, "value", voucher);
    }
}

static void put_comment(Forge *forge, const Json *call, Json *answer, GError **error)
{
    const ForgeComment comment = {
        .pull = json_int(call, "pull"),
        .commit = json_text(call, "commit"),
        .key = json_text_or(call, "key", ""),
        .markdown = json_text(call, "markdown"),
        .only_replaces = json_flag(call, "onlyReplaces"),
    };
    bool is_outdated = false;
    g_autofree char *url = NULL;
    forge_put_comment(forge, &comment, &is_outdated, &url, error);
    json_set_text(answer, "value", is_outdated ? "outdated" : url);
}

static void set_status(Forge *forge, const Json *call, GError **error)
{
    const CommitStatus status = {
        .commit = json_text(call, "commit"),
        .state = (CommitState)json_int(call, "state"),
        .context = "warptrend",
        .description = json_text(call, "description"),
        .url = json_text(call, "url"),
        .pull = json_int(call, "pull"),
    };
    forge_set_status(forge, &status, error);
}

static void put_issue(Forge *forge, const Json *call, GError **error)
{
    const ForgeIssue issue = {
        .key = json_text(call, "key"),
        .is_open = json_flag(call, "isOpen"),
        .title = json_text_or(call, "title", "Slower"),
        .markdown = "It is slower.",
        .remark = json_text(call, "remark"),
        .remark_key = json_text(call, "remark"),
    };
    forge_put_issue(forge, &issue, error);
}

static void write_comment(const Json *call, Json *answer)
{
    const CommentOptions options = {.max_size = (size_t)json_int(call, "maxSize")};
    g_autofree char *markdown = gate_write_comment(
        json_get(call, "answer"), (GateOutcome)json_int(call, "outcome"), &options);
    json_set_text(answer, "value", markdown);
}

static void perform(Forge **forge, const Json *call, Json *answer, GError **error)
{
    if (json_text_is(call, "call", "new")) {
        const ForgeSettings settings = read_settings(call);
        g_clear_pointer(forge, forge_free);
        *forge = forge_new(&settings, NULL, error);
    } else if (json_text_is(call, "call", "address")) {
        find_address(call, answer, error);
    } else if (json_text_is(call, "call", "write")) {
        write_comment(call, answer);
    } else if (json_text_is(call, "call", "pulls")) {
        list_pulls(*forge, answer, error);
    } else if (json_text_is(call, "call", "voucher")) {
        find_voucher(*forge, call, answer, error);
    } else if (json_text_is(call, "call", "comment")) {
        put_comment(*forge, call, answer, error);
    } else if (json_text_is(call, "call", "status")) {
        set_status(*forge, call, error);
    } else {
        put_issue(*forge, call, error);
    }
}

int main(void)
{
    g_autoptr(Forge) forge = NULL;
    g_autofree char *line = NULL;
    size_t size = 0;
    for (ssize_t length; (length = getline(&line, &size, stdin)) > 0;) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Json) call = json_parse_object(line, (size_t)length, &error);
        g_autoptr(Json) answer = json_object_new_object();
        if (call) {
            perform(&forge, call, answer, &error);
        }
        if (error) {
            json_set_format(answer, "error", "%d %s", error_to_status(error_code(error)),
                            error->message);
        }
        puts(json_print(answer));
        fflush(stdout);
    }
    return 0;
}
