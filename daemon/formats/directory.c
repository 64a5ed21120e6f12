#include "formats/directory.h"

#include "base/files.h"
#include "formats/json_stream.h"

#include <sys/stat.h>

/* Criterion's results are at most in GROUP/FUNCTION/PARAMETER/new, here perhaps under criterion. */
enum { DEEPEST = 5, A_MINUTE = 60, A_DAY = 24 * 3600 };

/* A fault is found here, where the file still has its name. */
static bool check_json(GBytes *bytes, const char *path, GError **error)
{
    g_autoptr(GInputStream) input = g_memory_input_stream_new_from_bytes(bytes);
    g_autoptr(JsonStream) stream = json_stream_new(input);
    g_autoptr(Json) document = NULL;
    json_stream_find_start(stream);
    if (!json_stream_read(stream, &document, error)) {
        g_prefix_error(error, "%s: ", path);
        return false;
    }
    return true;
}

static bool append(const char *directory, const char *name, GOutputStream *output, GError **error)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autoptr(GBytes) bytes = read_file(path, error);
    if (!bytes || (g_str_has_suffix(name, ".json") && !check_json(bytes, path, error))) {
        return false;
    }
    gsize size;
    const void *data = g_bytes_get_data(bytes, &size);
    return g_output_stream_write_all(output, data, size, NULL, NULL, error) &&
           g_output_stream_write_all(output, "\n", 1, NULL, NULL, error);
}

/* asv. */

static bool append_machine(const char *directory, GOutputStream *output, GError **error)
{
    g_auto(GStrv) names = list_directory(directory, error);
    for (char **name = names; name && *name; name++) {
        if (g_str_has_suffix(*name, ".json") && **name != '.' &&
            !append(directory, *name, output, error)) {
            return false;
        }
    }
    return names != NULL;
}

static bool append_machines(const char *results, GOutputStream *output, GError **error)
{
    g_auto(GStrv) names =
        append(results, "benchmarks.json", output, error) ? list_directory(results, error) : NULL;
    for (char **name = names; name && *name; name++) {
        g_autofree char *machine = g_build_filename(results, *name, NULL);
        if (**name != '.' && g_file_test(machine, G_FILE_TEST_IS_DIR) &&
            !append_machine(machine, output, error)) {
            return false;
        }
    }
    return names != NULL;
}

/* Criterion. */

/* Beside "new" lie "base" and saved baselines, which are copies of earlier runs, and "change". */
static bool find_latest(const char *directory, int depth, GPtrArray *found, GError **error)
{
    if (path_exists(directory, "benchmark.json", NULL) || path_exists(directory, "raw.csv", NULL)) {
        if (depth == 0 || g_str_has_suffix(directory, "/new")) {
            g_ptr_array_add(found, g_strdup(directory));
        }
        return true;
    }
    g_auto(GStrv) names = list_directory(directory, error);
    for (char **name = names; name && *name && depth < DEEPEST; name++) {
        g_autofree char *inner = g_build_filename(directory, *name, NULL);
        if (g_file_test(inner, G_FILE_TEST_IS_DIR) && !g_file_test(inner, G_FILE_TEST_IS_SYMLINK) &&
            !find_latest(inner, depth + 1, found, error)) {
            return false;
        }
    }
    return names != NULL;
}

/* 0 if there is no such file. */
static time_t time_written(const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    struct stat status;
    return stat(path, &status) == 0 ? status.st_mtime : 0;
}

static time_t time_run(const char *directory)
{
    return MAX(time_written(directory, "benchmark.json"), time_written(directory, "raw.csv"));
}

/* A release that writes no raw.csv leaves that of an earlier one in place. */
static bool has_raw_csv(const char *directory)
{
    return path_exists(directory, "raw.csv", NULL) &&
           time_written(directory, "raw.csv") > time_run(directory) - A_MINUTE;
}

/* The oldest releases write their samples as two bare lists. */
static bool has_samples(const char *directory)
{
    g_autofree char *path = g_build_filename(directory, "sample.json", NULL);
    g_autoptr(GBytes) bytes = read_file(path, NULL);
    gsize size = 0;
    const char *text = bytes ? g_bytes_get_data(bytes, &size) : NULL;
    return text && (size == 0 || *text != '[');
}

/* Criterion keeps the result of a benchmark that no longer runs, which is not this commit's. */
static void remove_stale(GPtrArray *found)
{
    time_t newest = 0;
    EACH (const char, directory, found) {
        newest = MAX(newest, time_run(directory));
    }
    for (guint i = found->len; i-- > 0;) {
        if (time_run(found->pdata[i]) < newest - A_DAY) {
            say("left out %s, which is over a day older than the newest result",
                (char *)found->pdata[i]);
            g_ptr_array_remove_index(found, i);
        }
    }
}

static bool append_json(const char *directory, GOutputStream *output, GError **error)
{
    return append(directory, "benchmark.json", output, error) &&
           append(directory, has_samples(directory) ? "sample.json" : "estimates.json", output,
                  error);
}

/* Only raw.csv states the unit. */
static bool append_latest(const GPtrArray *found, GOutputStream *output, GError **error)
{
    bool are_csv = true;
    EACH (const char, directory, found) {
        are_csv = are_csv && has_raw_csv(directory);
    }
    EACH (const char, directory, found) {
        if (are_csv ? !append(directory, "raw.csv", output, error)
                    : !append_json(directory, output, error)) {
            return false;
        }
    }
    return true;
}

bool directory_join(const char *path, GOutputStream *output, GError **error)
{
    for (const char *const *place = WORDS("", "results", ".asv/results"); *place; place++) {
        g_autofree char *results = g_build_filename(path, *place, NULL);
        if (path_exists(results, "benchmarks.json", NULL)) {
            return append_machines(results, output, error);
        }
    }
    if (path_exists(path, "machine.json", NULL)) {
        return append(path, "../benchmarks.json", output, error) &&
               append_machine(path, output, error);
    }
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    if (!find_latest(path, 0, found, error)) {
        return false;
    }
    if (found->len == 0) {
        return fail(error, ERROR_INPUT,
                    "%s is a directory, but has neither asv's benchmarks.json nor Criterion's "
                    "new/benchmark.json; name its files instead",
                    path);
    }
    remove_stale(found);
    return append_latest(found, output, error);
}
