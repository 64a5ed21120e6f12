#include "frontends/fingerprint/elf_file.h"

#include <ar.h>

/* Sections and names may overlap, so a small file could otherwise describe any amount of them. */
enum { MAX_OVERLAP = 16 };

typedef struct {
    ElfFile *file;
    const char *bytes;
    size_t size;
    size_t described;
} Reader;

static bool note_described(Reader *reader, size_t size)
{
    reader->described += size;
    return reader->described / MAX_OVERLAP <= reader->size;
}

static const char *find_range(Reader *reader, uint64_t offset, uint64_t size)
{
    if (offset > reader->size || size > reader->size - offset || !note_described(reader, size)) {
        return NULL;
    }
    reader->file->end = MAX(reader->file->end, offset + size);
    return reader->bytes + offset;
}

static const Section *section_at(const ElfFile *file, size_t index)
{
    return index < file->sections->len ? file->sections->pdata[index] : NULL;
}

static const char *find_name(Reader *reader, const Section *names, size_t offset)
{
    const char *end = names && offset < names->size
                          ? memchr(names->bytes + offset, '\0', names->size - offset)
                          : NULL;
    return end && note_described(reader, (size_t)(end - names->bytes) - offset)
               ? names->bytes + offset
               : NULL;
}

static bool read_section(Reader *reader, size_t index)
{
    const char *header = find_range(
        reader, reader->file->header.e_shoff + index * sizeof(Elf64_Shdr), sizeof(Elf64_Shdr));
    if (!header) {
        return false;
    }
    Section *section = g_new0(Section, 1);
    g_ptr_array_add(reader->file->sections, section);
    memcpy(&section->header, header, sizeof section->header);
    const Elf64_Word type = section->header.sh_type;
    /* A cubin has types of its own for memory that is only reserved. */
    const bool is_reserved = reader->file->header.e_machine == EM_CUDA &&
                             (type == SHT_LOPROC + 7 || type == SHT_LOPROC + 9 ||
                              type == SHT_LOPROC + 10 || type == SHT_LOPROC + 21);
    if (type == SHT_NULL || type == SHT_NOBITS || is_reserved) {
        section->bytes = "";
        return true;
    }
    section->size = section->header.sh_size;
    section->bytes = find_range(reader, section->header.sh_offset, section->size);
    return section->bytes != NULL;
}

/* Numbers that are too large for the file's header are in that of its first section. */
static bool read_sections(Reader *reader)
{
    const ElfFile *file = reader->file;
    if (!file->header.e_shoff || !read_section(reader, 0)) {
        return false;
    }
    const Elf64_Shdr *first = &section_at(file, 0)->header;
    const size_t count = file->header.e_shnum ? file->header.e_shnum : first->sh_size;
    for (size_t i = 1; i < count; i++) {
        if (!read_section(reader, i)) {
            return false;
        }
    }
    const size_t names =
        file->header.e_shstrndx == SHN_XINDEX ? first->sh_link : file->header.e_shstrndx;
    EACH (Section, section, file->sections) {
        section->name = find_name(reader, section_at(file, names), section->header.sh_name);
        if (!section->name) {
            return false;
        }
    }
    return true;
}

static const Section *find_type(const ElfFile *file, Elf64_Word type)
{
    EACH (const Section, section, file->sections) {
        if (section->header.sh_type == type) {
            return section;
        }
    }
    return NULL;
}

static bool read_symbols(Reader *reader, Elf64_Word type, GPtrArray *symbols)
{
    const ElfFile *file = reader->file;
    const Section *table = find_type(file, type);
    const Section *large_indexes = find_type(file, SHT_SYMTAB_SHNDX);
    for (size_t i = 0; table && i < table->size / sizeof(Elf64_Sym); i++) {
        Symbol *symbol = g_new0(Symbol, 1);
        g_ptr_array_add(symbols, symbol);
        memcpy(&symbol->entry, table->bytes + i * sizeof(Elf64_Sym), sizeof(Elf64_Sym));
        Elf64_Word index = symbol->entry.st_shndx < SHN_LORESERVE ? symbol->entry.st_shndx : 0;
        if (symbol->entry.st_shndx == SHN_XINDEX) {
            if (!large_indexes || i >= large_indexes->size / sizeof index) {
                return false;
            }
            memcpy(&index, large_indexes->bytes + i * sizeof index, sizeof index);
        }
        symbol->section = index ? section_at(file, index) : NULL;
        symbol->name =
            find_name(reader, section_at(file, table->header.sh_link), symbol->entry.st_name);
        if (!symbol->name || (index && !symbol->section)) {
            return false;
        }
    }
    return true;
}

ElfFile *elf_file_read(GBytes *contents)
{
    g_autoptr(ElfFile) file = g_new(ElfFile, 1);
    *file = (ElfFile){
        .contents = g_bytes_ref(contents),
        .sections = g_ptr_array_new_with_free_func(g_free),
        .symbols = g_ptr_array_new_with_free_func(g_free),
        .dynamic_symbols = g_ptr_array_new_with_free_func(g_free),
    };
    Reader reader = {.file = file};
    reader.bytes = g_bytes_get_data(contents, &reader.size);
    if (reader.size < sizeof file->header) {
        return NULL;
    }
    memcpy(&file->header, reader.bytes, sizeof file->header);
    const unsigned char *identity = file->header.e_ident;
    const bool is_read = memcmp(identity, ELFMAG, SELFMAG) == 0 &&
                         identity[EI_CLASS] == ELFCLASS64 && identity[EI_DATA] == ELFDATA2LSB &&
                         read_sections(&reader) &&
                         read_symbols(&reader, SHT_SYMTAB, file->symbols) &&
                         read_symbols(&reader, SHT_DYNSYM, file->dynamic_symbols);
    return is_read ? g_steal_pointer(&file) : NULL;
}

void elf_file_free(ElfFile *file)
{
    g_bytes_unref(file->contents);
    g_ptr_array_unref(file->sections);
    g_ptr_array_unref(file->symbols);
    g_ptr_array_unref(file->dynamic_symbols);
    g_free(file);
}

bool elf_file_has_section(const ElfFile *file, const char *prefix)
{
    EACH (const Section, section, file->sections) {
        if (g_str_has_prefix(section->name, prefix)) {
            return true;
        }
    }
    return false;
}

GPtrArray *elf_file_list_imports(const ElfFile *file)
{
    const GPtrArray *symbols =
        file->header.e_type == ET_REL ? file->symbols : file->dynamic_symbols;
    GPtrArray *names = g_ptr_array_new();
    EACH (const Symbol, symbol, symbols) {
        const Elf64_Section index = symbol->entry.st_shndx;
        if ((index == SHN_UNDEF || index == SHN_COMMON) && *symbol->name) {
            g_ptr_array_add(names, (void *)symbol->name);
        }
    }
    return names;
}

bool section_is_device_code(const Section *section)
{
    return g_strv_contains(WORDS(".nv_fatbin", "__nv_relfatbin"), section->name);
}

static const char *skip_prefix(const char *text, const char *prefix)
{
    return text + (g_str_has_prefix(text, prefix) ? strlen(prefix) : 0);
}

bool section_is_descriptive(const Section *section)
{
    static const char *const names[] = {
        ".symtab",
        ".symtab_shndx",
        ".strtab",
        ".shstrtab",
        ".comment",
        ".note.go.buildid",
        ".note.nv.tkinfo",
        ".gnu_debuglink",
        ".note.gnu.build-id",
        ".gdb_index",
        NULL,
    };
    const char *name = skip_prefix(section->name, ".nv.merc");
    name = skip_prefix(skip_prefix(name, ".rela"), ".rel");
    return g_strv_contains(names, name) || g_str_has_prefix(name, ".debug_") ||
           g_str_has_prefix(name, ".zdebug_") || g_str_has_prefix(name, ".nv_debug");
}

size_t section_count_relocations(const Section *section)
{
    return section->header.sh_type == SHT_RELA ? section->size / sizeof(Elf64_Rela) : 0;
}

Elf64_Rela section_relocation(const Section *section, size_t index)
{
    Elf64_Rela relocation;
    memcpy(&relocation, section->bytes + index * sizeof relocation, sizeof relocation);
    return relocation;
}

GPtrArray *archive_list_members(GBytes *contents)
{
    gsize size;
    const char *bytes = g_bytes_get_data(contents, &size);
    if (size < SARMAG || memcmp(bytes, ARMAG, SARMAG) != 0) {
        return NULL;
    }
    g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (size_t offset = SARMAG; offset < size;) {
        struct ar_hdr header;
        if (size - offset < sizeof header) {
            return NULL;
        }
        memcpy(&header, bytes + offset, sizeof header);
        offset += sizeof header;
        g_autofree char *digits = g_strndup(header.ar_size, sizeof header.ar_size);
        guint64 length;
        if (!g_ascii_string_to_unsigned(g_strchomp(digits), 10, 0, size - offset, &length, NULL)) {
            return NULL;
        }
        /* The others are its index and its list of long names. */
        if (header.ar_name[0] != '/' || g_ascii_isdigit(header.ar_name[1])) {
            g_ptr_array_add(members, g_bytes_new_from_bytes(contents, offset, length));
        }
        offset += length + length % 2;
    }
    return g_steal_pointer(&members);
}
