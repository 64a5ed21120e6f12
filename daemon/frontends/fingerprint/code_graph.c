#include "frontends/fingerprint/code_graph.h"

#include "base/demangle.h"
#include "frontends/fingerprint/device_code.h"
#include "frontends/fingerprint/digest.h"
#include "frontends/fingerprint/lists.h"

enum { SECTION_OF_COMPACT_RELOCATIONS = 0x40000014 }; /* LLVM's SHT_CREL */

/* ---- Which files are linked ---- */

static bool is_global(const Symbol *symbol)
{
    return ELF64_ST_BIND(symbol->entry.st_info) != STB_LOCAL;
}

static bool is_export(const Symbol *symbol)
{
    return is_global(symbol) && symbol->entry.st_shndx != SHN_UNDEF;
}

/* Without its version. */
static char *plain_name(const char *name)
{
    return g_strndup(name, strcspn(name, "@"));
}

static ElfFile *add_file(GPtrArray *files, GBytes *contents)
{
    ElfFile *file = elf_file_read(contents);
    if (!file) {
        return NULL;
    }
    g_ptr_array_add(files, file);
    const bool has_final_code =
        !elf_file_has_section(file, ".gnu.lto_") && !elf_file_has_section(file, ".llvm.lto");
    return file->header.e_type == ET_REL && has_final_code ? file : NULL;
}

static GHashTable *index_exports(const GPtrArray *files)
{
    GHashTable *index = lists_new();
    EACH (ElfFile, file, files) {
        EACH (const Symbol, symbol, file->symbols) {
            g_autofree char *name = is_export(symbol) ? plain_name(symbol->name) : NULL;
            if (name) {
                lists_add(index, name, file);
            }
        }
    }
    return index;
}

/* The linker takes the first member that defines a missing symbol, and this takes them all. */
static void drop_unneeded(GPtrArray *files, GPtrArray *needed)
{
    g_autoptr(GHashTable) exports = index_exports(files);
    g_autoptr(GHashTable) kept = g_hash_table_new(NULL, NULL);
    EACH (ElfFile, file, needed) {
        g_autoptr(GPtrArray) imports =
            g_hash_table_add(kept, file) ? elf_file_list_imports(file) : NULL;
        EACH (const char, import, imports) {
            g_autofree char *name = plain_name(import);
            GPtrArray *definers = g_hash_table_lookup(exports, name);
            if (definers) {
                g_ptr_array_extend(needed, definers, NULL, NULL);
                g_hash_table_remove(exports, name);
            }
        }
    }
    for (guint i = files->len; i-- > 0;) {
        if (!g_hash_table_contains(kept, files->pdata[i])) {
            g_ptr_array_remove_index(files, i);
        }
    }
}

static bool read_files(GPtrArray *files, const GPtrArray *inputs, bool links_all)
{
    g_autoptr(GPtrArray) objects = g_ptr_array_new();
    EACH (GBytes, input, inputs) {
        g_autoptr(GPtrArray) members = archive_list_members(input);
        EACH (GBytes, member, members) {
            if (!add_file(files, member)) {
                return false;
            }
        }
        ElfFile *object = members ? NULL : add_file(files, input);
        if (object) {
            g_ptr_array_add(objects, object);
        } else if (!members) {
            return false;
        }
    }
    /* The device's linker takes members that no host code asks for. */
    EACH (const ElfFile, file, files) {
        links_all |= elf_file_has_section(file, "__nv_relfatbin");
    }
    if (!links_all) {
        drop_unneeded(files, objects);
    }
    return true;
}

/* ---- Their nodes ---- */

/* One file, while it is added. */
typedef struct {
    CodeGraph *graph;
    const char *top;
    const ElfFile *file;
    GHashTable *nodes; /* by section */
} Builder;

static Node *node_new(const char *name, const Section *section)
{
    const Node node = {
        .name = name,
        .section = section,
        .digest = digest_new(),
        .references = g_ptr_array_new_with_free_func(g_free),
        .symbols = g_ptr_array_new(),
    };
    return g_memdup2(&node, sizeof node);
}

static void node_free(Node *node)
{
    g_checksum_free(node->digest);
    g_ptr_array_unref(node->references);
    g_ptr_array_unref(node->symbols);
    g_free(node);
}

bool node_is_import(const Node *node)
{
    return !node->section && node->references->len == 0;
}

bool node_calls(const Node *node, const char *name)
{
    EACH (const Reference, reference, node->references) {
        const Node *target = reference->target;
        if (target && !target->section && strcmp(target->name, name) == 0) {
            return true;
        }
    }
    return false;
}

static void refer(const Node *node, Reference reference)
{
    digest_add_number(node->digest, reference.target != NULL);
    g_ptr_array_add(node->references, g_memdup2(&reference, sizeof reference));
}

static Node *symbol_node(const CodeGraph *graph, const Symbol *symbol)
{
    g_autofree char *name = plain_name(symbol->name);
    Node *node = g_hash_table_lookup(graph->symbols, name);
    if (!node) {
        node = node_new(name, NULL);
        g_hash_table_insert(graph->symbols, g_steal_pointer(&name), node);
    }
    return node;
}

/* All of a file's functions share such a section, and the linker takes it apart. */
static bool is_pool(const Section *section)
{
    const Elf64_Shdr *header = &section->header;
    return (header->sh_flags & SHF_MERGE) && header->sh_entsize > 0 &&
           (header->sh_entsize == 1 || !(header->sh_flags & SHF_STRINGS));
}

static bool refer_to_constant(const Builder *builder, const Node *node, Reference reference,
                              const Section *pool, uint64_t offset)
{
    if (offset >= pool->size) {
        return false;
    }
    const size_t inner = offset % pool->header.sh_entsize;
    const char *start = pool->bytes + offset - inner;
    const size_t left = pool->size - offset + inner;
    const bool is_string = pool->header.sh_flags & SHF_STRINGS;
    const size_t size = is_string ? strnlen(start, left) : MIN(pool->header.sh_entsize, left);
    digest_add_number(node->digest, inner);
    builder->graph->names_top |= digest_add_placeless(node->digest, start, size, builder->top);
    reference.text = is_string && size < left ? start : NULL;
    refer(node, reference);
    return true;
}

static bool refer_to_place(const Builder *builder, const Node *node, Reference reference,
                           const Symbol *symbol, uint64_t addend)
{
    const Elf64_Sym *entry = &symbol->entry;
    if (symbol->section && is_pool(symbol->section)) {
        const bool is_section = ELF64_ST_TYPE(entry->st_info) == STT_SECTION;
        digest_add_number(node->digest, is_section ? 0 : addend);
        return refer_to_constant(builder, node, reference, symbol->section,
                                 entry->st_value + (is_section ? addend : 0));
    }
    digest_add_number(node->digest, addend);
    digest_add_number(node->digest, entry->st_value);
    reference.target = g_hash_table_lookup(builder->nodes, symbol->section);
    refer(node, reference);
    return true;
}

static bool add_relocations(const Builder *builder, const Section *table)
{
    const ElfFile *file = builder->file;
    const Node *node =
        table->header.sh_info < file->sections->len
            ? g_hash_table_lookup(builder->nodes, file->sections->pdata[table->header.sh_info])
            : NULL;
    for (size_t i = 0; node && i < section_count_relocations(table); i++) {
        const Elf64_Rela relocation = section_relocation(table, i);
        if (ELF64_R_SYM(relocation.r_info) >= file->symbols->len) {
            return false;
        }
        const Symbol *symbol = file->symbols->pdata[ELF64_R_SYM(relocation.r_info)];
        const uint64_t addend = (uint64_t)relocation.r_addend;
        Reference reference = {.offset = relocation.r_offset};
        digest_add_number(node->digest, relocation.r_offset);
        digest_add_number(node->digest, ELF64_R_TYPE(relocation.r_info));
        if (is_global(symbol)) {
            digest_add_number(node->digest, addend);
            reference.target = symbol_node(builder->graph, symbol);
            refer(node, reference);
        } else if (!refer_to_place(builder, node, reference, symbol, addend)) {
            return false;
        }
    }
    return true;
}

static bool add_export(const Builder *builder, const Symbol *symbol)
{
    const Node *node = symbol_node(builder->graph, symbol);
    digest_add_name(builder->graph->exports, symbol->name);
    digest_add_number(node->digest, symbol->entry.st_info);
    digest_add_number(node->digest, symbol->entry.st_other);
    digest_add_number(node->digest, symbol->section ? 0 : symbol->entry.st_size);
    return refer_to_place(builder, node, (Reference){0}, symbol, 0);
}

/* A launch names its kernel by the address of a host function with the same name. */
static void assign_kernels(const Builder *builder, const DeviceCode *code)
{
    const Json *kernels = code->kernels;
    g_autoptr(Json) unassigned = json_clone((Json *)kernels);
    EACH (const Symbol, symbol, builder->file->symbols) {
        Node *node = g_hash_table_lookup(builder->nodes, symbol->section);
        const bool is_function = node && ELF64_ST_TYPE(symbol->entry.st_info) == STT_FUNC;
        g_autofree char *name = is_function ? demangle(symbol->name) : NULL;
        if (name && json_text(kernels, name)) {
            checksum_add(node->digest, json_text(kernels, name));
            node->kernel_offset = json_int(code->offsets, name);
            json_object_object_del(unassigned, name);
        }
    }
    json_object_object_foreach (unassigned, name, digest) {
        (void)name;
        checksum_add(builder->graph->common_device_code, json_object_get_string(digest));
    }
}

static bool add_device_code(const Builder *builder, const Node *node)
{
    g_autoptr(DeviceCode) code = device_code_read(node->section, builder->top);
    if (!code) {
        return false;
    }
    /* Where device code is relocatable, one kernel may launch another. */
    const bool is_final = strcmp(node->name, ".nv_fatbin") == 0;
    checksum_add(node->digest, g_checksum_get_string(code->whole));
    checksum_add(builder->graph->common_device_code,
                 g_checksum_get_string(is_final ? code->common : code->whole));
    if (is_final) {
        assign_kernels(builder, code);
    }
    return true;
}

static void add_section(const Builder *builder, const Section *section)
{
    const Elf64_Shdr *header = &section->header;
    Node *node = node_new(section->name, section);
    g_ptr_array_add(builder->graph->sections, node);
    g_hash_table_insert(builder->nodes, (void *)section, node);
    digest_add_number(node->digest, header->sh_type);
    digest_add_number(node->digest, header->sh_flags);
    digest_add_number(node->digest, header->sh_addralign);
    if (header->sh_type == SHT_NOBITS) {
        digest_add_number(node->digest, header->sh_size);
    } else if (!section_is_device_code(section)) {
        builder->graph->names_top |=
            digest_add_placeless(node->digest, section->bytes, section->size, builder->top);
    }
}

static bool add_nodes(CodeGraph *graph, const ElfFile *file, const char *top)
{
    g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL);
    const Builder builder = {graph, top, file, nodes};
    EACH (const Section, section, file->sections) {
        if ((section->header.sh_flags & SHF_ALLOC) && !is_pool(section)) {
            add_section(&builder, section);
        }
    }
    EACH (const Section, section, file->sections) {
        const Node *node = g_hash_table_lookup(nodes, section);
        /* x86-64 and aarch64 have only relocations with addends. */
        if (section->header.sh_type == SHT_REL ||
            section->header.sh_type == SECTION_OF_COMPACT_RELOCATIONS ||
            !add_relocations(&builder, section) ||
            (node && section_is_device_code(section) && !add_device_code(&builder, node))) {
            return false;
        }
    }
    EACH (Symbol, symbol, file->symbols) {
        const Node *node = g_hash_table_lookup(nodes, symbol->section);
        if (node && symbol->entry.st_size > 0) {
            g_ptr_array_add(node->symbols, symbol);
        }
        if (is_export(symbol) && !add_export(&builder, symbol)) {
            return false;
        }
    }
    return true;
}

static void mark_registered(const CodeGraph *graph)
{
    EACH (const Node, node, graph->sections) {
        const bool registers =
            node_calls(node, "__cudaRegisterFunction") || node_calls(node, "__cudaRegisterVar");
        EACH (const Reference, reference, registers ? node->references : NULL) {
            if (reference->target) {
                reference->target->is_registered = true;
            }
        }
    }
}

CodeGraph *code_graph_new(const GPtrArray *inputs, bool links_all, const char *top)
{
    g_autoptr(CodeGraph) graph = g_new(CodeGraph, 1);
    *graph = (CodeGraph){
        .files = g_ptr_array_new_with_free_func((GDestroyNotify)elf_file_free),
        .sections = g_ptr_array_new_with_free_func((GDestroyNotify)node_free),
        .symbols =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)node_free),
        .exports = digest_new(),
        .common_device_code = digest_new(),
    };
    if (!read_files(graph->files, inputs, links_all)) {
        return NULL;
    }
    EACH (const ElfFile, file, graph->files) {
        if (!add_nodes(graph, file, top)) {
            return NULL;
        }
    }
    mark_registered(graph);
    return g_steal_pointer(&graph);
}

void code_graph_free(CodeGraph *graph)
{
    g_ptr_array_unref(graph->sections);
    g_hash_table_unref(graph->symbols);
    g_ptr_array_unref(graph->files);
    g_checksum_free(graph->exports);
    g_checksum_free(graph->common_device_code);
    g_free(graph);
}

/* ---- Digests ---- */

/* A node is known by when the walk first came to it, which no other code can change. */
static void visit(const Node *node, GPtrArray *found, GHashTable *numbers, GChecksum *digest)
{
    if (!g_hash_table_contains(numbers, node)) {
        g_hash_table_insert(numbers, (void *)node, GUINT_TO_POINTER(found->len));
        g_ptr_array_add(found, (void *)node);
    }
    digest_add_number(digest, GPOINTER_TO_UINT(g_hash_table_lookup(numbers, node)));
}

GPtrArray *code_graph_walk(const GPtrArray *roots, GChecksum *digest)
{
    GPtrArray *found = g_ptr_array_new();
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    EACH (const Node, root, roots) {
        visit(root, found, numbers, digest);
    }
    EACH (const Node, node, found) {
        digest_add_name(digest, node_is_import(node) || node->is_registered ? node->name : "");
        checksum_add(digest, g_checksum_get_string(node->digest));
        EACH (const Reference, reference, node->references) {
            if (reference->target) {
                visit(reference->target, found, numbers, digest);
            }
        }
    }
    return found;
}

/* The linker places a section by its name, less that of the function or variable in it. */
static void add_placement(GChecksum *digest, const char *name)
{
    static const char *const groups[] = {".text.unlikely.", ".text.startup.", ".text.hot.",
                                         ".text.",          ".rodata.",       ".data.rel.ro.",
                                         ".data.",          ".bss.",          ".gcc_except_table."};
    size_t i = 0;
    while (i < G_N_ELEMENTS(groups) && !g_str_has_prefix(name, groups[i])) {
        i++;
    }
    digest_add_name(digest, i < G_N_ELEMENTS(groups) ? groups[i] : name);
}

char *code_graph_digest(const CodeGraph *graph)
{
    g_autoptr(GChecksum) digest = digest_new();
    g_autoptr(GPtrArray) found = code_graph_walk(graph->sections, digest);
    EACH (const Node, node, graph->sections) {
        add_placement(digest, node->name);
    }
    checksum_add(digest, g_checksum_get_string(graph->exports));
    return digest_text(digest);
}

bool code_graph_explains(const CodeGraph *graph, const ElfFile *linked)
{
    EACH (const Symbol, symbol, linked->symbols) {
        const Node *node =
            symbol->section ? g_hash_table_lookup(graph->symbols, symbol->name) : NULL;
        if (node && node_is_import(node) &&
            !g_regex_match_simple("^(_[_A-Y]|atexit$)", symbol->name, G_REGEX_RAW, 0)) {
            return false;
        }
    }
    return linked->symbols->len > 0;
}
