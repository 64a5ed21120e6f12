#include "measure/side_spec.h"

#include "frontends/command/command_spec.h"
#include "source/git.h"
#include "source/recipe.h"
#include "source/snapshot.h"
#include "source/source.h"
#include "store/checkpoints.h"

const Field side_fields[] = {
    {.name = "benchmark", .type = FIELD_NAME},
    {.name = "source", .type = FIELD_OBJECT, .inner = snapshot_fields},
    {.name = "checkpoint", .type = FIELD_INTEGER, .min = 1, .max = 0x1p53},
    {.name = "ref", .type = FIELD_NAME},
    {.name = "revision", .type = FIELD_OBJECT, .inner = revision_fields},
    {.name = "build", .type = FIELD_OBJECT, .inner = recipe_fields},
    {.name = "command", .type = FIELD_OBJECT, .inner = command_fields},
    {.name = "origin", .type = FIELD_NAME},
    {.name = "variants", .type = FIELD_NAMES},
    {.name = "label", .type = FIELD_NAME},
    {0},
};

Json *side_spec_from(const Json *request)
{
    Json *spec = json_object_new_object();
    for (const Field *field = side_fields; field->name; field++) {
        json_copy(spec, request, field->name);
    }
    return spec;
}

bool side_spec_is_command(const Json *spec)
{
    const char *path = json_text(spec, "benchmark");
    return path ? g_path_is_absolute(path) && g_file_test(path, G_FILE_TEST_IS_DIR)
                : json_get(spec, "source") && !json_text(json_get(spec, "source"), "main");
}

bool side_spec_runs_command(Store *store, const Json *spec)
{
    g_autoptr(Json) checkpoint = store_get_checkpoint(store, json_int(spec, "checkpoint"), NULL);
    return checkpoint ? !json_text(json_get(checkpoint, "tree"), "main")
                      : side_spec_is_command(spec);
}

static char *accept_command(const Json *spec, GError **error)
{
    const char *directory = json_text(spec, "benchmark");
    const char *name = json_text(json_get(spec, "command"), "name");
    if (!directory) {
        return snapshot_check(json_get(spec, "source"), error) ? g_strdup(name ? name : "command")
                                                               : NULL;
    }
    g_autoptr(Json) command = command_spec_read(directory, json_get(spec, "command"), error);
    name = json_text(command, "name");
    return command && !name ? g_path_get_basename(directory) : g_strdup(name);
}

static char *accept_name(Store *store, const Json *spec, GError **error)
{
    const int64_t id = json_int(spec, "checkpoint");
    const char *path = json_text(spec, "benchmark");
    if ((id != 0) + (path != NULL) + (json_get(spec, "source") != NULL) != 1) {
        return fail_null(error, ERROR_INPUT, "give one of benchmark, source and checkpoint");
    }
    if (json_text(spec, "ref") && !(path && g_path_is_absolute(path))) {
        return fail_null(error, ERROR_INPUT, "a ref goes with the absolute path of a benchmark");
    }
    if (id) {
        g_autoptr(Json) checkpoint = store_get_checkpoint(store, id, error);
        return checkpoint ? g_strdup_printf("checkpoint %" PRId64, id) : NULL;
    }
    if (side_spec_is_command(spec)) {
        return accept_command(spec, error);
    }
    if (json_get(spec, "command")) {
        return fail_null(error, ERROR_INPUT, "a command goes with a directory, not with a file");
    }
    /* A file need not exist in the working tree to be in a revision. */
    return json_text(spec, "ref") ? g_path_get_basename(path) : source_accept(spec, error);
}

char *side_spec_accept(Store *store, Json *spec, GError **error)
{
    g_autofree char *name = accept_name(store, spec, error);
    if (name && !json_text(spec, "label")) {
        g_autofree char *label = g_strjoin("@", name, json_text(spec, "ref"), NULL);
        json_set_text(spec, "label", label);
    }
    return name ? g_strdup(json_text(spec, "label")) : NULL;
}
