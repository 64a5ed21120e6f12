#include "store/sql.h"

#include "base/times.h"
#include "store/withholding.h"

#include <errno.h>

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

Value sql_int(int64_t integer)
{
    return (Value){.type = VALUE_INT, .integer = integer};
}

Value sql_id(int64_t id)
{
    return (Value){.type = id ? VALUE_INT : VALUE_NULL, .integer = id};
}

Value sql_real(double real)
{
    return (Value){.type = isnan(real) ? VALUE_NULL : VALUE_REAL, .real = real};
}

Value sql_text(const char *text)
{
    return (Value){.type = text ? VALUE_TEXT : VALUE_NULL, .text = text};
}

Value sql_json(Json *json)
{
    return sql_text(json ? json_print(json) : NULL);
}

Value sql_blob(GBytes *blob)
{
    return (Value){.type = blob ? VALUE_BLOB : VALUE_NULL, .blob = blob};
}

static bool database_failed(Store *store, GError **error)
{
    const int code = sqlite3_errcode(store->db);
    if (code == SQLITE_FULL ||
        (code == SQLITE_IOERR && sqlite3_system_errno(store->db) == ENOSPC)) {
        return fail(error, ERROR_FULL, "the disk that holds the data directory is full");
    }
    if (code == SQLITE_INTERRUPT) {
        return fail(error, ERROR_UNAVAILABLE, "nobody waits for the answer any more");
    }
    return fail(error, code == SQLITE_BUSY ? ERROR_UNAVAILABLE : ERROR_FAILED,
                "the database failed: %s", sqlite3_errmsg(store->db));
}

static int bind_value(sqlite3_stmt *statement, int index, const Value *value)
{
    gsize size = 0;
    const void *data = NULL;
    switch (value->type) {
    case VALUE_INT:
        return sqlite3_bind_int64(statement, index, value->integer);
    case VALUE_REAL:
        return sqlite3_bind_double(statement, index, value->real);
    case VALUE_TEXT:
        return sqlite3_bind_text(statement, index, value->text, -1, SQLITE_STATIC);
    case VALUE_BLOB:
        data = g_bytes_get_data(value->blob, &size);
        return sqlite3_bind_blob64(statement, index, data ? data : "", size, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, index);
    }
}

bool sql_each(Store *store, const char *sql, const Value *values, RowReader read, void *context,
              GError **error)
{
    sqlite3_stmt *statement = g_hash_table_lookup(store->statements, sql);
    if (!statement) {
        if (sqlite3_prepare_v3(store->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL) !=
            SQLITE_OK) {
            return database_failed(store, error);
        }
        g_hash_table_insert(store->statements, (void *)sql, statement);
    }
    int status = SQLITE_OK;
    const int wanted = sqlite3_bind_parameter_count(statement);
    for (int i = 0; status == SQLITE_OK && i < wanted && values && values[i].type != VALUE_END;
         i++) {
        status = bind_value(statement, i + 1, &values[i]);
    }
    if (status == SQLITE_OK) {
        while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
            if (read) {
                read(statement, context);
            }
        }
    }
    const bool succeeded = status == SQLITE_DONE || database_failed(store, error);
    /* These only repeat the step's error. */
    (void)sqlite3_reset(statement);
    (void)sqlite3_clear_bindings(statement);
    return succeeded;
}

static Json *doubles_to_json(const char *bytes, size_t size)
{
    Json *array = json_object_new_array();
    for (size_t offset = 0; offset + sizeof(double) <= size; offset += sizeof(double)) {
        double value;
        memcpy(&value, bytes + offset, sizeof value);
        json_append(array, json_new_number(value));
    }
    return array;
}

static Json *blob_to_json(const char *bytes, size_t size)
{
    g_autofree char *text = g_base64_encode((const guchar *)bytes, size);
    Json *blob = json_object_new_object();
    json_set_text(blob, "base64", text);
    return blob;
}

static Json *column_to_json(sqlite3_stmt *statement, int column, const char *conversion)
{
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_INTEGER: {
        const int64_t integer = sqlite3_column_int64(statement, column);
        if (strcmp(conversion, ":time") == 0) {
            return time_to_json(integer);
        }
        return *conversion ? json_object_new_boolean(integer != 0) : json_object_new_int64(integer);
    }
    case SQLITE_FLOAT:
        return json_new_number(sqlite3_column_double(statement, column));
    case SQLITE_TEXT: {
        const char *text = (const char *)sqlite3_column_text(statement, column);
        if (!text) {
            g_error("out of memory");
        }
        return *conversion ? json_tokener_parse(text) : json_object_new_string(text);
    }
    case SQLITE_BLOB: {
        const char *bytes = sqlite3_column_blob(statement, column);
        const size_t size = (size_t)sqlite3_column_bytes(statement, column);
        return *conversion ? doubles_to_json(bytes, size) : blob_to_json(bytes, size);
    }
    default:
        return NULL;
    }
}

static void append_row(sqlite3_stmt *statement, void *rows)
{
    Json *row = json_append_object(rows);
    for (int column = 0; column < sqlite3_column_count(statement); column++) {
        const char *name = sqlite3_column_name(statement, column);
        const char *conversion = strchrnul(name, ':');
        g_autoptr(Json) value = column_to_json(statement, column, conversion);
        if (strcmp(conversion, ":merge") == 0) {
            json_merge(row, value);
        } else {
            g_autofree char *key = g_strndup(name, (gsize)(conversion - name));
            json_set(row, key, g_steal_pointer(&value));
        }
    }
}

bool sql_run(Store *store, const char *sql, const Value *values, GError **error)
{
    g_autoptr(GError) failure = NULL;
    while (!sql_each(store, sql, values, NULL, NULL, &failure) &&
           sql_outwaits_full_disk(store, &failure)) {
    }
    return propagate_if_set(error, &failure);
}

bool sql_run_all(Store *store, const char *const *statements, const Value *values, GError **error)
{
    for (; *statements; statements++) {
        if (!sql_run(store, *statements, values, error)) {
            return false;
        }
    }
    return true;
}

Json *sql_rows(Store *store, const char *sql, const Value *values, GError **error)
{
    g_autoptr(Json) rows = json_object_new_array();
    if (!sql_each(store, sql, values, append_row, rows, error)) {
        return NULL;
    }
    if (store->withholds_source) {
        withhold_source(rows);
    }
    return g_steal_pointer(&rows);
}

Json *sql_row(Store *store, const char *what, const char *sql, const Value *values, GError **error)
{
    g_autoptr(Json) rows = sql_rows(store, sql, values, error);
    if (rows && json_length(rows) == 0) {
        return fail_null(error, ERROR_NOT_FOUND, "there is no such %s", what);
    }
    return json_object_get(json_at(rows, 0));
}

static void read_integer(sqlite3_stmt *statement, void *integer)
{
    *(int64_t *)integer = sqlite3_column_int64(statement, 0);
}

bool sql_integer(Store *store, const char *sql, const Value *values, int64_t *integer,
                 GError **error)
{
    *integer = 0;
    return sql_each(store, sql, values, read_integer, integer, error);
}

static void read_bytes(sqlite3_stmt *statement, void *context)
{
    GBytes **bytes = context;
    if (!*bytes) {
        const void *data = sqlite3_column_blob(statement, 0);
        *bytes = g_bytes_new(data, (gsize)sqlite3_column_bytes(statement, 0));
    }
}

GBytes *sql_bytes(Store *store, const char *what, const char *sql, const Value *values,
                  GError **error)
{
    g_autoptr(GBytes) bytes = NULL;
    if (!sql_each(store, sql, values, read_bytes, &bytes, error)) {
        return NULL;
    }
    return bytes ? g_steal_pointer(&bytes)
                 : fail_null(error, ERROR_NOT_FOUND, "there is no such %s", what);
}

Json *sql_page(Store *store, const char *key, Page page, const char *sql, const Value *values,
               GError **error)
{
    Json *items = sql_rows(store, sql, values, error);
    if (!items) {
        return NULL;
    }
    Json *list = json_object_new_object();
    const size_t limit = (size_t)page.limit;
    const bool has_more =
        json_length(items) > limit && json_object_array_del_idx(items, limit, 1) == 0;
    Json *last = json_get(json_at(items, limit - 1), key);
    json_set(list, "items", items);
    json_set_text(list, "next", has_more ? json_object_get_string(last) : NULL);
    return list;
}

typedef struct {
    GString *text;
    int64_t room;
    int64_t last;
} PrintedPage;

static void append_printed(sqlite3_stmt *row, void *context)
{
    PrintedPage *page = context;
    if (page->room-- > 0) {
        page->last = sqlite3_column_int64(row, 0);
        g_string_append_len(page->text, ",", page->text->len > 1);
        const char *item = (const char *)sqlite3_column_text(row, 1);
        g_string_append_len(page->text, item, sqlite3_column_bytes(row, 1));
    }
}

static void free_text(G_GNUC_UNUSED Json *owner, void *text)
{
    g_free(text);
}

Json *sql_printed_page(Store *store, Page page, const char *sql, const Value *values,
                       GError **error)
{
    g_autoptr(GString) text = g_string_new("[");
    PrintedPage printed = {.text = text, .room = page.limit};
    if (!sql_each(store, sql, values, append_printed, &printed, error)) {
        return NULL;
    }
    Json *list = json_object_new_object();
    json_object_set_serializer(json_add_array(list, "items"), json_object_userdata_to_json_string,
                               g_string_free(g_string_append_c(g_steal_pointer(&text), ']'), false),
                               free_text);
    json_set(list, "next", NULL);
    if (printed.room < 0) {
        json_set_format(list, "next", "%" PRId64, printed.last);
    }
    return list;
}

double sql_number_at(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL ? NAN
                                                           : sqlite3_column_double(row, column);
}

bool sql_script(Store *store, const char *script, GError **error)
{
    return sqlite3_exec(store->db, script, NULL, NULL, NULL) == SQLITE_OK ||
           database_failed(store, error);
}
