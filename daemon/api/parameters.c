#include "api/parameters.h"

#include "base/fields.h"

/* Other words that people write for a parameter. */
static const char *mistaken_for(const char *name)
{
    static const char *const words[][2] = {
        {"since", "from start after"}, {"until", "to end before"},
        {"device", "gpu cpu"},         {"commit", "sha hash revision"},
        {"limit", "per_page count"},   {"cursor", "page offset next"},
        {"benchmark", "name kernel"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (strcmp(words[i][0], name) == 0) {
            return words[i][1];
        }
    }
    return NULL;
}

static Field *read_parameters(const Json *description, const Route *route)
{
    g_autofree char *method = g_ascii_strdown(route->method, -1);
    const Json *operation = json_get(json_get(json_get(description, "paths"), route->path), method);
    const Json *shared = json_get(json_get(description, "components"), "parameters");
    GArray *fields = g_array_new(true, true, sizeof(Field));
    JSON_EACH (item, json_get(operation, "parameters")) {
        const char *reference = json_text(item, "$ref");
        const Json *parameter = reference ? json_get(shared, strrchr(reference, '/') + 1) : item;
        if (json_text_is(parameter, "in", "query")) {
            const char *name = g_intern_string(json_text(parameter, "name"));
            const Field field = {.name = name, .type = FIELD_ANY, .mistaken = mistaken_for(name)};
            g_array_append_val(fields, field);
        }
    }
    return (Field *)(void *)g_array_free(fields, false);
}

/* A table of fields for each route, in their order. */
static void *read_description(G_GNUC_UNUSED void *nothing)
{
    g_autoptr(GBytes) text = g_resources_lookup_data("/warptrend/schema/openapi.json", 0, NULL);
    g_autoptr(Json) description = json_tokener_parse(g_bytes_get_data(text, NULL));
    GPtrArray *tables = g_ptr_array_new();
    for (const Route *route = routes; route->method; route++) {
        g_ptr_array_add(tables, read_parameters(description, route));
    }
    return tables;
}

static bool check_name(const char *name, const Field *fields, GError **error)
{
    if (!fields->name) {
        return fail(error, ERROR_INPUT, "unknown parameter \"%.100s\"; this route takes none",
                    name);
    }
    const char *nearest = fields_find_nearest(fields, name);
    return strcmp(nearest, name) == 0 ||
           fail(error, ERROR_INPUT, "unknown parameter \"%.100s\"; the nearest known one is \"%s\"",
                name, nearest);
}

bool parameters_check(const Route *route, GHashTable *query, GError **error)
{
    static GOnce once = G_ONCE_INIT;
    /* Probes and scrapers add parameters of their own. */
    if (!query || g_hash_table_size(query) == 0 || !g_str_has_prefix(route->path, "/api/")) {
        return true;
    }
    const GPtrArray *tables = g_once(&once, read_description, NULL);
    GHashTableIter iterator;
    void *name;
    g_hash_table_iter_init(&iterator, query);
    while (g_hash_table_iter_next(&iterator, &name, NULL)) {
        if (!check_name(name, tables->pdata[route - routes], error)) {
            return false;
        }
    }
    return true;
}
