/* Shorthands for cmocka tests on a fleet.h. */
#ifndef WARPTREND_TESTS_FLEET_CHECKS_H
#define WARPTREND_TESTS_FLEET_CHECKS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#undef fail /* cmocka's; the product has a function of that name */

#include "fleet.h"

#include "base/files.h"
#include "regressions/alerts.h"
#include "regressions/detection.h"
#include "regressions/lifecycle.h"
#include "store/outbox.h"
#include "watch/watch.h"

#define COMMIT(fleet, ...) fleet_commit(fleet, (Times){.of = {__VA_ARGS__}})

/* Of the case "a" alone. */
static inline void commit(Fleet *fleet, double h100, double a100, double l4)
{
    COMMIT(fleet, {h100}, {a100}, {l4});
}

static inline int set_up(void **state)
{
    Fleet *fleet = *state = g_new0(Fleet, 1);
    fleet->directory = g_dir_make_tmp("fleet-XXXXXX", NULL);
    fleet->store = store_open(fleet->directory, NULL);
    return fleet->store && sql_script(fleet->store, "PRAGMA synchronous = OFF", NULL) ? 0 : 1;
}

static inline int tear_down(void **state)
{
    Fleet *fleet = *state;
    store_close(fleet->store);
    remove_tree(fleet->directory);
    g_free(fleet->directory);
    g_free(fleet);
    return 0;
}

#define FLEET_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

static inline void night(const Fleet *fleet, Device device)
{
    FleetLab lab = fleet_queue(fleet, "watch", device);
    fleet_run(&lab);
}

/* Up to DEVICES. All are queued before the first one runs. */
#define NIGHTS(fleet, ...) nights(fleet, (const Device[]){__VA_ARGS__, DEVICES})

static inline void nights(const Fleet *fleet, const Device *devices)
{
    FleetLab labs[DEVICES];
    size_t count = 0;
    for (; devices[count] != DEVICES; count++) {
        labs[count] = fleet_queue(fleet, "watch", devices[count]);
    }
    for (size_t i = 0; i < count; i++) {
        fleet_run(&labs[i]);
    }
}

#define WANT(fleet, ...) want(fleet, (const Device[]){__VA_ARGS__, DEVICES})

/* Adds the watch, as a daemon that has scheduled it would. */
static inline void want(const Fleet *fleet, const Device *devices)
{
    g_autoptr(Json) asked = json_tokener_parse("{\"name\": \"w\", \"repository\": \"table\"}");
    g_autoptr(Json) added = watch_add(fleet->store, asked, NULL);
    g_autoptr(Json) ids = json_object_new_array();
    for (; *devices != DEVICES; devices++) {
        json_append_text(ids, device_ids[*devices]);
    }
    assert_non_null(added);
    assert_true(store_set_wanted_devices(fleet->store, "w", ids, NULL));
}

#define WATCH(fleet, ...) (WANT(fleet, __VA_ARGS__), NIGHTS(fleet, __VA_ARGS__))

static inline void catch_up(const Fleet *fleet)
{
    assert_true(detection_catch_up(fleet->store, NULL, NULL));
}

static inline void assert_answer(const Fleet *fleet, const char *sql, const char *expected)
{
    g_autoptr(Json) row = sql_row(fleet->store, "answer", sql, NULL, NULL);
    assert_non_null(row);
    assert_string_equal(json_text_or(row, "answer", ""), expected);
}

/* Each as its state, its commit and the number of its series. */
static inline void assert_regressions(const Fleet *fleet, const char *expected)
{
    assert_answer(fleet,
                  "SELECT group_concat(state || ' ' || coalesce(commit_id, place) || ' ' ||"
                  " (SELECT count(*) FROM regression_cases WHERE regression = id), ', ')"
                  " AS answer FROM regressions",
                  expected);
}

static inline void assert_notes(const Fleet *fleet, const char *expected)
{
    assert_answer(fleet, "SELECT group_concat(note, ' ') AS answer FROM regression_events",
                  expected);
}

static inline void assert_where(const Json *described, const char *expected)
{
    g_autoptr(GString) found = g_string_new(NULL);
    JSON_EACH (line, json_get(described, "lines")) {
        const char *text = json_object_get_string(line);
        if (g_regex_match_simple("^It (shows|does not|is not known|is fixed)|other case", text, 0,
                                 0)) {
            g_string_append_printf(found, "%s%s", found->len ? " " : "", text);
        }
    }
    assert_string_equal(found->str, expected);
}

static inline void assert_page(const Fleet *fleet, int64_t id, const char *expected)
{
    g_autoptr(Json) regression = alerts_get_regression(fleet->store, id, NULL);
    assert_non_null(regression);
    assert_where(regression, expected);
}

/* `last` is what the newest says of devices, or NULL. */
static inline void assert_messages(const Fleet *fleet, size_t count, const char *last)
{
    g_autoptr(Json) list = store_list_messages(fleet->store, false, NULL, (Page){.limit = 9}, NULL);
    assert_non_null(list);
    assert_int_equal(json_length(json_get(list, "items")), count);
    if (last) {
        assert_where(json_at(json_get(list, "items"), 0), last);
    }
}

static inline void triage(const Fleet *fleet, int64_t id, RegressionState state)
{
    assert_true(regression_triage(fleet->store, id, state, "someone", NULL, NULL));
}

#endif
