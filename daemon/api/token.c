#include "api/token.h"

#include <errno.h>
#include <sys/random.h>

static char *token_path(const char *data_directory)
{
    return g_build_filename(data_directory, "admin.token", NULL);
}

char *token_read(const char *data_directory, GError **error)
{
    g_autofree char *path = token_path(data_directory);
    g_autofree char *token = NULL;
    if (!g_file_get_contents(path, &token, NULL, error)) {
        return NULL;
    }
    if (!*g_strstrip(token)) {
        return fail_null(error, ERROR_FAILED, "%s is empty; delete it to have a new one made",
                         path);
    }
    return g_steal_pointer(&token);
}

char *token_ensure(const char *data_directory, GError **error)
{
    g_autofree char *path = token_path(data_directory);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        guchar secret[32];
        if (getrandom(secret, sizeof secret, 0) != sizeof secret) {
            return fail_null(error, ERROR_FAILED, "cannot make a token: %s", g_strerror(errno));
        }
        g_autofree char *token =
            g_compute_checksum_for_data(G_CHECKSUM_SHA256, secret, sizeof secret);
        g_autofree char *line = g_strconcat(token, "\n", NULL);
        if (!g_file_set_contents_full(path, line, -1,
                                      G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                      0600, error)) {
            return NULL;
        }
    }
    return token_read(data_directory, error);
}

bool token_authorizes(const char *token, const char *header)
{
    static const char scheme[] = "Bearer ";
    if (!header || g_ascii_strncasecmp(header, scheme, strlen(scheme)) != 0) {
        return false;
    }
    /* Comparing hashes, the time taken says nothing about the token. */
    g_autofree char *offered = g_strstrip(g_strdup(header + strlen(scheme)));
    g_autofree char *offered_hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, offered, -1);
    g_autofree char *token_hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, token, -1);
    return strcmp(offered_hash, token_hash) == 0;
}
