#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#undef fail
#include "base/date_text.h"
#include "base/times.h"

static int64_t parsed(const char *text)
{
    int64_t time = -1;
    return date_parse(text, &time, NULL) ? time : -1;
}

static void spellings_of_one_moment_agree(void **state)
{
    (void)state;
    const char *const spellings[] = {
        "2026-01-13T15:04:00Z",
        "2026-01-13 16:04:00.000+01:00",
        "2026/01/13 3:04 PM",
        "13.01.2026 15:04",
        "1/13/2026 15:04:00 UTC",
        "13/01/26 15:04",
        "January 13, 2026 3:04pm",
        "13-Jan-2026 15:04",
        "Tue Jan 13 10:04:00 2026 -0500",
        "Tue, 13 Jan 2026 15:04:00 GMT",
        "1768316640",
        "1768316640000",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        assert_int_equal(parsed(spellings[i]), 1768316640LL * G_USEC_PER_SEC);
    }
    assert_int_equal(parsed("20260113"), parsed("2026-01-13"));
}

static void doubtful_dates_are_refused(void **state)
{
    (void)state;
    const char *const texts[] = {
        "01/02/2026", "2026-02-30", "2026-01-13 25:00",     "",
        "soon",       "-5",         "2026-01-13 15:04 PST", "1/1/99999999"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        assert_int_equal(parsed(texts[i]), -1);
    }
}

/* 02:30 does not exist on one of these days, and exists twice on another. */
static void every_day_has_one_night(void **state)
{
    (void)state;
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier("CET-1CEST,M3.5.0,M10.5.0/3");
    int64_t time = parsed("2026-01-01");
    for (int day = 1; day <= 365; day++) {
        time = time_next_daily(time, 2 * 60 + 30, zone);
        g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(time / G_USEC_PER_SEC);
        g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, zone);
        assert_int_equal(g_date_time_get_day_of_year(local), day);
        assert_int_equal(g_date_time_get_hour(local), day == 88 ? 3 : 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_one_moment_agree),
        cmocka_unit_test(doubtful_dates_are_refused),
        cmocka_unit_test(every_day_has_one_night),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
