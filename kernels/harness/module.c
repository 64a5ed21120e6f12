#include "harness/module.h"

#include <dlfcn.h>

static const wt_hook **hooks;
static size_t hook_count;

void wt_register(const wt_hook *hook)
{
    hooks = reallocate(hooks, hook_count + 1, sizeof(const wt_hook *));
    hooks[hook_count++] = hook;
}

const wt_hook *module_hook_at(size_t index)
{
    return index < hook_count ? hooks[index] : NULL;
}

const wt_hook *module_find(wt_hook_kind kind, const char *benchmark, const char *name)
{
    for (size_t i = 0; i < hook_count; i++) {
        const wt_hook *hook = hooks[i];
        if (hook->kind == kind && strcmp(hook->benchmark, benchmark) == 0 &&
            strcmp(hook->name, name) == 0) {
            return hook;
        }
    }
    return NULL;
}

const wt_hook *module_find_variant(const char *benchmark, const char *name)
{
    const wt_hook *hook = module_find(WT_HOOK_CPU_VARIANT, benchmark, name);
    return hook ? hook : module_find(WT_HOOK_GPU_VARIANT, benchmark, name);
}

bool hook_is_variant(const wt_hook *hook)
{
    return hook->kind == WT_HOOK_CPU_VARIANT || hook->kind == WT_HOOK_GPU_VARIANT;
}

static bool hook_needs_variant(const wt_hook *hook)
{
    return hook->kind == WT_HOOK_CONFIGURE || hook->kind == WT_HOOK_SETUP ||
           hook->kind == WT_HOOK_TEARDOWN || hook->kind == WT_HOOK_CONVERT;
}

static bool check_hook(const wt_hook *hook, Outcome *outcome)
{
    const char *name = hook->benchmark;
    const wt_hook *benchmark = module_find(WT_HOOK_BENCHMARK, name, "");
    if (!benchmark || !module_find(WT_HOOK_REFERENCE, name, "")) {
        return fail(outcome, OUTCOME_INVALID, "%s has no %s(%s)", name,
                    benchmark ? "WT_REFERENCE" : "WT_BENCHMARK", name);
    }
    if (benchmark->args_size != hook->args_size) {
        return fail(outcome, OUTCOME_INVALID, "struct %s differs between the source files", name);
    }
    const wt_hook *variant = module_find_variant(name, hook->name);
    if ((hook_is_variant(hook) ? variant : module_find(hook->kind, name, hook->name)) != hook) {
        return fail(outcome, OUTCOME_INVALID, "%s defines %s twice", name,
                    *hook->name ? hook->name : "one of its functions");
    }
    if (hook_needs_variant(hook) && !variant) {
        return fail(outcome, OUTCOME_INVALID,
                    "%s configures, sets up, converts for or tears down %s, which is not one of "
                    "its variants",
                    name, hook->name);
    }
    return true;
}

bool module_load(const char *path, Outcome *outcome)
{
    if (!dlopen(path, RTLD_NOW)) {
        const char *error = dlerror();
        const size_t prefix = strlen(path);
        return fail(outcome, OUTCOME_BUILD_FAILED, "the build does not load: %s",
                    strncmp(error, path, prefix) == 0 ? error + prefix + strlen(": ") : error);
    }
    if (hook_count == 0) {
        return fail(outcome, OUTCOME_INVALID, "the file has no WT_BENCHMARK");
    }
    for (size_t i = 0; i < hook_count; i++) {
        if (hooks[i]->abi_version > WT_ABI_VERSION) {
            return fail(outcome, OUTCOME_BUILD_FAILED,
                        "the build needs version %u of warptrend.h, and this is version %d",
                        hooks[i]->abi_version, WT_ABI_VERSION);
        }
    }
    for (size_t i = 0; i < hook_count; i++) {
        if (!check_hook(hooks[i], outcome)) {
            return false;
        }
    }
    return true;
}
