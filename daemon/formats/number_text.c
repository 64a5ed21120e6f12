#include "formats/number_text.h"

enum { MAX_NUMBER_LENGTH = 400 };

static bool read_plain_number(const char *text, double *value)
{
    char *end = NULL;

    *value = g_ascii_strtod(text, &end);
    return end != text && *end == '\0' && !strpbrk(text, "xX");
}

static size_t grouping_length(const char *text, char mark)
{
    static const char *const groupings[] = {",",      ".",      " ",      "'",
                                            "\u00a0", "\u202f", "\u2009", "\u2019"};

    for (size_t i = 0; i < G_N_ELEMENTS(groupings); i++) {
        if (groupings[i][0] != mark && g_str_has_prefix(text, groupings[i])) {
            return strlen(groupings[i]);
        }
    }
    return 0;
}

static bool read_with_mark(const char *text, char mark, double *value)
{
    static const char digits[] = "0123456789";
    char plain[MAX_NUMBER_LENGTH + 1];
    size_t sign = *text == '-' || *text == '+';
    size_t leading = strspn(text + sign, digits);
    size_t length = sign + leading;
    const char *rest = text + length;

    if (strlen(text) > MAX_NUMBER_LENGTH) {
        return false;
    }
    memcpy(plain, text, length);

    bool may_group = leading >= 1 && leading <= 3 && text[sign] != '0';
    for (size_t gap = 0; may_group && (gap = grouping_length(rest, mark)); rest += gap + 3) {
        if (strspn(rest + gap, digits) != 3) {
            return false;
        }
        memcpy(plain + length, rest + gap, 3);
        length += 3;
    }
    if (*rest == '.' && mark != '.') {
        return false;
    }
    g_strlcpy(plain + length, rest, sizeof plain - length);
    if (*rest == mark) {
        plain[length] = '.';
    }
    return read_plain_number(plain, value);
}

bool number_from_text(const char *text, char mark, double *value)
{
    double with_comma = NAN;
    bool has_point = read_with_mark(text, '.', value);

    if (!strpbrk(text, ".,") || (has_point && mark == '.')) {
        return has_point;
    }
    if (!read_with_mark(text, ',', &with_comma)) {
        return has_point;
    }
    if (has_point && mark != ',') {
        return false;
    }
    *value = with_comma;
    return true;
}

unsigned number_mark_shown(const char *text)
{
    double value = NAN;

    if (!strpbrk(text, ".,")) {
        return 0;
    }
    bool has_point = read_with_mark(text, '.', &value);
    if (has_point == read_with_mark(text, ',', &value)) {
        return 0;
    }
    return has_point ? SHOWS_POINT : SHOWS_COMMA;
}
