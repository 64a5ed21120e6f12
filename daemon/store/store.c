#include "base/files.h"
#include "store/lease.h"
#include "store/respelling.h"
#include "store/sql.h"

#include <unistd.h>

#define SCHEMA_RESOURCES "/warptrend/schema/"

enum { BUSY_TIMEOUT_MS = 30000 };

/* The limit gives back what the log took while a long read kept it from starting over. */
static const char pragmas[] =
    "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 60000000";

#define VIEW(table, is_hidden)                                                                     \
    "CREATE TEMP VIEW " table " AS SELECT * FROM main." table " WHERE NOT (EXISTS"                 \
    " (SELECT 1 FROM pending_import WHERE NOT is_published) AND " is_hidden ");"

static const char views[] = VIEW("runs", "id IN pending_runs")
    VIEW("results", "run IN pending_runs") VIEW("series", "id IN pending_series");

/* The migrations, schema/NNN_name.sql, in order. The database's version is how many it has had. */
static GPtrArray *list_migrations(GError **error)
{
    g_auto(GStrv) names = g_resources_enumerate_children(SCHEMA_RESOURCES, 0, error);
    if (!names) {
        return NULL;
    }
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (char **name = names; *name; name++) {
        if (g_str_has_suffix(*name, ".sql")) {
            g_ptr_array_add(paths, g_strconcat(SCHEMA_RESOURCES, *name, NULL));
        }
    }
    g_ptr_array_sort(paths, compare_text_pointers);
    return paths;
}

static bool read_version(Store *store, guint known, int64_t *version, GError **error)
{
    if (!sql_integer(store, "PRAGMA user_version", NULL, version, error)) {
        return false;
    }
    return (*version >= 0 && *version <= known) ||
           fail(error, ERROR_FAILED,
                "its format is version %" PRId64
                ", from a newer warptrend; this one reads up to %u",
                *version, known);
}

static bool apply_migrations(Store *store, const GPtrArray *migrations, GError **error)
{
    /* Asked again under the lock: another process may have got there first. */
    int64_t version;
    if (!read_version(store, migrations->len, &version, error)) {
        return false;
    }
    g_autofree char *backup =
        g_strdup_printf("%s.version-%" PRId64, sqlite3_db_filename(store->db, "main"), version);
    if (version > 0 && version < migrations->len && !store_copy(store, backup, error)) {
        return false;
    }
    for (guint i = (guint)version; i < migrations->len; i++) {
        g_autoptr(GBytes) script = g_resources_lookup_data(migrations->pdata[i], 0, error);
        if (!script || !sql_script(store, g_bytes_get_data(script, NULL), error)) {
            return false;
        }
    }
    g_autofree char *stamp = g_strdup_printf("PRAGMA user_version = %u", migrations->len);
    return (version >= FIRST_VERSION_WITH_ONE_SPELLING || store_respell(store, error)) &&
           sql_script(store, stamp, error);
}

/* SQLite's busy handler is not called for this one statement. */
static bool choose_journal(Store *store, GError **error)
{
    enum { RETRY_MS = 10 };
    const char *statement = lease_is_shared(store->lease) ? "PRAGMA journal_mode = DELETE"
                                                          : "PRAGMA journal_mode = WAL";
    for (int waited = 0; waited < BUSY_TIMEOUT_MS; waited += RETRY_MS) {
        if (sqlite3_exec(store->db, statement, NULL, NULL, NULL) != SQLITE_BUSY) {
            break;
        }
        g_usleep((gulong)RETRY_MS * 1000);
    }
    return sql_script(store, statement, error);
}

static bool migrate(Store *store, GError **error)
{
    g_autoptr(GPtrArray) migrations = list_migrations(error);
    int64_t version;
    if (!migrations || !read_version(store, migrations->len, &version, error) ||
        !choose_journal(store, error)) {
        return false;
    }
    return version == migrations->len ||
           (store_begin(store, error) &&
            store_end(store, apply_migrations(store, migrations, error), error));
}

static void finalize(void *statement)
{
    (void)sqlite3_finalize(statement);
}

Store *store_connect(const char *path, GError **error)
{
    g_autoptr(Store) store = g_new0(Store, 1);
    store->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize);
    store->patience.time = BUSY_TIMEOUT_MS * G_TIME_SPAN_MILLISECOND;
    store->log_file = -1;
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(path, &store->db, flags, NULL) != SQLITE_OK || !sql_learn_to_wait(store) ||
        !sql_add_functions(store)) {
        return fail_null(error, ERROR_FAILED, "cannot open %s: %s", path,
                         sqlite3_errmsg(store->db));
    }
    return g_steal_pointer(&store);
}

Store *store_open(const char *data_directory, GError **error)
{
    g_autofree char *path = g_build_filename(data_directory, "warptrend.db", NULL);
    Lease *lease = make_directory(data_directory, error) ? lease_take(data_directory, error) : NULL;
    g_autoptr(Store) store = lease ? store_connect(path, error) : NULL;
    if (!store) {
        g_clear_pointer(&lease, lease_free);
        return NULL;
    }
    store->lease = lease;
    sql_tend_log(store);
    if (!sql_script(store, pragmas, error) || !migrate(store, error) ||
        !sql_script(store, views, error)) {
        g_prefix_error(error, "cannot open %s: ", path);
        return NULL;
    }
    return g_steal_pointer(&store);
}

void store_close(Store *store)
{
    g_clear_pointer(&store->passing_series, g_hash_table_unref);
    g_clear_object(&store->patience.until);
    json_object_put(store->unwritten_log);
    g_hash_table_unref(store->statements);
    if (sqlite3_close(store->db) != SQLITE_OK) {
        say("cannot close the database: %s", sqlite3_errmsg(store->db));
    }
    if (store->log_file >= 0) {
        close(store->log_file);
    }
    g_clear_pointer(&store->lease, lease_free);
    g_free(store);
}

bool store_prepare_for_queries(Store *store, GError **error)
{
    return sql_script(store, QUERY_PRAGMAS, error);
}

static int on_progress(void *context)
{
    const Store *store = context;
    return store->is_abandoned(store->abandoned_context);
}

void store_stop_when(Store *store, bool (*is_abandoned)(void *context), void *context)
{
    enum { INSTRUCTIONS = 20000 };
    store->is_abandoned = is_abandoned;
    store->abandoned_context = context;
    sqlite3_progress_handler(store->db, INSTRUCTIONS, is_abandoned ? on_progress : NULL, store);
}

void store_withhold_source(Store *store, bool withholds)
{
    store->withholds_source = withholds;
}

bool store_is_shared_by_hosts(const Store *store)
{
    return lease_is_shared(store->lease);
}

int64_t store_count_writes(Store *store)
{
    return sqlite3_total_changes64(store->db);
}
