/* The configuration's `schedules`. */
#include "config/config_section.h"

#include "base/times.h"
#include "frontends/front_end.h"
#include "frontends/selection.h"
#include "host/devices.h"

typedef struct {
    char *name;
    char *every;
    char *project;
    char **benchmarks;
    unsigned benchmarks_count;
    char **devices;
    unsigned devices_count;
    char **variants;
    unsigned variants_count;
    char **params;
    unsigned params_count;
} ScheduleEntry;

/* NOLINTBEGIN(bugprone-sizeof-expression): inside libcyaml's macros */
static const cyaml_schema_field_t schedule_fields[] = {
    YAML_TEXT(YAML_REQUIRED, ScheduleEntry, name),
    YAML_TEXT(YAML_REQUIRED, ScheduleEntry, every),
    YAML_TEXT(YAML_OPTIONAL, ScheduleEntry, project),
    YAML_TEXTS(YAML_REQUIRED, ScheduleEntry, benchmarks),
    YAML_TEXTS(YAML_OPTIONAL, ScheduleEntry, devices),
    YAML_TEXTS(YAML_OPTIONAL, ScheduleEntry, variants),
    YAML_TEXTS(YAML_OPTIONAL, ScheduleEntry, params),
    CYAML_FIELD_END,
};

static const cyaml_schema_value_t schedule_schema = {
    CYAML_VALUE_MAPPING(CYAML_FLAG_DEFAULT, ScheduleEntry, schedule_fields),
};
/* NOLINTEND(bugprone-sizeof-expression) */

static bool add_benchmarks(Json *schedule, const ScheduleEntry *entry, const ConfigPlace *place,
                           GError **error)
{
    Json *benchmarks = json_add_array(schedule, "benchmarks");
    for (unsigned i = 0; i < entry->benchmarks_count; i++) {
        const char *name = entry->benchmarks[i];
        g_autofree char *path = strpbrk(name, "./") ? config_path(place, name) : g_strdup(name);
        g_autoptr(Json) request = json_object_new_object();
        json_set_text(request, "benchmark", path);
        g_autofree char *title = front_end_for_path(path)->accept(request, error);
        if (!title) {
            return config_blame(place, error, "benchmarks[%u]", i);
        }
        json_append_text(benchmarks, path);
    }
    return true;
}

static bool read_schedule(const void *data, const ConfigPlace *place, Json *schedule,
                          GError **error)
{
    const ScheduleEntry *entry = data;
    double every;
    if (!interval_parse(entry->every, &every, error)) {
        return config_blame(place, error, "every");
    }
    for (unsigned i = 0; i < entry->devices_count; i++) {
        if (!devices_check_wanted(entry->devices[i], error)) {
            return config_blame(place, error, "devices[%u]", i);
        }
    }
    Json *params = config_read_params(entry->params, entry->params_count, error);
    if (!params) {
        return config_blame(place, error, "params");
    }
    json_set_text(schedule, "name", entry->name);
    json_set_number(schedule, "every", every);
    json_set(schedule, "devices", yaml_texts_to_json(entry->devices, entry->devices_count));
    Json *request = json_add_object(schedule, "request");
    json_set_text(request, "project", entry->project);
    json_set(request, "variants", yaml_texts_to_json(entry->variants, entry->variants_count));
    json_set(request, "params", params);
    return add_benchmarks(schedule, entry, place, error);
}

const ConfigSection schedules_section = {"schedules", &schedule_schema, read_schedule};
