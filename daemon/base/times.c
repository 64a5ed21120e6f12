#include "base/times.h"

#include <time.h>

static const double last_second = 253402300799; /* of the year 9999 */

/* Answers the end. A chart's points spend much of their time here, so it does without printf. */
static char *put_digits(char *text, int number, int width, char after)
{
    for (int i = width - 1; i >= 0; i--, number /= 10) {
        text[i] = (char)('0' + number % 10);
    }
    text[width] = after;
    return text + width + 1;
}

const char *time_format(int64_t time, char text[TIME_TEXT_SIZE])
{
    const time_t seconds = (time_t)(time / G_USEC_PER_SEC);
    const int fraction = (int)(time % G_USEC_PER_SEC);
    struct tm fields = {0};
    gmtime_r(&seconds, &fields); /* 64 bits of microseconds always fit */
    char *end = put_digits(text, fields.tm_year + 1900, 4, '-');
    end = put_digits(end, fields.tm_mon + 1, 2, '-');
    end = put_digits(end, fields.tm_mday, 2, 'T');
    end = put_digits(end, fields.tm_hour, 2, ':');
    end = put_digits(end, fields.tm_min, 2, ':');
    end = put_digits(end, fields.tm_sec, 2, fraction > 0 ? '.' : 'Z');
    end = fraction > 0 ? put_digits(end, fraction, 6, 'Z') : end;
    *end = '\0';
    return text;
}

Json *time_to_json(int64_t time)
{
    char text[TIME_TEXT_SIZE];
    return json_object_new_string(time_format(time, text));
}

bool time_from_json(const Json *object, const char *key, int64_t *time, GError **error)
{
    if (!json_get(object, key)) {
        return true;
    }
    const double seconds = json_number(object, key);
    if (seconds >= 0 && seconds <= last_second) {
        *time = llround(seconds * G_USEC_PER_SEC);
        return true;
    }
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) date = g_date_time_new_from_iso8601(json_text_or(object, key, ""), utc);
    if (!date || g_date_time_to_unix(date) < 0 || (double)g_date_time_to_unix(date) > last_second) {
        return fail(error, ERROR_INPUT,
                    "%s must be a time like 2026-01-02T03:04:05Z, or seconds since 1970", key);
    }
    *time = g_date_time_to_unix(date) * G_USEC_PER_SEC + g_date_time_get_microsecond(date);
    return true;
}

bool interval_parse(const char *text, double *seconds, GError **error)
{
    static const char units[] = "smhd";
    static const double unit_seconds[] = {1, 60, 3600, 86400};
    char *end = NULL;
    const double count = g_ascii_strtod(text, &end);
    end += strspn(end, " ");
    const char *unit = end[0] && !end[1] ? strchr(units, g_ascii_tolower(end[0])) : NULL;
    *seconds = unit ? count * unit_seconds[unit - units] : NAN;
    return (*seconds >= 1 && *seconds <= 366 * 86400) ||
           fail(error, ERROR_INPUT, "\"%s\" is not an interval from 1s to 366d, like 15m or 6h",
                text);
}

bool time_of_day_parse(const char *text, int *minutes, GError **error)
{
    if (!g_regex_match_simple("^([01]?[0-9]|2[0-3]):[0-5][0-9]\\z", text, 0, 0)) {
        return fail(error, ERROR_INPUT, "\"%s\" is not a time of day from 00:00 to 23:59", text);
    }
    char *colon = NULL;
    const int64_t hours = g_ascii_strtoll(text, &colon, 10);
    *minutes = (int)(hours * 60 + g_ascii_strtoll(colon + 1, NULL, 10));
    return true;
}

/* `preferred` chooses between the two meanings of a doubled time. */
static int64_t local_to_universal(gint64 local_seconds, GTimeType preferred, GTimeZone *zone)
{
    const int interval = g_time_zone_adjust_time(zone, preferred, &local_seconds);
    return (local_seconds - g_time_zone_get_offset(zone, interval)) * G_USEC_PER_SEC;
}

int64_t time_next_daily(int64_t after, int minutes, GTimeZone *zone)
{
    /* No zone is a whole day from UTC, so the search starts early enough. */
    for (int64_t day = after / G_TIME_SPAN_DAY - 2;; day++) {
        const int64_t local_seconds = (day * 24 * 60 + minutes) * 60;
        const int64_t standard = local_to_universal(local_seconds, G_TIME_TYPE_STANDARD, zone);
        const int64_t daylight = local_to_universal(local_seconds, G_TIME_TYPE_DAYLIGHT, zone);
        if (MIN(standard, daylight) > after) {
            return MIN(standard, daylight);
        }
    }
}

double seconds_since(int64_t time)
{
    return (double)(g_get_monotonic_time() - time) / G_USEC_PER_SEC;
}
