#include "data/backup.h"

#include "base/files.h"
#include "data/rehoming.h"
#include "host/child.h"
#include "store/site.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define DATABASE "warptrend.db"
static const double most_seconds = 24 * 3600;

/* tar exits with 1 if a file changed while it was read, as a build that is under way does. */
static bool tar(const char *const *argv, ErrorCode code, GError **error)
{
    g_autoptr(Child) child =
        child_run(&(ChildSpec){.argv = argv, .keeps_user = true}, most_seconds, NULL, error);
    g_autofree char *log = child ? child_take_log(child) : NULL;
    return child && (child_exit_code(child) == 0 || child_exit_code(child) == 1 ||
                     fail(error, code, "%s", log));
}

static void add_members(GStrvBuilder *words, const char *root)
{
    g_autoptr(GString) pattern = g_string_new(NULL);
    for (const char *c = root; *c; c++) {
        g_string_append_printf(pattern, strchr("*?[]{},\\", *c) ? "\\%c" : "%c", *c);
    }
    g_string_append(pattern, "/{checkpoints,traces,watches/*/*/objects.git}");
    glob_t found = {0};
    if (*root && glob(pattern->str, GLOB_BRACE, NULL, &found) == 0) {
        g_strv_builder_add_many(words, "-C", root, NULL);
        for (size_t i = 0; i < found.gl_pathc; i++) {
            g_strv_builder_add(words, found.gl_pathv[i] + strlen(root) + 1);
        }
    }
    globfree(&found);
}

static bool move(const char *from, const char *to, GError **error)
{
    const int fd = open(from, O_RDONLY | O_CLOEXEC);
    const bool is_moved =
        (fd >= 0 && fchmod(fd, 0600) == 0 && fsync(fd) == 0 && rename(from, to) == 0) ||
        fail(error, ERROR_FAILED, "cannot write %s: %s", to, g_strerror(errno));
    if (fd >= 0) {
        close(fd);
    }
    return is_moved;
}

static bool stamp(const char *scratch, GError **error)
{
    g_autoptr(Store) copy = store_open(scratch, error);
    return copy && rehoming_note_machine(copy, error);
}

/* The database goes first, so that the files are at least those that it names. */
static bool write_through(Store *store, const char *data_directory, const char *scratch,
                          const char *path, GError **error)
{
    g_autofree char *copy = g_build_filename(scratch, DATABASE, NULL);
    g_autofree char *archive = g_build_filename(scratch, "backup.tar", NULL);
    g_autofree char *files = store_get_fact(store, "files", error);
    if (!files || !store_copy(store, copy, error) || !stamp(scratch, error)) {
        return false;
    }
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "tar", "--create", "--file", archive, "-C", scratch, DATABASE,
                            NULL);
    add_members(words, data_directory);
    add_members(words, files);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    return tar((const char *const *)argv, ERROR_FAILED, error) && move(archive, path, error);
}

bool backup_write(Store *store, const char *data_directory, const char *path, GError **error)
{
    g_autofree char *canonical = g_canonicalize_filename(path, "/");
    g_autofree char *parent = g_path_get_dirname(canonical);
    if (!g_path_is_absolute(path) || strcmp(parent, data_directory) == 0 ||
        (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))) {
        return fail(error, ERROR_INPUT,
                    "a backup needs the absolute path of a file outside the data directory");
    }
    g_autofree char *scratch = make_unique_directory(parent, error);
    const bool is_written =
        scratch && write_through(store, data_directory, scratch, canonical, error);
    if (scratch) {
        remove_tree(scratch);
    }
    return is_written;
}

/* The database comes last, so that a restore that failed can be tried again. */
static bool restore_through(const char *path, const char *scratch, const char *database,
                            const char *files, GError **error)
{
    g_autofree char *copy = g_build_filename(scratch, DATABASE, NULL);
    const char *const first[] = {"tar", "--extract", "--file", path, "-C", scratch, DATABASE, NULL};
    const char *const rest[] = {"tar", "--extract",  "--file",    path,     "-C",
                                files, "--anchored", "--exclude", DATABASE, NULL};
    if (!tar(first, ERROR_INPUT, error)) {
        g_prefix_error(error, "%s is not a whole backup: ", path);
        return false;
    }
    g_autoptr(Store) store = store_open(scratch, error);
    if (!store || !store_check_integrity(store, error) ||
        !store_set_fact(store, "files", path_is_under(database, files) ? "" : files, error) ||
        !make_directory(files, error) || !tar(rest, ERROR_INPUT, error) ||
        !rehoming_adapt(store, files, error)) {
        return false;
    }
    g_clear_pointer(&store, store_close);
    return move(copy, database, error);
}

bool backup_restore(const char *path, const char *data_directory, const char *files, GError **error)
{
    g_autofree char *database = g_build_filename(data_directory, DATABASE, NULL);
    g_autofree char *log = g_strconcat(database, "-wal", NULL);
    if (g_file_test(database, G_FILE_TEST_EXISTS) || g_file_test(log, G_FILE_TEST_EXISTS)) {
        return fail(error, ERROR_INPUT,
                    "%s has a database: move it away, or name another with --data", data_directory);
    }
    g_autofree char *scratch = make_unique_directory(data_directory, error);
    const bool is_restored = scratch && restore_through(path, scratch, database, files, error);
    if (scratch) {
        remove_tree(scratch);
    }
    return is_restored;
}
