#include "workflows/config.h"

#include "base/times.h"
#include "base/yaml.h"
#include "jobs/selection.h"
#include "jobs/source.h"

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

typedef struct {
    char *listen;
    ScheduleEntry *schedules;
    unsigned schedules_count;
} ConfigFile;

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

static const cyaml_schema_field_t file_fields[] = {
    YAML_TEXT(YAML_OPTIONAL, ConfigFile, listen),
    CYAML_FIELD_SEQUENCE("schedules", YAML_OPTIONAL, ConfigFile, schedules, &schedule_schema, 0,
                         CYAML_UNLIMITED),
    CYAML_FIELD_END,
};
/* NOLINTEND(bugprone-sizeof-expression) */

static const cyaml_schema_value_t file_schema = {
    CYAML_VALUE_MAPPING(CYAML_FLAG_POINTER, ConfigFile, file_fields),
};

/* In YAML, [n=1,2] is the two items "n=1" and "2". */
static Json *join_assignments(char **items, unsigned count)
{
    Json *assignments = json_object_new_array();
    for (unsigned i = 0; i < count;) {
        g_autoptr(GString) assignment = g_string_new(items[i++]);
        while (i < count && !strchr(items[i], '=')) {
            g_string_append_printf(assignment, ",%s", items[i++]);
        }
        json_append_text(assignments, assignment->str);
    }
    return assignments;
}

static bool add_benchmarks(Json *schedule, const ScheduleEntry *entry, const char *directory,
                           GError **error)
{
    Json *benchmarks = json_add_array(schedule, "benchmarks");
    for (unsigned i = 0; i < entry->benchmarks_count; i++) {
        const char *name = entry->benchmarks[i];
        g_autofree char *path =
            strpbrk(name, "./") ? g_canonicalize_filename(name, directory) : g_strdup(name);
        g_autoptr(Json) request = json_object_new_object();
        json_set_text(request, "benchmark", path);
        g_autofree char *title = source_accept(request, error);
        if (!title) {
            return false;
        }
        json_append_text(benchmarks, path);
    }
    return true;
}

static bool add_schedule(Json *schedules, const ScheduleEntry *entry, const char *directory,
                         GError **error)
{
    JSON_EACH (earlier, schedules) {
        if (json_text_is(earlier, "name", entry->name)) {
            return fail(error, ERROR_INPUT, "another schedule has that name");
        }
    }
    double every;
    g_autoptr(Json) assignments = join_assignments(entry->params, entry->params_count);
    g_autoptr(Json) params = selection_parse_params(assignments, error);
    if (!params || !interval_parse(entry->every, &every, error)) {
        return false;
    }
    Json *schedule = json_append_object(schedules);
    json_set_text(schedule, "name", entry->name);
    json_set_number(schedule, "every", every);
    json_set(schedule, "devices", yaml_texts_to_json(entry->devices, entry->devices_count));
    Json *request = json_add_object(schedule, "request");
    json_set_text(request, "project", entry->project);
    json_set(request, "variants", yaml_texts_to_json(entry->variants, entry->variants_count));
    json_set(request, "params", g_steal_pointer(&params));
    return add_benchmarks(schedule, entry, directory, error);
}

static Json *convert(const ConfigFile *file, const char *path, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *directory = g_path_get_dirname(absolute);
    g_autoptr(Json) config = json_object_new_object();
    json_set_text(config, "listen", file->listen);
    Json *schedules = json_add_array(config, "schedules");
    for (unsigned i = 0; i < file->schedules_count; i++) {
        if (!add_schedule(schedules, &file->schedules[i], directory, error)) {
            g_prefix_error(error, "%s: schedule \"%s\": ", path, file->schedules[i].name);
            return NULL;
        }
    }
    return g_steal_pointer(&config);
}

Json *config_load(const char *path, GError **error)
{
    ConfigFile *file = NULL;
    if (!yaml_load(path, &file_schema, (void **)&file, error)) {
        return NULL;
    }
    Json *config = convert(file ? file : &(ConfigFile){0}, path, error);
    yaml_free(&file_schema, file);
    return config;
}
