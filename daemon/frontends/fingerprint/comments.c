#include "frontends/fingerprint/comments.h"

enum { MAX_RAW_DELIMITER = 16 };

/* Copies or skips the token at `at`, and answers what follows; or NULL in doubt. */
typedef const char *(*TakeToken)(const char *at, GString *kept);

static GBytes *strip(GBytes *source, TakeToken take)
{
    gsize size;
    const char *bytes = g_bytes_get_data(source, &size);
    g_autofree char *text = g_strndup(size ? bytes : "", size);
    g_autoptr(GString) kept = g_string_sized_new(size);
    const char *at = strlen(text) == size ? text : NULL;
    for (const char *c = text; (c = strchr(c, '\r')); c++) {
        /* On its own, it ends a line for some readers. */
        if (c[1] != '\n') {
            at = NULL;
        }
    }
    while (at && *at) {
        at = take(at, kept);
    }
    return at ? g_string_free_to_bytes(g_steal_pointer(&kept)) : g_bytes_ref(source);
}

static const char *keep(const char *at, const char *end, GString *kept)
{
    if (end) {
        g_string_append_len(kept, at, end - at);
    }
    return end;
}

static char last_of(const GString *kept)
{
    return kept->len ? kept->str[kept->len - 1] : '\n';
}

static const char *current_line(const GString *kept)
{
    const char *end = memrchr(kept->str, '\n', kept->len);
    return end ? end + 1 : kept->str;
}

static const char *end_line(const char *at, GString *kept)
{
    while (last_of(kept) == ' ' || last_of(kept) == '\t' || last_of(kept) == '\r') {
        g_string_truncate(kept, kept->len - 1);
    }
    /* A blank line ends a line that was continued. */
    const bool is_continued = kept->len >= 2 && strcmp(kept->str + kept->len - 2, "\\\n") == 0;
    if (last_of(kept) != '\n' || is_continued) {
        g_string_append_c(kept, '\n');
    }
    return at + 1;
}

/* Past the string that `at` opens with that many quotes. One quote must close on its line. */
static const char *skip_string(const char *at, size_t quotes)
{
    for (const char *c = at + quotes; *c && (*c != '\n' || quotes > 1); c++) {
        if (*c == '\\' && c[1]) {
            c += c[1] == '\r' ? 2 : 1;
        } else if (strncmp(c, at, quotes) == 0) {
            return c + quotes;
        }
    }
    return NULL;
}

static const char *skip_raw_string(const char *quote)
{
    const char *open = memchr(quote, '(', strnlen(quote, MAX_RAW_DELIMITER + 2));
    g_autofree char *close =
        open ? g_strdup_printf(")%.*s\"", (int)(open - quote - 1), quote + 1) : NULL;
    const char *end = close ? strstr(open, close) : NULL;
    return end ? end + strlen(close) : NULL;
}

/* A name, a number such as 1'000, or a raw string. */
static const char *skip_c_word(const char *at)
{
    const char *end = at;
    while (g_ascii_isalnum(*end) || *end == '_' ||
           (*end == '\'' && g_ascii_isdigit(*at) && g_ascii_isalnum(end[1]))) {
        end++;
    }
    g_autofree char *prefix = *end == '"' ? g_strndup(at, (gsize)(end - at)) : NULL;
    return prefix && g_strv_contains(WORDS("R", "LR", "uR", "UR", "u8R"), prefix)
               ? skip_raw_string(end)
               : end;
}

static const char *skip_c_comment(const char *at)
{
    const char *end = at[1] == '*' ? strstr(at + 2, "*/") : strchrnul(at, '\n');
    /* A backslash at the end of a line joins it to the next before comments are found. */
    for (const char *c = at; end && (c = memchr(c, '\\', (size_t)(end - c))); c++) {
        if (c[1 + strspn(c + 1, " \t\r")] == '\n' && (at[1] == '/' || c[-1] == '*')) {
            return NULL;
        }
    }
    return end && at[1] == '*' ? end + 2 : end;
}

static const char *take_c(const char *at, GString *kept)
{
    const bool is_comment = at[0] == '/' && (at[1] == '/' || at[1] == '*');
    if (is_comment && at[1] == '/' && *current_line(kept) == '#' &&
        strchr(current_line(kept), '<') && last_of(kept) != ' ') {
        return NULL; /* #include <a//b.h> */
    }
    if (is_comment || *at == ' ' || *at == '\t') {
        const bool is_continued = kept->len >= 2 && kept->str[kept->len - 2] == '\\';
        if (last_of(kept) != ' ' && (last_of(kept) != '\n' || is_continued)) {
            g_string_append_c(kept, ' ');
        }
        return is_comment ? skip_c_comment(at) : at + 1;
    }
    if (*at == '\n') {
        return end_line(at, kept);
    }
    if (*at == '"' || *at == '\'') {
        return keep(at, skip_string(at, 1), kept);
    }
    return keep(at, g_ascii_isalnum(*at) || *at == '_' ? skip_c_word(at) : at + 1, kept);
}

GBytes *comments_strip_c(GBytes *source)
{
    return strip(source, take_c);
}

static const char *take_python_comment(const char *at, GString *kept)
{
    const char *end = strchrnul(at, '\n');
    g_autofree char *comment = g_strndup(at, (gsize)(end - at));
    if (g_str_has_prefix(comment, "# ///")) { /* a script's dependencies follow */
        return NULL;
    }
    const bool is_directive = comment[1] == '!' || strstr(comment, "coding") ||
                              strstr(comment, "cython:") || strstr(comment, "distutils:");
    /* Since Python 3.12, a quote need not end a string: f"{table["#"]}". */
    const bool may_be_string = strpbrk(comment, "\"'") && strchr(current_line(kept), '{');
    return is_directive || may_be_string ? keep(at, end, kept) : end;
}

static const char *take_python(const char *at, GString *kept)
{
    if (*at == '#') {
        return take_python_comment(at, kept);
    }
    if (*at == '\n') {
        return end_line(at, kept);
    }
    if (*at != '"' && *at != '\'') {
        return keep(at, at + 1, kept);
    }
    return keep(at, skip_string(at, at[1] == *at && at[2] == *at ? 3 : 1), kept);
}

GBytes *comments_strip_python(GBytes *source)
{
    return strip(source, take_python);
}
