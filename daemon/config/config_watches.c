/* The configuration's `watches`. */
#include "config/config_section.h"

#include "watch/watch.h"

const Field watch_entry_fields[] = {
    {.name = "name", .type = FIELD_NAME, .is_required = true},
    {.name = "repository", .type = FIELD_NAME, .is_required = true},
    {.name = "branch", .type = FIELD_NAME},
    {.name = "at", .type = FIELD_NAME},
    {.name = "every", .type = FIELD_NAME},
    {.name = "each_commit", .type = FIELD_FLAG},
    {.name = "budget", .type = FIELD_NAME},
    {.name = "project", .type = FIELD_NAME},
    {.name = "threshold", .type = FIELD_NAME},
    {.name = "commit_url", .type = FIELD_NAME},
    {.name = "repeat", .type = FIELD_INTEGER, .min = 1, .max = 1000},
    {.name = "benchmarks", .type = FIELD_NAMES},
    {.name = "devices", .type = FIELD_NAMES},
    {.name = "python", .type = FIELD_NAME},
    {.name = "variants", .type = FIELD_NAMES},
    {.name = "params", .type = FIELD_NAMES},
    {0},
};

static bool read_threshold(Json *watch, const ConfigPlace *place, GError **error)
{
    const char *text = json_text(watch, "threshold");
    char *end = NULL;
    const double number = g_ascii_strtod(text, &end);
    const bool is_percent = strcmp(end, "%") == 0;
    if (end == text || !isfinite(number) || (!is_percent && *end)) {
        fail(error, ERROR_INPUT, "a threshold is like 2%% or 0.02, not \"%s\"", text);
        return config_blame(place, error, "threshold");
    }
    json_set_number(watch, "threshold", is_percent ? number / 100 : number);
    return true;
}

bool config_read_watch(Json *entry, const ConfigPlace *place, GError **error)
{
    if (!strchr(json_text(entry, "repository"), ':')) {
        config_resolve_path(place->file, entry, "repository");
    }
    config_resolve_program(place, entry, "python");
    if ((json_get(entry, "threshold") && !read_threshold(entry, place, error)) ||
        !config_check_devices(entry, place, error) || !config_read_params(entry, place, error)) {
        return false;
    }
    const char *culprit;
    return watch_accept(entry, &culprit, error) ||
           config_blame(place, error, "%s", culprit ? culprit : "name");
}
