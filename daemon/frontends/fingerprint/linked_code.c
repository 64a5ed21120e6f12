#include "frontends/fingerprint/linked_code.h"

#include "frontends/fingerprint/device_code.h"
#include "frontends/fingerprint/digest.h"

/* GPU code is compressed together with the hash of its path, so its size varies by a few bytes.
 * These hold nothing of interest but addresses in it or after it. */
static bool shifts_with_device_code(const Section *section)
{
    return g_strv_contains(
        WORDS(".eh_frame", ".eh_frame_hdr", ".gcc_except_table", ".nvFatBinSegment"),
        section->name);
}

static bool is_within(const GPtrArray *sections, uint64_t address)
{
    EACH (const Section, section, sections) {
        if (address - section->header.sh_addr < section->size) {
            return true;
        }
    }
    return false;
}

static void add_relocations(GChecksum *digest, const Section *table, const GPtrArray *device_code)
{
    for (size_t i = 0; i < section_count_relocations(table); i++) {
        Elf64_Rela relocation = section_relocation(table, i);
        if (is_within(device_code, (uint64_t)relocation.r_addend)) {
            relocation.r_addend = -1;
        }
        digest_add_bytes(digest, &relocation, sizeof relocation);
    }
}

static void add_host_code(GChecksum *digest, const ElfFile *file, const GPtrArray *device_code)
{
    digest_add_number(digest, file->header.e_entry);
    EACH (const Section, section, file->sections) {
        if (section_is_descriptive(section) || section_is_device_code(section) ||
            (device_code->len > 0 && shifts_with_device_code(section))) {
            continue;
        }
        checksum_add(digest, section->name);
        digest_add_number(digest, section->header.sh_size);
        if (section->header.sh_flags & SHF_EXECINSTR) {
            digest_add_number(digest, section->header.sh_addr);
        }
        if (section->header.sh_type == SHT_RELA) {
            add_relocations(digest, section, device_code);
        } else {
            digest_add_placeless(digest, section->bytes, section->size, NULL);
        }
    }
    /* A program may carry a payload after its last section. */
    gsize size;
    const char *bytes = g_bytes_get_data(file->contents, &size);
    digest_add_bytes(digest, bytes + file->end, size - file->end);
}

/* The linker orders its symbols by hashes of their names. */
static void add_outline(GChecksum *digest, const ElfFile *file)
{
    g_autoptr(GPtrArray) functions = g_ptr_array_new_with_free_func(g_free);
    EACH (const Symbol, symbol, file->symbols) {
        if (ELF64_ST_TYPE(symbol->entry.st_info) == STT_FUNC) {
            g_autoptr(GChecksum) function = digest_new();
            digest_add_name(function, symbol->name);
            digest_add_number(function, symbol->entry.st_size);
            g_ptr_array_add(functions, digest_text(function));
        }
    }
    g_ptr_array_sort(functions, compare_text_pointers);
    EACH (const char, function, functions) {
        checksum_add(digest, function);
    }
    EACH (const Section, section, file->sections) {
        if (section->header.sh_flags & SHF_EXECINSTR) {
            digest_add_number(digest, section->size);
        } else if (strcmp(section->name, ".comment") == 0) { /* the compilers' versions */
            digest_add_bytes(digest, section->bytes, section->size);
        }
    }
}

/* A path, as in an assertion, lies among its variables and in its PTX, but not in its kernels. */
static void add_device_code(GChecksum *digest, const DeviceCode *code)
{
    if (!code->names_top) {
        checksum_add(digest, g_checksum_get_string(code->whole));
        return;
    }
    json_object_object_foreach (code->kernels, name, kernel) {
        (void)name;
        checksum_add(digest, json_object_get_string(kernel));
    }
}

char *linked_code_digest(const ElfFile *file, const char *top, bool *is_outline)
{
    enum { MAX_DEVICE_SECTIONS = 2 };
    g_autoptr(GChecksum) digest = digest_new();
    g_autoptr(GPtrArray) device_code = g_ptr_array_new();
    *is_outline = false;
    EACH (Section, section, file->sections) {
        if (section_is_device_code(section)) {
            g_autoptr(DeviceCode) code = device_code_read(section, top);
            if (code && device_code->len < MAX_DEVICE_SECTIONS) {
                add_device_code(digest, code);
                *is_outline |= code->names_top;
                g_ptr_array_add(device_code, section);
            } else {
                digest_add_bytes(digest, section->bytes, section->size);
            }
        } else if (top && (section->header.sh_flags & SHF_ALLOC)) {
            *is_outline |= memmem(section->bytes, section->size, top, strlen(top)) != NULL;
        }
    }
    digest_add_number(digest, *is_outline);
    if (*is_outline) {
        add_outline(digest, file);
    } else {
        add_host_code(digest, file, device_code);
    }
    return digest_text(digest);
}
