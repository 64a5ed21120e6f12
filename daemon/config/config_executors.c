/* The configuration's `executors`. */
#include "config/config_section.h"

#include "executors/executor_ssh.h"
#include "executors/roster.h"

/* Of all types. Each type lists those that it takes. */
const Field executor_entry_fields[] = {
    {.name = "name", .type = FIELD_NAME, .is_required = true},
    {.name = "type", .type = FIELD_CHOICE, .choices = "ssh slurm", .is_required = true},
    {.name = "options", .type = FIELD_NAMES},
    {.name = "program", .type = FIELD_NAME},
    {.name = "files", .type = FIELD_NAME},
    {.name = "python", .type = FIELD_NAME},
    {.name = "max_jobs", .type = FIELD_NUMBER, .min = 1, .max = 1e6},
    {.name = "host", .type = FIELD_NAME},
    {.name = "partition", .type = FIELD_NAME},
    {.name = "gres", .type = FIELD_NAME},
    {.name = "constraint", .type = FIELD_NAME},
    {.name = "time", .type = FIELD_NAME},
    {.name = "account", .type = FIELD_NAME},
    {0},
};

static bool is_given(const Json *value)
{
    return json_object_is_type(value, json_type_array) ? json_length(value) > 0 : value != NULL;
}

static bool check_keys(const Json *entry, const ExecutorType *type, const ConfigPlace *place,
                       GError **error)
{
    g_autofree char *known = g_strconcat(" name type", type->keys, NULL);
    json_object_object_foreach (entry, key, value) {
        g_autofree char *word = g_strconcat(" ", key, " ", NULL);
        if (is_given(value) && !strstr(known, word)) {
            fail(error, ERROR_INPUT, "it does not go with the type %s", type->name);
            return config_blame(place, error, "%s", key);
        }
    }
    if (type->needed_key && !json_get(entry, type->needed_key)) {
        fail(error, ERROR_INPUT, "the type %s needs `%s`", type->name, type->needed_key);
        return config_blame(place, error, "type");
    }
    return true;
}

bool config_read_executor(Json *entry, const ConfigPlace *place, GError **error)
{
    const char *host = json_text(entry, "host");
    if (!g_regex_match_simple("^[A-Za-z0-9][A-Za-z0-9_.-]{0,39}\\z", json_text(entry, "name"), 0,
                              0)) {
        fail(error, ERROR_INPUT, "it is up to 40 letters, digits and . _ -");
        return config_blame(place, error, "name");
    }
    return check_keys(entry, executor_type_find(json_text(entry, "type")), place, error) &&
           (!host || ssh_check_host(host, error) || config_blame(place, error, "host"));
}

bool config_check_devices(const Json *entry, const ConfigPlace *place, GError **error)
{
    JSON_EACH (item, json_get(entry, "devices")) {
        const char *device = json_object_get_string(item);
        g_autofree char *name = g_strndup(device, strcspn(device, ":"));
        bool is_known = !device_name_is_remote(device) || strstr(device, "://");
        JSON_EACH (executor, json_get(place->file->root, "executors")) {
            is_known |= json_text_is(executor, "name", name);
        }
        if (!is_known) {
            fail(error, ERROR_INPUT, "no executor is named \"%s\"", name);
            return config_blame(place, error, "devices[%zu]", item_index);
        }
    }
    return true;
}
