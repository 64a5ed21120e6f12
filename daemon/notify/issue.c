/* One issue on a forge for each regression, which is open for as long as the regression is. */
#include "notify/channel_type.h"

#include "base/wording.h"
#include "forges/forge.h"
#include "forges/text.h"

enum { LONGEST_LINE = 1000 };

static Forge *open_forge(const Json *settings, GCancellable *cancellable, GError **error)
{
    const ForgeSettings forge = {
        .type = json_text(settings, "forge"),
        .api_url = json_text(settings, "api_url"),
        .clone_url = json_text(settings, "url"),
        .token = json_text(settings, "token"),
        .ca_file = json_text(settings, "ca_file"),
    };
    return forge_new(&forge, cancellable, error);
}

static char *find_mistake(const Json *settings, GError **error)
{
    g_autoptr(Forge) forge = open_forge(settings, NULL, error);
    return forge ? NULL : g_strdup("type");
}

static char *quote(const char *text)
{
    g_autofree char *start = first_line(text, LONGEST_LINE);
    return forge_quote(start);
}

/* It takes `paragraph`, and leaves it out if it does not fit. */
static void add_paragraph(GString *text, size_t limit, char *paragraph)
{
    if (*paragraph && text->len + strlen(paragraph) + strlen("\n\n") <= limit) {
        g_string_append_printf(text, "%s\n\n", paragraph);
    }
    g_free(paragraph);
}

static char *write_body(const Json *message, size_t limit)
{
    GString *text = g_string_new(NULL);
    JSON_EACH (line, json_get(message, "lines")) {
        add_paragraph(text, limit / 2, quote(json_object_get_string(line)));
    }
    if (*json_text_or(message, "command", "")) {
        add_paragraph(text, limit, forge_quote_block(json_text(message, "command")));
    }
    JSON_EACH (link, json_get(message, "links")) {
        if (json_text(link, "url")) {
            add_paragraph(text, limit,
                          forge_link(json_text(link, "label"), json_text(link, "url")));
        }
    }
    add_paragraph(text, limit,
                  g_strdup_printf("This is warptrend's regression %" PRId64 ". The issue closes "
                                  "when that is fixed, accepted or dismissed.",
                                  json_int(json_get(message, "data"), "id")));
    return g_string_free(text, false);
}

static char *write_remark(const Json *standing)
{
    const char *state = json_text_or(standing, "state", "");
    g_autofree char *author = quote(json_text_or(standing, "author", ""));
    g_autofree char *note = quote(json_text_or(standing, "note", ""));
    return g_strdup_printf("The regression is %s%s%s. %s",
                           strcmp(state, "open") == 0 ? "open again" : state,
                           *author ? ", says " : "", author, note);
}

/* `reached` lists the states that the issue has been given. A test has none, and so is an issue
 * that is closed: it is looked for, and nothing is written. */
static bool put_issue(Forge *forge, const Json *message, Json *reached, GError **error)
{
    const Json *standing = json_get(message, "standing");
    const char *state = json_text_or(standing, "state", "");
    g_autofree char *body = write_body(message, FORGE_TEXT_LIMIT);
    g_autofree char *remark = write_remark(standing);
    g_autofree char *remark_key = g_strdup_printf("%s %zu", state, json_length(reached));
    const ForgeIssue issue = {
        .key = json_text(message, "uuid"),
        .is_open = strcmp(state, "open") == 0,
        .is_fixed = strcmp(state, "fixed") == 0,
        .title = json_text(message, "title"),
        .markdown = body,
        .remark = remark,
        .remark_key = remark_key,
    };
    if (!forge_put_issue(forge, &issue, error)) {
        return false;
    }
    json_append_text(reached, state);
    return true;
}

static SendOutcome send_issue(Transfer *transfer, const Json *settings, Json *message,
                              Json *reached)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Forge) forge = open_forge(settings, transfer->cancellable, &error);
    if (forge && put_issue(forge, message, reached, &error)) {
        return (SendOutcome){.status = SEND_DONE};
    }
    const int64_t wait = forge ? forge_retry_after(forge) : 0;
    SendOutcome outcome = {
        .status = SEND_TRY_AGAIN, .retry_after = wait, .is_overloaded = wait > 0};
    outcome_explain(&outcome, "%s", error->message);
    return outcome;
}

const ChannelType issue_channel = {
    .name = "issue",
    .protocols = "http,https",
    .kinds = "regression failure",
    .required = SETTINGS("url", "token"),
    .optional = SETTINGS("forge", "api_url", "ca_file"),
    .find_mistake = find_mistake,
    .send = send_issue,
};
