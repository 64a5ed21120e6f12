#include "frontends/command/shared_data.h"

#include "base/files.h"
#include "host/reach.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_HASHED_FILE = 64 << 20 };

bool shared_data_link(const Program *program, GError **error)
{
    JSON_EACH (shared, program_is_copy(program) ? json_get(program->command, "shared") : NULL) {
        const char *name = json_object_get_string(shared);
        g_autofree char *target = g_build_filename(program->origin, name, NULL);
        g_autofree char *link = g_build_filename(program->directory, name, NULL);
        g_autofree char *parent = g_path_get_dirname(link);
        if (g_path_is_absolute(name) || g_file_test(link, G_FILE_TEST_EXISTS)) {
            continue;
        }
        if (!reach_check(parent, ACCESS_WRITE, error) || !make_directory(parent, error)) {
            return false;
        }
        if (symlink(target, link) != 0 && errno != EEXIST) {
            return fail(error, ERROR_FAILED, "cannot link %s: %s", link, g_strerror(errno));
        }
    }
    return true;
}

/* A large file is known by its size and time: hashing a data set would outlast the benchmark. */
static bool fingerprint(GChecksum *checksum, const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        return fail(error, ERROR_INPUT, "the shared data %s cannot be read: %s", path,
                    g_strerror(errno));
    }
    if (!S_ISDIR(status.st_mode)) {
        const bool is_small = S_ISREG(status.st_mode) && status.st_size <= MAX_HASHED_FILE;
        g_autofree char *mark = is_small ? reach_hash(path, error)
                                         : g_strdup_printf("%jd %jd", (intmax_t)status.st_size,
                                                           (intmax_t)status.st_mtime);
        checksum_add(checksum, mark);
        return mark != NULL;
    }
    g_auto(GStrv) names = list_directory(path, error);
    for (char **name = names; name && *name; name++) {
        g_autofree char *inner = g_build_filename(path, *name, NULL);
        checksum_add(checksum, *name);
        if (!fingerprint(checksum, inner, error)) {
            return false;
        }
    }
    return names != NULL;
}

char *shared_data_fingerprint(const Program *program, GError **error)
{
    const Json *list = json_get(program->command, "shared");
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    JSON_EACH (shared, list) {
        g_autofree char *path =
            g_canonicalize_filename(json_object_get_string(shared), program->directory);
        if (!fingerprint(checksum, path, error)) {
            return NULL;
        }
    }
    return g_strdup(json_length(list) ? g_checksum_get_string(checksum) : "");
}
