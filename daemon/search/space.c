#include "search/space.h"

#include "base/choices.h"

static bool is_described(const Json *description, GError **error)
{
    const Json *axes = json_get(description, "axes");
    const char *allowed = json_text(description, "allowed");
    if (!json_object_is_type(axes, json_type_object) || json_object_object_length(axes) == 0) {
        return fail(error, ERROR_INPUT, "it has no axes of its own to tune");
    }
    if (!allowed) {
        return fail(
            error, ERROR_INPUT,
            "its axes make over 100,000 configurations: give some fewer values with --param");
    }
    if (strlen(allowed) != choices_count(axes)) {
        return fail(error, ERROR_FAILED, "its configurations are malformed");
    }
    return strchr(allowed, '1') ||
           fail(error, ERROR_INPUT, "its constraints rule out every configuration");
}

Space *space_new(Json *description, GError **error)
{
    if (!is_described(description, error)) {
        return NULL;
    }
    const Json *axes = json_get(description, "axes");
    const char *allowed = json_text(description, "allowed");
    Space *space = g_new(Space, 1);
    *space = (Space){
        .description = json_object_get(description),
        .axes = g_new(Axis, json_object_object_length(axes)),
        .count = strlen(allowed),
        .allowed = allowed,
    };
    size_t stride = space->count;
    json_object_object_foreach (axes, name, values) {
        stride /= json_length(values);
        const bool is_constant = json_get(json_get(description, "constants"), name) != NULL;
        space->axes[space->axis_count++] = (Axis){json_length(values), stride, is_constant};
        space->standard += stride * (size_t)json_int(json_get(description, "defaults"), name);
    }
    if (!space_allows(space, space->standard)) {
        space->standard = strcspn(allowed, "1");
    }
    for (size_t i = 0; i < space->count; i++) {
        space->allowed_count += space_allows(space, i);
    }
    return space;
}

void space_free(Space *space)
{
    json_object_put(space->description);
    g_free(space->axes);
    g_free(space);
}

bool space_allows(const Space *space, size_t configuration)
{
    return configuration < space->count && space->allowed[configuration] == '1';
}

size_t space_position(const Space *space, size_t configuration, size_t axis)
{
    return configuration / space->axes[axis].stride % space->axes[axis].size;
}

size_t space_build_of(const Space *space, size_t configuration)
{
    size_t build = 0;
    for (size_t i = 0; i < space->axis_count; i++) {
        if (space->axes[i].is_constant) {
            build += space_position(space, configuration, i) * space->axes[i].stride;
        }
    }
    return build;
}

Json *space_values(const Space *space, size_t configuration)
{
    return choices_at(json_get(space->description, "axes"), configuration);
}

Json *space_constants(const Space *space, size_t configuration)
{
    g_autoptr(Json) values = space_values(space, configuration);
    Json *constants = json_object_new_object();
    json_object_object_foreach (values, name, value) {
        if (json_get(json_get(space->description, "constants"), name)) {
            json_set(constants, name, json_object_get(value));
        }
    }
    return constants;
}
