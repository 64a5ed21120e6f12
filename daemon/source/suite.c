#include "source/suite.h"

#include "base/files.h"
#include "source/git.h"

char **suite_list(void)
{
    g_autofree char *directory = installed_path("suite");
    char **names = list_directory(directory, NULL);
    return names ? names : g_new0(char *, 1);
}

char *suite_path(const char *name)
{
    g_auto(GStrv) names = suite_list();
    if (!g_strv_contains((const char *const *)names, name)) {
        return NULL;
    }
    g_autofree char *file = g_strdup_printf("suite/%s/%s.c", name, name);
    return installed_path(file);
}

char *suite_find(const char *benchmark, GError **error)
{
    if (g_path_is_absolute(benchmark)) {
        return g_file_test(benchmark, G_FILE_TEST_IS_REGULAR)
                   ? g_strdup(benchmark)
                   : fail_null(error, ERROR_INPUT, "there is no file %s", benchmark);
    }
    char *path = suite_path(benchmark);
    if (!path) {
        g_auto(GStrv) names = suite_list();
        g_autofree char *list = g_strjoinv(", ", names);
        fail(error, ERROR_INPUT,
             "%s is neither a file nor a bundled benchmark (%s); write a directory as ./%s",
             benchmark, list, benchmark);
    }
    return path;
}

char **benchmark_files_in(const char *directory, const char *commit, const char *name,
                          GError **error)
{
    static const char *const globs[] = {"*.c", "*.cc", "*.cpp", "*.cxx", "*.cu", "*.py", NULL};
    g_autofree char *pattern = g_strdup_printf(
        "^ *(WT_BENCHMARK *\\( *%s *\\)|@%s\\.reference[[:space:]]*(#|$))", name, name);
    return git_grep(directory, commit, globs, pattern, NULL, error);
}
