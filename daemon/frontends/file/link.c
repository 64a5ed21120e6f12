#include "frontends/file/link.h"

#include "base/files.h"
#include "frontends/file/compile.h"
#include "host/reach.h"
#include "source/libraries.h"

static void add_all(GPtrArray *command, const GPtrArray *words)
{
    g_ptr_array_extend(command, (GPtrArray *)words, (GCopyFunc)(GCallback)g_strdup, NULL);
}

static bool run_linker(Workspace *workspace, const Link *link, const GPtrArray *command,
                       const char *output, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autofree char *log = run_compiler(workspace, link->directory, command,
                                        (const char *const[]){"-o", output, NULL}, false, &failure);
    if (log) {
        workspace_log_output(workspace, log);
        return true;
    }
    const bool needs_pic = strstr(failure->message, "-fPIC") != NULL;
    g_set_error(error, failure->domain, failure->code, "%s%s", failure->message,
                needs_pic ? "\nA static library must be position-independent: configure it with "
                            "-DCMAKE_POSITION_INDEPENDENT_CODE=ON"
                          : "");
    return false;
}

static bool any_mentions(const GPtrArray *paths, const char *name)
{
    for (guint i = 0; i < paths->len; i++) {
        if (library_mentions(paths->pdata[i], name)) {
            return true;
        }
    }
    return false;
}

/* Only these of the compiler's flags matter to the device's linker. Others, like -x, mislead it. */
static void add_device_flags(GPtrArray *command, const GPtrArray *flags)
{
    const char *with_value = "^(-arch|-code|-gencode|-ccbin|--gpu-architecture|--gpu-code|"
                             "--generate-code|--compiler-bindir)(=|$)";
    bool is_value = false;
    for (guint i = 0; i < flags->len; i++) {
        const char *flag = flags->pdata[i];
        const bool takes_value = g_regex_match_simple(with_value, flag, 0, 0);
        if (is_value || takes_value || strcmp(flag, "-dlto") == 0) {
            g_ptr_array_add(command, g_strdup(flag));
        }
        is_value = takes_value && !strchr(flag, '=');
    }
}

/* Relocatable device code, from -rdc or a separable library, is linked by nvcc first. */
static char *link_device_code(Workspace *workspace, const Link *link, const GPtrArray *inputs,
                              GError **error)
{
    g_autoptr(GPtrArray) command = toolchain_command(LANGUAGE_CUDA, error);
    if (!command) {
        return NULL;
    }
    add_device_flags(command, link->nvcc_flags);
    command_add_words(command, "-dlink -Xcompiler -fPIC");
    add_all(command, inputs);
    g_autofree char *object = g_build_filename(workspace->work_directory, "device_code.o", NULL);
    return run_linker(workspace, link, command, object, error) ? g_steal_pointer(&object) : NULL;
}

/*
 * The loader looks for a shared library by its soname, first in LD_LIBRARY_PATH, where another
 * build of it may lie. So the link is against an empty stand-in whose soname is the library's whole
 * path.
 */
static bool add_shared_library(Workspace *workspace, const Link *link, const char *path,
                               GPtrArray *command, GError **error)
{
    g_autoptr(GPtrArray) make_empty = toolchain_command(LANGUAGE_C, error);
    if (!make_empty) {
        return false;
    }
    command_add_words(make_empty, "-shared -x c /dev/null -Xlinker -soname -Xlinker");
    g_ptr_array_add(make_empty, g_strdup(path));
    char *empty = g_strdup_printf("%s/empty%u.so", workspace->work_directory, command->len);
    command_add_words(command, "-Wl,--push-state,--no-as-needed");
    g_ptr_array_add(command, empty);
    command_add_words(command, "-Wl,--pop-state");
    return run_linker(workspace, link, make_empty, empty, error);
}

static void add_library_directory(GPtrArray *command, const char *directory)
{
    g_ptr_array_add(command, g_strconcat("-L", directory, NULL));
    command_add_words(command, "-Xlinker -rpath -Xlinker");
    g_ptr_array_add(command, g_strdup(directory));
}

static void add_recipe_flags(const Link *link, GPtrArray *command)
{
    JSON_EACH (flag, json_get(link->recipe, "ldflags")) {
        const char *text = json_object_get_string(flag);
        if (g_str_has_prefix(text, "-L") && text[2]) {
            g_autofree char *directory = g_canonicalize_filename(text + 2, link->directory);
            add_library_directory(command, directory);
        } else {
            g_ptr_array_add(command, g_strdup(text));
        }
    }
    JSON_EACH (flag, json_get(link->recipe, "cflags")) {
        if (strcmp(json_object_get_string(flag), "-fopenmp") == 0) {
            command_add_words(command, "-fopenmp");
        }
    }
    for (guint i = 0; i < link->named_libraries->len; i++) {
        g_ptr_array_add(command, g_strconcat("-l", link->named_libraries->pdata[i], NULL));
    }
}

static bool add_inputs(Workspace *workspace, const Link *link, GPtrArray *command, GError **error)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func(g_free);
    add_all(inputs, link->objects);
    g_autoptr(GHashTable) hashes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < link->library_files->len; i++) {
        const char *path = link->library_files->pdata[i];
        if (g_str_has_suffix(path, ".a")) {
            g_ptr_array_add(inputs, g_strdup(path));
        } else if (library_is_new(hashes, path) &&
                   !add_shared_library(workspace, link, path, command, error)) {
            return false;
        }
    }
    const bool is_relocatable = any_mentions(inputs, "__nv_relfatbin");
    const bool needs_runtime =
        link->has_cuda || is_relocatable || any_mentions(inputs, "__cudaRegisterFatBinary");
    char *device_code = is_relocatable ? link_device_code(workspace, link, inputs, error) : NULL;
    if (device_code) {
        g_ptr_array_add(inputs, device_code);
    } else if (is_relocatable) {
        return false;
    }
    /* As a group, so that archives may be named in any order. */
    command_add_words(command, "-Wl,--start-group");
    add_all(command, inputs);
    command_add_words(command, "-Wl,--end-group");
    add_recipe_flags(link, command);
    g_autofree char *toolkit = toolkit_library_directory("libcudart.so");
    if (toolkit) {
        add_library_directory(command, toolkit);
    }
    if (is_relocatable) {
        command_add_words(command, "-lcudadevrt");
    }
    if (needs_runtime) {
        command_add_words(command, "-Wl,--no-as-needed -lcudart");
    }
    return true;
}

/* Linking is quick and always done, so that a changed static library cannot be missed. */
char *link_benchmark(Workspace *workspace, const Link *link, GError **error)
{
    const bool may_have_cxx = link->has_cxx || link->library_files->len > 0;
    g_autoptr(GPtrArray) command =
        toolchain_command(may_have_cxx ? LANGUAGE_CXX : LANGUAGE_C, error);
    if (!command) {
        return NULL;
    }
    /* -Bsymbolic, or a function named like one of libc's, such as `step`, would become libc's. */
    command_add_words(command, "-shared -Wl,--enable-new-dtags,-Bsymbolic");
    if (!add_inputs(workspace, link, command, error)) {
        return NULL;
    }
    command_add_words(command, "-lm -pthread");
    g_autofree char *output = g_build_filename(workspace->work_directory, "linked.so", NULL);
    g_autoptr(GBytes) linked =
        run_linker(workspace, link, command, output, error) ? reach_read(output, error) : NULL;
    if (!linked) {
        return NULL;
    }
    g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, linked);
    g_autofree char *name = g_strconcat(hash, ".so", NULL);
    return cache_put(workspace, linked, "libraries", name, error);
}
