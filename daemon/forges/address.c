#include "forges/address.h"

#include "net/transfer.h"

typedef struct {
    const char *name;
    const ForgeType *type;
    const char *public_host;
    const char *public_api;
} Row;

static const Row rows[] = {
    {"github", &github_forge, "github.com", "https://api.github.com"},
    {"gitlab", &gitlab_forge, "gitlab.com", "https://gitlab.com/api/v4"},
    {"gitea", &gitea_forge, "gitea.com", "https://gitea.com/api/v1"},
    {"forgejo", &gitea_forge, "codeberg.org", "https://codeberg.org/api/v1"},
};

/* NULL for a path. "git@host:owner/name" is git's short form of an ssh:// URL. */
static GUri *parse_clone_url(const char *url)
{
    if (!url) {
        return NULL;
    }
    const size_t host_end = strcspn(url, ":/");
    const bool is_short = !strstr(url, "://") && url[host_end] == ':';
    g_autofree char *whole =
        is_short ? g_strdup_printf("ssh://%.*s/%s", (int)host_end, url, url + host_end + 1)
                 : g_strdup(url);
    g_autoptr(GUri) uri = g_uri_parse(whole, G_URI_FLAGS_NONE, NULL);
    return uri && g_uri_get_host(uri) && *g_uri_get_host(uri) ? g_steal_pointer(&uri) : NULL;
}

static bool has_scheme(GUri *clone, const char *scheme)
{
    return clone && strcmp(g_uri_get_scheme(clone), scheme) == 0;
}

static bool is_public(const Row *row, GUri *clone)
{
    return clone && g_ascii_strcasecmp(g_uri_get_host(clone), row->public_host) == 0;
}

static const Row *find_row(const char *name, GUri *clone, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (name ? g_ascii_strcasecmp(name, rows[i].name) == 0 : is_public(&rows[i], clone)) {
            return &rows[i];
        }
    }
    return fail_null(error, ERROR_INPUT, "%s be one of: " FORGE_TYPES,
                     name
                         ? "`forge` must"
                         : "the URL does not show which forge this is, so give `forge`, which may");
}

/* Without the slashes around it, and without ".git". */
static char *trim_path(const char *path)
{
    char *trimmed = g_strdup(path + strspn(path, "/"));
    while (g_str_has_suffix(trimmed, "/")) {
        trimmed[strlen(trimmed) - 1] = '\0';
    }
    if (g_str_has_suffix(trimmed, ".git")) {
        trimmed[strlen(trimmed) - strlen(".git")] = '\0';
    }
    return trimmed;
}

/* How much of a clone URL's path is the directory that the forge is served under. */
static size_t measure_root(const ForgeType *type, const char *path, const char *api_url)
{
    if (!type->has_subgroups) {
        const char *name = strrchr(path, '/');
        const char *owner = name ? g_strrstr_len(path, name - path, "/") : NULL;
        return owner ? (size_t)(owner - path) + 1 : 0;
    }
    g_autofree char *api_path = NULL;
    if (!api_url || !g_uri_split(api_url, G_URI_FLAGS_NONE, NULL, NULL, NULL, NULL, &api_path, NULL,
                                 NULL, NULL)) {
        return 0;
    }
    const char *end = g_strrstr(api_path, type->api_path);
    const size_t length = end ? (size_t)(end - api_path) : 0;
    return length > 0 && strncmp(path, api_path + 1, length) == 0 ? length : 0;
}

static bool is_loopback(const char *host)
{
    g_autoptr(GInetAddress) address = g_inet_address_new_from_string(host);
    return address ? g_inet_address_get_is_loopback(address) : strcmp(host, "localhost") == 0;
}

/* An SSH host may be an alias or another machine, and plain HTTP would show the token to all. */
static char *derive_api_url(const Row *row, GUri *clone, const char *root, GError **error)
{
    if (is_public(row, clone)) {
        return g_strdup(row->public_api);
    }
    if (!has_scheme(clone, "https") &&
        !(has_scheme(clone, "http") && is_loopback(g_uri_get_host(clone)))) {
        return fail_null(error, ERROR_INPUT,
                         "only an https:// repository shows where its API is; give api_url, such "
                         "as https://git.example.org%s",
                         row->type->api_path);
    }
    g_autofree char *path = g_build_path("/", "/", root, row->type->api_path, NULL);
    return g_uri_join(G_URI_FLAGS_NONE, g_uri_get_scheme(clone), NULL, g_uri_get_host(clone),
                      g_uri_get_port(clone), path, NULL, NULL);
}

static bool check_address(const ForgeAddress *address, GError **error)
{
    if (!url_check(address->api_url, "http,https", error)) {
        g_prefix_error(error, "api_url: ");
        return false;
    }
    if (strpbrk(address->api_url, "@?#")) {
        return fail(error, ERROR_INPUT, "api_url must hold no login and no query");
    }
    if (address->type->has_subgroups &&
        g_regex_match_simple("^\\d+\\z", address->repository, 0, 0)) {
        return true; /* GitLab takes a project's id for its name */
    }
    g_autofree char *pattern = g_strdup_printf("^((?!\\.\\.?(/|$))[\\w.-]+(/(?!$)|$)){2,%s}\\z",
                                               address->type->has_subgroups ? "" : "2");
    return (strchr(address->repository, '/') &&
            g_regex_match_simple(pattern, address->repository, 0, 0)) ||
           fail(error, ERROR_INPUT, "the repository's name on the forge must be like owner/name");
}

bool forge_address_find(const ForgeSettings *settings, ForgeAddress *address, GError **error)
{
    g_autoptr(GUri) clone = parse_clone_url(settings->clone_url);
    const Row *row = find_row(settings->type, clone, error);
    if (!row) {
        return false;
    }
    g_autofree char *path = trim_path(clone ? g_uri_get_path(clone) : "");
    const bool is_web = has_scheme(clone, "https") || has_scheme(clone, "http");
    const size_t root_length = is_web ? measure_root(row->type, path, settings->api_url) : 0;
    g_autofree char *root = g_strndup(path, root_length);
    *address = (ForgeAddress){
        .type = row->type,
        .api_url = settings->api_url ? trim_path(settings->api_url)
                                     : derive_api_url(row, clone, root, error),
        .repository = trim_path(settings->repository ? settings->repository : path + root_length),
    };
    return address->api_url && check_address(address, error);
}

void forge_address_clear(ForgeAddress *address)
{
    g_free(address->api_url);
    g_free(address->repository);
}
