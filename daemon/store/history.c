#include "store/history.h"

#include "store/sql.h"

#define IS_WATCHED                                                                                 \
    "EXISTS (SELECT 1 FROM watch_references w WHERE w.series = r.series"                           \
    " AND w.branch = runs.branch) OR EXISTS"                                                       \
    " (SELECT 1 FROM jobs WHERE id = runs.job AND kind IN ('watch', 'backfill'))"

typedef struct {
    GArray *points;
    GStringChunk *commits;
} Reader;

static void read_point(sqlite3_stmt *row, void *context)
{
    const Reader *reader = context;
    const char *commit = (const char *)sqlite3_column_text(row, 5);
    const HistoryPoint point = {
        .result = sqlite3_column_int64(row, 0),
        .run = sqlite3_column_int64(row, 1),
        .time = sqlite3_column_int64(row, 2),
        .method_version = sqlite3_column_int64(row, 6),
        .position = sqlite3_column_int64(row, 7),
        .value = sql_number_at(row, 3),
        .status = status_from_name((const char *)sqlite3_column_text(row, 4)),
        .commit = commit ? g_string_chunk_insert(reader->commits, commit) : NULL,
    };
    g_array_append_val(reader->points, point);
}

#define IS_OF_SERIES "r.series = ?1 AND r.is_tracked = 1"
#define READ_POINTS(rest)                                                                          \
    "SELECT r.id, r.run, r.time, iif(r.status = 'ok', r.value, NULL), r.status,"                   \
    " runs.commit_id, " METHOD_VERSION ", r.position"                                              \
    " FROM results r CROSS JOIN runs ON runs.id = r.run"                                           \
    " WHERE runs.branch IS ?2 AND " IS_TELLING(                                                    \
        "r") " AND r.id NOT IN (SELECT result FROM exclusions) AND " rest

static void reverse(GArray *points)
{
    HistoryPoint *all = (void *)points->data;
    for (guint i = 0; i < points->len / 2; i++) {
        const HistoryPoint swapped = all[i];
        all[i] = all[points->len - 1 - i];
        all[points->len - 1 - i] = swapped;
    }
}

static History to_history(Reader reader, bool is_whole)
{
    const size_t count = reader.points->len;
    return (History){(void *)g_array_free(reader.points, false), count, is_whole, reader.commits};
}

bool store_read_history(Store *store, int64_t series, const char *branch, int64_t from,
                        int64_t lead, History *history, GError **error)
{
    Reader reader = {g_array_new(false, false, sizeof(HistoryPoint)), g_string_chunk_new(8192)};
    /* Without the branch's start, a new branch would cost a walk over the whole series. */
    bool is_read = sql_each(
        store,
        READ_POINTS(IS_OF_SERIES " AND r.position < ?3 AND r.position >="
                                 " (SELECT min(position) FROM runs WHERE branch IS ?2)"
                                 " ORDER BY r.position DESC, r.time DESC, r.id DESC LIMIT ?4"),
        VALUES(sql_int(series), sql_text(branch), sql_int(from), sql_int(lead)), read_point,
        &reader, error);
    const guint earlier = reader.points->len;
    reverse(reader.points);
    is_read =
        is_read &&
        sql_each(
            store,
            READ_POINTS(IS_OF_SERIES " AND r.position >= ?3 ORDER BY r.position, r.time, r.id"),
            VALUES(sql_int(series), sql_text(branch), sql_int(from)), read_point, &reader, error);
    *history = to_history(reader, earlier < lead);
    return is_read;
}

/* The third value is how many points are wanted. */
static bool read_some(Store *store, const char *sql, const Value *values, bool is_newest_first,
                      History *history, GError **error)
{
    Reader reader = {g_array_new(false, false, sizeof(HistoryPoint)), g_string_chunk_new(2048)};
    const bool is_read = sql_each(store, sql, values, read_point, &reader, error);
    if (is_newest_first) {
        reverse(reader.points);
    }
    *history = to_history(reader, reader.points->len < values[2].integer);
    return is_read;
}

bool store_read_nights(Store *store, int64_t series, const char *branch, int64_t count,
                       History *history, GError **error)
{
    /* The ids come from the index, so that only the rows that are wanted are read. */
    return read_some(store,
                     READ_POINTS("r.id IN (SELECT id FROM results r WHERE " IS_OF_SERIES ")"
                                 " AND NOT EXISTS (SELECT 1 FROM jobs"
                                 "  WHERE id = runs.job AND kind = 'backfill')"
                                 " ORDER BY r.id DESC LIMIT ?3"),
                     VALUES(sql_int(series), sql_text(branch), sql_int(count)), true, history,
                     error);
}

bool store_read_last(Store *store, int64_t series, const char *branch, HistoryEnd end,
                     int64_t count, History *history, GError **error)
{
    return read_some(store,
                     READ_POINTS(IS_OF_SERIES
                                 " AND r.time < ?4 AND r.position < ?5"
                                 " ORDER BY r.position DESC, r.time DESC, r.id DESC LIMIT ?3"),
                     VALUES(sql_int(series), sql_text(branch), sql_int(count), sql_int(end.time),
                            sql_int(end.position)),
                     true, history, error);
}

bool store_read_first(Store *store, int64_t series, const char *branch, int64_t count,
                      History *history, GError **error)
{
    return read_some(store, READ_POINTS(IS_OF_SERIES " ORDER BY r.position, r.time, r.id LIMIT ?3"),
                     VALUES(sql_int(series), sql_text(branch), sql_int(count)), false, history,
                     error);
}

bool store_is_higher_better(Store *store, int64_t series, bool *is_higher_better, GError **error)
{
    int64_t flag;
    const bool is_read = sql_integer(store, "SELECT higher_is_better FROM series WHERE id = ?",
                                     VALUES(sql_int(series)), &flag, error);
    *is_higher_better = flag;
    return is_read;
}

void history_clear(History *history)
{
    g_clear_pointer(&history->points, g_free);
    g_clear_pointer(&history->commits, g_string_chunk_free);
}

typedef struct {
    Unseen *unseen;
    GHashTable *places; /* in its array, plus one, by series and branch */
} Gatherer;

static void read_new_points(sqlite3_stmt *row, void *context)
{
    const Gatherer *gatherer = context;
    GArray *all = gatherer->unseen->series;
    const char *branch = (const char *)sqlite3_column_text(row, 1);
    const NewPoints points = {
        .series = sqlite3_column_int64(row, 0),
        .branch = branch ? g_string_chunk_insert_const(gatherer->unseen->branches, branch) : NULL,
        .from = sqlite3_column_int64(row, 2),
    };
    const bool is_watched = sqlite3_column_int(row, 3);
    if (is_watched) {
        return;
    }
    g_autofree char *key = g_strdup_printf("%" PRId64 " %s", points.series, branch ? branch : "");
    const guint place = GPOINTER_TO_UINT(g_hash_table_lookup(gatherer->places, key));
    if (place) {
        NewPoints *earlier = &g_array_index(all, NewPoints, place - 1);
        earlier->from = MIN(earlier->from, points.from);
    } else {
        g_array_append_val(all, points);
        g_hash_table_insert(gatherer->places, g_steal_pointer(&key), GUINT_TO_POINTER(all->len));
    }
}

/* Each series is listed once, since examining it reads all from its first new point to its last.
 * The results are read a stretch at a time, so that no read keeps the log from starting over. */
static bool read_between(Store *store, int64_t seen, int64_t last, Unseen *unseen, GError **error)
{
    enum { STRETCH = 200000, MOST_SERIES = 200000 };
    *unseen = (Unseen){seen, seen, g_array_new(false, false, sizeof(NewPoints)),
                       g_string_chunk_new(256), false};
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Gatherer gatherer = {unseen, places};
    while (unseen->last < last && unseen->series->len < MOST_SERIES) {
        const int64_t end = MIN(unseen->last + STRETCH, last);
        if (!sql_each(store,
                      "SELECT r.series, runs.branch, min(r.position), " IS_WATCHED
                      " FROM main.results r NOT INDEXED CROSS JOIN runs ON runs.id = r.run"
                      " WHERE r.id > ? AND r.id <= ? AND r.is_tracked GROUP BY 1, 2",
                      VALUES(sql_int(unseen->last), sql_int(end)), read_new_points, &gatherer,
                      error)) {
            return false;
        }
        unseen->last = end;
    }
    unseen->has_more = unseen->last < last;
    return true;
}

bool store_read_unseen(Store *store, Unseen *unseen, GError **error)
{
    /* It stops where an import's rows begin, since it never looks back. */
    g_autoptr(Json) batch =
        sql_row(store, "detector",
                "SELECT result AS seen, coalesce((SELECT first_result - 1 FROM pending_import),"
                " (SELECT max(id) FROM main.results), 0) AS last FROM detector",
                NULL, error);
    return batch &&
           read_between(store, json_int(batch, "seen"), json_int(batch, "last"), unseen, error);
}

bool store_locate_result(Store *store, int64_t result, Unseen *unseen, GError **error)
{
    return read_between(store, result - 1, result, unseen, error);
}

void unseen_clear(Unseen *unseen)
{
    g_clear_pointer(&unseen->series, g_array_unref);
    g_clear_pointer(&unseen->branches, g_string_chunk_free);
}

bool store_mark_seen(Store *store, int64_t result, GError **error)
{
    return sql_run(store, "UPDATE detector SET result = ?1 WHERE result < ?1",
                   VALUES(sql_int(result)), error);
}

bool store_reset_seen(Store *store, int64_t result, GError **error)
{
    return sql_run(store, "UPDATE detector SET result = ?", VALUES(sql_int(result)), error);
}

bool store_count_unseen(Store *store, int64_t *count, GError **error)
{
    return sql_integer(store,
                       "SELECT max(0, (SELECT coalesce(max(id), 0) FROM main.results) - result)"
                       " FROM detector",
                       NULL, count, error);
}
