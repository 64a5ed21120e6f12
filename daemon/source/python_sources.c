#include "source/python_sources.h"

#include "base/files.h"
#include "base/matches.h"
#include "host/reach.h"
#include "source/snapshot.h"

const char *const python_libraries[] = {"numpy", "torch", "triton", "jax", "cupy", NULL};

typedef struct {
    PythonSources *sources;
    GHashTable *seen;
    GPtrArray *candidates; /* for roots, in the order in which they are tried */
    guint levels;          /* how many of them are the file's directory and those above it */
} Search;

static void raise_top(PythonSources *sources, const char *path)
{
    g_autofree char *lower = sources->top;
    sources->top = enclosing_directory(lower, path);
}

static bool add_file(Search *search, const char *directory, const char *name)
{
    g_autofree char *path = g_canonicalize_filename(name, directory);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        return false;
    }
    if (g_hash_table_add(search->seen, g_strdup(path))) {
        g_ptr_array_add(search->sources->paths, g_steal_pointer(&path));
    }
    return true;
}

/* NAME.py, or an extension such as NAME.cpython-312-x86_64-linux-gnu.so. */
static bool add_module_file(Search *search, const char *directory, const char *name)
{
    g_autofree char *source = g_strconcat(name, ".py", NULL);
    g_autofree char *prefix = g_strconcat(name, ".", NULL);
    bool is_found = add_file(search, directory, source);
    g_auto(GStrv) entries = is_found ? NULL : list_directory(directory, NULL);
    for (char **entry = entries; entry && *entry; entry++) {
        if (g_str_has_prefix(*entry, prefix) && g_str_has_suffix(*entry, ".so")) {
            is_found |= add_file(search, directory, *entry);
        }
    }
    return is_found;
}

/* Adds each package on the way to a dotted name, and answers whether there was any file. */
static bool add_module(Search *search, const char *root, const char *dotted)
{
    g_auto(GStrv) parts = g_strsplit(dotted, ".", -1);
    g_autofree char *directory = g_strdup(root);
    bool is_found = false;
    for (char **part = parts; *part && **part; part++) {
        g_autofree char *outer = directory;
        directory = g_build_filename(outer, *part, NULL);
        if (add_file(search, directory, "__init__.py")) {
            is_found = true;
        } else if (add_module_file(search, outer, *part)) {
            return true;
        }
    }
    return is_found;
}

static void add_relative_import(Search *search, const char *directory, const char *dotted)
{
    g_autofree char *package = g_strdup(directory);
    for (dotted++; *dotted == '.'; dotted++) {
        g_autofree char *inner = package;
        package = g_path_get_dirname(inner);
    }
    add_module(search, package, dotted);
    /* The directories' names are the package's, so a copy needs them all. */
    bool is_package = true;
    for (add_file(search, package, "__init__.py"); is_package && strcmp(package, "/") != 0;) {
        g_autofree char *inner = package;
        package = g_path_get_dirname(inner);
        is_package = add_file(search, package, "__init__.py");
    }
    raise_top(search->sources, package);
}

static bool add_local_import(Search *search, const char *dotted)
{
    EACH (const char, root, search->candidates) {
        if (add_module(search, root, dotted)) {
            json_append_text_once(search->sources->roots, root);
            raise_top(search->sources, root);
            return true;
        }
    }
    return false;
}

static void add_import(Search *search, const char *directory, const char *dotted)
{
    if (*dotted == '.') {
        add_relative_import(search, directory, dotted);
        return;
    }
    g_autofree char *package = g_strndup(dotted, strcspn(dotted, "."));
    /* Projects name their own directories after these too. */
    const bool is_library =
        g_strv_contains(python_libraries, package) || strcmp(package, "warptrend") == 0;
    if (is_library || !add_local_import(search, dotted)) {
        json_append_text_once(search->sources->imports, package);
    }
}

/* `names` is like "(a, b as c)". After `from`, each of them may be a module too. */
static void add_names(Search *search, const char *directory, const char *from, const char *names)
{
    g_autoptr(GPtrArray) matches =
        find_matches("(?:\\A|[,(])(?:\\s|\\\\|#.*)*+([\\w.]+|\\*)", names);
    EACH (char *, match, matches) {
        const char *dot = *from && !g_str_has_suffix(from, ".") ? "." : "";
        g_autofree char *dotted = g_strconcat(from, dot, match[1], NULL);
        add_import(search, directory, dotted);
    }
}

static void add_imports(Search *search, const char *directory, const char *text)
{
#define GAP "(?:[ \\t]|\\\\\\r?\\n)*+"
    g_autoptr(GPtrArray) statements =
        find_matches("(?:^(?:\\xEF\\xBB\\xBF)?|[;:])[ \\t]*+(?:from\\b" GAP "([\\w.]+)" GAP
                     ")?import\\b" GAP "(\\((?:#.*|[^()])*+\\)|(?:\\\\\\r?\\n|[^\\r\\n#;])++)",
                     text);
    EACH (char *, match, statements) {
        add_names(search, directory, match[1], match[2]);
    }
    g_autoptr(GPtrArray) calls =
        find_matches("\\bimport_module\\(\\s*[\"'](\\w[\\w.]*)[\"']", text);
    EACH (char *, match, calls) {
        add_import(search, directory, match[1]);
    }
}

/* Never a hidden file, such as .env: a copy is stored, and may be sent to a server. */
static bool is_plain_path(const char *name)
{
    return !g_regex_match_simple("^/|(^|/)\\.[^./]", name, G_REGEX_RAW, 0);
}

static void add_directory(GPtrArray *directories, const char *parent, const char *name)
{
    g_autofree char *path = g_canonicalize_filename(name, parent);
    if (g_file_test(path, G_FILE_TEST_IS_DIR) &&
        !g_ptr_array_find_with_equal_func(directories, path, g_str_equal, NULL)) {
        g_ptr_array_add(directories, g_steal_pointer(&path));
    }
}

static bool looks_upward(const char *text)
{
    return g_regex_match_simple(
        "sys\\.path|parent\\.parent|parents\\[|dirname\\((os\\.path\\.)?dirname", text, G_REGEX_RAW,
        0);
}

/* A path is often joined from a directory's name and a file's, so each is tried with the others. */
static void add_named_files(Search *search, const char *directory, const char *text)
{
    g_autoptr(GPtrArray) literals = find_matches("[\"']([\\w./+-]{1,200})(?=[\"'])", text);
    g_autoptr(GPtrArray) directories = g_ptr_array_new_with_free_func(g_free);
    add_directory(directories, directory, ".");
    const bool changes_path = strstr(text, "sys.path") != NULL;
    const guint levels = looks_upward(text) ? search->levels : 0;
    for (guint i = 0; i < levels; i++) {
        add_directory(directories, search->candidates->pdata[i], ".");
    }
    const guint bases = directories->len;
    EACH (char *, match, literals) {
        for (guint i = 0; is_plain_path(match[1]) && i < bases; i++) {
            add_directory(directories, directories->pdata[i], match[1]);
            if (changes_path) {
                add_directory(search->candidates, directories->pdata[i], match[1]);
            }
        }
    }
    EACH (char *, match, literals) {
        if (!is_plain_path(match[1])) {
            continue;
        }
        EACH (const char, parent, directories) {
            add_file(search, parent, match[1]);
        }
    }
}

static bool read_file_at(Search *search, const char *path, GError **error)
{
    const bool is_python = g_str_has_suffix(path, ".py");
    if (!is_python && !g_regex_match_simple("\\.(c|cc|cpp|cu|cuh|h|hpp)$", path, G_REGEX_RAW, 0)) {
        return true;
    }
    g_autofree char *text = reach_read_text(path, error);
    if (!text) {
        return false;
    }
    g_autofree char *directory = g_path_get_dirname(path);
    add_named_files(search, directory, text);
    if (is_python) {
        add_imports(search, directory, text);
    }
    return true;
}

char *python_project_of(const char *path)
{
    g_autofree char *directory = g_strdup(path);
    while (strcmp(directory, "/") != 0 && strcmp(directory, ".") != 0) {
        g_autofree char *inner = directory;
        directory = g_path_get_dirname(inner);
        if (path_exists(directory, ".git", NULL)) {
            return g_steal_pointer(&directory);
        }
    }
    return NULL;
}

/* Outside a repository, a file looks above itself only if it says that it will. */
static char *default_ceiling(const char *path)
{
    char *project = python_project_of(path);
    g_autofree char *text = project ? NULL : reach_read_text(path, NULL);
    const char *up = text && looks_upward(text) ? "../.." : "..";
    return project ? project : g_canonicalize_filename(up, path);
}

/* Its own directory and those above it, and then the src of each. */
static void add_candidates(Search *search, const char *own, const char *ceiling)
{
    GPtrArray *candidates = search->candidates;
    g_ptr_array_add(candidates, g_strdup(own));
    for (guint i = 0; i < candidates->len && !path_is_under(ceiling, candidates->pdata[i]); i++) {
        add_directory(candidates, candidates->pdata[i], "..");
    }
    search->levels = candidates->len;
    for (guint i = 0; i < search->levels; i++) {
        add_directory(candidates, candidates->pdata[i], "src");
    }
}

PythonSources *python_sources_find(const char *path, const char *ceiling, GError **error)
{
    g_autoptr(PythonSources) sources = g_new(PythonSources, 1);
    *sources = (PythonSources){
        .paths = g_ptr_array_new_with_free_func(g_free),
        .roots = json_object_new_array(),
        .imports = json_object_new_array(),
        .top = g_path_get_dirname(path),
    };
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *highest = ceiling ? g_strdup(ceiling) : default_ceiling(path);
    Search search = {.sources = sources, .seen = seen, .candidates = candidates};
    add_candidates(&search, sources->top, highest);
    json_append_text(sources->roots, sources->top);
    g_hash_table_add(seen, g_strdup(path));
    g_ptr_array_add(sources->paths, g_strdup(path));
    for (guint i = 0; i < sources->paths->len && i <= MAX_SNAPSHOT_FILES; i++) {
        if (!read_file_at(&search, sources->paths->pdata[i], error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&sources);
}

void python_sources_free(PythonSources *sources)
{
    g_ptr_array_unref(sources->paths);
    json_object_put(sources->roots);
    json_object_put(sources->imports);
    g_free(sources->top);
    g_free(sources);
}
