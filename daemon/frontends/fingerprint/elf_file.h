/* The sections and symbols of a 64-bit ELF file: an object, a program, a library or a cubin. */
#ifndef WARPTREND_FRONTENDS_FINGERPRINT_ELF_FILE_H
#define WARPTREND_FRONTENDS_FINGERPRINT_ELF_FILE_H

#include "base/base.h"

#include <elf.h>

typedef struct {
    const char *name;
    Elf64_Shdr header;
    const char *bytes;
    size_t size; /* of those; 0 for a section that takes no room in the file */
} Section;

typedef struct {
    const char *name;
    Elf64_Sym entry;
    const Section *section; /* NULL if it is undefined, absolute or common */
} Symbol;

/* Every pointer in it leads into `contents`, and is within bounds. */
typedef struct {
    GBytes *contents;
    Elf64_Ehdr header;
    GPtrArray *sections; /* each list is in the file's order */
    GPtrArray *symbols;
    GPtrArray *dynamic_symbols;
    size_t end; /* of all that its headers describe */
} ElfFile;

/* NULL if it is something else, is damaged, or has no sections. */
ElfFile *elf_file_read(GBytes *contents);
void elf_file_free(ElfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_free)

bool elf_file_has_section(const ElfFile *file, const char *prefix);

/* The names of its symbols that another file may have to define. */
GPtrArray *elf_file_list_imports(const ElfFile *file);

/* Whether it holds fat binaries, which are nvcc's containers for device code. */
bool section_is_device_code(const Section *section);

/* Whether it tells of the source or the build, and has no part in a run. */
bool section_is_descriptive(const Section *section);

size_t section_count_relocations(const Section *section);
Elf64_Rela section_relocation(const Section *section, size_t index);

/* The contents of a static library's members. NULL if it is none, or only names them. */
GPtrArray *archive_list_members(GBytes *contents);

#endif
