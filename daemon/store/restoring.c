#include "store/restoring.h"

#include "store/dump.h"
#include "store/sql.h"

#define HAS_ROWS(table) "EXISTS (SELECT 1 FROM " table ")"
#define HAS_MORE_THAN_RUNS                                                                         \
    HAS_ROWS("jobs") " OR " HAS_ROWS("annotations") " OR " HAS_ROWS("predictions")

/* One whose runs were removed is not: their ids must never name others. */
bool store_is_empty(Store *store, bool *is_empty, GError **error)
{
    int64_t has_rows;
    const bool is_read =
        sql_integer(store, "SELECT runs OR rewrites OR " HAS_MORE_THAN_RUNS " FROM ledger", NULL,
                    &has_rows, error);
    *is_empty = !has_rows;
    return is_read;
}

bool restoring_begin(Store *store, const Json *last_ids, GError **error)
{
    return sql_script(store,
                      "CREATE TEMP TABLE restored_rows (name TEXT, row TEXT);"
                      "CREATE TEMP TABLE restored_jobs (run INTEGER PRIMARY KEY, job INTEGER);"
                      "UPDATE pending_import SET first_result = 1",
                      error) &&
           sql_run(store,
                   "UPDATE ledger SET last_run = max(last_run, ?),"
                   " last_result = max(last_result, ?), last_series = max(last_series, ?)",
                   VALUES(sql_int(json_int(last_ids, "run")), sql_int(json_int(last_ids, "result")),
                          sql_int(json_int(last_ids, "series"))),
                   error);
}

bool restoring_check_row(const char *table, const Json *row, GError **error)
{
    return (dump_has_table(table) && json_object_is_type(row, json_type_object)) ||
           fail(error, ERROR_INPUT, "an export has no such row of \"%.100s\"", table);
}

GArray *restoring_list_ids(const Run *run, GError **error)
{
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(int64_t));
    bool has_all = json_int(run->document, "run") > 0;
    JSON_EACH (result, json_get(run->document, "results")) {
        const int64_t id = json_int(result, "id");
        g_array_append_val(ids, id);
        has_all &= id > 0;
    }
    return has_all ? g_steal_pointer(&ids)
                   : fail_null(error, ERROR_INPUT,
                               "in an export, a run has a number in \"run\" and a result one in "
                               "\"id\"");
}

static Value to_value(Json *cell, GPtrArray *blobs)
{
    if (json_text(cell, "base64")) {
        gsize size = 0;
        guchar *bytes = g_base64_decode(json_text(cell, "base64"), &size);
        g_ptr_array_add(blobs, g_bytes_new_take(bytes, size));
        return sql_blob(blobs->pdata[blobs->len - 1]);
    }
    return json_object_is_type(cell, json_type_int)      ? sql_int(json_object_get_int64(cell))
           : json_object_is_type(cell, json_type_double) ? sql_real(json_object_get_double(cell))
                                                         : sql_text(json_object_get_string(cell));
}

/* The names in a statement are the schema's, never the file's. */
static Json *list_columns(Store *store, const char *table, GError **error)
{
    return sql_rows(store, "SELECT name FROM pragma_table_info(?, 'main')", VALUES(sql_text(table)),
                    error);
}

static bool insert(Store *store, const char *table, const Json *columns, Json *row, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) marks = g_string_new(NULL);
    g_autoptr(GPtrArray) blobs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(GArray) values = g_array_new(true, true, sizeof(Value));
    dump_make_inert(table, row);
    JSON_EACH (column, columns) {
        Json *cell = NULL;
        if (json_object_object_get_ex(row, json_text(column, "name"), &cell)) {
            const Value value = to_value(cell, blobs);
            g_string_append_printf(names, "%s\"%s\"", values->len ? ", " : "",
                                   json_text(column, "name"));
            g_string_append(marks, values->len ? ", ?" : "?");
            g_array_append_val(values, value);
        }
    }
    g_autofree char *sql =
        g_strdup_printf("INSERT INTO main.%s (%s) VALUES (%s)", table, names->str, marks->str);
    return sql_run(store, g_intern_string(sql), (const Value *)(void *)values->data, error);
}

bool restoring_add_series(Store *store, Json *row, GError **error)
{
    g_autoptr(Json) columns = list_columns(store, "series", error);
    return columns &&
           sql_run(store, "INSERT INTO pending_series VALUES (?)",
                   VALUES(sql_int(json_int(row, "id"))), error) &&
           insert(store, "series", columns, row, error);
}

bool restoring_keep_row(Store *store, const char *table, Json *row, GError **error)
{
    return sql_run(store, "INSERT INTO restored_rows VALUES (?, ?)",
                   VALUES(sql_text(table), sql_json(row)), error);
}

bool restoring_keep_job(Store *store, const Run *run, GError **error)
{
    const int64_t job = json_int(run->document, "job");
    return !job || sql_run(store, "INSERT INTO restored_jobs VALUES (?, ?)",
                           VALUES(sql_int(json_int(run->document, "run")), sql_int(job)), error);
}

typedef struct {
    Store *store;
    char *table;
    Json *columns; /* of that table */
    GError *failure;
} Inserter;

static void insert_kept(sqlite3_stmt *kept, void *context)
{
    Inserter *inserter = context;
    const char *table = (const char *)sqlite3_column_text(kept, 0);
    if (!inserter->failure && g_strcmp0(table, inserter->table) != 0) {
        g_free(inserter->table);
        json_object_put(inserter->columns);
        inserter->table = g_strdup(table);
        inserter->columns = list_columns(inserter->store, table, &inserter->failure);
    }
    if (!inserter->failure) {
        g_autoptr(Json) row = json_tokener_parse((const char *)sqlite3_column_text(kept, 1));
        insert(inserter->store, table, inserter->columns, row, &inserter->failure);
    }
}

bool restoring_finish(Store *store, GError **error)
{
    int64_t is_taken;
    if (!sql_integer(store, "SELECT " HAS_MORE_THAN_RUNS, NULL, &is_taken, error)) {
        return false;
    }
    if (is_taken) {
        return fail(error, ERROR_CONFLICT,
                    "a job or a note was added meanwhile, so the export's own cannot keep "
                    "their numbers; restore it into a directory that nothing else uses");
    }
    Inserter inserter = {.store = store};
    const bool is_read = sql_each(store, "SELECT name, row FROM restored_rows ORDER BY rowid", NULL,
                                  insert_kept, &inserter, error);
    g_free(inserter.table);
    json_object_put(inserter.columns);
    return propagate_if_set(is_read ? error : NULL, &inserter.failure) && is_read &&
           sql_script(store,
                      "UPDATE main.runs SET job = r.job FROM restored_jobs r WHERE id = r.run;"
                      "UPDATE ledger SET"
                      " last_run = max(last_run, (SELECT coalesce(max(id), 0) FROM main.runs)),"
                      " last_result = max(last_result,"
                      "  (SELECT coalesce(max(id), 0) FROM main.results)),"
                      " last_series = max(last_series,"
                      "  (SELECT coalesce(max(id), 0) FROM main.series))",
                      error);
}
