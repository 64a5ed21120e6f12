#include "store/relay.h"

#include "store/jobs.h"
#include "store/relay_lines.h"
#include "store/runs.h"

/* Well within the time for which other writers wait. */
static const int64_t longest_silence = 15 * G_TIME_SPAN_SECOND;

struct Relay {
    Store *store;
    int64_t job;
    char *requests;
    char *replies;
    int64_t read;
    int64_t last_heard;
    Json *outcome;
};

Relay *relay_new(Store *store, const char *directory, int64_t job)
{
    Relay *relay = g_new(Relay, 1);
    *relay = (Relay){
        .store = store,
        .job = job,
        .requests = g_build_filename(directory, "requests", NULL),
        .replies = g_build_filename(directory, "replies", NULL),
    };
    int64_t offset = 0;
    for (Json *reply; (reply = lines_next(relay->replies, &offset)); json_object_put(reply)) {
        relay->read = json_int(reply, "up_to");
    }
    return relay;
}

static bool has_transaction(const Relay *relay)
{
    return !sqlite3_get_autocommit(relay->store->db);
}

static void roll_back(const Relay *relay)
{
    g_autoptr(GError) error = NULL;
    if (has_transaction(relay) && !sql_script(relay->store, "ROLLBACK", &error)) {
        say("cannot roll back: %s", error->message);
    }
}

void relay_free(Relay *relay)
{
    roll_back(relay);
    json_object_put(relay->outcome);
    g_free(relay->requests);
    g_free(relay->replies);
    g_free(relay);
}

static Json *column_to_json(sqlite3_stmt *row, int column)
{
    switch (sqlite3_column_type(row, column)) {
    case SQLITE_INTEGER:
        return json_object_new_int64(sqlite3_column_int64(row, column));
    case SQLITE_FLOAT:
        return json_object_new_double(sqlite3_column_double(row, column));
    case SQLITE_BLOB: {
        const void *bytes = sqlite3_column_blob(row, column);
        g_autoptr(GBytes) blob =
            g_bytes_new_static(bytes, (gsize)sqlite3_column_bytes(row, column));
        return value_to_json((Value[]){sql_blob(blob)});
    }
    default:
        return value_to_json((Value[]){sql_text((const char *)sqlite3_column_text(row, column))});
    }
}

static void add_row(sqlite3_stmt *row, void *reply)
{
    Json *columns = json_add_array(reply, "columns");
    Json *values = json_object_new_array();
    for (int column = 0; column < sqlite3_column_count(row); column++) {
        json_append_text(columns, sqlite3_column_name(row, column));
        json_append(values, column_to_json(row, column));
    }
    json_append(json_get(reply, "rows"), values);
}

static bool run_statement(Store *store, const Json *request, Json *reply, GError **error)
{
    const Json *list = json_get(request, "values");
    g_autoptr(GPtrArray) blobs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autofree Value *values = g_new0(Value, json_length(list) + 1);
    JSON_EACH (value, list) {
        values[value_index] = value_from_json(value, blobs);
    }
    json_add_array(reply, "rows");
    return sql_each(store, g_intern_string(json_text_or(request, "sql", "")), values, add_row,
                    reply, error);
}

static bool answer(const Relay *relay, const Json *request, Json *reply, GError **error)
{
    Store *store = relay->store;
    if (json_text(request, "log")) {
        return store_log(store, relay->job, json_flag(request, "progress"),
                         json_text(request, "log"), error);
    }
    if (json_flag(request, "in_transaction") && !has_transaction(relay)) {
        return fail(error, ERROR_UNAVAILABLE,
                    "the daemon lost touch with the job while it was storing results");
    }
    if (json_get(request, "run")) {
        json_set(reply, "receipt",
                 store_add_run(store, json_get(request, "run"), relay->job, error));
        return json_get(reply, "receipt") != NULL;
    }
    return json_text(request, "script") ? sql_script(store, json_text(request, "script"), error)
                                        : run_statement(store, request, reply, error);
}

bool relay_serve(Relay *relay, bool *has_served, GError **error)
{
    g_autoptr(Json) request = relay->outcome ? NULL : lines_next(relay->requests, &relay->read);
    *has_served = request != NULL;
    /* The outcome gets no reply, so a later daemon would read it again. */
    if (!request || (relay->outcome = json_object_get(json_get(request, "outcome")))) {
        return true;
    }
    g_autoptr(Json) reply = json_object_new_object();
    g_autoptr(GError) failure = NULL;
    relay->store->depth = has_transaction(relay);
    if (!answer(relay, request, reply, &failure)) {
        json_set_text(reply, "error", failure->message);
        json_set_int(reply, "status", error_to_status(error_code(failure)));
    }
    relay->store->depth = 0;
    relay->last_heard = g_get_monotonic_time();
    json_set_int(reply, "up_to", relay->read);
    json_set_flag(reply, "in_transaction", has_transaction(relay));
    int64_t end;
    return lines_append(relay->replies, reply, &end, error);
}

bool relay_is_in_transaction(Relay *relay)
{
    if (g_get_monotonic_time() - relay->last_heard > longest_silence) {
        roll_back(relay);
    }
    return has_transaction(relay);
}

Json *relay_outcome(const Relay *relay)
{
    return relay->outcome;
}
