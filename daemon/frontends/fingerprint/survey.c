#include "frontends/fingerprint/survey.h"

#include "base/matches.h"
#include "frontends/fingerprint/code_graph.h"
#include "frontends/fingerprint/comments.h"
#include "frontends/fingerprint/digest.h"
#include "frontends/fingerprint/file_kind.h"
#include "frontends/fingerprint/linked_code.h"
#include "frontends/fingerprint/mentions.h"
#include "host/reach.h"

enum { MAX_FILES = 100000, MAX_BYTES = 1 << 30, MAX_SEARCHED_DATA = 4 << 20 };

enum {
    ALWAYS_COUNTED = FILE_DATA | FILE_LINK | FILE_LIBRARY,
    BUILT_FROM = FILE_SOURCE | FILE_PYTHON | FILE_BUILD_INPUT | FILE_OBJECT,
    ALL_CODE = BUILT_FROM | FILE_PROGRAM,
};

typedef struct {
    char *name;
    FileKind kind;
    struct stat status;
    guint index;
    guint end;     /* of a directory: the index after all that it holds */
    bool is_named; /* so it counts, and so do those that it names */
    char *digest;
} Entry;

struct Survey {
    Project project;
    GPtrArray *entries;   /* in the order of their paths */
    GHashTable *meanings; /* by mention, lists of entries */
    GPtrArray *unread;    /* named entries */
    unsigned counted;     /* kinds */
    GHashTable *own_units;
    bool knows_own_units;
    int64_t bytes_left;
    const char *main_file; /* of a Python benchmark */
    bool has_failed;
};

static void entry_free(Entry *entry)
{
    g_free(entry->name);
    g_free(entry->digest);
    g_free(entry);
}

static char *path_of(const Survey *survey, const char *name)
{
    return g_build_filename(survey->project.top, name, NULL);
}

/* ---- Listing ---- */

static void index_entry(const Survey *survey, Entry *entry)
{
    g_autoptr(GPtrArray) mentions = mentions_of(entry->name, entry->kind == FILE_DIRECTORY);
    EACH (const char, mention, mentions) {
        if (!g_hash_table_contains(survey->meanings, mention)) {
            g_hash_table_insert(survey->meanings, g_strdup(mention), g_ptr_array_new());
        }
        g_ptr_array_add(g_hash_table_lookup(survey->meanings, mention), entry);
    }
}

static bool is_left_out(const Project *project, const char *path)
{
    g_autofree char *name = project->left_out ? relative_path(project->directory, path) : NULL;
    return strcmp(path, project->workspace->files_directory) == 0 ||
           (name && paths_cover(project->left_out, name));
}

static void list_entries(Survey *survey, const char *prefix)
{
    g_autofree char *directory = path_of(survey, prefix);
    g_auto(GStrv) base_names = list_directory(directory, NULL);
    survey->has_failed |= !base_names;
    for (char **base_name = base_names; !survey->has_failed && *base_name; base_name++) {
        g_autofree char *name = g_build_filename(prefix, *base_name, NULL);
        g_autofree char *path = path_of(survey, name);
        Entry found = {.index = survey->entries->len};
        survey->has_failed = found.index == MAX_FILES || lstat(path, &found.status) != 0;
        found.kind = file_kind_of(survey->project.top, name, &found.status);
        if (found.kind == FILE_BY_PRODUCT || is_left_out(&survey->project, path)) {
            continue;
        }
        found.name = g_steal_pointer(&name);
        Entry *entry = g_memdup2(&found, sizeof found);
        g_ptr_array_add(survey->entries, entry);
        if (entry->kind == FILE_DIRECTORY && !survey->has_failed) {
            list_entries(survey, entry->name);
            entry->end = survey->entries->len;
        }
        /* A command names its build directory for the programs in it, not for data. */
        if (entry->kind != FILE_DIRECTORY || !path_exists(path, "CMakeCache.txt", NULL)) {
            index_entry(survey, entry);
        }
    }
}

Survey *survey_new(const Project *project)
{
    Survey *survey = g_new(Survey, 1);
    *survey = (Survey){
        .project = *project,
        .entries = g_ptr_array_new_with_free_func((GDestroyNotify)entry_free),
        .meanings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                          (GDestroyNotify)g_ptr_array_unref),
        .unread = g_ptr_array_new(),
        .counted = ALWAYS_COUNTED,
        .own_units = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .knows_own_units = true,
        .bytes_left = MAX_BYTES,
    };
    list_entries(survey, "");
    return survey;
}

void survey_free(Survey *survey)
{
    g_ptr_array_unref(survey->entries);
    g_hash_table_unref(survey->meanings);
    g_ptr_array_unref(survey->unread);
    g_hash_table_unref(survey->own_units);
    g_free(survey);
}

/* ---- What the run may reach ---- */

static void name_entry(Survey *survey, Entry *entry)
{
    if (!entry->is_named && entry->kind != FILE_DIRECTORY) {
        entry->is_named = true;
        g_ptr_array_add(survey->unread, entry);
    }
}

static void hear(void *listener, const char *mention)
{
    Survey *survey = listener;
    const GPtrArray *meant = g_hash_table_lookup(survey->meanings, mention);
    EACH (Entry, entry, meant) {
        name_entry(survey, entry);
        for (guint i = entry->index + 1; i < entry->end; i++) {
            name_entry(survey, survey->entries->pdata[i]);
        }
    }
    if (meant) {
        g_hash_table_remove(survey->meanings, mention);
    }
}

void survey_count_all_code(Survey *survey)
{
    survey->counted |= ALL_CODE;
}

void survey_add_arguments(Survey *survey, const char *text)
{
    mentions_find(text, strlen(text), true, hear, survey);
}

static Entry *find_entry(const Survey *survey, const char *path)
{
    struct stat status;
    EACH (Entry, entry, stat(path, &status) == 0 ? survey->entries : NULL) {
        if (entry->status.st_ino == status.st_ino && entry->status.st_dev == status.st_dev) {
            return entry;
        }
    }
    return NULL;
}

/* Whether a simple command starts a compiled program of the project. */
static bool start_program(Survey *survey, const char *command)
{
    g_autoptr(GPtrArray) words = find_matches(
        "\\A\\s*(?:\\w+=[\\w./,:{}-]*\\s+)*([\\w.+-]*/[\\w./+-]+)(?:\\s|\\z)", command);
    g_autofree char *path = words->len ? g_canonicalize_filename(((char **)words->pdata[0])[1],
                                                                 survey->project.directory)
                                       : NULL;
    Entry *entry = path ? find_entry(survey, path) : NULL;
    if (entry) {
        name_entry(survey, entry);
    }
    return entry && entry->kind == FILE_PROGRAM;
}

void survey_add_script(Survey *survey, const char *script)
{
    survey_add_arguments(survey, script);
    g_auto(GStrv) commands = g_regex_split_simple("(?:(?<!>)&|[|;\\n])+", script, G_REGEX_RAW, 0);
    for (char **command = commands; *command; command++) {
        if (*g_strstrip(*command) &&
            (strpbrk(*command, "$`(") || !start_program(survey, *command))) {
            survey_count_all_code(survey);
        }
    }
    /* As in `grep -r word .`, where every file is data. */
    if (g_regex_match_simple("\\s[\"']?(\\.\\.?|\\*|\\$PWD)/?\\*?[\"']?(\\s|$)", script,
                             G_REGEX_RAW, 0)) {
        EACH (Entry, entry, survey->entries) {
            name_entry(survey, entry);
        }
    }
}

void survey_add_python(Survey *survey, const char *path)
{
    Entry *entry = find_entry(survey, path);
    survey->has_failed |= !entry;
    survey->counted |= FILE_SOURCE; /* which it may compile */
    survey->knows_own_units = false;
    if (entry) {
        survey->main_file = entry->name;
        name_entry(survey, entry);
    }
    /* Those of the packages that hold it are run first. */
    g_auto(GStrv) parts = g_strsplit(entry ? entry->name : "", "/", -1);
    for (char **part = parts; *part; part++) {
        mentions_find(*part, strlen(*part), false, hear, survey);
    }
}

static bool starts_other_code(const char *import)
{
    static const char *const prefixes[] = {"execl", "execv", "fexecve", "posix_spawn",
                                           "nvrtc", "Py_",   "clBuild", "clCompile"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (g_str_has_prefix(import, prefixes[i])) {
            return true;
        }
    }
    return g_strv_contains(WORDS("system", "popen"), import);
}

void survey_add_object(Survey *survey, const ElfFile *file)
{
    g_autoptr(GPtrArray) imports = elf_file_list_imports(file);
    /* What is linked statically does not show what it can do. */
    bool may_start_code = imports->len == 0 && file->header.e_type != ET_REL;
    EACH (const char, import, imports) {
        may_start_code |= starts_other_code(import);
    }
    if (may_start_code) {
        survey_count_all_code(survey);
    }
    EACH (const Section, section, file->sections) {
        if (g_str_has_prefix(section->name, ".rodata") ||
            g_str_has_prefix(section->name, ".data") || strcmp(section->name, ".dynstr") == 0) {
            mentions_find(section->bytes, section->size, false, hear, survey);
        }
    }
}

/* ---- Reading ---- */

static GBytes *read_entry(Survey *survey, const Entry *entry)
{
    g_autofree char *path = path_of(survey, entry->name);
    survey->bytes_left -= entry->status.st_size;
    if (survey->bytes_left < 0 ||
        g_cancellable_is_cancelled(survey->project.workspace->cancellable)) {
        return NULL;
    }
    char *target = entry->kind == FILE_LINK ? g_file_read_link(path, NULL) : NULL;
    return target ? g_bytes_new_take(target, strlen(target)) : reach_read(path, NULL);
}

static char *digest_linked(Survey *survey, GBytes *contents)
{
    g_autoptr(ElfFile) file = elf_file_read(contents);
    if (!file) {
        survey_count_all_code(survey);
        return NULL;
    }
    bool is_outline;
    char *digest = linked_code_digest(file, survey->project.is_built ? survey->project.top : NULL,
                                      &is_outline);
    survey_add_object(survey, file);
    if (is_outline) {
        survey->counted |= BUILT_FROM;
        survey->knows_own_units &= linked_code_list_units(file, survey->own_units);
    }
    return digest;
}

static char *digest_objects(const Survey *survey, GBytes *contents)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_ptr_array_add(inputs, contents);
    g_autoptr(CodeGraph) graph = code_graph_new(inputs, true, survey->project.top);
    return graph ? code_graph_digest(graph) : NULL;
}

static void note_included_units(const Survey *survey, const char *source)
{
    g_autoptr(GPtrArray) includes =
        find_matches("[\"<]([^\"<>\\s]+\\.c(?:c|pp|xx|u)?)[\">]", source);
    EACH (char *, include, includes) {
        g_hash_table_add(survey->own_units, unit_name(include[1]));
    }
}

static void search_text(Survey *survey, const Entry *entry, GBytes *text)
{
    gsize size;
    const char *bytes = g_bytes_get_data(text, &size);
    const bool is_code = entry->kind & (FILE_SOURCE | FILE_PYTHON);
    if (size == 0 || (!is_code && size > MAX_SEARCHED_DATA)) {
        return;
    }
    if (entry->is_named) {
        mentions_find(bytes, size, !is_code, hear, survey);
    }
    g_autofree char *code = is_code ? g_strndup(bytes, size) : NULL;
    if (entry->kind == FILE_SOURCE) {
        note_included_units(survey, code);
    } else if (code && entry->is_named &&
               g_regex_match_simple("\\b(importlib|__import__|pkgutil|runpy|subprocess|popen|"
                                    "os\\.(system|exec\\w+|spawn\\w+)|exec)\\b",
                                    code, G_REGEX_RAW, 0)) {
        survey_count_all_code(survey);
    }
}

static char *digest_text_file(Survey *survey, const Entry *entry, GBytes *contents)
{
    g_autoptr(GBytes) text = entry->kind == FILE_SOURCE   ? comments_strip_c(contents)
                             : entry->kind == FILE_PYTHON ? comments_strip_python(contents)
                                                          : g_bytes_ref(contents);
    search_text(survey, entry, text);
    /* A source that is named may be data, or have its line numbers in the code. */
    gsize size;
    const char *bytes =
        g_bytes_get_data(entry->kind == FILE_SOURCE && entry->is_named ? contents : text, &size);
    g_autoptr(GChecksum) digest = digest_new();
    digest_add_placeless(digest, bytes, size, survey->project.top);
    return digest_text(digest);
}

static void digest_entry(Survey *survey, Entry *entry)
{
    /* It holds what the build has installed, by files that count. Without a build, anything. */
    if (entry->kind == FILE_INSTALLATION) {
        survey->has_failed |= !survey->project.is_built;
        return;
    }
    g_autoptr(GBytes) contents = survey->has_failed ? NULL : read_entry(survey, entry);
    if (!contents) {
        survey->has_failed = true;
        return;
    }
    if (entry->kind & (FILE_PROGRAM | FILE_LIBRARY)) {
        entry->digest = digest_linked(survey, contents);
    } else if (entry->kind == FILE_OBJECT) {
        entry->digest = digest_objects(survey, contents);
    }
    if (!entry->digest) {
        entry->digest = digest_text_file(survey, entry, contents);
    }
}

/* Whatever can run may name more files, or show that more kinds count. */
static void read_named(Survey *survey)
{
    unsigned counted;
    do {
        counted = survey->counted;
        EACH (Entry, entry, survey->entries) {
            if (entry->kind & counted & (FILE_PROGRAM | FILE_LIBRARY | FILE_LINK)) {
                name_entry(survey, entry);
            }
        }
        EACH (Entry, entry, survey->unread) {
            digest_entry(survey, entry);
        }
        g_ptr_array_set_size(survey->unread, 0);
    } while (counted != survey->counted);
}

/* The source files that were compiled into programs that the run cannot start. */
static GHashTable *list_other_units(Survey *survey)
{
    GHashTable *units = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const bool is_wanted = survey->knows_own_units && (survey->counted & FILE_SOURCE);
    EACH (const Entry, entry, is_wanted ? survey->entries : NULL) {
        g_autoptr(GBytes) contents =
            entry->kind == FILE_PROGRAM && !entry->is_named ? read_entry(survey, entry) : NULL;
        g_autoptr(ElfFile) file = contents ? elf_file_read(contents) : NULL;
        if (file) {
            linked_code_list_units(file, units);
        }
    }
    return units;
}

static bool is_of_other_program(const Survey *survey, const Entry *entry, GHashTable *other_units)
{
    if (entry->kind != FILE_SOURCE || entry->is_named ||
        !g_regex_match_simple("\\.c(c|pp|xx|u)?$", entry->name, G_REGEX_RAW, 0)) {
        return false;
    }
    g_autofree char *unit = unit_name(entry->name);
    return g_hash_table_contains(other_units, unit) &&
           !g_hash_table_contains(survey->own_units, unit);
}

char *survey_finish(Survey *survey)
{
    read_named(survey);
    EACH (Entry, entry, survey->entries) {
        if ((entry->kind & survey->counted) && !entry->is_named) {
            digest_entry(survey, entry);
        }
    }
    g_autoptr(GHashTable) other_units = list_other_units(survey);
    g_autoptr(GChecksum) digest = digest_new();
    g_autofree char *directory = relative_path(survey->project.top, survey->project.directory);
    checksum_add(digest, directory);
    checksum_add(digest, survey->main_file);
    EACH (const Entry, entry, survey->entries) {
        if (entry->digest && !is_of_other_program(survey, entry, other_units)) {
            checksum_add(digest, entry->name);
            digest_add_number(digest, entry->status.st_mode & (S_IFMT | S_IXUSR));
            checksum_add(digest, entry->digest);
        }
    }
    return survey->has_failed ? NULL : digest_text(digest);
}
