#include "store/series.h"

#include "model/status.h"
#include "store/sql.h"

/* Of the result whose id is that value, or `otherwise` if there is none. */
#define PLACE_OF(value, otherwise)                                                                 \
    "(coalesce((SELECT position FROM results WHERE id = " value "), " otherwise "),"               \
    " coalesce((SELECT time FROM results WHERE id = " value "), 0))"
#define IS_BETWEEN_ENDS                                                                            \
    "(r.position, r.time) >= " PLACE_OF("?11", "-1") " AND (r.position, r.time) <= " PLACE_OF(     \
        "?12", "1 << 62")

#define POINTS_WHERE(purpose_matches)                                                              \
    " FROM results r CROSS JOIN runs ON runs.id = r.run WHERE r.series = ?5 AND " purpose_matches  \
    " AND " RUN_MATCHES " AND (r.position, r.time, r.id) > (?7, ?8, ?9)"                           \
    " AND " IS_BETWEEN_ENDS " ORDER BY r.position, r.time, r.id LIMIT ?10"

#define BY_PURPOSE(filter, columns)                                                                \
    ((filter)->with_tracked && (filter)->with_trials                                               \
         ? "SELECT " columns POINTS_WHERE("?6")                                                    \
         : "SELECT " columns POINTS_WHERE("r.is_tracked = ?6"))

typedef struct {
    int64_t id;
    double value; /* NaN unless it is ok */
} Reading;

static void read_reading(sqlite3_stmt *row, void *readings)
{
    const bool is_ok = status_from_name((const char *)sqlite3_column_text(row, 1)) == STATUS_OK;
    const Reading reading = {sqlite3_column_int64(row, 0),
                             is_ok ? sqlite3_column_double(row, 2) : NAN};
    g_array_append_val((GArray *)readings, reading);
}

/* The two ends, and of each stretch between them the lowest, the highest and a failure. */
static Json *thin(const Reading *readings, size_t count, size_t max_points)
{
    Json *ids = json_object_new_array();
    size_t failures = 0;
    for (size_t i = 0; i < count; i++) {
        failures += isnan(readings[i].value) != 0;
        if (count <= max_points || i == 0 || i + 1 == count) {
            json_append(ids, json_object_new_int64(readings[i].id));
        }
    }
    const size_t room = max_points - 2;
    const size_t stretches =
        count <= max_points ? 0 : MAX(room / 3, (room - MIN(failures, room)) / 2);
    for (size_t stretch = 0; stretch < stretches; stretch++) {
        const Reading *picks[3] = {NULL};
        const Reading *end = readings + 1 + (count - 2) * (stretch + 1) / stretches;
        for (const Reading *r = readings + 1 + (count - 2) * stretch / stretches; r < end; r++) {
            if (isnan(r->value)) {
                picks[2] = r;
                continue;
            }
            picks[0] = !picks[0] || r->value < picks[0]->value ? r : picks[0];
            picks[1] = !picks[1] || r->value > picks[1]->value ? r : picks[1];
        }
        for (size_t i = 0; i < G_N_ELEMENTS(picks); i++) {
            if (picks[i]) {
                json_append(ids, json_object_new_int64(picks[i]->id));
            }
        }
    }
    return ids;
}

static Json *list_thinned(Store *store, int64_t series, const PointFilter *filter, GError **error)
{
    g_autoptr(GArray) readings = g_array_new(false, false, sizeof(Reading));
    if (!sql_each(store, BY_PURPOSE(filter, "r.id, r.status, r.value"),
                  VALUES(RUN_VALUES(&filter->runs), sql_int(series), sql_int(filter->with_tracked),
                         sql_int(-1), sql_int(0), sql_int(0), sql_int(-1), sql_int(filter->first),
                         sql_int(filter->last)),
                  read_reading, readings, error)) {
        return NULL;
    }
    g_autoptr(Json) ids =
        thin((const Reading *)(void *)readings->data, readings->len, (size_t)filter->max_points);
    return sql_printed_page(store, (Page){.limit = filter->max_points},
                            "SELECT r.id, " POINT " FROM results r JOIN runs ON runs.id = r.run"
                            " WHERE r.id IN (SELECT value FROM json_each(?))"
                            " ORDER BY r.position, r.time, r.id",
                            VALUES(sql_json(ids)), error);
}

Json *store_list_points(Store *store, int64_t series, const PointFilter *filter, Page page,
                        GError **error)
{
    g_autoptr(Json) start = sql_row(
        store, "series",
        "SELECT r.position, r.time, ?3 > 0 AND EXISTS (SELECT 1 FROM main.results WHERE series = ?1"
        " LIMIT 1 OFFSET ?3) AS is_long FROM series s LEFT JOIN results r"
        " ON r.id = ?2 AND r.series = s.id WHERE s.id = ?1",
        VALUES(sql_int(series), sql_int(page.cursor), sql_int(filter->max_points)), error);
    if (!start) {
        return NULL;
    }
    if (page.cursor && !json_get(start, "time")) {
        return fail_null(error, ERROR_INPUT, "the cursor is not from this series");
    }
    if (json_int(start, "is_long")) {
        return list_thinned(store, series, filter, error);
    }
    if (filter->max_points) {
        page = (Page){.limit = filter->max_points};
        g_clear_pointer(&start, json_object_put);
    }
    return sql_printed_page(
        store, page, BY_PURPOSE(filter, "r.id, " POINT),
        VALUES(RUN_VALUES(&filter->runs), sql_int(series), sql_int(filter->with_tracked),
               sql_int(json_int(start, "position")), sql_int(json_int(start, "time")),
               sql_int(page.cursor), sql_int(page.limit + 1), sql_int(filter->first),
               sql_int(filter->last)),
        error);
}

Json *store_find_previous_point(Store *store, int64_t result, GError **error)
{
    return sql_rows(store,
                    "SELECT " POINT " AS \":merge\" FROM results later CROSS JOIN runs its"
                    " ON its.id = later.run CROSS JOIN results r ON r.series = later.series"
                    " CROSS JOIN runs ON runs.id = r.run WHERE later.id = ? AND r.is_tracked = 1"
                    " AND (r.position, r.time) < (later.position, later.time)"
                    " AND runs.branch IS its.branch AND " IS_INCLUDED(
                        "r.id") " ORDER BY r.position DESC, r.time DESC, r.id DESC LIMIT 1",
                    VALUES(sql_int(result)), error);
}

Json *store_list_environments(Store *store, int64_t series, const char *branch, GError **error)
{
    return sql_rows(
        store,
        "SELECT id AS result, time AS \"time:time\", before AS \"before:json\","
        " after AS \"after:json\""
        " FROM (SELECT *, lag(after) OVER (ORDER BY position, time, id) AS before,"
        "  row_number() OVER (ORDER BY position, time, id) > 1 AS follows FROM"
        "  (SELECT r.id, r.position, r.time, runs.environment AS after FROM results r"
        "   CROSS JOIN runs ON runs.id = r.run WHERE r.series = ?1 AND r.is_tracked = 1"
        "   AND (?2 IS NULL OR runs.branch = ?2) ORDER BY r.position DESC, r.time DESC LIMIT 1000))"
        " WHERE before IS NOT after AND follows",
        VALUES(sql_int(series), sql_text(branch)), error);
}

static void append_value(sqlite3_stmt *row, void *values)
{
    const double value = sqlite3_column_double(row, 0);
    g_array_append_val((GArray *)values, value);
}

GArray *store_list_recent_values(Store *store, int64_t series, int64_t count, GError **error)
{
#define IS_NOT_EXCLUDED IS_INCLUDED("id")
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(double));
    return sql_each(store,
                    "SELECT value FROM (SELECT value, status, position, time FROM results"
                    " WHERE series = ? AND is_tracked = 1 AND " IS_NOT_EXCLUDED
                    " ORDER BY position DESC, time DESC LIMIT ?) WHERE status = ?"
                    " ORDER BY position, time",
                    VALUES(sql_int(series), sql_int(count), sql_text(status_name(STATUS_OK))),
                    append_value, values, error)
               ? g_steal_pointer(&values)
               : NULL;
}
