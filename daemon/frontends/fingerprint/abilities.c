#include "frontends/fingerprint/abilities.h"

#define LISTING_FUNCTIONS "opendir|scandir|ftw(64)?\\b|fts(64)?_open|directory_iterator"

static unsigned if_matches(unsigned abilities, const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_MULTILINE, 0) ? abilities : 0;
}

unsigned abilities_of_binary(const ElfFile *file)
{
    g_autoptr(GPtrArray) imports = elf_file_list_imports(file);
    /* These make their system calls themselves. */
    if ((imports->len == 0 && file->header.e_type != ET_REL) ||
        elf_file_has_section(file, ".go.")) {
        return CAN_OPEN_FILES | CAN_LIST_FILES | CAN_START_CODE;
    }
    g_ptr_array_add(imports, NULL);
    g_autofree char *names = g_strjoinv("\n", (char **)imports->pdata);
    return if_matches(CAN_OPEN_FILES, "^(__|f|fre|gz)?open|fstream|filebuf|^cu\\w+Load", names) |
           if_matches(CAN_LIST_FILES, LISTING_FUNCTIONS "|^glob", names) |
           if_matches(CAN_OPEN_FILES | CAN_START_CODE,
                      "^(f?exec[lv]|posix_spawn|system$|popen$|nvrtc|Py_|clBuild|clCompile)",
                      names);
}

/* Imports do not show which directory is listed, and CUDA's static runtime lists some. */
unsigned abilities_of_c(const char *source)
{
    const unsigned lists = if_matches(CAN_READ_ALL, LISTING_FUNCTIONS, source);
    return (lists ? if_matches(lists, "\"\\.\\.?/?\"|current_path|getcwd", source) : 0) |
           if_matches(CAN_READ_ALL, "\\bglob ?\\(", source);
}

unsigned abilities_of_python(const char *source)
{
    return if_matches(CAN_START_CODE,
                      "\\b(importlib|__import__|pkgutil|runpy|pytest|unittest|hydra|pickle|"
                      "torch\\.load|subprocess|popen|system|exec[lv]?p?e?|eval(?!\\(\\))|"
                      "(posix_)?spawn\\w*)\\b",
                      source) |
           if_matches(CAN_READ_ALL, "\\b([ir]?glob|listdir|scandir|iterdir|f?walk)\\b", source) |
           if_matches(CAN_READ_HISTORY, "\\b(py)?git2?\\b", source);
}

unsigned abilities_of_shell(const char *script)
{
    /* The stars of comments, arithmetic, $* and case match no files. */
    static const char pattern[] =
        "(^\\s*#.*|\\$\\(\\(.*?\\)\\)|\\$\\*|(^|\\bin |;;)\\s*\\*\\))(*SKIP)(*FAIL)|"
        "\\*|\\w\\?|\\]\\.\\w|"
        "[ \\t=](?<!PATH=)[\"']?(\\.\\.?|\\$\\{?PWD\\}?)/?[\"']?(?![^\\s;|)])|"
        "\\b(find|ls|du|rg|grep +-\\w*[rR]\\w*)\\b";
    return if_matches(CAN_READ_ALL, pattern, script) |
           if_matches(CAN_READ_HISTORY, "\\bgit\\b", script);
}
