/* The configuration's `channels`. */
#include "config/config_section.h"

#include "base/secrets.h"
#include "notify/channel.h"
#include "notify/message.h"

/* Given as `NAME`, `NAME_file` or `NAME_env`. */
typedef struct {
    char *text;
    char *file;
    char *variable;
} SecretEntry;

typedef struct {
    char *name;
    char *type;
    char **projects;
    unsigned projects_count;
    char **kinds;
    unsigned kinds_count;
    SecretEntry url;
    SecretEntry secret;
    SecretEntry password;
    char *user;
    char *from;
    char **to;
    unsigned to_count;
    char *tls;
    char *ca_file;
} ChannelEntry;

/* NOLINTBEGIN(bugprone-sizeof-expression, bugprone-macro-parentheses): libcyaml's macros */
#define OPTIONAL_TEXT(key, member)                                                                 \
    CYAML_FIELD_STRING_PTR(key, YAML_OPTIONAL, ChannelEntry, member, 1, MAX_NAME_LENGTH)
#define SECRET_FIELDS(name)                                                                        \
    OPTIONAL_TEXT(#name, name.text), OPTIONAL_TEXT(#name "_file", name.file),                      \
        OPTIONAL_TEXT(#name "_env", name.variable)

static const cyaml_schema_field_t channel_fields[] = {
    YAML_TEXT(YAML_REQUIRED, ChannelEntry, name),
    YAML_TEXT(YAML_REQUIRED, ChannelEntry, type),
    YAML_TEXTS(YAML_OPTIONAL, ChannelEntry, projects),
    YAML_TEXTS(YAML_OPTIONAL, ChannelEntry, kinds),
    SECRET_FIELDS(url),
    SECRET_FIELDS(secret),
    SECRET_FIELDS(password),
    YAML_TEXT(YAML_OPTIONAL, ChannelEntry, user),
    YAML_TEXT(YAML_OPTIONAL, ChannelEntry, from),
    YAML_TEXTS(YAML_OPTIONAL, ChannelEntry, to),
    YAML_TEXT(YAML_OPTIONAL, ChannelEntry, tls),
    YAML_TEXT(YAML_OPTIONAL, ChannelEntry, ca_file),
    CYAML_FIELD_END,
};

static const cyaml_schema_value_t channel_schema = {
    CYAML_VALUE_MAPPING(CYAML_FLAG_DEFAULT, ChannelEntry, channel_fields),
};
/* NOLINTEND(bugprone-sizeof-expression, bugprone-macro-parentheses) */

/* `keys` notes under which key it was given, for blame. */
static bool read_secret(const SecretEntry *entry, const char *name, const ConfigPlace *place,
                        Json *settings, Json *keys, GError **error)
{
    const int given = !!entry->text + !!entry->file + !!entry->variable;
    if (given == 0) {
        return true;
    }
    const char *suffix = entry->variable ? "_env" : entry->file ? "_file" : "";
    g_autofree char *spelling = g_strconcat(name, suffix, NULL);
    g_autofree char *secret = NULL;
    if (given > 1) {
        fail(error, ERROR_INPUT, "give only one of %s, %s_file and %s_env", name, name, name);
    } else if (entry->file) {
        g_autofree char *path = config_path(place, entry->file);
        secret = secret_from_file(path, error);
    } else if (entry->variable) {
        secret = secret_from_variable(entry->variable, error);
    } else {
        secret = g_strstrip(g_strdup(entry->text));
    }
    json_set_text(settings, name, secret);
    json_set_text(keys, name, spelling);
    return secret || config_blame(place, error, "%s", spelling);
}

static bool read_settings(const ChannelEntry *entry, const ConfigPlace *place, Json *channel,
                          GError **error)
{
    Json *settings = json_add_object(channel, "settings");
    g_autoptr(Json) keys = json_object_new_object();
    if (!read_secret(&entry->url, "url", place, settings, keys, error) ||
        !read_secret(&entry->secret, "secret", place, settings, keys, error) ||
        !read_secret(&entry->password, "password", place, settings, keys, error)) {
        return false;
    }
    g_autofree char *ca_file = entry->ca_file ? config_path(place, entry->ca_file) : NULL;
    json_set_text(settings, "ca_file", ca_file);
    json_set_text(settings, "user", entry->user);
    json_set_text(settings, "from", entry->from);
    json_set(settings, "to", entry->to ? yaml_texts_to_json(entry->to, entry->to_count) : NULL);
    json_set_text(settings, "tls", entry->tls);
    g_autofree char *culprit = channel_find_mistake(channel, error);
    return !culprit || config_blame(place, error, "%s", json_text_or(keys, culprit, culprit));
}

static bool read_kinds(const ChannelEntry *entry, const ConfigPlace *place, Json *channel,
                       GError **error)
{
    g_auto(GStrv) known = g_strsplit(MESSAGE_KINDS, " ", -1);
    Json *kinds = json_add_array(channel, "kinds");
    for (char **kind = known; !entry->kinds && *kind; kind++) {
        if (strcmp(*kind, "improvement") != 0) {
            json_append_text(kinds, *kind);
        }
    }
    for (unsigned i = 0; entry->kinds && i < entry->kinds_count; i++) {
        g_autofree char *kind = g_ascii_strdown(entry->kinds[i], -1);
        if (!g_strv_contains((const char *const *)known, kind)) {
            g_autofree char *list = g_strjoinv(", ", known);
            fail(error, ERROR_INPUT, "\"%s\" is not one of: %s", kind, list);
            return config_blame(place, error, "kinds[%u]", i);
        }
        json_append_text(kinds, kind);
    }
    return true;
}

static bool read_channel(const void *data, const ConfigPlace *place, Json *channel, GError **error)
{
    const ChannelEntry *entry = data;
    g_autofree char *type = g_ascii_strdown(entry->type, -1);
    json_set_text(channel, "name", entry->name);
    json_set_text(channel, "type", type);
    json_set(channel, "projects",
             entry->projects ? yaml_texts_to_json(entry->projects, entry->projects_count) : NULL);
    return read_settings(entry, place, channel, error) && read_kinds(entry, place, channel, error);
}

const ConfigSection channels_section = {"channels", &channel_schema, read_channel};
