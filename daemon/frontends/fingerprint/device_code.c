#include "frontends/fingerprint/device_code.h"

#include "base/demangle.h"
#include "frontends/fingerprint/digest.h"

#include <lz4.h>
#include <zstd.h>

/* NVIDIA does not document these two headers. They are as nvcc 13 writes them. */
typedef struct {
    uint32_t magic;
    uint16_t version;
    uint16_t header_size;
    uint64_t size; /* of its entries */
} FatHeader;

typedef struct {
    uint16_t kind;
    uint16_t version;
    uint32_t header_size;
    uint64_t size; /* of its payload, with padding */
    uint32_t compressed_size;
    uint32_t options_offset; /* of the offset and size of ptxas's options, or 0 */
    uint32_t code_version;
    uint32_t architecture;
    uint32_t name_offset;
    uint32_t name_size;
    uint64_t flags;
    uint64_t reserved;
    uint64_t plain_size;
} EntryHeader;

#define FAT_MAGIC 0xba55ed50U
enum { KIND_PTX = 1, KIND_CUBIN = 2 };
enum { FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000 };
enum { SYMBOL_IS_KERNEL = 0x10, SECTION_OF_ATTRIBUTES = SHT_LOPROC };
enum { MAX_EXPANSION = 1000, MAX_PAYLOAD = 1 << 30 };

/* NULL if it is damaged. */
static GBytes *unpack(const EntryHeader *entry, const char *payload)
{
    if (!(entry->flags & (FLAG_LZ4 | FLAG_ZSTD))) {
        return g_bytes_new_static(payload, entry->size);
    }
    const size_t packed = entry->compressed_size;
    const size_t size = entry->plain_size;
    if (packed > MIN(entry->size, MAX_PAYLOAD) || size == 0 ||
        size > MIN(packed * MAX_EXPANSION, MAX_PAYLOAD)) {
        return NULL;
    }
    g_autofree char *plain = g_malloc(size);
    const size_t written =
        entry->flags & FLAG_ZSTD
            ? ZSTD_decompress(plain, size, payload, packed)
            : (size_t)LZ4_decompress_safe(payload, plain, (int)packed, (int)size);
    return written == size ? g_bytes_new_take(g_steal_pointer(&plain), size) : NULL;
}

/* With nothing but padding after it. PTX that is packed in an unknown way is not. */
static bool is_text(const char *bytes, size_t size)
{
    while (size > 0 && !bytes[size - 1]) {
        size--;
    }
    return !memchr(bytes, '\0', size);
}

static bool is_directive(const char *line, const char *name)
{
    return g_str_has_prefix(line, name) && g_ascii_isspace(line[strlen(name)]);
}

static void add_ptx(GChecksum *digest, const char *bytes, size_t size)
{
    g_autofree char *text = g_strndup(bytes, size);
    bool is_in_debug_section = false;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        line += strspn(line, " \t");
        is_in_debug_section |= is_directive(line, ".section") && strstr(line, ".debug_");
        if (is_in_debug_section) {
            is_in_debug_section = !strchr(line, '}');
        } else if (*line && !is_directive(line, ".loc") && !is_directive(line, ".file")) {
            digest_add_name(digest, line);
        }
    }
}

/* With its symbols' names, because their numbers change whenever a function is added. */
static void add_relocations(GChecksum *digest, const ElfFile *cubin, const Section *table)
{
    const size_t size = table->header.sh_type == SHT_REL ? sizeof(Elf64_Rel) : sizeof(Elf64_Rela);
    for (size_t at = 0; at + size <= table->size; at += size) {
        Elf64_Rela relocation = {0};
        memcpy(&relocation, table->bytes + at, size);
        if (ELF64_R_SYM(relocation.r_info) < cubin->symbols->len) {
            const Symbol *symbol = cubin->symbols->pdata[ELF64_R_SYM(relocation.r_info)];
            digest_add_name(digest, symbol->name);
            relocation.r_info = ELF64_R_TYPE(relocation.r_info);
        }
        digest_add_bytes(digest, &relocation, sizeof relocation);
    }
}

/* Less one such number, that of the kernel's own bank of parameters. */
static void add_attributes(GChecksum *digest, const Section *section)
{
    enum { FORMAT_SIZED = 4, ATTRIBUTE_PARAMETER_BANK = 10 };
    struct {
        uint8_t format;
        uint8_t attribute;
        uint16_t value;
    } head;
    size_t start = 0;
    for (size_t at = 0; at + sizeof head + sizeof(uint32_t) <= section->size;) {
        memcpy(&head, section->bytes + at, sizeof head);
        at += sizeof head;
        if (head.format != FORMAT_SIZED) {
            continue;
        }
        if (head.attribute == ATTRIBUTE_PARAMETER_BANK && head.value >= sizeof(uint32_t)) {
            digest_add_bytes(digest, section->bytes + start, at - start);
            start = at + sizeof(uint32_t);
        }
        at += head.value;
    }
    digest_add_bytes(digest, section->bytes + start, section->size - start);
}

static char *digest_section(const ElfFile *cubin, const Section *section)
{
    const Elf64_Word type = section->header.sh_type;
    g_autoptr(GChecksum) digest = digest_new();
    digest_add_name(digest, section->name);
    digest_add_number(digest, section->header.sh_flags);
    digest_add_number(digest, section->header.sh_size);
    if (type == SHT_REL || type == SHT_RELA) {
        add_relocations(digest, cubin, section);
    } else if (type == SECTION_OF_ATTRIBUTES) {
        add_attributes(digest, section);
    } else {
        digest_add_bytes(digest, section->bytes, section->size);
    }
    return digest_text(digest);
}

/* What a section holds relocations, attributes or memory for; or else itself. */
static const Section *subject_of(const ElfFile *cubin, const Section *section)
{
    const Elf64_Shdr *header = &section->header;
    const bool is_linked = (header->sh_flags & SHF_INFO_LINK) || header->sh_type == SHT_REL ||
                           header->sh_type == SHT_RELA;
    return is_linked && header->sh_info < cubin->sections->len
               ? cubin->sections->pdata[header->sh_info]
               : section;
}

/* Answers the kernels' names, by their sections. */
static GHashTable *add_symbols(const DeviceCode *code, const ElfFile *cubin)
{
    GHashTable *kernels = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    EACH (const Symbol, symbol, cubin->symbols) {
        const Elf64_Sym *entry = &symbol->entry;
        if (symbol->section && section_is_descriptive(symbol->section)) {
            continue;
        }
        digest_add_name(code->whole, symbol->name);
        digest_add_number(code->whole, entry->st_value);
        digest_add_number(code->whole, entry->st_size);
        if (symbol->section && ELF64_ST_TYPE(entry->st_info) == STT_FUNC &&
            (entry->st_other & SYMBOL_IS_KERNEL)) {
            g_hash_table_insert(kernels, (void *)symbol->section, demangle(symbol->name));
        }
    }
    return kernels;
}

static bool add_cubin(const DeviceCode *code, GBytes *contents)
{
    g_autoptr(ElfFile) cubin = elf_file_read(contents);
    if (!cubin) {
        return false;
    }
    g_autoptr(GHashTable) kernels = add_symbols(code, cubin);
    size_t offset = 0;
    EACH (const Section, section, cubin->sections) {
        if (section_is_descriptive(section)) {
            continue;
        }
        g_autofree char *digest = digest_section(cubin, section);
        checksum_add(code->whole, digest);
        /* From Blackwell on, a cubin has all its code a second time, in another form. */
        if (g_str_has_prefix(section->name, ".nv.merc.")) {
            continue;
        }
        const Section *subject = subject_of(cubin, subject_of(cubin, section));
        const char *kernel = g_hash_table_lookup(kernels, subject);
        if (kernel) {
            g_autofree char *both = digest_of(WORDS(json_text(code->kernels, kernel), digest), 2);
            json_set_text(code->kernels, kernel, both);
        } else if (subject->header.sh_flags & SHF_ALLOC) {
            checksum_add(code->common, digest);
        }
        if (kernel && section == subject) {
            json_set_int(code->offsets, kernel, (int64_t)offset);
            offset += section->size;
        }
    }
    return true;
}

/* The driver compiles PTX with them. */
static bool add_options(GChecksum *digest, const EntryHeader *entry, const char *header)
{
    uint32_t range[2] = {0, 0};
    if (entry->options_offset > entry->header_size - sizeof range) {
        return false;
    }
    if (entry->options_offset) {
        memcpy(range, header + entry->options_offset, sizeof range);
    }
    if ((uint64_t)range[0] + range[1] > entry->header_size) {
        return false;
    }
    digest_add_bytes(digest, header + range[0], range[1]);
    return true;
}

/* `compiled` has the architectures of the cubins before it. */
static bool add_entry(DeviceCode *code, const EntryHeader *entry, const char *header,
                      const char *top, GHashTable *compiled)
{
    g_autoptr(GBytes) payload = unpack(entry, header + entry->header_size);
    gsize size = 0;
    const char *bytes = payload ? g_bytes_get_data(payload, &size) : NULL;
    if (size == 0) {
        return false;
    }
    code->names_top |= top && memmem(bytes, size, top, strlen(top));
    void *const architecture = GUINT_TO_POINTER(entry->architecture);
    digest_add_number(code->whole, entry->architecture);
    digest_add_number(code->whole, entry->flags);
    if (entry->kind == KIND_CUBIN) {
        g_hash_table_add(compiled, architecture);
        return add_cubin(code, payload);
    }
    g_autoptr(GChecksum) digest = digest_new();
    if (!add_options(digest, entry, header)) {
        return false;
    }
    if (entry->kind == KIND_PTX && is_text(bytes, size)) {
        add_ptx(digest, bytes, size);
    } else {
        digest_add_bytes(digest, bytes, size);
    }
    checksum_add(code->whole, g_checksum_get_string(digest));
    /* The cubin that was made from it tells its kernels apart. */
    if (!g_hash_table_contains(compiled, architecture)) {
        checksum_add(code->common, g_checksum_get_string(digest));
    }
    return true;
}

static bool add_entries(DeviceCode *code, const char *at, size_t left, const char *top)
{
    g_autoptr(GHashTable) compiled = g_hash_table_new(NULL, NULL);
    while (left > 0) {
        EntryHeader entry;
        if (left < sizeof entry) {
            return false;
        }
        memcpy(&entry, at, sizeof entry);
        if (entry.header_size < sizeof entry || entry.header_size > left ||
            entry.size > left - entry.header_size || !add_entry(code, &entry, at, top, compiled)) {
            return false;
        }
        at += entry.header_size + entry.size;
        left -= entry.header_size + entry.size;
    }
    return true;
}

DeviceCode *device_code_read(const Section *section, const char *top)
{
    g_autoptr(DeviceCode) code = g_new(DeviceCode, 1);
    *code = (DeviceCode){digest_new(), json_object_new_object(), json_object_new_object(),
                         digest_new(), false};
    for (size_t offset = 0; offset < section->size;) {
        const char *at = section->bytes + offset;
        const size_t left = section->size - offset;
        FatHeader header;
        /* The linker may pad between two of them. */
        if (!*at) {
            offset++;
            continue;
        }
        if (left < sizeof header) {
            return NULL;
        }
        memcpy(&header, at, sizeof header);
        checksum_add(code->whole, "fat binary");
        if (header.magic != FAT_MAGIC || header.header_size != sizeof header ||
            header.size > left - sizeof header ||
            !add_entries(code, at + sizeof header, header.size, top)) {
            return NULL;
        }
        offset += sizeof header + header.size;
    }
    return g_steal_pointer(&code);
}

void device_code_free(DeviceCode *code)
{
    g_checksum_free(code->whole);
    json_object_put(code->kernels);
    json_object_put(code->offsets);
    g_checksum_free(code->common);
    g_free(code);
}
