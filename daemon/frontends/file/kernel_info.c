#include "frontends/file/kernel_info.h"

#include <elf.h>

static bool find_number(const char *line, const char *pattern, int64_t *number)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *digits =
        g_regex_match(regex, line, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    *number = digits ? g_ascii_strtoll(digits, NULL, 10) : 0;
    return digits != NULL;
}

Json *kernel_info_parse(const char *compiler_output)
{
    static const char entry_mark[] = "Compiling entry function '";
    Json *kernels = json_object_new_object();
    Json *kernel = NULL;
    g_auto(GStrv) lines = g_strsplit(compiler_output, "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *entry = strstr(*line, entry_mark);
        int64_t number;
        if (entry) {
            entry += strlen(entry_mark);
            g_autofree char *name = g_strndup(entry, strcspn(entry, "'"));
            kernel = json_add_object(kernels, name);
        } else if (kernel && find_number(*line, "(\\d+) bytes spill stores", &number)) {
            json_set_int(kernel, "spill_bytes", number);
        } else if (kernel && find_number(*line, "Used (\\d+) registers", &number)) {
            json_set_int(kernel, "registers", number);
            find_number(*line, "(\\d+) bytes smem", &number);
            json_set_int(kernel, "shared_memory", number);
            kernel = NULL; /* what follows is about the functions that it calls */
        }
    }
    return kernels;
}

char *kernel_info_strip(const char *compiler_output)
{
    g_autoptr(GRegex) regex = g_regex_new("^(ptxas info\\s*:.*|\\s*\\d+ bytes stack frame,.*)\n?",
                                          G_REGEX_MULTILINE, 0, NULL);
    return g_strchomp(g_regex_replace_literal(regex, compiler_output, -1, 0, "", 0, NULL));
}

static bool read_section(const char *file, size_t size, const Elf64_Ehdr *header, size_t index,
                         Elf64_Shdr *section)
{
    if (header->e_shoff > size || index >= (size - header->e_shoff) / sizeof *section) {
        return false;
    }
    memcpy(section, file + header->e_shoff + index * sizeof *section, sizeof *section);
    return section->sh_offset <= size && section->sh_size <= size - section->sh_offset;
}

char *kernel_info_hash_code(GBytes *cubin)
{
    gsize size;
    const char *file = g_bytes_get_data(cubin, &size);
    Elf64_Ehdr header;
    Elf64_Shdr names;
    if (size < sizeof header || memcmp(file, ELFMAG, SELFMAG) != 0) {
        return NULL;
    }
    memcpy(&header, file, sizeof header);
    if (!read_section(file, size, &header, header.e_shstrndx, &names)) {
        return NULL;
    }
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (size_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr section;
        if (!read_section(file, size, &header, i, &section) || section.sh_type == SHT_NOBITS ||
            section.sh_name >= names.sh_size) {
            continue;
        }
        g_autofree char *name = g_strndup(file + names.sh_offset + section.sh_name,
                                          MIN(names.sh_size - section.sh_name, 32));
        if (g_str_has_prefix(name, ".text.") || g_str_has_prefix(name, ".nv.constant") ||
            g_str_has_prefix(name, ".nv.global.init")) {
            g_checksum_update(checksum, (const guchar *)file + section.sh_offset,
                              (gssize)section.sh_size);
        }
    }
    return g_strdup(g_checksum_get_string(checksum));
}
