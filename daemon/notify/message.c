#include "notify/message.h"

#include "base/fields.h"
#include "base/times.h"

static const Field message_fields[] = {
    {.name = "key", .type = FIELD_NAME, .is_required = true},
    {.name = "kind", .type = FIELD_CHOICE, .is_required = true, .choices = MESSAGE_KINDS},
    {.name = "project", .type = FIELD_NAME},
    {.name = "title", .type = FIELD_TEXT, .is_required = true},
    {.name = "lines", .type = FIELD_LIST},
    {.name = "command", .type = FIELD_TEXT},
    {.name = "links", .type = FIELD_LIST},
    {.name = "data", .type = FIELD_ANY},
    {0},
};

static const Field link_fields[] = {
    {.name = "label", .type = FIELD_NAME, .is_required = true},
    {.name = "path", .type = FIELD_TEXT},
    {0},
};

static bool check_message(const Json *message, GError **error)
{
    JSON_EACH (line, json_get(message, "lines")) {
        if (!json_is_text(line, MAX_DOCUMENT_SIZE)) {
            return fail(error, ERROR_INPUT, "lines must be a list of texts");
        }
    }
    JSON_EACH (link, json_get(message, "links")) {
        if (!fields_check_all(link, link_fields, error)) {
            return false;
        }
    }
    return fields_check_all(message, message_fields, error);
}

Json *message_accept(Json *message, GError **error)
{
    /* A commit's subject may be in any encoding, and is no reason to lose an alert. */
    g_autofree char *text = g_utf8_make_valid(json_print(message), -1);
    g_autoptr(Json) copy = json_parse_object(text, strlen(text), error);
    if (!copy || !check_message(copy, error)) {
        g_prefix_error(error, "a bad message: ");
        return NULL;
    }
    Json *accepted = json_object_new_object();
    g_autofree char *uuid = g_uuid_string_random();
    json_set_text(accepted, "uuid", uuid);
    json_set(accepted, "time", time_to_json(g_get_real_time()));
    for (const Field *field = message_fields; field->name; field++) {
        Json *value = json_object_get(json_get(copy, field->name));
        json_set(accepted, field->name,
                 !value && field->type == FIELD_LIST ? json_object_new_array() : value);
    }
    g_autofree char *title = g_strdup(json_text(copy, "title"));
    for (char *character = title; *character; character++) {
        if (g_ascii_iscntrl(*character)) {
            *character = ' ';
        }
    }
    json_set_text(accepted, "title", title);
    return accepted;
}

void message_resolve_links(Json *message, const char *public_url)
{
    JSON_EACH (link, json_get(message, "links")) {
        g_autofree char *url = NULL;
        if (public_url) {
            const char *path = json_text_or(link, "path", "");
            g_autofree char *joined =
                g_strconcat(public_url, g_str_has_suffix(public_url, "/") ? "" : "/",
                            path + strspn(path, "/"), NULL);
            url = g_uri_escape_string(
                joined,
                G_URI_RESERVED_CHARS_GENERIC_DELIMITERS G_URI_RESERVED_CHARS_SUBCOMPONENT_DELIMITERS
                "%",
                false);
        }
        json_set_text(link, "url", url);
    }
}

Json *message_new_test(void)
{
    g_autofree char *uuid = g_uuid_string_random();
    g_autofree char *key = g_strconcat("test/", uuid, NULL);
    g_autofree char *line =
        g_strdup_printf("warptrend on %s can reach you here.", g_get_host_name());
    Json *message = json_object_new_object();
    json_set_text(message, "key", key);
    json_set_text(message, "kind", "test");
    json_set_text(message, "title", "A test message from warptrend");
    json_append_text(json_add_array(message, "lines"), line);
    json_set_text(message, "command", "warptrend notify list");
    Json *link = json_append_object(json_add_array(message, "links"));
    json_set_text(link, "label", "Dashboard");
    json_set_text(link, "path", "");
    return message;
}
