#include "store/dump.h"

#include "store/runs.h"
#include "store/sql.h"

const char *const dumped_tables[] = {
    "series",
    "jobs",
    "job_log",
    "blobs",
    "checkpoints",
    "campaigns",
    "attempts",
    "campaign_events",
    "regressions",
    "regression_cases",
    "regression_events",
    "annotations",
    "exclusions",
    "settings",
    "predictions",
    NULL,
};

bool store_begin_snapshot(Store *store, GError **error)
{
    return sql_script(store, "BEGIN; SELECT count(*) FROM detector", error);
}

/* A request may hold its sender's environment, a job must never start by itself in the copy, and
 * builds do not travel. */
static void make_inert(const char *table, Json *row)
{
    if (strcmp(table, "jobs") == 0) {
        json_set_text(row, "request", "{}");
        if (!json_text_is(row, "state", "done") && !json_text_is(row, "state", "failed")) {
            json_set_text(row, "state", "cancelled");
        }
    } else if (strcmp(table, "checkpoints") == 0) {
        json_set(row, "directory", NULL);
    }
}

Json *store_dump_rows(Store *store, const char *table, int64_t *after, GError **error)
{
    g_autofree char *sql = g_strdup_printf(
        "SELECT rowid AS rowid, * FROM %s WHERE rowid > ? ORDER BY 1 LIMIT 16", table);
    g_autoptr(Json) rows = sql_rows(store, g_intern_string(sql), VALUES(sql_int(*after)), error);
    JSON_EACH (row, rows) {
        *after = json_int(row, "rowid");
        json_object_object_del(row, "rowid");
        make_inert(table, row);
    }
    return g_steal_pointer(&rows);
}

Json *store_dump_run(Store *store, const char *project, int64_t *after, GError **error)
{
    g_autoptr(Json) runs = sql_rows(
        store,
        "SELECT id AS run, key AS id, project, commit_id AS \"commit\", branch,"
        " time AS \"time:time\","
        " commit_time AS \"commit_time:time\", position AS \"order_time:time\", device, job,"
        " iif(is_tracked, 'track', 'trial') AS purpose, environment AS \"environment:json\""
        " FROM runs WHERE runs.id > ? AND project = coalesce(?, project) ORDER BY runs.id LIMIT 1",
        VALUES(sql_int(*after), sql_text(project)), error);
    JSON_EACH (run, runs) {
        *after = json_int(run, "run");
        Json *results = store_list_results(store, *after, true, error);
        if (!results) {
            return NULL;
        }
        json_set(run, "results", results);
    }
    return g_steal_pointer(&runs);
}

bool store_is_empty(Store *store, bool *is_empty, GError **error)
{
    int64_t has_rows;
    const bool is_read =
        sql_integer(store,
                    "SELECT EXISTS (SELECT 1 FROM runs) OR EXISTS (SELECT 1 FROM jobs)"
                    " OR EXISTS (SELECT 1 FROM annotations)",
                    NULL, &has_rows, error);
    *is_empty = !has_rows;
    return is_read;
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

bool store_restore_row(Store *store, const char *table, const Json *row, GError **error)
{
    if (!g_strv_contains(dumped_tables, table) || !json_object_is_type(row, json_type_object)) {
        return fail(error, ERROR_INPUT, "an export has no such row of \"%.100s\"", table);
    }
    make_inert(table, (Json *)row);
    /* The names in the statement are the schema's, never the file's. */
    g_autoptr(Json) columns =
        sql_rows(store, "SELECT name FROM pragma_table_info(?)", VALUES(sql_text(table)), error);
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) marks = g_string_new(NULL);
    g_autoptr(GPtrArray) blobs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(GArray) values = g_array_new(true, true, sizeof(Value));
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
        g_strdup_printf("INSERT INTO %s (%s) VALUES (%s)", table, names->str, marks->str);
    return columns &&
           sql_run(store, g_intern_string(sql), (const Value *)(void *)values->data, error);
}

bool store_has_run_like(Store *store, const Run *run, bool *has, GError **error)
{
    const Result *first = run->results->pdata[0];
    int64_t found;
    const bool is_read = sql_integer(
        store,
        "SELECT 1 FROM runs CROSS JOIN results r ON r.run = runs.id WHERE runs.branch IS ?9"
        " AND runs.position = ?10 AND runs.time = ?11 AND r.value IS ?13"
        " AND (runs.commit_id IS ?12 OR instr(runs.commit_id, ?12) = 1)"
        " AND r.series = (SELECT id FROM series WHERE (" KEY_COLUMNS ") = (" KEY_MARKS ")) LIMIT 1",
        VALUES(KEY_VALUES(first->key), sql_text(run->branch),
               sql_int(run_position(run, g_get_real_time())), sql_int(run->time),
               sql_text(run->commit), sql_real(first->estimate.median)),
        &found, error);
    *has = found;
    return is_read;
}
