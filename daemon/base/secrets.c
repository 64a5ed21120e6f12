#include "base/secrets.h"

#define SECRET_PREFIX "WARPTREND_SECRET_"

static char *one_line(const char *text, size_t size, const char *source, GError **error)
{
    if (!g_utf8_validate_len(text, size, NULL)) {
        return fail_null(error, ERROR_INPUT, "%s is not UTF-8 text", source);
    }
    g_autofree char *secret = g_strstrip(g_strdup(text + bom_length(text, size)));
    if (!*secret || strpbrk(secret, "\r\n")) {
        return fail_null(error, ERROR_INPUT, "%s must hold one line, the secret", source);
    }
    return g_steal_pointer(&secret);
}

/* A secret may have been put where its file's name belongs, so the name is not repeated. */
char *secret_from_file(const char *path, GError **error)
{
    g_autofree char *text = NULL;
    gsize size = 0;
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        return fail_null(error, ERROR_INPUT, "there is no such file");
    }
    return g_file_get_contents(path, &text, &size, NULL)
               ? one_line(text, size, "the file", error)
               : fail_null(error, ERROR_INPUT, "cannot read %s", path);
}

char *secret_from_variable(const char *name, GError **error)
{
    if (!g_str_has_prefix(name, SECRET_PREFIX)) {
        return fail_null(error, ERROR_INPUT,
                         "the variable's name must start with " SECRET_PREFIX
                         ", which hides it from builds and benchmarks");
    }
    const char *text = g_getenv(name);
    return text ? one_line(text, strlen(text), name, error)
                : fail_null(error, ERROR_INPUT, "%s is not set", name);
}

bool secret_is_in(const char *text, const char *secret)
{
    enum { SHORTEST_TELLING = 8 };
    return strlen(secret) < SHORTEST_TELLING ? strcmp(text, secret) == 0
                                             : strstr(text, secret) != NULL;
}

static GSList *hidden; /* only ever grows at its head, so jobs read it with no lock */

void secret_hide(const char *secret)
{
    if (secret && *secret) {
        g_atomic_pointer_set(&hidden, g_slist_prepend(hidden, (void *)secret));
    }
}

static bool holds_hidden(const char *variable)
{
    const char *equals = strchr(variable, '=');
    for (const GSList *link = g_atomic_pointer_get(&hidden); equals && link; link = link->next) {
        if (secret_is_in(equals + 1, link->data)) {
            return true;
        }
    }
    return false;
}

char **environment_without_secrets(void)
{
    g_auto(GStrv) ours = g_get_environ();
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **variable = ours; *variable; variable++) {
        if (!g_str_has_prefix(*variable, SECRET_PREFIX) &&
            !g_str_has_prefix(*variable, "WARPTREND_TOKEN=") && !holds_hidden(*variable)) {
            g_strv_builder_add(kept, *variable);
        }
    }
    return g_strv_builder_end(kept);
}
