#include "tuning/tuning_table.h"

#include "store/tunings.h"

static bool has_same_names(const Json *a, const Json *b)
{
    json_object_object_foreach (a, name, value) {
        (void)value;
        if (!json_get(b, name)) {
            return false;
        }
    }
    return json_object_object_length(a) == json_object_object_length(b);
}

/* A bundled benchmark keeps its name from one version to the next, but perhaps not its axes. */
static void add_rows(Json *rows, const Json *tuning)
{
    JSON_EACH (best, json_get(tuning, "best")) {
        const Json *first = json_length(rows) ? json_at(rows, 0) : best;
        const Json *values = json_get(best, "configuration");
        if (!values || !has_same_names(values, json_get(first, "configuration")) ||
            !has_same_names(json_get(best, "case"), json_get(first, "case"))) {
            continue;
        }
        Json *row = json_append_object(rows);
        json_copy(row, tuning, "device");
        json_copy(row, best, "case");
        json_copy(row, best, "configuration");
        json_copy(row, best, "value");
        json_set_int(row, "tuning", json_int(tuning, "id"));
    }
}

Json *tuning_table(Store *store, int64_t id, GError **error)
{
    g_autoptr(Json) tunings = store_list_sibling_tunings(store, id, error);
    if (!tunings) {
        return NULL;
    }
    const Json *own = json_at(tunings, 0);
    if (!own) {
        return fail_null(error, ERROR_NOT_FOUND, "there is no such tuning");
    }
    if (!json_text_is(own, "state", "done")) {
        return fail_null(error, ERROR_CONFLICT, "tuning %" PRId64 " has no table: its state is %s",
                         id, json_text(own, "state"));
    }
    Json *table = json_object_new_object();
    json_copy(table, own, "benchmark");
    json_copy(table, own, "variant");
    Json *rows = json_add_array(table, "rows");
    JSON_EACH (tuning, tunings) {
        add_rows(rows, tuning);
    }
    return table;
}
