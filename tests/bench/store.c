/*
 * The yardsticks of the store's benchmark: store fill|ingest|points DIRECTORY SERIES.
 * The last two use SQLite alone, with the daemon's own durability and cache.
 */
#include "regressions/lifecycle.h"
#include "store/history.h"
#include "store/runs.h"

#include <sqlite3.h>
#include <stdio.h>
#include <time.h>

enum {
    POINTS = 1000,
    PER_RUN = 50,
    SAMPLES = 10,
    VARIANTS = 10,
    INGEST_SECONDS = 12,
    QUERIES = 300
};
static const int64_t first_time = 1600000000LL * G_USEC_PER_SEC;

static void draw_samples(double level, double *samples)
{
    for (int i = 0; i < SAMPLES; i++) {
        samples[i] = rint(level * g_random_double_range(99000, 101000));
    }
}

static void add_run(Store *store, int first_series, int point)
{
    g_autoptr(GPtrArray) results = results_new();
    for (int series = first_series; series < first_series + PER_RUN; series++) {
        double samples[SAMPLES];
        draw_samples(1, samples);
        g_autofree char *benchmark = g_strdup_printf("b%d", series / VARIANTS);
        g_autofree char *variant = g_strdup_printf("v%d", series % VARIANTS);
        const SeriesKey key = {"default", benchmark, variant, "{}", "gpu", "time", "", "ns"};
        Result *result = result_new(&key, STATUS_OK, NULL);
        result_add_samples(result, samples, SAMPLES);
        g_ptr_array_add(results, result);
    }
    g_autofree char *commit =
        g_compute_checksum_for_data(G_CHECKSUM_SHA1, (guchar *)&point, sizeof point);
    const int64_t time = first_time + point * G_TIME_SPAN_DAY;
    const Run run = {.project = "default",
                     .commit = commit,
                     .branch = "main",
                     .device = "gpu",
                     .time = time,
                     .commit_time = -1,
                     .position = time,
                     .is_tracked = true,
                     .results = results};
    Receipt receipt;
    g_assert_true(store_insert_run(store, &run, 0, &receipt, NULL));
}

static void fill(const char *directory, int series)
{
    g_autoptr(Store) store = store_open(directory, NULL);
    g_assert_true(store && store_prepare_for_ingest(store, NULL));
    for (int point = 0; point < POINTS; point++) {
        g_assert_true(point % 20 || store_begin(store, NULL));
        for (int first = 0; first < series; first += PER_RUN) {
            add_run(store, first, point);
        }
        g_assert_true(point % 20 < 19 || store_end(store, true, NULL));
    }
    for (int i = 1; i <= series; i += 20) {
        g_autofree char *place = g_strdup_printf("%d", i);
        Movement movement = {
            .regression = {.kind = KIND_SLOWER, .branch = "main", .place = place},
            .series = i,
            .result = i,
            .before = 1000,
            .after = 1100,
            .ratio = {1.1, NAN, NAN},
            .is_confirmed = true,
        };
        g_assert_true(regression_add(store, &movement, NULL));
    }
    g_assert_true(store_mark_seen(store, (int64_t)series * POINTS, NULL));
}

static sqlite3_stmt *prepare(sqlite3 *db, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    g_assert_cmpint(sqlite3_prepare_v2(db, sql, -1, &statement, NULL), ==, SQLITE_OK);
    return statement;
}

static void execute(sqlite3_stmt *statement, int bound)
{
    g_assert_true(bound == SQLITE_OK && sqlite3_step(statement) == SQLITE_DONE &&
                  sqlite3_reset(statement) == SQLITE_OK);
}

/* Runs a second. The daemon's detector is not to see these rows as new. */
static double ingest(sqlite3 *db, int series)
{
    g_assert_cmpint(sqlite3_wal_autocheckpoint(db, INGEST_LOG_PAGES), ==, SQLITE_OK);
    sqlite3_stmt *begin = prepare(db, "BEGIN IMMEDIATE");
    sqlite3_stmt *commit = prepare(db, "COMMIT");
    sqlite3_stmt *run = prepare(
        db, "INSERT INTO runs (project, commit_id, branch, time, position, is_tracked, device)"
            " VALUES ('default', hex(randomblob(20)), 'main', ?1, ?1, 1, 'gpu')");
    sqlite3_stmt *result =
        prepare(db, "INSERT INTO results (run, series, is_tracked, position, time, status, value,"
                    " low, high, samples) VALUES (?1, ?2, 1, ?3, ?3, 'ok', ?4, ?4, ?4, ?5)");
    const int64_t start = g_get_monotonic_time();
    int runs = 0;
    for (; g_get_monotonic_time() - start < INGEST_SECONDS * G_TIME_SPAN_SECOND; runs++) {
        const int64_t now = g_get_real_time();
        execute(begin, SQLITE_OK);
        execute(run, sqlite3_bind_int64(run, 1, now));
        const int64_t id = sqlite3_last_insert_rowid(db);
        for (int i = 0; i < PER_RUN; i++) {
            double samples[SAMPLES];
            draw_samples(1, samples);
            execute(result,
                    sqlite3_bind_int64(result, 1, id) |
                        sqlite3_bind_int(result, 2, (runs * PER_RUN + i) % series + 1) |
                        sqlite3_bind_int64(result, 3, now) |
                        sqlite3_bind_double(result, 4, samples[0]) |
                        sqlite3_bind_blob(result, 5, samples, sizeof samples, SQLITE_STATIC));
        }
        execute(commit, SQLITE_OK);
    }
    const double rate = runs / ((double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC);
    execute(prepare(db, "UPDATE detector SET result = (SELECT max(id) FROM results)"), SQLITE_OK);
    execute(prepare(db, "UPDATE ledger SET (last_run, runs) = (SELECT max(id), max(id) FROM runs),"
                        " (last_result, results) = (SELECT max(id), max(id) FROM results)"),
            SQLITE_OK);
    return rate;
}

static void print_point(GString *text, sqlite3_stmt *row)
{
    const time_t seconds = sqlite3_column_int64(row, 2) / G_USEC_PER_SEC;
    struct tm fields;
    char date[32];
    char line[512];
    strftime(date, sizeof date, "%FT%TZ", gmtime_r(&seconds, &fields));
    snprintf(line, sizeof line,
             "{\"result\":%lld,\"run\":%lld,\"time\":\"%s\",\"commit\":\"%s\",\"branch\":\"%s\","
             "\"status\":\"%s\",\"value\":%.17g,\"low\":%.17g,\"high\":%.17g},",
             sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1), date,
             sqlite3_column_text(row, 3), sqlite3_column_text(row, 4), sqlite3_column_text(row, 5),
             sqlite3_column_double(row, 6), sqlite3_column_double(row, 7),
             sqlite3_column_double(row, 8));
    g_string_append(text, line);
}

/* Median milliseconds. */
static double query_points(sqlite3 *db, int series)
{
    sqlite3_stmt *query = prepare(
        db, "SELECT r.id, r.run, r.time, commit_id, branch, status, value, low, high FROM results r"
            " JOIN runs ON runs.id = r.run WHERE series = ? AND r.is_tracked = 1"
            " ORDER BY r.position, r.time, r.id LIMIT 1000");
    double times[QUERIES];
    for (int i = 0; i < QUERIES; i++) {
        const int64_t start = g_get_monotonic_time();
        g_autoptr(GString) text = g_string_new(NULL);
        g_assert_cmpint(sqlite3_bind_int(query, 1, i * 37 % series + 1), ==, SQLITE_OK);
        while (sqlite3_step(query) == SQLITE_ROW) {
            print_point(text, query);
        }
        g_assert_cmpint(sqlite3_reset(query), ==, SQLITE_OK);
        times[i] = (double)(g_get_monotonic_time() - start) / 1000;
    }
    return statistics_median(times, QUERIES);
}

int main(int argc, char **argv)
{
    g_assert_cmpint(argc, ==, 4);
    const int series = (int)g_ascii_strtoll(argv[3], NULL, 10);
    if (strcmp(argv[1], "fill") == 0) {
        fill(argv[2], series);
        return 0;
    }
    g_autofree char *path = g_build_filename(argv[2], "warptrend.db", NULL);
    const bool ingests = strcmp(argv[1], "ingest") == 0;
    sqlite3 *db = NULL;
    g_assert_true(sqlite3_open(path, &db) == SQLITE_OK &&
                  sqlite3_busy_timeout(db, 30000) == SQLITE_OK);
    g_assert_true(
        sqlite3_exec(db, ingests ? "PRAGMA synchronous = FULL; " INGEST_PRAGMAS : QUERY_PRAGMAS,
                     NULL, NULL, NULL) == SQLITE_OK);
    printf("%f\n", ingests ? ingest(db, series) : query_points(db, series));
    return 0;
}
