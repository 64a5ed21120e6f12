#include "source/source.h"

#include "base/files.h"
#include "host/toolchain.h"
#include "source/git.h"
#include "source/snapshot.h"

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

static char *path_on_host(const char *benchmark, GError **error)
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
        fail(error, ERROR_INPUT, "%s is neither a file nor a bundled benchmark (%s)", benchmark,
             list);
    }
    return path;
}

char *source_accept(const Json *request, GError **error)
{
    const char *benchmark = json_text(request, "benchmark");
    const Json *snapshot = json_get(request, "source");
    const char *uploaded = json_text(snapshot, "main");
    if (!benchmark == !uploaded || (benchmark && snapshot)) {
        return fail_null(error, ERROR_INPUT, "give either benchmark, or source with its main file");
    }
    if (snapshot && !snapshot_check(snapshot, error)) {
        return NULL;
    }
    g_autofree char *path = benchmark ? path_on_host(benchmark, error) : g_strdup(uploaded);
    Language language;
    if (!path || !language_of(path, &language, error)) {
        return NULL;
    }
    *strrchr(path, '.') = '\0';
    return g_path_get_basename(path);
}

char *source_open(Job *job, const Json *request, GError **error)
{
    const Json *snapshot = json_get(request, "source");
    if (!snapshot) {
        return path_on_host(json_text(request, "benchmark"), error);
    }
    g_autofree char *directory = make_unique_directory(job->work_directory, error);
    return directory && snapshot_write(snapshot, directory, error)
               ? g_build_filename(directory, json_text(snapshot, "main"), NULL)
               : NULL;
}

Json *source_revision(const Json *request)
{
    const char *benchmark = json_text(request, "benchmark");
    g_autoptr(Revision) described =
        benchmark && g_path_is_absolute(benchmark) ? git_describe(benchmark, NULL, NULL) : NULL;
    Json *revision = revision_to_json(described);
    json_merge(revision, json_get(request, "revision"));
    return revision;
}
