/* A variant's configurations: the choices of a value for each of its axes, numbered as in
 * choices.h. */
#ifndef WARPTREND_SEARCH_SPACE_H
#define WARPTREND_SEARCH_SPACE_H

#include "base/base.h"

typedef struct {
    size_t size;
    size_t stride; /* from a configuration to the one with its next value */
    bool is_constant;
} Axis;

typedef struct {
    /*
     * "axes":      for each name its values;
     * "defaults":  for some names the place of the default among those, which is otherwise 0;
     * "constants": an object whose keys are the axes that are compiled in;
     * "allowed":   a text with a 1 for each configuration that the constraints allow, else a 0.
     */
    Json *description;
    Axis *axes;
    size_t axis_count;
    size_t count;
    size_t allowed_count;
    size_t standard; /* the default, or else the first that is allowed */
    const char *allowed;
} Space;

Space *space_new(Json *description, GError **error);
void space_free(Space *space);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Space, space_free)

bool space_allows(const Space *space, size_t configuration);

/* Which of the axis's values it has. */
size_t space_position(const Space *space, size_t configuration, size_t axis);

/* Equal for configurations that have the same constants. */
size_t space_build_of(const Space *space, size_t configuration);

/* Its values as params: all of them, or those of the constants. */
Json *space_values(const Space *space, size_t configuration);
Json *space_constants(const Space *space, size_t configuration);

#endif
