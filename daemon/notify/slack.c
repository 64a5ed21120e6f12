/* Slack's incoming webhooks. Users' text goes only where Slack reads no markup. */
#include "notify/channel_type.h"

/* Slack's limits are in characters. Counting bytes, after escaping, is on the safe side. */
enum { MAX_HEADER = 150, MAX_TEXT = 3000, MAX_LABEL = 200, MAX_BODY_SECTIONS = 3 };

static const char ellipsis[] = "…";

/* Escapes as much as fits in `room` bytes, and moves `text` past it. */
static GString *take_escaped(const char **text, size_t room)
{
    GString *escaped = g_string_new(NULL);
    for (; **text; *text = g_utf8_next_char(*text)) {
        const char first = **text;
        const char *entity = first == '&'   ? "&amp;"
                             : first == '<' ? "&lt;"
                             : first == '>' ? "&gt;"
                                            : NULL;
        const size_t size = entity ? strlen(entity) : (size_t)(g_utf8_next_char(*text) - *text);
        if (escaped->len + size > room) {
            break;
        }
        g_string_append_len(escaped, entity ? entity : *text, (gssize)size);
    }
    return escaped;
}

static char *escape_to_fit(const char *text, size_t room)
{
    GString *escaped = take_escaped(&text, room - strlen(ellipsis));
    return g_string_free(g_string_append(escaped, *text ? ellipsis : ""), false);
}

static Json *append_typed(Json *list, const char *type)
{
    Json *item = json_append_object(list);
    json_set_text(item, "type", type);
    return item;
}

static void add_plain_block(Json *blocks, const char *type, const char *escaped)
{
    Json *text = json_add_object(append_typed(blocks, type), "text");
    json_set_text(text, "type", "plain_text");
    json_set_text(text, "text", escaped);
    json_set_flag(text, "emoji", false); /* or a::b::c would grow a picture */
}

static void add_paragraphs(Json *blocks, const Json *lines)
{
    g_autoptr(GString) body = g_string_new(NULL);
    JSON_EACH (line, lines) {
        g_string_append_printf(body, "%s%s", body->len ? "\n\n" : "", json_object_get_string(line));
    }
    const char *rest = g_strstrip(body->str);
    for (int i = 0; *rest && i < MAX_BODY_SECTIONS; i++) {
        const char *start = rest;
        g_autoptr(GString) section = take_escaped(&rest, MAX_TEXT);
        const char *last_break = strrchr(section->str, '\n');
        if (*rest && last_break) {
            g_string_truncate(section, (gsize)(last_break - section->str));
            rest = memrchr(start, '\n', (size_t)(rest - start));
        }
        add_plain_block(blocks, "section", g_strchomp(section->str));
        rest += strspn(rest, " \t\r\n");
    }
    if (*rest) {
        add_plain_block(blocks, "section", "… The rest is too long for Slack.");
    }
}

/* Rich text is literal, backquotes included. Half a command would be worse than none. */
static void add_command(Json *blocks, const char *command)
{
    if (strlen(command) > MAX_TEXT) {
        add_plain_block(blocks, "section", "The command is too long for Slack.");
        return;
    }
    Json *parts = json_add_array(append_typed(blocks, "rich_text"), "elements");
    Json *code = json_add_array(append_typed(parts, "rich_text_preformatted"), "elements");
    json_set_text(append_typed(code, "text"), "text", command);
}

static void add_links(Json *blocks, const Json *links)
{
    g_autoptr(GString) row = g_string_new(NULL);
    JSON_EACH (link, links) {
        g_autofree char *url = escape_to_fit(json_text_or(link, "url", ""), MAX_TEXT);
        g_autofree char *label = escape_to_fit(json_text(link, "label"), MAX_LABEL);
        g_autofree char *markup = g_strdup_printf("%s<%s|%s>", row->len ? " · " : "", url, label);
        if (*url && row->len + strlen(markup) <= MAX_TEXT) {
            g_string_append(row, markup);
        }
    }
    if (row->len > 0) {
        Json *text = json_add_object(append_typed(blocks, "section"), "text");
        json_set_text(text, "type", "mrkdwn");
        json_set_text(text, "text", row->str);
        json_set_flag(text, "verbatim", true);
    }
}

static SendOutcome send_slack(Transfer *transfer, const Json *settings, Json *message,
                              Json *reached)
{
    (void)settings;
    (void)reached;
    g_autofree char *title = escape_to_fit(json_text(message, "title"), MAX_TEXT);
    g_autoptr(Json) payload = json_object_new_object();
    json_set_text(payload, "text", title); /* what a notification shows */
    json_set_flag(payload, "mrkdwn", false);
    Json *blocks = json_add_array(payload, "blocks");
    add_plain_block(blocks, strlen(title) <= MAX_HEADER ? "header" : "section", title);
    add_paragraphs(blocks, json_get(message, "lines"));
    if (*json_text_or(message, "command", "")) {
        add_command(blocks, json_text(message, "command"));
    }
    add_links(blocks, json_get(message, "links"));

    SendOutcome outcome = transfer_post(transfer, json_print(payload));
    /* Slack names the cause in a word like channel_is_archived. Another page may quote the URL. */
    const char *word = transfer->answer->str;
    if (outcome.status != SEND_DONE && *word && !word[strspn(word, G_CSET_a_2_z "_")]) {
        outcome_explain(&outcome, ": %s", word);
    }
    return outcome;
}

const ChannelType slack_channel = {
    .name = "slack",
    .protocols = "http,https",
    .required = SETTINGS("url"),
    .optional = SETTINGS("ca_file"),
    .send = send_slack,
};
