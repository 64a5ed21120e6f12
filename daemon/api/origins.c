#include "api/origins.h"

static bool is_ours(const Json *names, const char *name)
{
    JSON_EACH (ours, names) {
        if (g_ascii_strcasecmp(name, json_object_get_string(ours)) == 0) {
            return true;
        }
    }
    return false;
}

bool origins_allow_host(const Json *names, const char *host)
{
    g_autofree char *url = g_strconcat("http://", host, NULL);
    g_autofree char *name = NULL;
    return !host || (g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &name, NULL, NULL) &&
                     (g_hostname_is_ip_address(name) || is_ours(names, name)));
}

bool origins_allow_write(const Json *names, const char *host, const char *origin)
{
    if (!origin) {
        return true;
    }
    g_autofree char *name = NULL;
    const char *authority = strstr(origin, "://");
    return authority && g_uri_split_network(origin, G_URI_FLAGS_NONE, NULL, &name, NULL, NULL) &&
           (is_ours(names, name) ||
            (g_strcmp0(authority + strlen("://"), host) == 0 && origins_allow_host(names, host)));
}
