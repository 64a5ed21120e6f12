/* The configuration's `watches`. */
#include "config/config_section.h"

#include "watch/watch.h"

typedef struct {
    char *name;
    char *repository;
    char *branch;
    char *at;
    char *every;
    bool each_commit;
    char *budget;
    char *project;
    char *threshold;
    char *commit_url;
    unsigned *repeat;
    char **benchmarks;
    unsigned benchmarks_count;
    char **devices;
    unsigned devices_count;
    char **variants;
    unsigned variants_count;
    char **params;
    unsigned params_count;
} WatchEntry;

/* NOLINTBEGIN(bugprone-sizeof-expression): inside libcyaml's macros */
static const cyaml_schema_field_t watch_fields[] = {
    YAML_TEXT(YAML_REQUIRED, WatchEntry, name),
    YAML_TEXT(YAML_REQUIRED, WatchEntry, repository),
    YAML_TEXT(YAML_OPTIONAL, WatchEntry, branch),
    YAML_TEXT(YAML_OPTIONAL, WatchEntry, at),
    YAML_TEXT(YAML_OPTIONAL, WatchEntry, every),
    CYAML_FIELD_BOOL("each_commit", CYAML_FLAG_OPTIONAL, WatchEntry, each_commit),
    YAML_TEXT(YAML_OPTIONAL, WatchEntry, budget),
    YAML_TEXT(YAML_OPTIONAL, WatchEntry, project),
    YAML_TEXT(YAML_OPTIONAL, WatchEntry, threshold),
    YAML_TEXT(YAML_OPTIONAL, WatchEntry, commit_url),
    CYAML_FIELD_UINT_PTR("repeat", YAML_OPTIONAL, WatchEntry, repeat),
    YAML_TEXTS(YAML_OPTIONAL, WatchEntry, benchmarks),
    YAML_TEXTS(YAML_OPTIONAL, WatchEntry, devices),
    YAML_TEXTS(YAML_OPTIONAL, WatchEntry, variants),
    YAML_TEXTS(YAML_OPTIONAL, WatchEntry, params),
    CYAML_FIELD_END,
};

static const cyaml_schema_value_t watch_schema = {
    CYAML_VALUE_MAPPING(CYAML_FLAG_DEFAULT, WatchEntry, watch_fields),
};
/* NOLINTEND(bugprone-sizeof-expression) */

static bool read_threshold(const char *text, Json *watch, GError **error)
{
    char *end = NULL;
    const double number = g_ascii_strtod(text, &end);
    const bool is_percent = strcmp(end, "%") == 0;
    json_set_number(watch, "threshold", is_percent ? number / 100 : number);
    return (end != text && isfinite(number) && (is_percent || !*end)) ||
           fail(error, ERROR_INPUT, "a threshold is like 2%% or 0.02, not \"%s\"", text);
}

static bool read_watch(const void *data, const ConfigPlace *place, Json *watch, GError **error)
{
    const WatchEntry *entry = data;
    const bool is_address = strchr(entry->repository, ':') != NULL;
    g_autofree char *path = config_path(place, entry->repository);
    json_set_text(watch, "name", entry->name);
    json_set_text(watch, "repository", is_address ? entry->repository : path);
    json_set_text(watch, "branch", entry->branch);
    json_set_text(watch, "at", entry->at);
    json_set_text(watch, "every", entry->every);
    json_set_flag(watch, "each_commit", entry->each_commit);
    json_set_text(watch, "budget", entry->budget);
    json_set_text(watch, "project", entry->project);
    json_set_text(watch, "commit_url", entry->commit_url);
    json_set(watch, "repeat", entry->repeat ? json_object_new_int64(*entry->repeat) : NULL);
    json_set(watch, "benchmarks", yaml_texts_to_json(entry->benchmarks, entry->benchmarks_count));
    json_set(watch, "devices", yaml_texts_to_json(entry->devices, entry->devices_count));
    json_set(watch, "variants", yaml_texts_to_json(entry->variants, entry->variants_count));
    if (entry->threshold && !read_threshold(entry->threshold, watch, error)) {
        return config_blame(place, error, "threshold");
    }
    Json *params = config_read_params(entry->params, entry->params_count, error);
    if (!params) {
        return config_blame(place, error, "params");
    }
    json_set(watch, "params", params);
    const char *culprit;
    return watch_accept(watch, &culprit, error) ||
           config_blame(place, error, "%s", culprit ? culprit : "name");
}

const ConfigSection watches_section = {"watches", &watch_schema, read_watch};
