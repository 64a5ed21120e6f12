/* The configuration's `channels`. */
#include "config/config_section.h"

#include "base/secrets.h"
#include "notify/channel.h"
#include "notify/message.h"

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
    {.name = "user", .type = FIELD_NAME},
    {.name = "from", .type = FIELD_NAME},
    {.name = "to", .type = FIELD_NAMES},
    {.name = "tls", .type = FIELD_NAME},
    {.name = "ca_file", .type = FIELD_NAME},
    {0},
};

/* It is given as NAME, NAME_file or NAME_env. `keys` notes which, for blame. */
static bool read_secret(const Json *entry, const char *name, const ConfigPlace *place, Json *keys,
                        GError **error)
{
    g_autofree char *file_key = g_strconcat(name, "_file", NULL);
    g_autofree char *variable_key = g_strconcat(name, "_env", NULL);
    const char *text = json_text(entry, name);
    const char *file = json_text(entry, file_key);
    const char *variable = json_text(entry, variable_key);
    if (!text && !file && !variable) {
        return true;
    }
    const char *spelling = variable ? variable_key : file ? file_key : name;
    g_autofree char *secret = NULL;
    if (!!text + !!file + !!variable > 1) {
        fail(error, ERROR_INPUT, "give only one of %s, %s and %s", name, file_key, variable_key);
    } else if (file) {
        g_autofree char *path = yaml_file_path(place->file, file);
        secret = secret_from_file(path, error);
    } else if (variable) {
        secret = secret_from_variable(variable, error);
    } else {
        secret = g_strstrip(g_strdup(text));
    }
    json_set_text(json_get(entry, "settings"), name, secret);
    json_set_text(keys, name, spelling);
    return secret || config_blame(place, error, "%s", spelling);
}

static bool read_settings(Json *entry, const ConfigPlace *place, GError **error)
{
    const char *const plain[] = {"ca_file", "user", "from", "tls"};
    Json *settings = json_add_object(entry, "settings");
    g_autoptr(Json) keys = json_object_new_object();
    if (!read_secret(entry, "url", place, keys, error) ||
        !read_secret(entry, "secret", place, keys, error) ||
        !read_secret(entry, "password", place, keys, error)) {
        return false;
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

static bool read_kinds(Json *kinds, const ConfigPlace *place, GError **error)
{
    g_auto(GStrv) known = g_strsplit(MESSAGE_KINDS, " ", -1);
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
    return read_settings(entry, place, error) && read_kinds(json_get(entry, "kinds"), place, error);
}
