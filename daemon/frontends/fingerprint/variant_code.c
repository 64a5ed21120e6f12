#include "frontends/fingerprint/variant_code.h"

#include "frontends/fingerprint/digest.h"
#include "frontends/fingerprint/lists.h"
#include "include/warptrend.h"

/* A wt_hook, as an object file holds it. */
typedef struct {
    uint32_t kind;
    uint64_t args_size;
    const char *benchmark;
    const char *name;
    const Node *call;
} Hook;

/* What WT_REGISTER_'s function refers to; NULL if its section holds other code too. */
static const Node *find_registered(const Node *registration)
{
    const Node *found = NULL;
    EACH (const Reference, reference, registration->references) {
        const Node *target = reference->target;
        if (target && target->section) {
            if (found && found != target) {
                return NULL;
            }
            found = target;
        }
    }
    return found;
}

static bool add_hook(GPtrArray *hooks, const Node *node)
{
    if (!node || node->section->size != sizeof(wt_hook)) {
        return false;
    }
    Hook *hook = g_new0(Hook, 1);
    g_ptr_array_add(hooks, hook);
    const char *bytes = node->section->bytes;
    memcpy(&hook->kind, bytes + offsetof(wt_hook, kind), sizeof hook->kind);
    memcpy(&hook->args_size, bytes + offsetof(wt_hook, args_size), sizeof hook->args_size);
    EACH (const Reference, reference, node->references) {
        if (reference->offset == offsetof(wt_hook, benchmark)) {
            hook->benchmark = reference->text;
        } else if (reference->offset == offsetof(wt_hook, name)) {
            hook->name = reference->text;
        } else if (reference->offset == offsetof(wt_hook, call)) {
            hook->call = reference->target;
        }
    }
    return hook->benchmark && hook->name && hook->call;
}

/* Those that only register hooks or kernels would lead to every variant. */
static void add_constructors(GPtrArray *roots, const Node *list)
{
    EACH (const Reference, reference, list->references) {
        const Node *function = reference->target;
        if (function && !node_calls(function, "wt_register") &&
            !strstr(function->name, "__sti____cudaRegisterAll")) {
            g_ptr_array_add(roots, (void *)function);
        }
    }
}

/* `common` gets what may bear on any variant without being referred to. */
static bool find_roots(const CodeGraph *graph, GPtrArray *hooks, GPtrArray *common)
{
    EACH (Node, node, graph->sections) {
        if (node_calls(node, "wt_register") && !add_hook(hooks, find_registered(node))) {
            return false;
        }
        /* The linker gives the bounds of a section whose name is an identifier. */
        const bool is_list = *node->name != '.' && !g_str_has_prefix(node->name, "__nv_");
        if (node->section->header.sh_type == SHT_INIT_ARRAY) {
            add_constructors(common, node);
        } else if (is_list || g_str_has_prefix(node->name, ".ctors")) {
            g_ptr_array_add(common, node);
        }
    }
    return true;
}

static bool bears_on(const Hook *hook, const Hook *variant)
{
    if (strcmp(hook->benchmark, variant->benchmark) != 0 || hook->kind == WT_HOOK_REFERENCE ||
        hook->kind == WT_HOOK_COMPARER) {
        return false;
    }
    return !*hook->name || strcmp(hook->name, variant->name) == 0;
}

/* What all the variants of a build share. */
typedef struct {
    GHashTable *places; /* by name, the symbols of the linked file */
    GPtrArray *hooks;
    GPtrArray *common;
    const char *context;
} Build;

/* The linked bytes hold the distances to its constants, which have no symbols. */
static void add_place(GChecksum *digest, const Symbol *symbol)
{
    const Elf64_Sym *entry = &symbol->entry;
    const Section *section = symbol->section;
    const uint64_t offset = entry->st_value - section->header.sh_addr;
    digest_add_number(digest, entry->st_value);
    if (offset <= section->size && entry->st_size <= section->size - offset) {
        digest_add_bytes(digest, section->bytes + offset, entry->st_size);
    }
}

static char *digest_places(const Build *build, const GPtrArray *nodes)
{
    g_autoptr(GChecksum) digest = digest_new();
    EACH (const Node, node, nodes) {
        digest_add_number(digest, (uint64_t)node->kernel_offset);
        EACH (const Symbol, symbol, node->symbols) {
            const GPtrArray *namesakes = g_hash_table_lookup(build->places, symbol->name);
            EACH (const Symbol, placed, namesakes) {
                add_place(digest, placed);
            }
        }
    }
    return digest_text(digest);
}

/* NVTX, which CUB uses, only looks into a profiler. */
static bool may_find_any_function(const Node *node)
{
    return (node_calls(node, "dlsym") || node_calls(node, "dlvsym")) && !strstr(node->name, "nvtx");
}

static void describe_variant(const Build *build, const Hook *variant, Json *variants)
{
    g_autoptr(GChecksum) digest = digest_new();
    g_autoptr(GPtrArray) roots = g_ptr_array_new();
    EACH (const Hook, hook, build->hooks) {
        if (bears_on(hook, variant)) {
            digest_add_number(digest, hook->kind);
            digest_add_number(digest, hook->args_size);
            g_ptr_array_add(roots, (void *)hook->call);
        }
    }
    g_ptr_array_extend(roots, build->common, NULL, NULL);
    g_autoptr(GPtrArray) found = code_graph_walk(roots, digest);
    EACH (const Node, node, found) {
        if (may_find_any_function(node)) {
            return;
        }
    }
    checksum_add(digest, build->context);
    /* Only what is timed can be slower for having moved. */
    g_autoptr(GChecksum) unused = digest_new();
    g_ptr_array_set_size(roots, 0);
    g_ptr_array_add(roots, (void *)variant->call);
    g_autoptr(GPtrArray) timed = code_graph_walk(roots, unused);
    g_autofree char *place = digest_places(build, timed);
    g_autofree char *name = g_strjoin("/", variant->benchmark, variant->name, NULL);
    Json *described = json_add_object(variants, name);
    json_set_text(described, "code", g_checksum_get_string(digest));
    json_set_text(described, "place", place);
}

static int compare_kinds(const void *left, const void *right)
{
    const uint32_t a = (*(const Hook *const *)left)->kind;
    const uint32_t b = (*(const Hook *const *)right)->kind;
    return (a > b) - (a < b);
}

Json *variant_code_describe(const CodeGraph *graph, const ElfFile *linked, const char *context)
{
    Json *variants = json_object_new_object();
    g_autoptr(GPtrArray) hooks = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) common = g_ptr_array_new();
    if (!find_roots(graph, hooks, common)) {
        return variants;
    }
    g_ptr_array_sort(hooks, compare_kinds);
    g_autoptr(GHashTable) places = lists_new();
    EACH (Symbol, symbol, linked->symbols) {
        if (symbol->section) {
            lists_add(places, symbol->name, symbol);
        }
    }
    g_autofree char *whole_context =
        digest_of(WORDS(context, g_checksum_get_string(graph->common_device_code)), 2);
    const Build build = {places, hooks, common, whole_context};
    EACH (const Hook, hook, hooks) {
        if (hook->kind == WT_HOOK_CPU_VARIANT || hook->kind == WT_HOOK_GPU_VARIANT) {
            describe_variant(&build, hook, variants);
        }
    }
    return variants;
}
