#include "frontends/file/build.h"

#include "base/files.h"
#include "frontends/file/cmake.h"
#include "frontends/file/compile.h"
#include "frontends/file/file_contents.h"
#include "frontends/file/link.h"
#include "host/devices.h"
#include "source/libraries.h"
#include "source/recipe.h"

typedef struct {
    Workspace *workspace;
    const char *directory;
    const Json *recipe;
    const Json *constants;
    GPtrArray *commands[LANGUAGES]; /* made when a source needs them */
    char *identities[LANGUAGES];
    Link link;
    GString *code;
    Json *result;
} Builder;

bool is_build_error(const GError *error)
{
    return g_error_matches(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA);
}

static void add_each(GPtrArray *command, const char *prefix, const Json *list)
{
    JSON_EACH (word, list) {
        g_ptr_array_add(command, g_strconcat(prefix, json_object_get_string(word), NULL));
    }
}

/* Ours, not nvcc's: the device's architecture, with the instructions that later ones lack. */
static bool asks_for_specific(Json *flag)
{
    return strcmp(json_object_get_string(flag), "-arch=specific") == 0;
}

static bool names_architecture(const Json *flags)
{
    JSON_EACH (flag, flags) {
        if (!asks_for_specific(flag) &&
            g_regex_match_simple("^(-arch|-gencode|--gpu-architecture|--generate-code)\\b",
                                 json_object_get_string(flag), 0, 0)) {
            return true;
        }
    }
    return false;
}

/* For the CPU, the first GPU's, so that one build serves both. NULL if there is no GPU. */
static char *find_architecture(const Workspace *workspace)
{
    g_autoptr(Json) device = workspace_is_on_gpu(workspace) ? json_object_get(workspace->device)
                                                            : devices_find(NULL, NULL);
    return json_text_is(device, "kind", "gpu") ? g_strdup(json_text(device, "architecture")) : NULL;
}

static void add_architecture(const Builder *builder, GPtrArray *command)
{
    const Json *flags = json_get(builder->recipe, "nvccflags");
    g_autofree char *architecture = find_architecture(builder->workspace);
    if (!architecture || names_architecture(flags)) {
        return;
    }
    bool is_specific = false;
    JSON_EACH (flag, flags) {
        is_specific |= asks_for_specific(flag);
    }
    /* -arch=sm_90a would compile a second time, without those instructions. */
    const char *number = architecture + strlen("sm_");
    g_ptr_array_add(command,
                    is_specific && g_ascii_strtoll(number, NULL, 10) >= 90
                        ? g_strdup_printf("-gencode=arch=compute_%sa,code=sm_%sa", number, number)
                        : g_strconcat("-arch=", architecture, NULL));
}

/* -dc is -rdc=true with -c, and so cannot go with the -M that lists the headers. */
static void add_nvcc_flags(GPtrArray *command, const Json *flags)
{
    JSON_EACH (item, flags) {
        if (asks_for_specific(item)) {
            continue;
        }
        const char *flag = json_object_get_string(item);
        const bool is_dc = strcmp(flag, "-dc") == 0 || strcmp(flag, "--device-c") == 0;
        const char *next = json_object_get_string(json_at(flags, item_index + 1));
        const bool lacks_value = strcmp(flag, "-rdc") == 0 && (!next || *next == '-');
        g_ptr_array_add(command, g_strdup(is_dc || lacks_value ? "-rdc=true" : flag));
    }
}

/* Functions then refer to one another by relocations, which code_graph.h follows. */
static void add_section_flags(Language language, GPtrArray *command)
{
    command_add_words(command, language == LANGUAGE_CUDA
                                   ? "-Xcompiler -ffunction-sections,-fdata-sections"
                                   : "-ffunction-sections -fdata-sections");
}

/* A second -D of one macro is a warning, and so an error under -Werror. */
static void define_constants(GPtrArray *command, const Json *constants)
{
    json_object_object_foreach (constants, name, value) {
        g_autofree char *prefix = g_strconcat("-D", name, "=", NULL);
        for (guint i = command->len; i-- > 0;) {
            if (g_str_has_prefix(command->pdata[i], prefix)) {
                g_ptr_array_remove_index(command, i);
            }
        }
        g_ptr_array_add(command, g_strconcat(prefix, json_object_get_string(value), NULL));
    }
}

static void add_flags(const Builder *builder, Language language, GPtrArray *command)
{
    if (language == LANGUAGE_CUDA) {
        command_add_words(command, "-O3 -std=c++17 -lineinfo");
        add_architecture(builder, command);
        command_add_words(command, "-Xcompiler -fPIC -Xptxas -v");
        add_nvcc_flags(command, json_get(builder->recipe, "nvccflags"));
    } else {
        command_add_words(command, "-O3 -march=native -fPIC");
        if (language == LANGUAGE_CXX) {
            command_add_words(command, "-std=c++17");
        }
        add_each(command, "", json_get(builder->recipe, "cflags"));
    }
    if (builder->constants) {
        define_constants(command, builder->constants);
    }
}

static void add_includes(const Builder *builder, Language language, GPtrArray *command)
{
    g_autofree char *ours = installed_path("include");
    g_autofree char *toolkit = toolkit_include_directory("cuda_runtime_api.h");
    g_ptr_array_add(command, g_strconcat("-I", ours, NULL));
    add_each(command, "-I", json_get(builder->recipe, "includes"));
    if (toolkit && language != LANGUAGE_CUDA) {
        g_ptr_array_add(command, g_strconcat("-idirafter", toolkit, NULL));
    }
}

/* What changes a compiler's output without showing in its command. */
static char *identify(const Builder *builder, Language language, const char *version,
                      GError **error)
{
    static const char *const variables[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS",
                                            "NVCC_CCBIN"};
    g_autoptr(GString) identity = g_string_new(version);
    g_string_append(identity, devices_cpu_identity());
    if (language == LANGUAGE_CUDA) {
        g_autofree char *host =
            toolchain_identity(LANGUAGE_CXX, builder->workspace->cancellable, error);
        if (!host) {
            return NULL;
        }
        g_string_append(identity, host);
        for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
            const char *value = g_getenv(variables[i]);
            g_string_append_printf(identity, "\n%s", value ? value : "");
        }
    }
    return g_strdup(identity->str);
}

static bool prepare_language(Builder *builder, Language language, GError **error)
{
    static const char *const compiler_keys[] = {"compiler", "cxx_compiler", "toolkit"};
    static const char *const flag_keys[] = {"cflags", "cxxflags", "nvccflags"};
    if (builder->commands[language]) {
        return true;
    }
    GPtrArray *command = builder->commands[language] = toolchain_command(language, error);
    g_autofree char *version =
        command ? toolchain_identity(language, builder->workspace->cancellable, error) : NULL;
    if (!version) {
        return false;
    }
    add_section_flags(language, command);
    const guint first_flag = command->len;
    add_flags(builder, language, command);

    g_autoptr(GString) flags = g_string_new(NULL);
    for (guint i = first_flag; i < command->len; i++) {
        g_string_append_printf(flags, "%s%s", flags->len ? " " : "", (char *)command->pdata[i]);
    }
    g_autofree char *short_version = toolchain_version(version);
    Json *environment = json_get(builder->result, "environment");
    json_set_text(environment, compiler_keys[language], short_version);
    json_set_text(environment, flag_keys[language], flags->str);

    add_includes(builder, language, command);
    builder->identities[language] = identify(builder, language, version, error);
    return builder->identities[language] != NULL;
}

static bool add_source(Builder *builder, const char *file, Language language, GError **error)
{
    if (!prepare_language(builder, language, error)) {
        return false;
    }
    g_autofree char *safe_name = g_strconcat(*file == '-' || *file == '@' ? "./" : "", file, NULL);
    const Compilation compilation = {
        .directory = builder->directory,
        .file = safe_name,
        .language = language,
        .command = builder->commands[language],
        .identity = builder->identities[language],
    };
    g_autoptr(Json) compiled = compile(builder->workspace, &compilation, error);
    if (!compiled) {
        return false;
    }
    g_ptr_array_add(builder->link.objects, g_strdup(json_text(compiled, "object")));
    json_merge(json_get(builder->result, "kernels"), json_get(compiled, "kernels"));
    g_string_append(builder->code, json_text_or(compiled, "code", ""));
    return true;
}

static bool add_sources(Builder *builder, const char *main_file, GError **error)
{
    Language main_language;
    if (!language_of(main_file, &main_language, error) ||
        !add_source(builder, main_file, main_language, error)) {
        return false;
    }
    const bool wants_cuda =
        main_language == LANGUAGE_CUDA || workspace_is_on_gpu(builder->workspace);
    JSON_EACH (source, json_get(builder->recipe, "sources")) {
        const char *file = json_object_get_string(source);
        Language language;
        if (!language_of(file, &language, error) || ((language != LANGUAGE_CUDA || wants_cuda) &&
                                                     !add_source(builder, file, language, error))) {
            return false;
        }
    }
    return true;
}

static bool add_library(Builder *builder, const char *word, GError **error)
{
    g_autofree char *found = library_find(builder->directory, builder->recipe, word);
    if (!found) {
        g_ptr_array_add(builder->link.named_libraries, g_strdup(word));
        return true;
    }
    g_autofree char *path = g_canonicalize_filename(found, builder->directory);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                    "there is no library %s. One that git ignores is in no other revision: have it "
                    "built there too, with `// warptrend: cmake = DIRECTORY TARGET`",
                    found);
        return false;
    }
    /* The project's own will be built again, and a checkpoint must go on running this one. */
    if (!g_path_is_absolute(found) && !g_str_has_suffix(path, ".a")) {
        return cache_copy_library(builder->workspace, path, builder->link.library_files, error);
    }
    g_ptr_array_add(builder->link.library_files, g_steal_pointer(&path));
    return true;
}

static bool add_libraries(Builder *builder, const char *key, GError **error)
{
    JSON_EACH (word, json_get(builder->recipe, key)) {
        if (!add_library(builder, json_object_get_string(word), error)) {
            return false;
        }
    }
    return true;
}

static bool add_cmake_project(Builder *builder, GError **error)
{
    g_autofree char *architecture = find_architecture(builder->workspace);
    const CmakeBuild project = {builder->directory, json_get(builder->recipe, "cmake"),
                                architecture};
    if (json_length(project.words) == 0) {
        return true;
    }
    return cmake_build(builder->workspace, &project, builder->link.library_files,
                       json_get(builder->recipe, "includes"), error);
}

static bool link_all(Builder *builder, GError **error)
{
    Link *link = &builder->link;
    link->has_cuda = builder->commands[LANGUAGE_CUDA] != NULL;
    link->has_cxx = link->has_cuda || builder->commands[LANGUAGE_CXX];
    if (!add_libraries(builder, "libraries", error) ||
        (link->has_cuda && !add_libraries(builder, "gpulibraries", error))) {
        return false;
    }
    g_autoptr(GPtrArray) device_flags = g_ptr_array_new_with_free_func(g_free);
    add_architecture(builder, device_flags);
    add_nvcc_flags(device_flags, json_get(builder->recipe, "nvccflags"));
    link->nvcc_flags = device_flags;
    g_autofree char *library = link_benchmark(builder->workspace, link, error);
    json_set_text(builder->result, "library", library);
    return library != NULL;
}

/* What -march=native and -arch stood for. */
static void set_target(const Workspace *workspace, Json *build)
{
    g_autofree char *cpu =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, devices_cpu_identity(), -1);
    json_set_text(build, "cpu", cpu);
    json_set_text(build, "gpu",
                  workspace_is_on_gpu(workspace) ? json_text(workspace->device, "architecture")
                                                 : NULL);
}

bool build_suits(const Workspace *workspace, const Json *build)
{
    g_autoptr(Json) target = json_object_new_object();
    set_target(workspace, target);
    return json_text_is(build, "cpu", json_text(target, "cpu")) &&
           (!workspace_is_on_gpu(workspace) ||
            json_text_is(build, "gpu", json_text(target, "gpu")));
}

Json *build_benchmark(Workspace *workspace, const BuildRequest *request, GError **error)
{
    const char *path = request->path;
    g_autoptr(Json) recipe = recipe_read(path, request->extra, error);
    if (!recipe) {
        return NULL;
    }
    g_autofree char *directory = g_path_get_dirname(path);
    g_autofree char *main_file = g_path_get_basename(path);
    g_autoptr(GPtrArray) objects = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) library_files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) named_libraries = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) code = g_string_new(NULL);
    g_autoptr(Json) result = json_object_new_object();
    json_add_object(result, "environment");
    json_add_object(result, "kernels");
    set_target(workspace, result);
    Builder builder = {
        .workspace = workspace,
        .directory = directory,
        .recipe = recipe,
        .constants = request->constants,
        .link = {directory, recipe, objects, library_files, named_libraries, .nvcc_flags = NULL},
        .code = code,
        .result = result,
    };
    const bool built = add_cmake_project(&builder, error) &&
                       add_sources(&builder, main_file, error) && link_all(&builder, error);
    if (built && request->needs_fingerprint) {
        file_contents_describe(workspace, &builder.link, request->top, result);
    }
    for (int language = 0; language < LANGUAGES; language++) {
        g_clear_pointer(&builder.commands[language], g_ptr_array_unref);
        g_free(builder.identities[language]);
    }
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, code->str, -1);
    /* A library may hold kernels too, of which this knows nothing. */
    json_set_text(result, "code", code->len && library_files->len == 0 ? hash : NULL);
    return built ? g_steal_pointer(&result) : NULL;
}
