#include "frontends/file/file_contents.h"

#include "frontends/fingerprint/abilities.h"
#include "frontends/fingerprint/digest.h"
#include "frontends/fingerprint/linked_code.h"
#include "frontends/fingerprint/survey.h"
#include "frontends/fingerprint/variant_code.h"
#include "host/reach.h"

typedef struct {
    const Workspace *workspace;
    const Link *link;
    const char *top;
    GPtrArray *objects;   /* contents, of static libraries too */
    GPtrArray *libraries; /* the shared ones, as ELF files */
    GChecksum *context;   /* all that is no object */
    bool needs_sources;   /* to know what was linked */
} Inputs;

static bool add_object(const Inputs *inputs, const char *path)
{
    GBytes *contents = reach_read(path, NULL);
    if (contents) {
        g_ptr_array_add(inputs->objects, contents);
    }
    return contents != NULL;
}

static bool add_shared_library(Inputs *inputs, const char *path)
{
    /* An installed one is loaded from where it is, by every build alike. */
    if (!path_is_under(path, inputs->workspace->files_directory) &&
        !(inputs->top && path_is_under(path, inputs->top))) {
        checksum_add(inputs->context, path);
        return true;
    }
    g_autoptr(GBytes) contents = reach_read(path, NULL);
    ElfFile *library = contents ? elf_file_read(contents) : NULL;
    if (!library) {
        return false;
    }
    g_ptr_array_add(inputs->libraries, library);
    /* Only what was just built from the project's sources can be known by them. */
    const Json *project = json_get(inputs->link->recipe, "cmake");
    const bool is_built =
        json_length(project) > 0 && json_length(json_get(inputs->link->recipe, "libraries")) == 0;
    bool is_outline;
    g_autofree char *digest =
        linked_code_digest(library, is_built ? inputs->top : NULL, &is_outline);
    checksum_add(inputs->context, digest);
    inputs->needs_sources |= is_outline;
    return true;
}

static bool read_inputs(Inputs *inputs)
{
    EACH (const char, path, inputs->link->objects) {
        if (!add_object(inputs, path)) {
            return false;
        }
    }
    EACH (const char, path, inputs->link->library_files) {
        if (!(g_str_has_suffix(path, ".a") ? add_object(inputs, path)
                                           : add_shared_library(inputs, path))) {
            return false;
        }
    }
    EACH (const char, name, inputs->link->named_libraries) {
        checksum_add(inputs->context, name);
    }
    return true;
}

static bool has_link_flag(const Link *link, const char *pattern)
{
    JSON_EACH (flag, json_get(link->recipe, "ldflags")) {
        if (g_regex_match_simple(pattern, json_object_get_string(flag), G_REGEX_RAW, 0)) {
            return true;
        }
    }
    return false;
}

/* Whether the linker may have taken files, or parts of them, of which we know nothing. */
static bool has_other_inputs(const Link *link)
{
    const bool has_name = link->named_libraries->len > 0 || has_link_flag(link, "^-l");
    return has_link_flag(link, "^(?!-([lL].|f\\w|pthread$))") ||
           (has_name && has_link_flag(link, "^-L"));
}

static bool add_project(const Inputs *inputs, const CodeGraph *graph)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    g_ptr_array_extend(files, graph->files, NULL, NULL);
    g_ptr_array_extend(files, inputs->libraries, NULL, NULL);
    unsigned abilities = 0;
    EACH (const ElfFile, file, files) {
        abilities |= abilities_of_binary(file);
    }
    /* It runs in no directory of its own, so it finds its checkout only by the whole path, or by
     * dlopen in a directory of -L. Whatever opens files is suspected all the same. */
    if (!inputs->needs_sources && !graph->names_top && !abilities &&
        !has_link_flag(inputs->link, "^-L")) {
        return true;
    }
    if (!inputs->top) {
        return false;
    }
    g_autoptr(Survey) survey = survey_new(&(Project){
        .workspace = inputs->workspace, .top = inputs->top, .directory = inputs->link->directory});
    if (inputs->needs_sources) {
        survey_count_all_code(survey);
    }
    EACH (const ElfFile, file, files) {
        survey_add_binary(survey, file);
    }
    g_autofree char *digest = survey_finish(survey);
    checksum_add(inputs->context, digest);
    return digest != NULL;
}

/* The rest of a recipe has no effect that the objects do not show. */
static void add_link_flags(const Inputs *inputs)
{
    for (const char *const *key = WORDS("ldflags", "nvccflags"); *key; key++) {
        const char *flags = json_print(json_get(inputs->link->recipe, *key));
        digest_add_placeless(inputs->context, flags, strlen(flags), inputs->top);
    }
}

void file_contents_describe(const Workspace *workspace, const Link *link, const char *top,
                            Json *build)
{
    g_autoptr(GPtrArray) objects = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(GPtrArray) libraries = g_ptr_array_new_with_free_func((GDestroyNotify)elf_file_free);
    g_autoptr(GChecksum) context = digest_new();
    const bool has_others = has_other_inputs(link);
    Inputs inputs = {workspace, link, top, objects, libraries, context, has_others};
    g_autoptr(CodeGraph) graph =
        read_inputs(&inputs) ? code_graph_new(objects, has_others, top) : NULL;
    g_autoptr(GBytes) library = graph ? reach_read(json_text(build, "library"), NULL) : NULL;
    g_autoptr(ElfFile) linked = library ? elf_file_read(library) : NULL;
    if (!linked || !code_graph_explains(graph, linked) || !add_project(&inputs, graph)) {
        return;
    }
    add_link_flags(&inputs);
    g_autofree char *code = code_graph_digest(graph);
    g_autofree char *contents = digest_of(WORDS(code, g_checksum_get_string(context)), 2);
    json_set_text(build, "contents", contents);
    json_set(build, "variants",
             variant_code_describe(graph, linked, g_checksum_get_string(context)));
}
