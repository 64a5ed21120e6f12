#include "frontends/command/project_code.h"

#include "base/files.h"

#include <sys/stat.h>

/* A build may leave any number. */
enum { MAX_FILES = 100000 };

static void add_files(GPtrArray *files, const char *root, const char *prefix, const Json *shared)
{
    static const char *const left_out[] = {".git",          "__pycache__", "node_modules",
                                           "site-packages", "CMakeFiles",  NULL};
    g_autofree char *directory = g_build_filename(root, prefix, NULL);
    g_auto(GStrv) base_names = list_directory(directory, NULL);
    for (char **base_name = base_names; base_name && *base_name; base_name++) {
        g_autofree char *name = g_build_filename(prefix, *base_name, NULL);
        g_autofree char *path = g_build_filename(root, name, NULL);
        struct stat status;
        if (files->len == MAX_FILES || g_strv_contains(left_out, *base_name) ||
            paths_cover(shared, name) || lstat(path, &status) != 0) {
            continue;
        }
        if (S_ISREG(status.st_mode)) {
            g_ptr_array_add(files, g_steal_pointer(&name));
        } else if (S_ISDIR(status.st_mode) && !path_exists(root, name, "pyvenv.cfg", NULL)) {
            add_files(files, root, name, shared);
        }
    }
}

GPtrArray *project_list_files(const char *directory, const Json *shared)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    add_files(files, directory, "", shared);
    return files;
}

/* Some file systems mark every file as executable, so a name like data.csv speaks against it. */
static bool is_program(const char *directory, const char *file)
{
    g_autofree char *base_name = g_path_get_basename(file);
    g_autofree char *path = g_build_filename(directory, file, NULL);
    struct stat status;
    return !strchr(base_name, '.') && stat(path, &status) == 0 && (status.st_mode & S_IXUSR);
}

bool project_file_is_code(const char *directory, const char *file)
{
    static const char *const suffixes[] = {
        "py",  "pyx", "sh",  "bash", "js",   "mjs",   "cjs", "ts",    "rb",  "pl",
        "lua", "jl",  "R",   "c",    "cc",   "cpp",   "cxx", "cu",    "h",   "hpp",
        "cuh", "rs",  "go",  "f90",  "java", "cl",    "so",  "out",   "exe", "jar",
        "ptx", "m",   "zig", "php",  "hip",  "cubin", "awk", "class", NULL,
    };
    const char *dot = strrchr(file, '.');
    g_autofree char *library = library_name(file);
    return (dot && g_strv_contains(suffixes, dot + 1)) || library || is_program(directory, file);
}

/* Where Python projects keep what they install. Elsewhere, torch.py is seldom meant as `torch`. */
static bool is_import_root(const char *directory, const char *prefix)
{
    static const char *const usual[] = {"", "src", "lib", "python", NULL};
    g_autofree char *parent = g_path_get_dirname(prefix);
    const char *project = g_str_has_suffix(prefix, "/src") ? parent : prefix;
    const bool is_packaged = path_exists(directory, project, "pyproject.toml", NULL) ||
                             path_exists(directory, project, "setup.py", NULL);
    return (g_strv_contains(usual, prefix) || is_packaged) &&
           !path_exists(directory, prefix, "__init__.py", NULL);
}

static char *module_name(const char *directory, const char *file)
{
    g_auto(GStrv) parts = g_strsplit(file, "/", -1);
    g_autoptr(GString) prefix = g_string_new(NULL);
    for (char **part = parts; *part; part++) {
        const bool is_root = is_import_root(directory, prefix->str);
        const bool is_in_src = g_str_has_suffix(prefix->str, "src");
        g_string_append_printf(prefix, "%s%s", prefix->len ? "/" : "", *part);
        /* Only under src is a directory without __init__.py sure to be meant as a package. */
        if (is_root &&
            (!part[1] || is_in_src || path_exists(directory, prefix->str, "__init__.py", NULL))) {
            return g_strndup(*part, strcspn(*part, "."));
        }
    }
    return NULL;
}

char *project_file_name(const char *directory, const char *file, CodeKind *kind)
{
    /* The machine may well have its own build of what a project keeps a copy of. */
    if (g_regex_match_simple("(^|/)(third[-_]?party|3rdparty|_?vendor(ed)?|extern(al)?|_?deps)/",
                             file, G_REGEX_RAW, 0)) {
        return NULL;
    }
    char *library = library_name(file);
    if (library) {
        *kind = CODE_LIBRARY;
        return library;
    }
    if (g_str_has_suffix(file, ".py") || g_str_has_suffix(file, ".so")) {
        *kind = CODE_MODULE;
        return module_name(directory, file);
    }
    *kind = CODE_PROGRAM;
    return is_program(directory, file) ? g_path_get_basename(file) : NULL;
}

/* The modules and packages directly in it. A lone module is like a package with nothing in it. */
static GHashTable *list_members(const char *name, const char *path)
{
    GHashTable *members = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_add(members, g_strdup("__init__"));
    g_autofree char *part = g_strconcat("/", name, "/", NULL);
    const char *found = g_strrstr(path, part);
    g_autofree char *package =
        found ? g_strndup(path, (size_t)(found - path) + strlen(part)) : NULL;
    /* In work/work.py, the directory may just be the project's. */
    const bool is_lone = !package || (g_str_has_prefix(strrchr(path, '/') + 1, name) &&
                                      !path_exists(package, "", "__init__.py", NULL));
    g_auto(GStrv) entries = is_lone ? NULL : list_directory(package, NULL);
    for (char **entry = entries; entry && *entry; entry++) {
        if (g_str_has_suffix(*entry, ".py") || path_exists(package, *entry, "__init__.py", NULL)) {
            g_hash_table_add(members, g_strndup(*entry, strcspn(*entry, ".")));
        }
    }
    return members;
}

bool packages_are_alike(const char *name, const char *own_path, const char *other_path)
{
    g_autoptr(GHashTable) own = list_members(name, own_path);
    g_autoptr(GHashTable) other = list_members(name, other_path);
    guint common = 0;
    GHashTableIter iterator;
    void *member;
    for (g_hash_table_iter_init(&iterator, own);
         g_hash_table_iter_next(&iterator, &member, NULL);) {
        common += g_hash_table_contains(other, member) != 0;
    }
    /* Modules come and go with versions, and installing generates some. */
    return 2 * common >= g_hash_table_size(own) && 4 * common >= g_hash_table_size(other);
}
