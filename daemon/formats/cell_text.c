#include "formats/cell_text.h"

enum { LONGEST_RESPELT = 1024 };

/* NULL if something in it is neither ASCII nor its full-width form. */
static char *narrow(const char *text)
{
    enum { FIRST_WIDE = 0xff01, LAST_WIDE = 0xff5e };
    g_autoptr(GString) ascii = g_string_new(NULL);
    for (; *text; text = g_utf8_next_char(text)) {
        const gunichar letter = g_utf8_get_char(text);
        const bool is_wide = letter >= FIRST_WIDE && letter <= LAST_WIDE;
        if (letter > 0x7f && !is_wide) {
            return NULL;
        }
        g_string_append_unichar(ascii, is_wide ? letter - FIRST_WIDE + '!' : letter);
    }
    return g_strdup(ascii->str);
}

char *cell_respell(const char *cell)
{
    if (g_str_is_ascii(cell) || strlen(cell) > LONGEST_RESPELT ||
        !g_utf8_validate(cell, -1, NULL)) {
        return g_strdup(cell);
    }
    g_autofree char *composed = g_utf8_normalize(cell, -1, G_NORMALIZE_DEFAULT_COMPOSE);
    g_autoptr(GString) text = g_string_new(composed);
    g_string_replace(text, "\u00a0", " ", 0);
    char *ascii = narrow(text->str);
    return ascii ? ascii : g_strdup(text->str);
}

bool cell_means_missing(const char *text)
{
    static const char *const words[] = {"",     "-",  "\u2013", "\u2014", "n/a",
                                        "#n/a", "na", "null",   "none"};

    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(text, words[i]) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_spacing(char letter)
{
    return letter == ' ' || letter == '_' || letter == '-';
}

bool headings_match(const char *a, size_t a_length, const char *b, size_t b_length)
{
    for (size_t i = 0, j = 0;; i++, j++) {
        while (i < a_length && is_spacing(a[i])) {
            i++;
        }
        while (j < b_length && is_spacing(b[j])) {
            j++;
        }
        if (i == a_length || j == b_length || g_ascii_tolower(a[i]) != g_ascii_tolower(b[j])) {
            return i == a_length && j == b_length;
        }
    }
}
