#include "frontends/fingerprint/project_files.h"

#include "base/files.h"
#include "host/reach.h"

#include <elf.h>
#include <unistd.h>

enum { MAX_FILES = 50000, MAX_DATA_SIZE = 256 << 20 };

/* The first that matches a path from the top decides. */
static const struct {
    FileKind kind;
    const char *pattern;
} rules[] = {
    {FILE_LIBRARY, "\\.so(\\.[0-9]+)*$"},
    /* No mention of such a name would be found. */
    {FILE_DATA, "[^\\w.+/-][^/]*$"},
    {FILE_PYTHON, "\\.py$"},
    {FILE_SHELL, "\\.(ba)?sh$"},
    {FILE_DATA, "(^|/)(?i:(test_?)?data(sets?)?|corpus|corpora|fixtures?|inputs?)/"},
    {FILE_BY_PRODUCT, "(^|/)(CMakeCache\\.txt|compile_commands\\.json|\\.ninja_(log|deps))$"},
    {FILE_SOURCE, "\\.(c|cc|cpp|cxx|cu|h|hh|hpp|hxx|cuh|inl)$"},
    {FILE_OBJECT, "\\.[oa]$"},
    {FILE_BUILD_INPUT, "(^|/)(CMakeLists\\.txt|(GNUm|M|m)akefile|meson\\.build)$"},
    {FILE_BUILD_INPUT, "\\.(cmake|mk|ninja|o\\.d)$"},
    {FILE_DOCUMENT, "^[^/]*\\.(md|rst|adoc)$"},
    {FILE_DOCUMENT, "(^|/)(?i:README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGELOG|CHANGES|NEWS|"
                    "TODO|NOTES|CODEOWNERS)(\\.(txt|md|rst|adoc))?$"},
    {FILE_DOCUMENT, "(^|/)docs?/.*\\.(md|rst|adoc|txt|html|css|tex|pdf|png|jpe?g|gif|svg)$"},
    {FILE_DOCUMENT, "^\\.(github|gitea|forgejo)/.*\\.(ya?ml|md)$|(^|/)\\.(vscode|idea)/"},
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

static FileKind kind_of(const ProjectFile *file, const char *base_name)
{
    const mode_t mode = file->status.st_mode;
    if (strcmp(base_name, ".git") == 0) {
        return FILE_BY_PRODUCT;
    }
    if (S_ISDIR(mode)) {
        return kind_of_directory(file->path, base_name);
    }
    if (!S_ISREG(mode)) {
        return S_ISLNK(mode) ? FILE_LINK : FILE_BY_PRODUCT;
    }
    const FileKind kind = kind_by_name(file->name);
    return kind == FILE_DATA && (mode & S_IXUSR) && is_compiled(file->path) ? FILE_PROGRAM : kind;
}

static bool is_left_out(const Project *project, const char *path)
{
    g_autofree char *name = project->left_out ? relative_path(project->directory, path) : NULL;
    return strcmp(path, project->workspace->files_directory) == 0 ||
           (name && paths_cover(project->left_out, name));
}

static void project_file_free(ProjectFile *file)
{
    g_free(file->name);
    g_free(file->path);
    g_free(file->digest);
    g_free(file);
}

static bool add_files(const Project *project, const char *prefix, GPtrArray *files,
                      int64_t *data_size)
{
    g_autofree char *directory = g_build_filename(project->top, prefix, NULL);
    g_auto(GStrv) base_names = list_directory(directory, NULL);
    for (char **base_name = base_names; base_name && *base_name; base_name++) {
        ProjectFile *file = g_new0(ProjectFile, 1);
        file->name = g_build_filename(prefix, *base_name, NULL);
        file->path = g_build_filename(directory, *base_name, NULL);
        file->index = files->len;
        g_ptr_array_add(files, file);
        if (lstat(file->path, &file->status) != 0) {
            return false;
        }
        file->kind = kind_of(file, *base_name);
        if (file->kind == FILE_BY_PRODUCT || is_left_out(project, file->path)) {
            g_ptr_array_remove_index(files, file->index);
            continue;
        }
        *data_size += file->kind == FILE_DATA ? file->status.st_size : 0;
        if (files->len > MAX_FILES || *data_size > MAX_DATA_SIZE ||
            (file->kind == FILE_DIRECTORY && !add_files(project, file->name, files, data_size))) {
            return false;
        }
        file->end = files->len;
    }
    return base_names != NULL;
}

GPtrArray *project_files_list(const Project *project)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)project_file_free);
    int64_t data_size = 0;
    return add_files(project, "", files, &data_size) ? g_steal_pointer(&files) : NULL;
}
