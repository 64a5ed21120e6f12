/* The configuration's `executors`. */
#include "config/config_section.h"

#include "base/times.h"
#include "executors/executor_ssh.h"
#include "executors/roster.h"

static const Field toleration_fields[] = {
    {.name = "key", .type = FIELD_NAME},
    {.name = "operator", .type = FIELD_CHOICE, .choices = "Equal Exists"},
    {.name = "value", .type = FIELD_NAME},
    {.name = "effect", .type = FIELD_CHOICE, .choices = "NoSchedule PreferNoSchedule NoExecute"},
    {0},
};

/* Of all types. Each type lists those that it takes. */
const Field executor_entry_fields[] = {
    {.name = "name", .type = FIELD_NAME, .is_required = true},
    {.name = "type", .type = FIELD_CHOICE, .choices = "ssh slurm kubernetes", .is_required = true},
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
    {.name = "image", .type = FIELD_NAME},
    {.name = "namespace", .type = FIELD_NAME},
    {.name = "node_selector", .type = FIELD_OBJECT},
    {.name = "tolerations", .type = FIELD_LIST, .inner = toleration_fields},
    {.name = "requests", .type = FIELD_OBJECT},
    {.name = "limits", .type = FIELD_OBJECT},
    {.name = "gpu_resource", .type = FIELD_NAME},
    {.name = "gpus", .type = FIELD_NUMBER, .min = 1, .max = 8},
    {.name = "deadline", .type = FIELD_NAME},
    {.name = "runtime_class", .type = FIELD_NAME},
    {.name = "pull_secret", .type = FIELD_NAME},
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

/* The file's reader also lets a mapping's values be lists. */
static bool check_mapping(const Json *entry, const char *key, const ConfigPlace *place,
                          GError **error)
{
    if (!json_get(entry, key)) {
        return true;
    }
    json_object_object_foreach (json_get(entry, key), name, value) {
        if (!json_object_is_type(value, json_type_string)) {
            fail(error, ERROR_INPUT, "expected one value");
            return config_blame(place, error, "%s.%.100s", key, name);
        }
    }
    return true;
}

static bool check_pod(const Json *entry, const ConfigPlace *place, GError **error)
{
    const char *deadline = json_text(entry, "deadline");
    double seconds;
    if (deadline && !interval_parse(deadline, &seconds, error)) {
        return config_blame(place, error, "deadline");
    }
    return check_mapping(entry, "node_selector", place, error) &&
           check_mapping(entry, "requests", place, error) &&
           check_mapping(entry, "limits", place, error);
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
           check_pod(entry, place, error) &&
           (!host || ssh_check_host(host, error) || config_blame(place, error, "host"));
}

bool config_check_devices(const Json *entry, const ConfigPlace *place, GError **error)
{
    JSON_EACH (item, json_get(entry, "devices")) {
        const char *device = json_object_get_string(item);
        g_autofree char *name = g_strndup(device, strcspn(device, ":"));
        const bool is_known = !device_name_is_remote(device) || strstr(device, "://") ||
                              json_find(json_get(place->file->root, "executors"), "name", name);
        if (!is_known) {
            fail(error, ERROR_INPUT, "no executor is named \"%s\"", name);
            return config_blame(place, error, "devices[%zu]", item_index);
        }
    }
    return true;
}
