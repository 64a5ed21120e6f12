#include "api/call.h"

enum { DEFAULT_LIMIT = 1000, MAX_LIMIT = 10000 };

const char *call_query(const Call *call, const char *name)
{
    return call->request->query ? g_hash_table_lookup(call->request->query, name) : NULL;
}

bool call_choice(const Call *call, const char *name, const char *choices, const char **value,
                 GError **error)
{
    const char *given = call_query(call, name);
    const Field fields[] = {{.name = name, .type = FIELD_CHOICE, .choices = choices}, {0}};
    g_autoptr(Json) query = json_object_new_object();
    json_set_text(query, name, given);
    *value = given ? given : *value;
    return fields_check(query, fields, error);
}

bool call_page(const Call *call, Page *page, GError **error)
{
    const char *limit = call_query(call, "limit");
    const char *cursor = call_query(call, "cursor");
    *page = (Page){.limit = DEFAULT_LIMIT};
    if (limit && !g_ascii_string_to_signed(limit, 10, 1, MAX_LIMIT, &page->limit, NULL)) {
        return fail(error, ERROR_INPUT, "limit must be a whole number from 1 to %d", MAX_LIMIT);
    }
    if (cursor && *cursor &&
        !g_ascii_string_to_signed(cursor, 10, 0, G_MAXINT64, &page->cursor, NULL)) {
        return fail(error, ERROR_INPUT, "cursor must be the \"next\" of an earlier answer");
    }
    return true;
}

static const char *content_type_of(const char *path)
{
    static const struct {
        const char *extension;
        const char *type;
    } types[] = {
        {".html", "text/html; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".json", "application/json"},
        {".svg", "image/svg+xml"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (g_str_has_suffix(path, types[i].extension)) {
            return types[i].type;
        }
    }
    return "text/plain; charset=utf-8";
}

bool call_send_resource(Call *call, const char *path, GError **error)
{
    g_autofree char *full_path = g_strconcat("/warptrend/", path, NULL);
    call->response.bytes = g_resources_lookup_data(full_path, 0, NULL);
    call->response.content_type = content_type_of(path);
    return call->response.bytes || fail(error, ERROR_NOT_FOUND, "there is no such route");
}
