/* The configuration's `schedules`. */
#include "config/config_section.h"

#include "base/times.h"
#include "executors/roster.h"
#include "frontends/front_end.h"
#include "source/suite.h"

const Field schedule_entry_fields[] = {
    {.name = "name", .type = FIELD_NAME, .is_required = true},
    {.name = "every", .type = FIELD_NAME, .is_required = true},
    {.name = "project", .type = FIELD_NAME},
    {.name = "benchmarks", .type = FIELD_NAMES, .is_required = true},
    {.name = "devices", .type = FIELD_NAMES},
    {.name = "python", .type = FIELD_NAME},
    {.name = "variants", .type = FIELD_NAMES},
    {.name = "params", .type = FIELD_NAMES},
    {0},
};

static bool check_benchmark(const char *benchmark, GError **error)
{
    g_autoptr(Json) request = json_object_new_object();
    json_set_text(request, "benchmark", benchmark);
    g_autofree char *title = front_end_for_path(benchmark)->accept(request, error);
    return title != NULL;
}

static bool read_benchmarks(Json *entry, const ConfigPlace *place, GError **error)
{
    JSON_EACH (item, json_get(entry, "benchmarks")) {
        const char *name = json_object_get_string(item);
        g_autofree char *bundled = suite_path(name);
        g_autofree char *path = yaml_file_path(place->file, name);
        if (strpbrk(name, "./") || (!bundled && g_file_test(path, G_FILE_TEST_EXISTS))) {
            json_object_set_string(item, path);
        }
        if (!check_benchmark(json_object_get_string(item), error)) {
            return config_blame(place, error, "benchmarks[%zu]", item_index);
        }
    }
    return true;
}

bool config_read_schedule(Json *entry, const ConfigPlace *place, GError **error)
{
    double every;
    if (!interval_parse(json_text(entry, "every"), &every, error)) {
        return config_blame(place, error, "every");
    }
    json_set_number(entry, "every", every);
    JSON_EACH (device, json_get(entry, "devices")) {
        if (!roster_check_wanted(json_object_get_string(device), error)) {
            return config_blame(place, error, "devices[%zu]", device_index);
        }
    }
    if (!config_check_devices(entry, place, error) || !config_read_params(entry, place, error)) {
        return false;
    }
    Json *request = json_add_object(entry, "request");
    json_copy(request, entry, "project");
    json_copy(request, entry, "variants");
    json_copy(request, entry, "params");
    if (json_get(entry, "devices")) {
        json_set(request, "gpu_pool", json_clone(json_get(entry, "devices")));
    }
    config_resolve_program(place, entry, "python");
    json_copy(request, entry, "python");
    return read_benchmarks(entry, place, error);
}
