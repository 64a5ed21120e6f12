/* The configuration's `channels`. */
#include "config/config_section.h"

#include "notify/channel.h"

const Field channel_entry_fields[] = {
    {.name = "name", .type = FIELD_NAME, .is_required = true},
    {.name = "type", .type = FIELD_NAME, .is_required = true},
    {.name = "projects", .type = FIELD_NAMES},
    {.name = "kinds", .type = FIELD_NAMES},
    {.name = "url", .type = FIELD_NAME},
    {.name = "url_file", .type = FIELD_NAME},
    {.name = "url_env", .type = FIELD_NAME},
    {.name = "secret", .type = FIELD_NAME},
    {.name = "secret_file", .type = FIELD_NAME},
    {.name = "secret_env", .type = FIELD_NAME},
    {.name = "password", .type = FIELD_NAME},
    {.name = "password_file", .type = FIELD_NAME},
    {.name = "password_env", .type = FIELD_NAME},
    {.name = "token", .type = FIELD_NAME},
    {.name = "token_file", .type = FIELD_NAME},
    {.name = "token_env", .type = FIELD_NAME},
    {.name = "forge", .type = FIELD_NAME},
    {.name = "api_url", .type = FIELD_NAME},
    {.name = "user", .type = FIELD_NAME},
    {.name = "from", .type = FIELD_NAME},
    {.name = "to", .type = FIELD_NAMES},
    {.name = "tls", .type = FIELD_NAME},
    {.name = "ca_file", .type = FIELD_NAME},
    {0},
};

static bool read_settings(Json *entry, const ConfigPlace *place, GError **error)
{
    const char *const secrets[] = {"url", "secret", "password", "token"};
    const char *const plain[] = {"ca_file", "user", "from", "tls", "forge", "api_url"};
    Json *settings = json_add_object(entry, "settings");
    g_autoptr(Json) keys = json_object_new_object();
    for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++) {
        if (!config_read_secret(entry, secrets[i], place, keys, error)) {
            return false;
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(plain); i++) {
        json_copy(settings, entry, plain[i]);
    }
    if (json_length(json_get(entry, "to")) > 0) {
        json_copy(settings, entry, "to");
    }
    config_resolve_path(place->file, settings, "ca_file");
    g_autofree char *culprit = channel_find_mistake(entry, error);
    return !culprit || config_blame(place, error, "%s", json_text_or(keys, culprit, culprit));
}

static bool read_kinds(const Json *entry, const ConfigPlace *place, GError **error)
{
    Json *kinds = json_get(entry, "kinds");
    g_auto(GStrv) known = g_strsplit(channel_kinds(entry), " ", -1);
    const bool is_default = json_length(kinds) == 0;
    for (char **kind = known; is_default && *kind; kind++) {
        if (strcmp(*kind, "improvement") != 0) {
            json_append_text(kinds, *kind);
        }
    }
    JSON_EACH (item, kinds) {
        g_autofree char *kind = g_ascii_strdown(json_object_get_string(item), -1);
        if (!g_strv_contains((const char *const *)known, kind)) {
            g_autofree char *list = g_strjoinv(", ", known);
            fail(error, ERROR_INPUT, "\"%s\" is not one of: %s", kind, list);
            return config_blame(place, error, "kinds[%zu]", item_index);
        }
        json_object_set_string(item, kind);
    }
    return true;
}

bool config_read_channel(Json *entry, const ConfigPlace *place, GError **error)
{
    g_autofree char *type = g_ascii_strdown(json_text(entry, "type"), -1);
    json_set_text(entry, "type", type);
    if (json_length(json_get(entry, "projects")) == 0) {
        json_set(entry, "projects", NULL);
    }
    return read_settings(entry, place, error) && read_kinds(entry, place, error);
}
