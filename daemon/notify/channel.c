#include "notify/channel_type.h"

#include "notify/message.h"

static const ChannelType *const types[] = {&webhook_channel, &slack_channel, &email_channel,
                                           &issue_channel};

static const ChannelType *find_type(const Json *channel, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (json_text_is(channel, "type", types[i]->name)) {
            return types[i];
        }
        g_string_append_printf(names, "%s%s", i ? ", " : "", types[i]->name);
    }
    return fail_null(error, ERROR_INPUT, "it must be one of: %s", names->str);
}

char *channel_find_mistake(const Json *channel, GError **error)
{
    const ChannelType *type = find_type(channel, error);
    if (!type) {
        return g_strdup("type");
    }
    const Json *settings = json_get(channel, "settings");
    json_object_object_foreach (settings, name, value) {
        if (value && !g_strv_contains(type->required, name) &&
            !g_strv_contains(type->optional, name)) {
            fail(error, ERROR_INPUT, "a channel of type %s has no such setting", type->name);
            return g_strdup(name);
        }
    }
    for (const char *const *required = type->required; *required; required++) {
        if (!json_get(settings, *required)) {
            fail(error, ERROR_INPUT, "a channel of type %s needs it", type->name);
            return g_strdup(*required);
        }
    }
    /* Or one project's alerts, which quote its source, would land in another's repository. */
    if (type == &issue_channel && !json_get(channel, "projects")) {
        fail(error, ERROR_INPUT, "a channel of type %s needs it", type->name);
        return g_strdup("projects");
    }
    if (!url_check(json_text(settings, "url"), type->protocols, error)) {
        return g_strdup("url");
    }
    if (!ca_file_check(json_text(settings, "ca_file"), error)) {
        return g_strdup("ca_file");
    }
    return type->find_mistake ? type->find_mistake(settings, error) : NULL;
}

const char *channel_kinds(const Json *channel)
{
    const ChannelType *type = find_type(channel, NULL);
    return type->kinds ? type->kinds : MESSAGE_KINDS;
}

SendOutcome channel_send(const Json *channel, Json *message, Json *reached,
                         GCancellable *cancellable)
{
    const ChannelType *type = find_type(channel, NULL);
    const Json *settings = json_get(channel, "settings");
    g_assert(type);
    g_autoptr(Transfer) transfer = transfer_new(json_text(settings, "url"), type->protocols,
                                                json_text(settings, "ca_file"), cancellable);
    return type->send(transfer, settings, message, reached);
}
