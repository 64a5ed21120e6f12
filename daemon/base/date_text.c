#include "base/date_text.h"

static const double last_second = 253402300799; /* of the year 9999 */

enum { MAX_DATE_LENGTH = 80 };

static GRegex *compiled(GRegex **regex, const char *pattern)
{
    if (g_once_init_enter(regex)) {
        g_once_init_leave(regex,
                          g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_OPTIMIZE, 0, NULL));
    }
    return *regex;
}

static bool read_epoch(const char *text, int64_t *time)
{
    char *end = NULL;
    double seconds = g_ascii_strtod(text, &end);
    const bool is_compact_date = strlen(text) == 8 && seconds >= 19700101 && seconds < 22000000;
    if (end == text || *end || is_compact_date || !(seconds >= 0 && seconds < 1e20)) {
        return false;
    }
    /* 1e11 seconds is past the year 5000, and as milliseconds it is 1973. */
    while (seconds >= 1e11) {
        seconds /= 1000;
    }
    *time = llround(seconds * G_USEC_PER_SEC);
    return true;
}

static double group_number(const GMatchInfo *match, int group)
{
    g_autofree char *text = g_match_info_fetch(match, group);
    return text ? g_ascii_strtod(g_strdelimit(text, ",", '.'), NULL) : 0;
}

static char group_letter(const GMatchInfo *match, int group)
{
    g_autofree char *text = g_match_info_fetch(match, group);
    return g_ascii_tolower((char)(text ? *text : 0));
}

/* Blanks the zone's offset and the time of day, and answers them as seconds after midnight UTC. */
static double take_clock(char *text)
{
    static GRegex *regex;
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *copy = g_strdup(text);
    if (!g_regex_match(compiled(&regex, "(?:T|\\b)(\\d\\d?):(\\d\\d)(?::(\\d\\d(?:[.,]\\d+)?))?"
                                        "(?:\\s*([ap])m)?(?:\\s*(?:Z|UTC|GMT))?(\\s+\\d{4}\\b)?"
                                        "(?:\\s*([-+])(\\d\\d):?(\\d\\d)?)?"),
                       copy, 0, &match)) {
        return 0;
    }
    int start, end, year_start = -1, year_end = -1;
    g_match_info_fetch_pos(match, 0, &start, &end);
    g_match_info_fetch_pos(match, 5, &year_start, &year_end);
    for (int i = start; i < end; i++) {
        text[i] = (char)(i >= year_start && i < year_end ? text[i] : ' ');
    }
    double hour = group_number(match, 1);
    const char half = group_letter(match, 4);
    if (hour > (half ? 12 : 23) || group_number(match, 2) > 59 || group_number(match, 3) >= 61) {
        return NAN;
    }
    hour = half ? fmod(hour, 12) + (half == 'p' ? 12 : 0) : hour;
    const double offset = group_number(match, 7) * 3600 + group_number(match, 8) * 60;
    return hour * 3600 + group_number(match, 2) * 60 + group_number(match, 3) +
           (group_letter(match, 6) == '-' ? offset : -offset);
}

/* From 1, or 0 if the word starts no name of the list. */
static int name_number(const char *word, const char *const *names)
{
    for (int i = 0; strlen(word) >= 3 && names[i]; i++) {
        if (g_ascii_strncasecmp(names[i], word, strlen(word)) == 0) {
            return i + 1;
        }
    }
    return 0;
}

static bool read_day(char *text, DateOrder order, GDate *date)
{
    static const char *const months[] = {"january",  "february", "march",  "april",     "may",
                                         "june",     "july",     "august", "september", "october",
                                         "november", "december", NULL};
    static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                           "friday", "saturday", "sunday",    NULL};
    const bool has_dots = strchr(text, '.') != NULL;
    g_auto(GStrv) words = g_strsplit_set(text, " ,./-", -1);
    int numbers[3] = {0};
    int count = 0;
    int month = 0;
    for (char **word = words; *word; word++) {
        guint64 number = 0;
        if (g_ascii_string_to_unsigned(*word, 10, 0, 99999999, &number, NULL) && count < 3) {
            numbers[count++] = (int)number;
        } else if (!month && name_number(*word, months)) {
            month = name_number(*word, months);
        } else if (**word && !name_number(*word, weekdays)) {
            return false;
        }
    }
    if (count == 1 && !month) {
        const int compact = numbers[0];
        memcpy(numbers, (int[]){compact / 10000, compact / 100 % 100, compact % 100},
               sizeof numbers);
    } else if (count != (month ? 2 : 3)) {
        return false;
    }
    const bool is_year_first = numbers[0] > 31;
    const int last = month ? 1 : 2;
    const bool is_month_first = !month && !is_year_first && !has_dots && order == MONTH_FIRST;
    int year = numbers[is_year_first ? 0 : last];
    const int day = numbers[is_year_first ? last : is_month_first];
    month = month ? month : numbers[!is_month_first];
    year += year < 70 ? 2000 : year < 100 ? 1900 : 0;
    if (year < 1970 || year > 9999 || day > 31 ||
        !g_date_valid_dmy((GDateDay)day, (GDateMonth)month, (GDateYear)year)) {
        return false;
    }
    g_date_set_dmy(date, (GDateDay)day, (GDateMonth)month, (GDateYear)year);
    return true;
}

/* As scripts stamp their files. 202601020304 is one too, since as milliseconds it would be in 1976.
 */
static char *part_stamp(const char *text)
{
    static GRegex *regex;
    return g_regex_replace(
        compiled(&regex,
                 "^(20\\d\\d-?\\d\\d-?\\d\\d)[-_T]?(\\d\\d)[-_]?(\\d\\d)(?:[-_]?(\\d\\d))?Z?$"),
        text, -1, 0, "\\1 \\2:\\3:\\4", 0, NULL);
}

bool date_from_text(const char *text, DateOrder order, int64_t *time)
{
    if (strlen(text) >= MAX_DATE_LENGTH || !g_utf8_validate(text, -1, NULL)) {
        return false;
    }
    g_autofree char *parted = part_stamp(text);
    if (read_epoch(parted, time)) {
        return true;
    }
    static GRegex *markers;
    g_autofree char *rest = g_regex_replace_literal(
        compiled(&markers, "[年月日년월일]|(?<=\\d)(st|nd|rd|th)\\b|(?<=:\\d\\d):$"), parted, -1, 0,
        " ", 0, NULL);
    if (!g_str_is_ascii(rest)) {
        return false;
    }
    GDate date = {0};
    GDate epoch = {0};
    g_date_set_dmy(&epoch, 1, G_DATE_JANUARY, 1970);
    const double clock = take_clock(rest);
    const double seconds =
        read_day(rest, order, &date) ? 86400.0 * g_date_days_between(&epoch, &date) + clock : NAN;
    if (!(seconds >= 0 && seconds <= last_second)) {
        return false;
    }
    *time = llround(seconds * G_USEC_PER_SEC);
    return true;
}

bool date_parse(const char *text, int64_t *time, GError **error)
{
    int64_t month_first = 0;
    const bool is_day_first = date_from_text(text, DAY_FIRST, time);
    if (!date_from_text(text, MONTH_FIRST, &month_first)) {
        return is_day_first ||
               fail(error, ERROR_INPUT, "\"%.80s\" is not a date like 2026-01-02 03:04:05", text);
    }
    if (is_day_first && month_first != *time) {
        return fail(error, ERROR_INPUT,
                    "\"%s\" may have the day or the month first; write it like 2026-01-02", text);
    }
    *time = month_first;
    return true;
}
