#include "jobs/side_spec.h"

#include "jobs/checkpoint.h"
#include "source/suite.h"
#include "store/checkpoints.h"

const Field side_fields[] = {SIDE_FIELDS, {0}};

Json *side_spec_from(const Json *request)
{
    Json *spec = json_object_new_object();
    for (const Field *field = side_fields; field->name; field++) {
        json_copy(spec, request, field->name);
    }
    return spec;
}

static const FrontEnd *recognise(Store *store, const Json *spec, GError **error)
{
    const int64_t id = json_int(spec, "checkpoint");
    const char *path = json_text(spec, "benchmark");
    const Json *snapshot = json_get(spec, "source");
    if ((id != 0) + (path != NULL) + (snapshot != NULL) != 1) {
        return fail_null(error, ERROR_INPUT, "give one of benchmark, source and checkpoint");
    }
    if (json_text(spec, "ref") && !(path && g_path_is_absolute(path))) {
        return fail_null(error, ERROR_INPUT, "a ref goes with the absolute path of a benchmark");
    }
    if (path) {
        return front_end_for_path(path);
    }
    if (snapshot) {
        return snapshot_check(snapshot, error) ? front_end_for(json_text(snapshot, "main")) : NULL;
    }
    g_autoptr(Json) checkpoint = store_get_checkpoint(store, id, error);
    return checkpoint ? front_end_for(json_text(json_get(checkpoint, "tree"), "main")) : NULL;
}

const FrontEnd *side_spec_accept(Store *store, Json *spec, Json *request, GError **error)
{
    const int64_t id = json_int(spec, "checkpoint");
    const FrontEnd *front_end = recognise(store, spec, error);
    if (!front_end) {
        return NULL;
    }
    g_autofree char *name =
        id ? g_strdup_printf("checkpoint %" PRId64, id) : front_end->accept(spec, error);
    if (!name) {
        return NULL;
    }
    if (!json_text(spec, "label")) {
        g_autofree char *label = g_strjoin("@", name, json_text(spec, "ref"), NULL);
        json_set_text(spec, "label", label);
    }
    if (front_end->finds_its_device) {
        job_leave_device_open(request);
    }
    return front_end;
}

static bool find_source(SideRequest *side, const Json *spec, GError **error)
{
    const char *benchmark = json_text(spec, "benchmark");
    side->snapshot = json_get(spec, "source");
    side->ref = json_text(spec, "ref");
    side->is_bundled = benchmark && !g_path_is_absolute(benchmark);
    side->path = side->is_bundled ? suite_find(benchmark, error) : g_strdup(benchmark);
    return side->snapshot || side->path;
}

SideRequest *side_spec_read(const Job *job, Json *spec, GError **error)
{
    g_autoptr(SideRequest) side = g_new0(SideRequest, 1);
    side->documents = json_object_new_array();
    json_append(side->documents, json_object_get(spec));
    const Json *whole =
        json_get(spec, "checkpoint") ? checkpoint_read(job, spec, side, error) : spec;
    if (!whole || !find_source(side, whole, error)) {
        return NULL;
    }
    side->label = json_text(spec, "label");
    side->revision = json_get(spec, "revision");
    side->origin = json_text(whole, "origin");
    side->name = json_text(whole, "name");
    side->recipe = json_get(whole, "build");
    side->command = json_get(whole, "command");
    side->editable = json_get(whole, "editable");

    const Json *const choices[] = {spec, job->request, whole};
    for (size_t i = 0; i < G_N_ELEMENTS(choices) && !side->patterns; i++) {
        side->patterns = json_get(choices[i], "variants");
    }
    return g_steal_pointer(&side);
}
