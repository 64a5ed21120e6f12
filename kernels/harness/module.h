/* The benchmark's shared object, and the functions that it registers while it loads. */
#ifndef WARPTREND_HARNESS_MODULE_H
#define WARPTREND_HARNESS_MODULE_H

#include "harness/support.h"
#include "warptrend.h"

bool module_load(const char *path, Outcome *outcome);

/* In the order of the source. NULL past the last. */
const wt_hook *module_hook_at(size_t index);

/* NULL if there is none. `name` is "" for the hooks that belong to the whole benchmark. */
const wt_hook *module_find(wt_hook_kind kind, const char *benchmark, const char *name);
const wt_hook *module_find_variant(const char *benchmark, const char *name);

bool hook_is_variant(const wt_hook *hook);

#endif
