#include "api/token.h"

#include <errno.h>
#include <sys/random.h>
#include <unistd.h>

/* Comparing hashes, the time taken says nothing about a token. */
struct Tokens {
    char *hashes[ROLES];
};

static char *token_path(const char *data_directory, Role role)
{
    return g_build_filename(data_directory, role == ROLE_ADMIN ? "admin.token" : "run.token", NULL);
}

char *token_read(const char *data_directory, Role role, GError **error)
{
    g_autofree char *path = token_path(data_directory, role);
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

/* Linked into place, so that of two processes that start at once both end up with the first's. */
static bool write_new_token(const char *path, GError **error)
{
    guchar secret[32];
    if (getrandom(secret, sizeof secret, 0) != sizeof secret) {
        return fail(error, ERROR_FAILED, "cannot make a token: %s", g_strerror(errno));
    }
    g_autofree char *token = g_compute_checksum_for_data(G_CHECKSUM_SHA256, secret, sizeof secret);
    g_autofree char *line = g_strconcat(token, "\n", NULL);
    g_autofree char *draft = g_strdup_printf("%s.%d", path, getpid());
    const GFileSetContentsFlags flags =
        G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE;
    const bool written =
        g_file_set_contents_full(draft, line, -1, flags, 0600, error) &&
        (link(draft, path) == 0 || errno == EEXIST ||
         fail(error, ERROR_FAILED, "cannot write %s: %s", path, g_strerror(errno)));
    unlink(draft);
    return written;
}

Tokens *tokens_load(const char *data_directory, GError **error)
{
    g_autoptr(Tokens) tokens = g_new0(Tokens, 1);
    for (Role role = ROLE_RUN; role < ROLES; role++) {
        g_autofree char *path = token_path(data_directory, role);
        g_autofree char *token =
            g_file_test(path, G_FILE_TEST_EXISTS) || write_new_token(path, error)
                ? token_read(data_directory, role, error)
                : NULL;
        if (!token) {
            return NULL;
        }
        tokens->hashes[role] = g_compute_checksum_for_string(G_CHECKSUM_SHA256, token, -1);
    }
    return g_steal_pointer(&tokens);
}

void tokens_free(Tokens *tokens)
{
    for (Role role = ROLE_RUN; role < ROLES; role++) {
        g_free(tokens->hashes[role]);
    }
    g_free(tokens);
}

Role tokens_role(const Tokens *tokens, const char *header)
{
    static const char scheme[] = "Bearer ";
    if (!header || g_ascii_strncasecmp(header, scheme, strlen(scheme)) != 0) {
        return ROLE_NONE;
    }
    g_autofree char *offered = g_strstrip(g_strdup(header + strlen(scheme)));
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, offered, -1);
    Role role = ROLE_ADMIN;
    while (role > ROLE_NONE && strcmp(hash, tokens->hashes[role]) != 0) {
        role--;
    }
    return role;
}
