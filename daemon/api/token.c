#include "api/token.h"

#include "store/site.h"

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

const char *const role_names[ROLES] = {"none", "read", "submit", "run", "admin"};

char *token_new(GError **error)
{
    guchar secret[32];
    return getrandom(secret, sizeof secret, 0) == sizeof secret
               ? g_compute_checksum_for_data(G_CHECKSUM_SHA256, secret, sizeof secret)
               : fail_null(error, ERROR_FAILED, "cannot make a token: %s", g_strerror(errno));
}

char *token_hash(const char *token)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, token, -1);
}

/* Linked into place, so that of two processes that start at once both end up with the first's. */
static bool write_new_token(const char *path, GError **error)
{
    g_autofree char *token = token_new(error);
    if (!token) {
        return false;
    }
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
        tokens->hashes[role] = token_hash(token);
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

static char *hash_of_offer(const char *header)
{
    static const char scheme[] = "Bearer ";
    const bool is_bearer = header && g_ascii_strncasecmp(header, scheme, strlen(scheme)) == 0;
    g_autofree char *offered = g_strstrip(g_strdup(is_bearer ? header + strlen(scheme) : ""));
    return token_hash(offered);
}

Role tokens_role(const Tokens *tokens, const char *header)
{
    g_autofree char *hash = hash_of_offer(header);
    Role role = ROLE_ADMIN;
    while (role > ROLE_NONE && g_strcmp0(hash, tokens->hashes[role]) != 0) {
        role--;
    }
    return role;
}

Role token_role_in_store(Store *store, const char *header)
{
    g_autofree char *hash = hash_of_offer(header);
    g_autoptr(Json) found = store_list_tokens(store, hash, NULL);
    Role role = ROLE_ADMIN;
    while (role > ROLE_NONE && !json_text_is(json_at(found, 0), "role", role_names[role])) {
        role--;
    }
    return role;
}

char *token_name_in_store(Store *store, const char *header)
{
    g_autofree char *hash = hash_of_offer(header);
    g_autoptr(Json) found = store_list_tokens(store, hash, NULL);
    return g_strdup(json_text(json_at(found, 0), "name"));
}
