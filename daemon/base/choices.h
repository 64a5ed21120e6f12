/* Every way to choose one value of each axis. No GLib here: the harness links it too. */
#ifndef WARPTREND_BASE_CHOICES_H
#define WARPTREND_BASE_CHOICES_H

#include "base/json.h"

/* `axes` has a list of values for each name. Past SIZE_MAX the count stays there. */
size_t choices_count(const Json *axes);

/* The choice with that number, as params. The last axis varies fastest. */
Json *choices_at(const Json *axes, size_t number);

#endif
