#include "store/relay_client.h"

#include "store/relay.h"
#include "store/relay_lines.h"

enum { SHORTEST_PAUSE_US = 200, LONGEST_PAUSE_US = 200000 };

struct RelayClient {
    char *requests;
    char *replies;
    int64_t read;
    bool has_transaction;
};

Store *store_open_relayed(const char *directory, GError **error)
{
    Store *store = store_connect(":memory:", error);
    if (store) {
        store->relay = g_new0(struct RelayClient, 1);
        store->relay->requests = g_build_filename(directory, "requests", NULL);
        store->relay->replies = g_build_filename(directory, "replies", NULL);
    }
    return store;
}

void relay_client_free(struct RelayClient *client)
{
    g_free(client->requests);
    g_free(client->replies);
    g_free(client);
}

bool relay_has_transaction(const Store *store)
{
    return store->relay->has_transaction;
}

static Json *ask(Store *store, Json *request, GError **error)
{
    struct RelayClient *client = store->relay;
    int64_t end;
    json_set_flag(request, "in_transaction", client->has_transaction);
    if (!lines_append(client->requests, request, &end, error)) {
        return NULL;
    }
    for (gulong pause = SHORTEST_PAUSE_US;;) {
        g_autoptr(Json) reply = lines_next(client->replies, &client->read);
        if (!reply) {
            g_usleep(pause);
            pause = MIN(pause + pause / 4, LONGEST_PAUSE_US);
        } else if (json_int(reply, "up_to") == end) {
            client->has_transaction = json_flag(reply, "in_transaction");
            return json_text(reply, "error")
                       ? fail_null(error, error_from_status(json_int(reply, "status")), "%s",
                                   json_text(reply, "error"))
                       : g_steal_pointer(&reply);
        }
    }
}

/* Readers take a statement, so each row is selected again from a database that has no tables. */
static bool replay(Store *store, const Json *reply, RowReader read, void *context, GError **error)
{
    const Json *columns = json_get(reply, "columns");
    g_autoptr(GString) select = g_string_new("SELECT");
    JSON_EACH (column, columns) {
        g_autoptr(GString) name = g_string_new(json_object_get_string(column));
        g_string_replace(name, "\"", "\"\"", 0);
        g_string_append_printf(select, "%s ? AS \"%s\"", column_index ? "," : "", name->str);
    }
    g_autofree Value *values = g_new0(Value, json_length(columns) + 1);
    JSON_EACH (row, json_get(reply, "rows")) {
        g_autoptr(GPtrArray) blobs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
        for (size_t i = 0; i < json_length(columns); i++) {
            values[i] = value_from_json(json_at(row, i), blobs);
        }
        if (!sql_each_here(store, g_intern_string(select->str), values, read, context, error)) {
            return false;
        }
    }
    return true;
}

bool relay_each(Store *store, const char *sql, const Value *values, RowReader read, void *context,
                GError **error)
{
    g_autoptr(Json) request = json_object_new_object();
    json_set_text(request, "sql", sql);
    Json *list = json_add_array(request, "values");
    for (; values && values->type != VALUE_END; values++) {
        json_append(list, value_to_json(values));
    }
    g_autoptr(Json) reply = ask(store, request, error);
    return reply && replay(store, reply, read, context, error);
}

bool relay_script(Store *store, const char *script, GError **error)
{
    g_autoptr(Json) request = json_object_new_object();
    json_set_text(request, "script", script);
    g_autoptr(Json) reply = ask(store, request, error);
    return reply != NULL;
}

Json *relay_add_run(Store *store, Json *document, GError **error)
{
    g_autoptr(Json) request = json_object_new_object();
    Json *run = json_add_object(request, "run");
    /* So that it is stored once, even if the daemon dies before it replies. */
    g_autofree char *id = g_uuid_string_random();
    json_set_text(run, "id", id);
    json_merge(run, document);
    g_autoptr(Json) reply = ask(store, request, error);
    return json_object_get(json_get(reply, "receipt"));
}

bool relay_log(Store *store, bool is_progress, const char *text, GError **error)
{
    g_autoptr(Json) request = json_object_new_object();
    json_set_text(request, "log", text);
    json_set_flag(request, "progress", is_progress);
    int64_t end;
    return lines_append(store->relay->requests, request, &end, error);
}

bool relay_end(Store *store, const GError *failure, Json *result, GError **error)
{
    g_autoptr(Json) request = json_object_new_object();
    Json *outcome = json_add_object(request, "outcome");
    json_set(outcome, "result", json_object_get(result));
    json_set_text(outcome, "error", failure ? failure->message : NULL);
    json_set_int(outcome, "status", failure ? error_to_status(error_code(failure)) : 0);
    int64_t end;
    return lines_append(store->relay->requests, request, &end, error);
}
