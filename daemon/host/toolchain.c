#include "host/toolchain.h"

#include "base/matches.h"
#include "host/child.h"

#include <glob.h>
#include <stdlib.h>

#define INCLUDE_DIRECTORIES "{include,targets/*/include}"

enum { SECONDS_TO_ASK = 60 };

bool language_of(const char *path, Language *language, GError **error)
{
    static const struct {
        const char *extension;
        Language language;
    } extensions[] = {
        {".c", LANGUAGE_C},     {".cpp", LANGUAGE_CXX}, {".cc", LANGUAGE_CXX},
        {".cxx", LANGUAGE_CXX}, {".cu", LANGUAGE_CUDA},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++) {
        if (g_str_has_suffix(path, extensions[i].extension)) {
            *language = extensions[i].language;
            return true;
        }
    }
    return fail(error, ERROR_INPUT, "%s is not a .c, .cpp, .cu or .py file", path);
}

static char *find_under(const char *root, const char *directories, const char *file)
{
    g_autofree char *pattern = g_strdup_printf("%s/%s/%s", root, directories, file);
    glob_t found = {0};
    char *directory =
        glob(pattern, GLOB_BRACE, NULL, &found) == 0
            ? g_strndup(found.gl_pathv[0], strlen(found.gl_pathv[0]) - strlen(file) - 1)
            : NULL;
    globfree(&found);
    return directory;
}

/* The toolkit that a script or a compiler cache passes its work to; NULL if it does not say. */
static char *ask_for_root(const char *nvcc)
{
    const ChildSpec spec = {.argv = WORDS(nvcc, "--dryrun", "-E", "-x", "cu", "/dev/null")};
    g_autoptr(Child) child = child_run(&spec, SECONDS_TO_ASK, NULL, NULL);
    g_autofree char *log = child ? child_take_log(child) : g_strdup("");
    g_autoptr(GPtrArray) matches = find_matches("^#\\$ _HERE_=(.*)/bin$", log);
    return matches->len > 0 ? g_strdup(((char **)matches->pdata[0])[1]) : NULL;
}

/* NULL if the path has no nvcc that leads to a toolkit. */
static char *find_root_on_path(void)
{
    g_autofree char *on_path = g_find_program_in_path("nvcc");
    g_autofree char *nvcc = on_path ? realpath(on_path, NULL) : NULL;
    if (!nvcc) {
        return NULL;
    }
    g_autofree char *bin = g_path_get_dirname(nvcc);
    g_autofree char *root = g_path_get_dirname(bin);
    g_autofree char *headers = find_under(root, INCLUDE_DIRECTORIES, "cuda_runtime_api.h");
    return headers ? g_steal_pointer(&root) : ask_for_root(on_path);
}

/* NULL if there is none. An empty $CUDA_HOME says so too, as it does to make. */
static char *toolkit_root(void)
{
    const char *home = g_getenv("CUDA_HOME");
    if (home) {
        return *home ? g_strdup(home) : NULL;
    }
    char *on_path = find_root_on_path();
    return on_path ? on_path : g_strdup("/usr/local/cuda");
}

static char *find_in_toolkit(const char *directories, const char *file)
{
    g_autofree char *root = toolkit_root();
    return root ? find_under(root, directories, file) : NULL;
}

char *toolkit_include_directory(const char *header)
{
    return find_in_toolkit(INCLUDE_DIRECTORIES, header);
}

char *toolkit_library_directory(const char *library)
{
    return find_in_toolkit("{lib64,lib,targets/*/lib,lib/*-linux-gnu}", library);
}

GPtrArray *toolchain_command(Language language, GError **error)
{
    static const char *const variables[] = {"CC", "CXX", "NVCC"};
    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    const char *chosen = g_getenv(variables[language]);
    if (chosen && *chosen) {
        g_auto(GStrv) words = NULL;
        if (!g_shell_parse_argv(chosen, NULL, &words, error)) {
            return NULL;
        }
        for (char **word = words; *word; word++) {
            g_ptr_array_add(command, g_strdup(*word));
        }
    } else if (language == LANGUAGE_CUDA) {
        g_autofree char *bin = find_in_toolkit("bin", "nvcc");
        if (!bin) {
            return fail_null(error, ERROR_UNAVAILABLE,
                             "a .cu file needs the CUDA toolkit, and no nvcc was found: install "
                             "it, or set CUDA_HOME");
        }
        g_ptr_array_add(command, g_build_filename(bin, "nvcc", NULL));
    } else {
        g_ptr_array_add(command, g_strdup(language == LANGUAGE_C ? "cc" : "c++"));
    }
    return g_steal_pointer(&command);
}

char *toolchain_identity(Language language, GCancellable *cancellable, GError **error)
{
    g_autoptr(GPtrArray) command = toolchain_command(language, error);
    if (!command) {
        return NULL;
    }
    g_ptr_array_add(command, g_strdup("--version"));
    g_ptr_array_add(command, NULL);
    g_autoptr(GString) output =
        child_output((ChildSpec){.argv = (const char *const *)command->pdata}, cancellable, error);
    return output ? g_utf8_make_valid(output->str, -1) : NULL;
}

char *toolchain_version(const char *identity)
{
    const char *release = strstr(identity, "Cuda compilation tools");
    const char *line = release ? release : identity;
    return g_strndup(line, strcspn(line, "\n"));
}
