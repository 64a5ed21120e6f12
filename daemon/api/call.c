#include "api/call.h"

#include "base/date_text.h"
#include "model/spelling.h"
#include "store/commits.h"

enum { DEFAULT_LIMIT = 1000, MAX_LIMIT = 10000, MAX_DAYS = 36500 };

const char *call_query(const Call *call, const char *name)
{
    GHashTable *query = call->filters ? call->filters : call->request->query;
    return query ? g_hash_table_lookup(query, name) : NULL;
}

bool call_withholds_source(const Call *call)
{
    return call->request->role == ROLE_NONE && !call->request->policy.source_is_public;
}

bool call_check_source(const Call *call, const char *advice, GError **error)
{
    return !call_withholds_source(call) ||
           fail(error, ERROR_UNAUTHORIZED,
                "source, diffs and logs need the header `Authorization: Bearer TOKEN` here%s",
                advice);
}

static void add_filter(void *name, void *value, void *filters)
{
    char *(*respell)(char *) = strcmp(name, "branch") == 0 ? branch_respell : name_trim;
    g_hash_table_insert(filters, name, respell(g_strdup(value)));
}

bool call_respell_filters(Call *call, GError **error)
{
    call->filters = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    if (call->request->query) {
        g_hash_table_foreach(call->request->query, add_filter, call->filters);
    }
    char *commit = g_hash_table_lookup(call->filters, "commit");
    return !commit || store_respell_wanted_commit(call->store, commit, error);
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

bool call_choices(const Call *call, const char *name, const char *choices, const char **value,
                  GError **error)
{
    const char *given = call_query(call, name);
    const Field fields[] = {{.name = name, .type = FIELD_CHOICE, .choices = choices}, {0}};
    g_auto(GStrv) words = g_strsplit(given ? given : "", ",", -1);
    g_autoptr(Json) query = json_object_new_object();
    for (char **word = words; *word; word++) {
        json_set_text(query, name, *word);
        if (!fields_check(query, fields, error)) {
            return false;
        }
        *value = given;
    }
    return true;
}

bool call_integer(const Call *call, const char *name, int64_t min, int64_t max, int64_t *value,
                  GError **error)
{
    const char *given = call_query(call, name);
    return !given || g_ascii_string_to_signed(given, 10, min, max, value, NULL) ||
           fail(error, ERROR_INPUT, "%s must be a whole number from %" PRId64 " to %" PRId64, name,
                min, max);
}

bool call_days(const Call *call, int64_t *days, GError **error)
{
    return call_integer(call, "days", 1, MAX_DAYS, days, error);
}

Json *call_whole_list(Json *items)
{
    Json *list = items ? json_object_new_object() : NULL;
    if (list) {
        json_set(list, "items", items);
        json_set(list, "next", NULL);
    }
    return list;
}

Json *call_short_list(const Call *call, Json *items, GError **error)
{
    g_autoptr(Json) all = items;
    Page page;
    if (!all || !call_page(call, &page, error)) {
        return NULL;
    }
    const int64_t count = (int64_t)json_length(all);
    const int64_t end = MIN(MIN(page.cursor, count) + page.limit, count);
    Json *list = call_whole_list(json_object_new_array());
    for (int64_t i = page.cursor; i < end; i++) {
        json_append(json_get(list, "items"), json_object_get(json_at(all, (size_t)i)));
    }
    if (end < count) {
        json_set_format(list, "next", "%" PRId64, end);
    }
    return list;
}

bool call_run_filter(const Call *call, RunFilter *filter, GError **error)
{
    const char *since = call_query(call, "since");
    const char *until = call_query(call, "until");
    *filter =
        (RunFilter){.branch = call_query(call, "branch"), .commit = call_query(call, "commit")};
    return (!since || date_parse(since, &filter->since, error)) &&
           (!until || date_parse(until, &filter->until, error));
}

bool call_page(const Call *call, Page *page, GError **error)
{
    const char *cursor = call_query(call, "cursor");
    *page = (Page){.limit = DEFAULT_LIMIT};
    if (!call_integer(call, "limit", 1, MAX_LIMIT, &page->limit, error)) {
        return false;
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
        {".woff2", "font/woff2"},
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
