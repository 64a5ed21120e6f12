#include "frontends/fingerprint/survey.h"

#include "base/matches.h"
#include "frontends/fingerprint/abilities.h"
#include "frontends/fingerprint/code_graph.h"
#include "frontends/fingerprint/comments.h"
#include "frontends/fingerprint/digest.h"
#include "frontends/fingerprint/linked_code.h"
#include "frontends/fingerprint/lists.h"
#include "frontends/fingerprint/mentions.h"
#include "host/reach.h"

enum { MAX_BYTES = 1 << 30, MAX_SEARCHED_DATA = 1 << 20 };

enum {
    ALWAYS_COUNTED = FILE_DATA | FILE_LINK | FILE_LIBRARY,
    TEXT_CODE = FILE_SOURCE | FILE_PYTHON | FILE_SHELL | FILE_BUILD_INPUT,
    ALL_CODE = TEXT_CODE | FILE_OBJECT | FILE_PROGRAM,
};

struct Survey {
    Project project;
    GPtrArray *files;      /* NULL if they cannot be listed */
    GHashTable *meanings;  /* by mention, lists of files */
    GPtrArray *unread;     /* named files */
    unsigned counted;      /* kinds */
    unsigned abilities;    /* of all that may run */
    const char *main_file; /* of a Python benchmark */
    int64_t bytes_left;
    bool is_unsure;
};

static void index_file(const Survey *survey, ProjectFile *file)
{
    const bool is_directory = file->kind == FILE_DIRECTORY;
    /* A command names its build directory for the programs in it, not for data. */
    if (is_directory && path_exists(file->path, "CMakeCache.txt", NULL)) {
        return;
    }
    g_autoptr(GPtrArray) mentions = mentions_of(file->name, is_directory);
    EACH (const char, mention, mentions) {
        lists_add(survey->meanings, mention, file);
    }
}

Survey *survey_new(const Project *project)
{
    Survey *survey = g_new(Survey, 1);
    *survey = (Survey){
        .project = *project,
        .files = project_files_list(project),
        .meanings = lists_new(),
        .unread = g_ptr_array_new(),
        .counted = ALWAYS_COUNTED,
        .bytes_left = MAX_BYTES,
    };
    survey->is_unsure = !survey->files;
    EACH (ProjectFile, file, survey->files) {
        index_file(survey, file);
    }
    return survey;
}

void survey_free(Survey *survey)
{
    g_clear_pointer(&survey->files, g_ptr_array_unref);
    g_hash_table_unref(survey->meanings);
    g_ptr_array_unref(survey->unread);
    g_free(survey);
}

/* ---- What the run may reach ---- */

static void name_file(Survey *survey, ProjectFile *file)
{
    if (!file->is_named && file->kind != FILE_DIRECTORY) {
        file->is_named = true;
        g_ptr_array_add(survey->unread, file);
    }
}

/* For a name in a file that the run may well have nothing to do with. */
static void suspect_file(Survey *survey, ProjectFile *file)
{
    file->is_counted |= file->kind == FILE_DOCUMENT;
    survey->counted |= file->kind & FILE_SOURCE; /* with all that it may include */
}

static void for_each_meaning(Survey *survey, const char *mention,
                             void (*take)(Survey *, ProjectFile *))
{
    const GPtrArray *meant = g_hash_table_lookup(survey->meanings, mention);
    EACH (const ProjectFile, file, meant) {
        for (guint i = file->index; i < file->end; i++) {
            take(survey, survey->files->pdata[i]);
        }
    }
    if (meant) {
        g_hash_table_remove(survey->meanings, mention);
    }
}

static void name_meant(void *survey, const char *mention)
{
    for_each_meaning(survey, mention, name_file);
}

static void suspect_meant(void *survey, const char *mention)
{
    for_each_meaning(survey, mention, suspect_file);
}

void survey_count_all_code(Survey *survey)
{
    survey->counted |= ALL_CODE;
}

static void allow_for(Survey *survey, unsigned abilities)
{
    if (abilities & CAN_START_CODE) {
        survey_count_all_code(survey);
    }
    if (abilities & CAN_READ_ALL) {
        survey->counted |= ALL_CODE | FILE_DOCUMENT;
    }
    survey->is_unsure |= (abilities & CAN_READ_HISTORY) != 0;
    survey->abilities |= abilities;
}

void survey_add_arguments(Survey *survey, const char *text)
{
    mentions_find(text, strlen(text), true, name_meant, survey);
    allow_for(survey, abilities_of_shell(text));
}

static ProjectFile *find_file(const Survey *survey, const char *path)
{
    struct stat status;
    const GPtrArray *files = stat(path, &status) == 0 ? survey->files : NULL;
    EACH (ProjectFile, file, files) {
        if (file->status.st_ino == status.st_ino && file->status.st_dev == status.st_dev) {
            return file;
        }
    }
    return NULL;
}

/* Whether a simple command does no more than start a compiled program of the project. */
static bool start_program(Survey *survey, const char *command)
{
    g_autoptr(GPtrArray) matches = find_matches(
        "\\A(?:\\w+=[\\w./,:{}-]*\\s+)*([\\w.+-]*/[\\w./+-]+)(\\s[^$`(]*)?\\z", command);
    if (matches->len == 0) {
        return false;
    }
    char **groups = matches->pdata[0];
    g_autofree char *path = g_canonicalize_filename(groups[1], survey->project.directory);
    ProjectFile *file = find_file(survey, path);
    if (file) {
        name_file(survey, file);
    }
    return file && file->kind == FILE_PROGRAM;
}

void survey_add_script(Survey *survey, const char *script)
{
    survey_add_arguments(survey, script);
    g_auto(GStrv) commands = g_regex_split_simple("(?:(?<!>)&|[|;\\n])+", script, G_REGEX_RAW, 0);
    for (char **command = commands; *command; command++) {
        if (*g_strstrip(*command) && !start_program(survey, *command)) {
            survey_count_all_code(survey);
        }
    }
}

void survey_add_python(Survey *survey, const char *path)
{
    ProjectFile *file = find_file(survey, path);
    if (!file) {
        survey->is_unsure = true;
        return;
    }
    survey->main_file = file->name;
    survey->counted |= FILE_SOURCE; /* which it may compile */
    name_file(survey, file);
    /* The packages that hold it are run first. */
    g_autofree char *from_top = g_strconcat("./", file->name, NULL);
    g_auto(GStrv) parts = g_strsplit(from_top, "/", -1);
    for (char **part = parts; *part; part++) {
        g_autofree char *module = g_strconcat(*part, ".py", NULL);
        name_meant(survey, module);
    }
}

void survey_add_binary(Survey *survey, const ElfFile *file)
{
    allow_for(survey, abilities_of_binary(file));
    EACH (const Section, section, file->sections) {
        if (g_str_has_prefix(section->name, ".rodata") ||
            g_str_has_prefix(section->name, ".data") || strcmp(section->name, ".dynstr") == 0) {
            mentions_find(section->bytes, section->size, false, name_meant, survey);
        }
    }
}

/* ---- Reading ---- */

static GBytes *read_contents(Survey *survey, const ProjectFile *file)
{
    survey->bytes_left -= file->status.st_size;
    const bool may_read = !survey->is_unsure && survey->bytes_left >= 0 &&
                          !g_cancellable_is_cancelled(survey->project.workspace->cancellable);
    GBytes *contents = may_read ? reach_read(file->path, NULL) : NULL;
    survey->is_unsure |= !contents;
    return contents;
}

static GBytes *strip_comments(const ProjectFile *file, GBytes *contents)
{
    if (file->kind == FILE_SOURCE) {
        return comments_strip_c(contents);
    }
    return file->kind == FILE_PYTHON ? comments_strip_python(contents) : g_bytes_ref(contents);
}

/* With blanks for any NULs. NULL for data that is too large to be a list of names. */
static char *text_to_search(const ProjectFile *file, GBytes *contents)
{
    if (!(file->kind & TEXT_CODE) && g_bytes_get_size(contents) > MAX_SEARCHED_DATA) {
        return NULL;
    }
    g_autoptr(GBytes) stripped = strip_comments(file, contents);
    gsize size;
    const char *bytes = g_bytes_get_data(stripped, &size);
    char *text = g_malloc0(size + 1);
    for (size_t i = 0; i < size; i++) {
        text[i] = (char)(bytes[i] ? bytes[i] : ' ');
    }
    return text;
}

static void search_named(Survey *survey, const ProjectFile *file, const char *text)
{
    mentions_find(text, strlen(text), !(file->kind & (FILE_SOURCE | FILE_PYTHON)), name_meant,
                  survey);
    if (file->kind == FILE_SOURCE) {
        allow_for(survey, abilities_of_c(text));
    } else if (file->kind == FILE_PYTHON) {
        allow_for(survey, abilities_of_python(text));
    } else if (file->kind == FILE_SHELL || g_str_has_prefix(text, "#!")) {
        allow_for(survey, abilities_of_shell(text));
    }
}

static char *digest_binary(Survey *survey, const ProjectFile *file, GBytes *contents)
{
    const Project *project = &survey->project;
    if (file->kind == FILE_OBJECT) {
        g_autoptr(GPtrArray) inputs = g_ptr_array_new();
        g_ptr_array_add(inputs, contents);
        g_autoptr(CodeGraph) graph = code_graph_new(inputs, true, project->top);
        return graph ? code_graph_digest(graph) : NULL;
    }
    g_autoptr(ElfFile) elf = elf_file_read(contents);
    if (!elf) {
        survey_count_all_code(survey);
        return NULL;
    }
    survey_add_binary(survey, elf);
    bool is_outline;
    char *digest = linked_code_digest(elf, project->build ? project->top : NULL, &is_outline);
    if (is_outline) {
        survey_count_all_code(survey);
    }
    return digest;
}

static char *digest_placeless(const Survey *survey, GBytes *contents)
{
    g_autoptr(GChecksum) digest = digest_new();
    digest_add_placeless(digest, g_bytes_get_data(contents, NULL), g_bytes_get_size(contents),
                         survey->project.top);
    return digest_text(digest);
}

/* What lies outside the project is one file for both sides, if they name it by the same path. But
 * a build may have made it. */
static char *digest_link(Survey *survey, const ProjectFile *link)
{
    g_autofree char *text = g_file_read_link(link->path, NULL);
    g_autofree char *directory = g_path_get_dirname(link->path);
    g_autofree char *target = g_canonicalize_filename(text ? text : "", directory);
    survey->is_unsure |= !text;
    if (path_is_under(target, survey->project.top)) {
        g_autofree char *name = relative_path(survey->project.top, target);
        mentions_find(name, strlen(name), true, name_meant, survey);
        return digest_of(WORDS(name), 1);
    }
    survey_count_all_code(survey);
    return digest_of(WORDS(target), 1);
}

static char *digest_file(Survey *survey, const ProjectFile *file)
{
    /* It holds what the build has made of the project's files. Without a build, anything. */
    if (file->kind == FILE_INSTALLATION) {
        survey->is_unsure |= !survey->project.build;
        survey_count_all_code(survey);
        return NULL;
    }
    if (file->kind == FILE_LINK) {
        return digest_link(survey, file);
    }
    g_autoptr(GBytes) contents = read_contents(survey, file);
    const bool is_binary = file->kind & (FILE_PROGRAM | FILE_LIBRARY | FILE_OBJECT);
    char *digest = contents && is_binary ? digest_binary(survey, file, contents) : NULL;
    if (digest || !contents) {
        return digest;
    }
    g_autofree char *text = file->is_named ? text_to_search(file, contents) : NULL;
    if (text) {
        search_named(survey, file, text);
    }
    /* A source that the run names or lists may be its data. */
    if (file->kind == FILE_SOURCE && (file->is_named || (survey->abilities & CAN_READ_ALL))) {
        return digest_placeless(survey, contents);
    }
    g_autoptr(GBytes) stripped = strip_comments(file, contents);
    return digest_placeless(survey, stripped);
}

/* Whatever can run may name more files, or show that more kinds count. */
static void read_named(Survey *survey)
{
    unsigned counted;
    do {
        counted = survey->counted;
        EACH (ProjectFile, file, survey->files) {
            if (file->kind & counted & (FILE_PROGRAM | FILE_LIBRARY | FILE_LINK)) {
                name_file(survey, file);
            }
        }
        EACH (ProjectFile, file, survey->unread) {
            file->digest = digest_file(survey, file);
        }
        g_ptr_array_set_size(survey->unread, 0);
    } while (counted != survey->counted);
}

/* ---- Names in the other files ---- */

/* A compiler may spread a short string over several instructions, where it is not found. */
static void search_strings(Survey *survey, const char *source)
{
    g_autoptr(GPtrArray) strings = find_matches(
        "^# ?include.*(*SKIP)(*FAIL)|'\\\\?\"'(*SKIP)(*FAIL)|\"(?:\\\\.|[^\"\\\\\\n])*+\"", source);
    EACH (char *, string, strings) {
        mentions_find(string[0], strlen(string[0]), false, suspect_meant, survey);
    }
    if (survey->abilities & CAN_LIST_FILES) {
        allow_for(survey, abilities_of_c(source));
    }
}

/* These name the README only to pack or to publish it. */
static bool is_for_publishing(const ProjectFile *file)
{
    return g_regex_match_simple("(^|/)(pyproject\\.toml|setup\\.(py|cfg)|MANIFEST\\.in|PKG-INFO|"
                                "SOURCES\\.txt|Cargo\\.toml|Doxyfile|mkdocs\\.yml)$",
                                file->name, G_REGEX_RAW, 0);
}

static void search_unnamed(Survey *survey)
{
    const bool counts_all_code = survey->counted & FILE_PROGRAM;
    const unsigned searched = counts_all_code ? TEXT_CODE | FILE_DATA : FILE_SOURCE;
    const char *build = survey->project.build;
    if (counts_all_code && build) {
        mentions_find(build, strlen(build), true, suspect_meant, survey);
    }
    EACH (const ProjectFile, file, survey->files) {
        const bool is_searched =
            (file->kind & searched) && !file->is_named &&
            (file->kind != FILE_DATA || file->status.st_size <= MAX_SEARCHED_DATA) &&
            !is_for_publishing(file);
        g_autoptr(GBytes) contents = is_searched ? read_contents(survey, file) : NULL;
        g_autofree char *text = contents ? text_to_search(file, contents) : NULL;
        if (text && file->kind == FILE_SOURCE) {
            search_strings(survey, text);
        } else if (text) {
            mentions_find(text, strlen(text), file->kind != FILE_PYTHON, suspect_meant, survey);
        }
    }
}

char *survey_finish(Survey *survey)
{
    read_named(survey);
    search_unnamed(survey);
    read_named(survey);
    g_autoptr(GChecksum) digest = digest_new();
    g_autofree char *directory = relative_path(survey->project.top, survey->project.directory);
    checksum_add(digest, directory);
    checksum_add(digest, survey->main_file);
    EACH (ProjectFile, file, survey->files) {
        if (!file->is_named && (file->is_counted || (file->kind & survey->counted))) {
            file->digest = digest_file(survey, file);
        }
        if (file->digest) {
            checksum_add(digest, file->name);
            digest_add_number(digest, file->status.st_mode & (S_IFMT | S_IXUSR));
            checksum_add(digest, file->digest);
        }
    }
    return survey->is_unsure ? NULL : digest_text(digest);
}
