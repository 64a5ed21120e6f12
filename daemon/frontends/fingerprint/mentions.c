#include "frontends/fingerprint/mentions.h"

typedef struct {
    const char *start;
    const char *end;
    bool is_unquoted;
    MentionListener tell;
    void *listener;
    GString *mention;
} Scan;

static bool is_in_identifier(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

static bool is_in_name(char c)
{
    return is_in_identifier(c) || c == '.' || c == '+' || c == '-';
}

static void mention(const Scan *scan, const char *prefix, const char *start, const char *end,
                    const char *suffix)
{
    g_string_assign(scan->mention, prefix);
    g_string_append_len(scan->mention, start, end - start);
    scan->tell(scan->listener, g_string_append(scan->mention, suffix)->str);
}

static bool ends_path(const Scan *scan, const char *at)
{
    if (at == scan->end || !*at || *at == '"' || *at == '\'') {
        return true;
    }
    return scan->is_unquoted && *at != '/';
}

static void take_word(const Scan *scan, const char *start, const char *end)
{
    mention(scan, "", start, end, "");
    const bool is_whole = ends_path(scan, end);
    /* As in "docs/%s", where the rest is filled in. */
    if (is_whole || (*end == '/' && (end + 1 == scan->end || !is_in_name(end[1])))) {
        mention(scan, "", start, end, "/");
    }
    const char *dot = memrchr(start, '.', (size_t)(end - start));
    const bool is_filled_in = start > scan->start && strchr("%*$", start[-1]) && start[-1];
    if (is_whole && dot && (dot == start || is_filled_in)) {
        mention(scan, "*", dot, end, "");
    }
    for (const char *at = start; at < end; at++) {
        const char *first = at;
        while (at < end && is_in_identifier(*at)) {
            at++;
        }
        mention(scan, "", first, at, ".py");
    }
}

void mentions_find(const char *text, size_t size, bool is_unquoted, MentionListener tell,
                   void *listener)
{
    g_autoptr(GString) buffer = g_string_new(NULL);
    const Scan scan = {text, text + size, is_unquoted, tell, listener, buffer};
    for (size_t i = 0; i < size; i++) {
        const size_t first = i;
        while (i < size && is_in_name(text[i])) {
            i++;
        }
        if (i > first) {
            take_word(&scan, text + first, text + i);
        }
    }
}

GPtrArray *mentions_of(const char *name, bool is_directory)
{
    GPtrArray *mentions = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *base_name = g_path_get_basename(name);
    g_ptr_array_add(mentions, g_strconcat(base_name, is_directory ? "/" : "", NULL));
    const char *dot = is_directory ? NULL : strrchr(base_name, '.');
    if (dot) {
        g_ptr_array_add(mentions, g_strconcat("*", dot, NULL));
    }
    if (strcmp(base_name, "__init__.py") == 0) {
        g_autofree char *parent = g_path_get_dirname(name);
        g_autofree char *package = g_path_get_basename(parent);
        g_ptr_array_add(mentions, g_strconcat(package, ".py", NULL));
    }
    return mentions;
}
