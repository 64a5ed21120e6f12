#include "frontends/command/loaded_code.h"

#include "base/files.h"
#include "base/matches.h"

char **loaded_code_ask(char **environment)
{
    environment = g_environ_setenv(environment, "PYTHONVERBOSE", "1", true);
    environment = g_environ_unsetenv(environment, "LD_DEBUG_OUTPUT");
    return g_environ_setenv(environment, "LD_DEBUG", "files", true);
}

char *library_name(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    const char *suffix = strstr(name, ".so");
    if (!g_str_has_prefix(name, "lib") || !suffix ||
        suffix[3 + strspn(suffix + 3, "." G_CSET_DIGITS)]) {
        return NULL;
    }
    return g_strndup(name, (size_t)(suffix + 3 - name));
}

static void loaded_code_free(LoadedCode *code)
{
    g_free(code->name);
    g_free(code->path);
    g_free(code);
}

/* Takes over `name`, which is NULL for what is of no interest. */
static void add(GPtrArray *loaded, CodeKind kind, char *name, const char *path)
{
    if (name) {
        LoadedCode *code = g_new(LoadedCode, 1);
        *code = (LoadedCode){kind, name, g_strdup(path)};
        g_ptr_array_add(loaded, code);
    }
}

/* The package or module at the top of a file's dotted name, if it was imported by that name. */
static char *top_name(const char *path, GHashTable *imported)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *directory = g_path_get_dirname(path);
    name[strcspn(name, ".")] = '\0';
    while (path_exists(directory, "__init__.py", NULL) && strlen(directory) > 1) {
        g_autofree char *package = g_steal_pointer(&directory);
        g_free(name);
        name = g_path_get_basename(package);
        directory = g_path_get_dirname(package);
    }
    if (path_exists(directory, "os.py", NULL) || g_str_has_suffix(directory, "/lib-dynload")) {
        return NULL;
    }
    /* A package may lack __init__.py. */
    g_autofree char *parent = g_path_get_basename(directory);
    g_autofree char *dotted = g_strconcat(parent, ".", name, NULL);
    if (g_hash_table_contains(imported, dotted)) {
        return g_hash_table_contains(imported, parent) ? g_steal_pointer(&parent) : NULL;
    }
    return g_hash_table_contains(imported, name) ? g_steal_pointer(&name) : NULL;
}

/* The set of what the first group matches. */
static GHashTable *find_all(const char *pattern, const char *output)
{
    GHashTable *found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) matches = find_matches(pattern, output);
    EACH (char *, match, matches) {
        g_hash_table_add(found, g_strdup(match[1]));
    }
    return found;
}

/* The names of those that were opened by hand, or that a file in the directory is linked with. */
static GHashTable *find_wanted_libraries(const char *output, const char *directory)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) matches = find_matches(
        "\\d:\\tfile=(.+) \\[\\d+\\]; +(?:needed by (.+) \\[|dynamically loaded by)", output);
    EACH (char *, match, matches) {
        const char *user = match[2];
        g_autofree char *name = library_name(match[1]);
        const bool is_wanted = !user || !*user || path_is_under(user, directory) ||
                               (!g_path_is_absolute(user) && strchr(user, '/'));
        if (name && is_wanted) {
            g_hash_table_add(names, g_steal_pointer(&name));
        }
    }
    return names;
}

GPtrArray *loaded_code_read(const char *output, const char *directory)
{
    g_autoptr(GHashTable) imported = find_all("import '([\\w.]+)' # ", output);
    g_autoptr(GHashTable) modules =
        find_all("# (?|.*\\.pyc matches (.*)|code object from (.*\\.py)|"
                 "extension module '.*' loaded from '(.*)')$",
                 output);
    g_autoptr(GHashTable) libraries = find_all("\\d:\\tcalling init: (.+)$", output);
    g_autoptr(GHashTable) wanted = find_wanted_libraries(output, directory);
    g_autoptr(GHashTable) programs = find_all("\\d:\\ttransferring control: (.+)$", output);

    GPtrArray *loaded = g_ptr_array_new_with_free_func((GDestroyNotify)loaded_code_free);
    GHashTableIter iterator;
    void *path;
    for (g_hash_table_iter_init(&iterator, modules);
         g_hash_table_iter_next(&iterator, &path, NULL);) {
        add(loaded, CODE_MODULE, top_name(path, imported), path);
    }
    for (g_hash_table_iter_init(&iterator, libraries);
         g_hash_table_iter_next(&iterator, &path, NULL);) {
        g_autofree char *name = library_name(path);
        if (name && g_hash_table_contains(wanted, name)) {
            add(loaded, CODE_LIBRARY, g_steal_pointer(&name), path);
        }
    }
    for (g_hash_table_iter_init(&iterator, programs);
         g_hash_table_iter_next(&iterator, &path, NULL);) {
        add(loaded, CODE_PROGRAM, g_path_get_basename(path), path);
    }
    return loaded;
}
