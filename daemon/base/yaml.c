#include "base/yaml.h"

#include "base/yaml_tree.h"

/* NOLINTBEGIN(bugprone-sizeof-expression): inside libcyaml's macros */
const cyaml_schema_value_t yaml_text_schema = {
    CYAML_VALUE_STRING(CYAML_FLAG_POINTER, char, 1, MAX_NAME_LENGTH),
};
/* NOLINTEND(bugprone-sizeof-expression) */

G_GNUC_PRINTF(3, 0)
static void collect_message(cyaml_log_t level, void *messages, const char *format,
                            va_list arguments)
{
    (void)level;
    if (messages) {
        g_string_append_vprintf(messages, format, arguments);
    }
}

static cyaml_config_t settings_for(GString *messages)
{
    return (cyaml_config_t){
        .log_fn = collect_message,
        .log_ctx = messages,
        .log_level = CYAML_LOG_ERROR,
        .mem_fn = cyaml_mem,
        .flags = CYAML_CFG_CASE_INSENSITIVE,
    };
}

bool yaml_load(const char *path, const cyaml_schema_value_t *schema, void **data, GError **error)
{
    g_autofree char *text = NULL;
    gsize size = 0;
    g_autoptr(GError) unread = NULL;
    if (!g_file_get_contents(path, &text, &size, &unread)) {
        return fail(error, ERROR_INPUT, "%s", unread->message);
    }
    g_autoptr(YamlTree) tree = yaml_tree_parse(text, size, error);
    if (!tree || !yaml_tree_check(tree, schema, error)) {
        g_prefix_error(error, "%s, ", path);
        return false;
    }
    g_autoptr(GString) messages = g_string_new(NULL);
    const cyaml_config_t settings = settings_for(messages);
    const cyaml_err_t status =
        cyaml_load_data((const uint8_t *)text, size, &settings, schema, data, NULL);
    g_string_replace(messages, "Load: Backtrace:\n", "", 0);
    g_string_replace(messages, "Load: ", "", 0);
    return status == CYAML_OK ||
           fail(error, ERROR_INPUT, "%s: %s", path,
                messages->len ? g_strchomp(messages->str) : cyaml_strerror(status));
}

void yaml_free(const cyaml_schema_value_t *schema, void *data)
{
    const cyaml_config_t settings = settings_for(NULL);
    cyaml_free(&settings, schema, data, 0);
}

size_t yaml_line(const char *path, const char *place)
{
    g_autofree char *text = NULL;
    gsize size = 0;
    g_autoptr(YamlTree) tree =
        g_file_get_contents(path, &text, &size, NULL) ? yaml_tree_parse(text, size, NULL) : NULL;
    return tree ? yaml_tree_line(tree, place) : 0;
}

bool yaml_blame(const char *path, const char *place, GError **error)
{
    const size_t line = yaml_line(path, place);
    if (line > 0) {
        g_prefix_error(error, "%s, line %zu: %s: ", path, line, place);
    } else {
        g_prefix_error(error, "%s: %s: ", path, place);
    }
    return false;
}

Json *yaml_texts_to_json(char **texts, unsigned count)
{
    Json *list = json_object_new_array();
    for (unsigned i = 0; i < count; i++) {
        json_append_text(list, texts[i]);
    }
    return list;
}
