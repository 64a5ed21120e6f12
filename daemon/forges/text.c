#include "forges/text.h"

/* Letters, digits and harmless signs, but no command, web address or ticket such as GH-7. */
#define PLAIN_WORD                                                                                 \
    "^(?!/|.*www\\.|.*\\b[a-z]+-\\d)"                                                              \
    "([\\p{L}\\p{N}.,;()+=|/'\"?…→×-]|(?<=[a-z0-9])_(?=[a-z0-9])|%(?![\\w\"])|:$)*$"

static bool is_plain(const char *word)
{
    static GRegex *pattern;
    if (g_once_init_enter(&pattern)) {
        g_once_init_leave(&pattern, g_regex_new(PLAIN_WORD, G_REGEX_CASELESS, 0, NULL));
    }
    return g_regex_match(pattern, word, 0, NULL);
}

/* At the start of a line, with words after it. */
static bool starts_list(const char *word)
{
    return g_regex_match_simple("^(-+|\\+|\\d+[.)])$", word, 0, 0);
}

/* Longer than any run of backticks in the text. */
static char *make_fence(const char *text, size_t shortest)
{
    size_t length = shortest;
    for (const char *run = text; (run = strchr(run, '`')); run += strspn(run, "`")) {
        length = MAX(length, strspn(run, "`") + 1);
    }
    return g_strnfill(length, '`');
}

/* Moves the words that were collected in `code` to `line`. */
static void flush_code(GString *line, GString *code)
{
    if (code->len > 0) {
        g_autofree char *fence = make_fence(g_strchomp(code->str), 1);
        const char *gap = strchr(code->str, '`') ? " " : "";
        g_string_append_printf(line, "%s%s%s%s%s ", fence, gap, code->str, gap, fence);
        g_string_truncate(code, 0);
    }
}

char *forge_quote(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (char *c = valid; *c; c++) {
        *c = g_ascii_iscntrl(*c) ? ' ' : *c;
    }
    g_auto(GStrv) words = g_strsplit(g_strstrip(valid), " ", -1);
    g_autoptr(GString) code = g_string_new(NULL);
    GString *line = g_string_new(NULL);
    for (char **word = words; *word; word++) {
        if (!is_plain(*word) || (word == words && word[1] && starts_list(*word))) {
            g_string_append_printf(code, "%s ", *word);
        } else if (**word) {
            flush_code(line, code);
            g_string_append_printf(line, "%s ", *word);
        }
    }
    flush_code(line, code);
    return g_strchomp(g_string_free(line, false));
}

/* The lines are indented, since GitLab's search for commands knows only the simplest fences. */
char *forge_quote_block(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *fence = make_fence(valid, strlen("```"));
    g_auto(GStrv) lines = g_strsplit_set(valid, "\r\n", -1);
    g_autofree char *indented = g_strjoinv("\n ", lines);
    return g_strdup_printf(" %s\n %s\n %s\n", fence, indented, fence);
}

char *forge_link(const char *label, const char *url)
{
    g_autofree char *escaped = url ? g_uri_escape_string(url, ":/?#[]@&=+,;%", false) : NULL;
    return url ? g_strdup_printf("[%s](%s)", label, escaped) : g_strdup(label);
}
