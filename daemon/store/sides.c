#include "store/sides.h"

#include "model/units.h"
#include "store/sql.h"

#define RESULTS_OF_RUNS                                                                            \
    "CROSS JOIN results r ON r.run = runs.id CROSS JOIN series s ON s.id = r.series"

/* A SideFilter, which takes the first two values. */
#define IS_WANTED                                                                                  \
    "s.project = coalesce(?1, s.project) AND s.benchmark = coalesce(?2, s.benchmark)"              \
    " AND " IS_INCLUDED("r.id")

Json *store_list_commits_like(Store *store, const char *prefix, const SideFilter *filter,
                              GError **error)
{
    return sql_rows(
        store,
        "SELECT DISTINCT commit_id AS \"commit\" FROM runs WHERE commit_id >= ?3"
        " AND commit_id < ?3 || x'ff' AND EXISTS (SELECT 1 FROM results r"
        " CROSS JOIN series s ON s.id = r.series WHERE r.run = runs.id AND " IS_WANTED
        ") ORDER BY commit_id LIMIT 100",
        VALUES(sql_text(filter->project), sql_text(filter->benchmark), sql_text(prefix)), error);
}

typedef struct {
    CaseReader *read;
    void *context;
    GString *name; /* of the case */
    GArray *results;
    GError *failure;
} Gatherer;

static void end_case(Gatherer *gatherer)
{
    if (gatherer->results->len > 0 && !gatherer->failure) {
        gatherer->read((const SideResult *)(void *)gatherer->results->data, gatherer->results->len,
                       gatherer->context, &gatherer->failure);
    }
    g_array_set_size(gatherer->results, 0);
}

/* The one that counts comes first. */
static void gather(sqlite3_stmt *row, void *context)
{
    Gatherer *gatherer = context;
    const char *name = (const char *)sqlite3_column_text(row, 0);
    if (strcmp(name, gatherer->name->str) != 0) {
        end_case(gatherer);
        g_string_assign(gatherer->name, name);
    }
    const Quantity quantity = unit_parse((const char *)sqlite3_column_text(row, 11)).quantity;
    const SideResult result = {
        .series = sqlite3_column_int64(row, 1),
        .side = sqlite3_column_int(row, 2),
        .id = sqlite3_column_int64(row, 5),
        .status = status_from_name((const char *)sqlite3_column_text(row, 6)),
        .value = sql_number_at(row, 7),
        .low = sql_number_at(row, 8),
        .high = sql_number_at(row, 9),
        .is_higher_better = sqlite3_column_int(row, 10),
        .is_time_or_rate = quantity == QUANTITY_TIME || quantity == QUANTITY_RATE,
    };
    GArray *results = gatherer->results;
    const SideResult *last =
        results->len ? &g_array_index(results, SideResult, results->len - 1) : NULL;
    if (!last || last->series != result.series || last->side != result.side) {
        g_array_append_val(results, result);
    }
}

#define SIDE(name, side, commits, run)                                                             \
    "SELECT " name ", r.series, " side ", r.is_tracked, r.time, r.id, r.status, r.value, r.low,"   \
    " r.high, s.higher_is_better, s.unit FROM runs " RESULTS_OF_RUNS " WHERE runs.id IN"           \
    " (SELECT " run " UNION SELECT runs.id FROM json_each(" commits ") c"                          \
    " CROSS JOIN runs ON commit_id = c.value) AND " IS_WANTED

/* SQLite sorts them, on disk if need be. */
#define BOTH_SIDES(name)                                                                           \
    "SELECT * FROM (" SIDE(name, "0", "?3", "?4") " UNION ALL " SIDE(                              \
        name, "1", "?5", "?6") ")"                                                                 \
                               " ORDER BY 1, 2, 3, 4 DESC, 5 DESC, 6 DESC"

#define NAME_WITHOUT_DEVICE                                                                        \
    "json_array(s.project, s.benchmark, s.variant, s.params, s.metric, s.method, s.unit)"

bool store_read_sides(Store *store, const StoredSide sides[2], const SideFilter *filter,
                      bool ignores_device, CaseReader *read, void *context, GError **error)
{
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GArray) results = g_array_new(false, false, sizeof(SideResult));
    Gatherer gatherer = {read, context, name, results, NULL};
    if (!sql_each(store, ignores_device ? BOTH_SIDES(NAME_WITHOUT_DEVICE) : BOTH_SIDES("r.series"),
                  VALUES(sql_text(filter->project), sql_text(filter->benchmark),
                         sql_json(sides[0].commits), sql_id(sides[0].run),
                         sql_json(sides[1].commits), sql_id(sides[1].run)),
                  gather, &gatherer, error)) {
        g_clear_error(&gatherer.failure);
        return false;
    }
    end_case(&gatherer);
    return propagate_if_set(error, &gatherer.failure);
}

Json *store_get_side_result(Store *store, int64_t id, GError **error)
{
    return sql_row(store, "result",
                   "SELECT r.id, r.run, r.series, runs.commit_id AS \"commit\", " SERIES_NAMES
                   ", r.status, r.value, r.low, r.high FROM results r"
                   " CROSS JOIN runs ON runs.id = r.run CROSS JOIN series s ON s.id = r.series"
                   " WHERE r.id = ?",
                   VALUES(sql_int(id)), error);
}
