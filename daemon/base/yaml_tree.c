#include "base/yaml_tree.h"

#include <yaml.h>

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)

static size_t line_of(const yaml_node_t *node)
{
    return node->start_mark.line + 1;
}

static void *syntax_error(const yaml_parser_t *parser, const char *text, GError **error)
{
    size_t line = parser->problem_mark.line + 1;
    /* A bad byte has an offset, and no mark. */
    for (size_t i = 0; parser->error == YAML_READER_ERROR && i < parser->problem_offset; i++) {
        line += text[i] == '\n';
    }
    const char *problem = parser->problem ? parser->problem : "out of memory";
    return parser->context
               ? fail_null(error, ERROR_INPUT, "line %zu: %s, %s that starts on line %zu", line,
                           problem, parser->context, parser->context_mark.line + 1)
               : fail_null(error, ERROR_INPUT, "line %zu: %s", line, problem);
}

static YamlTree *next_document(yaml_parser_t *parser, const char *text, GError **error)
{
    g_autofree YamlTree *tree = g_new(YamlTree, 1);
    return yaml_parser_load(parser, tree) ? g_steal_pointer(&tree)
                                          : syntax_error(parser, text, error);
}

static bool is_blank(const yaml_node_t *node)
{
    return !node || (node->type == YAML_SCALAR_NODE && node->data.scalar.length == 0);
}

YamlTree *yaml_tree_parse(const char *text, size_t size, GError **error)
{
    g_auto(yaml_parser_t) parser = {0};
    if (!yaml_parser_initialize(&parser)) {
        g_error("out of memory");
    }
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, size);
    g_autoptr(YamlTree) tree = next_document(&parser, text, error);
    g_autoptr(YamlTree) second = tree ? next_document(&parser, text, error) : NULL;
    if (second && !is_blank(yaml_document_get_root_node(second))) {
        return fail_null(error, ERROR_INPUT, "line %zu: a second document starts; remove the ---",
                         second->start_mark.line + 1);
    }
    return second ? g_steal_pointer(&tree) : NULL;
}

void yaml_tree_free(YamlTree *tree)
{
    yaml_document_delete(tree);
    g_free(tree);
}

static const char *text_of(const yaml_node_t *node)
{
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

static size_t count_items(const yaml_node_t *node)
{
    return node->type == YAML_SEQUENCE_NODE
               ? (size_t)(node->data.sequence.items.top - node->data.sequence.items.start)
               : 0;
}

static const yaml_node_t *item_at(YamlTree *tree, const yaml_node_t *list, size_t index)
{
    return index < count_items(list)
               ? yaml_document_get_node(tree, list->data.sequence.items.start[index])
               : NULL;
}

static const yaml_node_pair_t *find_pair(YamlTree *tree, const yaml_node_t *node, const char *key)
{
    if (node->type != YAML_MAPPING_NODE) {
        return NULL;
    }
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        if (g_ascii_strcasecmp(text_of(yaml_document_get_node(tree, pair->key)), key) == 0) {
            return pair;
        }
    }
    return NULL;
}

size_t yaml_tree_line(YamlTree *tree, const char *place)
{
    g_auto(GStrv) steps = g_strsplit_set(place, ".[", -1);
    const yaml_node_t *node = yaml_document_get_root_node(tree);
    size_t line = node ? line_of(node) : 1;
    for (char **step = steps; *step && node; step++) {
        if (g_str_has_suffix(*step, "]")) {
            node = item_at(tree, node, g_ascii_strtoull(*step, NULL, 10));
            line = node ? line_of(node) : line;
        } else if (**step) {
            const yaml_node_pair_t *pair = find_pair(tree, node, *step);
            node = pair ? yaml_document_get_node(tree, pair->value) : NULL;
            line = pair ? line_of(yaml_document_get_node(tree, pair->key)) : line;
        }
    }
    return line;
}

G_GNUC_PRINTF(4, 5)
static bool mistake(GError **error, const yaml_node_t *node, const char *place, const char *format,
                    ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fail(error, ERROR_INPUT, "line %zu: %s%s%s", line_of(node), place, *place ? ": " : "",
                problem);
}

static bool check_node(YamlTree *tree, const yaml_node_t *node, const cyaml_schema_value_t *schema,
                       const char *place, GError **error);

static bool unknown_key(const yaml_node_t *key, const cyaml_schema_field_t *fields,
                        const char *place, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (const cyaml_schema_field_t *field = fields; field->key; field++) {
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", field->key);
    }
    /* In {password:abc}, for want of a space, the value is part of the key. */
    const char *name = text_of(key);
    const int shown = (int)MIN(strcspn(name, ":="), 100);
    return mistake(error, key, place, "unknown key \"%.*s%s\"; the keys are %s", shown, name,
                   name[shown] ? "…" : "", known->str);
}

static bool check_mapping(YamlTree *tree, const yaml_node_t *node,
                          const cyaml_schema_field_t *fields, const char *place, GError **error)
{
    if (node->type != YAML_MAPPING_NODE) {
        return mistake(error, node, place, "expected lines of the form \"key: value\"");
    }
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = yaml_document_get_node(tree, pair->key);
        const cyaml_schema_field_t *field = fields;
        while (field->key && g_ascii_strcasecmp(field->key, text_of(key)) != 0) {
            field++;
        }
        if (!field->key) {
            return unknown_key(key, fields, place, error);
        }
        if (find_pair(tree, node, field->key) != pair) {
            return mistake(error, key, place, "%s is given twice", field->key);
        }
        g_autofree char *inner = g_strconcat(place, *place ? "." : "", field->key, NULL);
        const yaml_node_t *value = yaml_document_get_node(tree, pair->value);
        if (!check_node(tree, value, &field->value, inner, error)) {
            return false;
        }
    }
    for (const cyaml_schema_field_t *field = fields; field->key; field++) {
        if (!(field->value.flags & CYAML_FLAG_OPTIONAL) && !find_pair(tree, node, field->key)) {
            return mistake(error, node, place, "%s is missing", field->key);
        }
    }
    return true;
}

static bool check_list(YamlTree *tree, const yaml_node_t *node, const cyaml_schema_value_t *schema,
                       const char *place, GError **error)
{
    if (node->type != YAML_SEQUENCE_NODE) {
        return mistake(error, node, place, "expected a list: [a, b], or lines that start with -");
    }
    if (count_items(node) < schema->sequence.min) {
        return mistake(error, node, place, "the list needs at least %u", schema->sequence.min);
    }
    for (size_t i = 0; i < count_items(node); i++) {
        g_autofree char *inner = g_strdup_printf("%s[%zu]", place, i);
        if (!check_node(tree, item_at(tree, node, i), schema->sequence.entry, inner, error)) {
            return false;
        }
    }
    return true;
}

static bool check_text(const yaml_node_t *node, const cyaml_schema_value_t *schema,
                       const char *place, GError **error)
{
    if (node->type != YAML_SCALAR_NODE) {
        return mistake(error, node, place, "expected one value; quote it if it has [, { or \": \"");
    }
    const size_t length = node->data.scalar.length;
    if (length > schema->string.max || strlen(text_of(node)) != length) {
        return mistake(error, node, place, "expected at most %u bytes, without a NUL",
                       schema->string.max);
    }
    return length > 0 || schema->string.min == 0 ||
           mistake(error, node, place, "the value is missing");
}

static bool check_node(YamlTree *tree, const yaml_node_t *node, const cyaml_schema_value_t *schema,
                       const char *place, GError **error)
{
    switch (schema->type) {
    case CYAML_MAPPING:
        return check_mapping(tree, node, schema->mapping.fields, place, error);
    case CYAML_SEQUENCE:
        return check_list(tree, node, schema, place, error);
    case CYAML_STRING:
        return check_text(node, schema, place, error);
    default:
        return true;
    }
}

bool yaml_tree_check(YamlTree *tree, const cyaml_schema_value_t *schema, GError **error)
{
    const yaml_node_t *root = yaml_document_get_root_node(tree);
    return !root || check_node(tree, root, schema, "", error);
}
