#include "model/spelling.h"

static const char digits[] = "0123456789";

/* Spreadsheets and web pages pad with no-break spaces. */
static size_t blank_length(const char *text)
{
    const bool is_no_break = text[0] == '\xc2' && text[1] == '\xa0';
    return is_no_break ? 2 : g_ascii_isspace(*text);
}

char *name_trim(char *name)
{
    const char *start = name;
    while (blank_length(start)) {
        start += blank_length(start);
    }
    size_t length = strlen(start);
    while (length > 0 && (blank_length(start + length - 1) == 1 ||
                          (length > 1 && blank_length(start + length - 2) == 2))) {
        length -= g_ascii_isspace(start[length - 1]) ? 1 : 2;
    }
    if (start != name) {
        memmove(name, start, length);
    }
    name[length] = '\0';
    return name;
}

char *branch_respell(char *branch)
{
    static const char *const prefixes[] = {"refs/heads/", "refs/remotes/origin/"};
    name_trim(branch);
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (g_str_has_prefix(branch, prefixes[i])) {
            const char *name = branch + strlen(prefixes[i]);
            return branch_respell(memmove(branch, name, strlen(name) + 1));
        }
    }
    return branch;
}

Json *number_from_name(const char *text)
{
    const char *size = text + (*text == '-');
    if (!g_ascii_isdigit(*size) || (size[0] == '0' && g_ascii_isalnum(size[1]))) {
        return NULL;
    }
    if (!size[strspn(size, digits)]) {
        gint64 whole = 0;
        const bool fits = g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, &whole, NULL);
        return fits ? json_object_new_int64(whole) : NULL;
    }
    char *end = NULL;
    const double number = g_ascii_strtod(text, &end);
    return *end ? NULL : json_new_number(number);
}

char *commit_respell(char *commit)
{
    enum { FEWEST_DIGITS = 4 };
    const size_t length = strspn(name_trim(commit), "0123456789abcdefABCDEF");
    for (size_t i = 0; length >= FEWEST_DIGITS && !commit[length] && i < length; i++) {
        commit[i] = g_ascii_tolower(commit[i]);
    }
    return commit;
}

bool commit_abbreviates(const char *start, const char *whole)
{
    const size_t length = strspn(whole, "0123456789abcdef");
    const bool is_hash = !whole[length] && (length >= FULL_COMMIT || whole[strspn(whole, digits)]);
    return is_hash && strlen(start) >= SHORTEST_COMMIT && strlen(start) < length &&
           strncmp(whole, start, strlen(start)) == 0;
}
