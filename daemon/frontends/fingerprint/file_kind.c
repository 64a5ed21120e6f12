#include "frontends/fingerprint/file_kind.h"

#include "base/files.h"
#include "host/reach.h"

#include <elf.h>
#include <unistd.h>

/* The first that matches a path from the top decides. */
static const struct {
    FileKind kind;
    const char *pattern;
} rules[] = {
    {FILE_BY_PRODUCT, "(^|/)(CMakeCache\\.txt|compile_commands\\.json|\\.ninja_(log|deps))$"},
    {FILE_LIBRARY, "\\.so(\\.[0-9]+)*$"},
    /* No mention of such a name would be found. */
    {FILE_DATA, "[^\\w.+/-][^/]*$"},
    {FILE_PYTHON, "\\.py$"},
    {FILE_DATA, "(^|/)(?i:(test_?)?data(sets?)?|corpus|corpora|fixtures?|inputs?)/"},
    {FILE_SOURCE, "\\.(c|cc|cpp|cxx|cu|h|hh|hpp|hxx|cuh|inl)$"},
    {FILE_OBJECT, "\\.[oa]$"},
    {FILE_BUILD_INPUT, "(^|/)(CMakeLists\\.txt|(GNUm|M|m)akefile|meson\\.build)$"},
    {FILE_BUILD_INPUT, "\\.(cmake|mk|ninja|o\\.d|sh)$"},
    {FILE_DOCUMENT, "\\.(md|rst|adoc)$"},
    {FILE_DOCUMENT, "(^|/)(?i:README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGELOG|CHANGES|NEWS|"
                    "TODO|NOTES|CODEOWNERS)(\\.txt)?$"},
    {FILE_DOCUMENT, "(^|/)docs?/.*\\.(txt|html|css|tex|pdf|png|jpe?g|gif|svg)$"},
    {FILE_DOCUMENT, "(^|/)\\.(github|gitea|forgejo)/.*\\.ya?ml$|(^|/)\\.(vscode|idea)/"},
    {FILE_DOCUMENT, "(^|/)\\.(gitignore|gitlab-ci\\.yml|clang-format|clang-tidy|editorconfig|"
                    "pre-commit-config\\.yaml|mailmap)$"},
    /* What a manifest says is counted as its command. */
    {FILE_DOCUMENT, "(^|/)warptrend\\.yaml$"},
};

static FileKind kind_by_name(const char *name)
{
    static GRegex *regexes[G_N_ELEMENTS(rules)];
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (g_once_init_enter(&regexes[i])) {
            g_once_init_leave(&regexes[i], g_regex_new(rules[i].pattern, G_REGEX_RAW, 0, NULL));
        }
        if (g_regex_match(regexes[i], name, 0, NULL)) {
            return rules[i].kind;
        }
    }
    return FILE_DATA;
}

static bool is_compiled(const char *path)
{
    const int fd = reach_open(path, NULL);
    if (fd < 0) {
        return false;
    }
    char magic[SELFMAG];
    const bool is_elf = read(fd, magic, SELFMAG) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
    close(fd);
    return is_elf;
}

static FileKind kind_of_directory(const char *path, const char *base_name)
{
    if (g_strv_contains(WORDS("CMakeFiles", "__pycache__"), base_name) ||
        (strcmp(base_name, "Testing") == 0 && path_exists(path, "Temporary", NULL))) {
        return FILE_BY_PRODUCT;
    }
    return path_exists(path, "pyvenv.cfg", NULL) || path_exists(path, "CACHEDIR.TAG", NULL)
               ? FILE_INSTALLATION
               : FILE_DIRECTORY;
}

FileKind file_kind_of(const char *top, const char *name, const struct stat *status)
{
    g_autofree char *path = g_build_filename(top, name, NULL);
    g_autofree char *base_name = g_path_get_basename(name);
    if (strcmp(base_name, ".git") == 0) {
        return FILE_BY_PRODUCT;
    }
    if (S_ISDIR(status->st_mode)) {
        return kind_of_directory(path, base_name);
    }
    if (!S_ISREG(status->st_mode)) {
        return S_ISLNK(status->st_mode) ? FILE_LINK : FILE_BY_PRODUCT;
    }
    const FileKind kind = kind_by_name(name);
    return kind == FILE_DATA && (status->st_mode & S_IXUSR) && is_compiled(path) ? FILE_PROGRAM
                                                                                 : kind;
}
