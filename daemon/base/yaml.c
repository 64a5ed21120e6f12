#include "base/yaml.h"

#include <yaml.h>

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_document_t, yaml_document_delete)

typedef struct {
    YamlFile *file;
    yaml_document_t *document;
} Reader;

static void note_line(const Reader *reader, const char *place, const yaml_node_t *node)
{
    const size_t line = node->start_mark.line + 1;
    g_hash_table_insert(reader->file->lines, g_strdup(place), g_memdup2(&line, sizeof line));
}

bool yaml_file_blame(const YamlFile *file, const char *place, GError **error)
{
    g_autoptr(GString) around = g_string_new(place);
    const size_t *line;
    while (!(line = g_hash_table_lookup(file->lines, around->str)) && around->len > 0) {
        g_string_truncate(around, around->len - 1);
        while (around->len > 0 && !strchr(".[", place[around->len])) {
            g_string_truncate(around, around->len - 1);
        }
    }
    g_prefix_error(error, "%s, line %zu: %s%s", file->path, line ? *line : 1, place,
                   *place ? ": " : "");
    return false;
}

static void *mistake(const Reader *reader, const char *place, const char *problem, GError **error)
{
    fail(error, ERROR_INPUT, "%s", problem);
    yaml_file_blame(reader->file, place, error);
    return NULL;
}

static const char *text_of(const yaml_node_t *node)
{
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

/* What cannot be read as its field's type stays text, which the field's check then refuses. */
static Json *typed(const char *text, FieldType type)
{
    char *end = NULL;
    const double number = g_ascii_strtod(text, &end);
    if (type == FIELD_INTEGER && !*end && fabs(number) < 1e15 && number == rint(number)) {
        return json_object_new_int64((int64_t)number);
    }
    if (type == FIELD_NUMBER && !*end && isfinite(number)) {
        return json_new_number(number);
    }
    const bool is_yes =
        g_regex_match_simple("^(true|yes|y|on|enable|1)$", text, G_REGEX_CASELESS, 0);
    const bool is_no =
        g_regex_match_simple("^(false|no|n|off|disable|0)$", text, G_REGEX_CASELESS, 0);
    return type == FIELD_FLAG && (is_yes || is_no) ? json_object_new_boolean(is_yes)
                                                   : json_object_new_string(text);
}

static Json *read_scalar(const Reader *reader, const yaml_node_t *node, const Field *field,
                         const char *place, GError **error)
{
    if (node->type != YAML_SCALAR_NODE) {
        return mistake(reader, place, "expected one value; quote it if it has [, { or \": \"",
                       error);
    }
    if (strlen(text_of(node)) != node->data.scalar.length) {
        return mistake(reader, place, "the value has a NUL in it", error);
    }
    if (node->data.scalar.length == 0) {
        return mistake(reader, place, "the value is missing", error);
    }
    Field unnamed = *field;
    unnamed.name = "it";
    g_autoptr(Json) value = typed(text_of(node), field->type);
    return field_check(value, &unnamed, error) || yaml_file_blame(reader->file, place, error)
               ? g_steal_pointer(&value)
               : NULL;
}

static Json *read_mapping(const Reader *reader, const yaml_node_t *node, const Field *fields,
                          const char *place, GError **error);

static Json *read_list(const Reader *reader, const yaml_node_t *node, const Field *field,
                       const char *place, GError **error)
{
    if (node->type != YAML_SEQUENCE_NODE) {
        return mistake(reader, place, "expected a list: [a, b], or lines that start with -", error);
    }
    g_autoptr(Json) list = json_object_new_array();
    for (const yaml_node_item_t *id = node->data.sequence.items.start;
         id < node->data.sequence.items.top; id++) {
        const yaml_node_t *item = yaml_document_get_node(reader->document, *id);
        g_autofree char *inner = g_strdup_printf("%s[%zu]", place, json_length(list));
        note_line(reader, inner, item);
        Json *value = field->inner
                          ? read_mapping(reader, item, field->inner, inner, error)
                          : read_scalar(reader, item, &(Field){.type = FIELD_NAME}, inner, error);
        if (!value) {
            return NULL;
        }
        json_append(list, value);
    }
    /* It could mean none, or the default. */
    return json_length(list) > 0 || field->inner
               ? g_steal_pointer(&list)
               : mistake(reader, place, "the list needs at least 1", error);
}

/* A mapping whose keys are the user's own, each with one value or a list. */
static Json *read_named_lists(const Reader *reader, const yaml_node_t *node, const char *place,
                              GError **error)
{
    if (node->type != YAML_MAPPING_NODE) {
        return mistake(reader, place, "expected lines of the form \"name: [a, b]\"", error);
    }
    const Field field = {.type = FIELD_NAME};
    g_autoptr(Json) object = json_object_new_object();
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = yaml_document_get_node(reader->document, pair->key);
        const yaml_node_t *values = yaml_document_get_node(reader->document, pair->value);
        g_autofree char *inner = g_strdup_printf("%s.%.100s", place, text_of(key));
        note_line(reader, inner, key);
        if (json_get(object, text_of(key))) {
            return mistake(reader, inner, "it is given twice", error);
        }
        Json *value = values->type == YAML_SCALAR_NODE
                          ? read_scalar(reader, values, &field, inner, error)
                          : read_list(reader, values, &field, inner, error);
        if (!value) {
            return NULL;
        }
        json_set(object, text_of(key), value);
    }
    return g_steal_pointer(&object);
}

static Json *read_value(const Reader *reader, const yaml_node_t *node, const Field *field,
                        const char *place, GError **error)
{
    switch (field->type) {
    case FIELD_OBJECT:
        return field->inner ? read_mapping(reader, node, field->inner, place, error)
                            : read_named_lists(reader, node, place, error);
    case FIELD_NAMES:
    case FIELD_LIST:
        return read_list(reader, node, field, place, error);
    default:
        return read_scalar(reader, node, field, place, error);
    }
}

static const Field *find_field(const Field *fields, const char *key, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (const Field *field = fields; field->name; field++) {
        if (g_ascii_strcasecmp(field->name, key) == 0) {
            return field;
        }
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", field->name);
    }
    /* In {password:abc}, for want of a space, the value is part of the key. */
    const int shown = (int)MIN(strcspn(key, ":= "), 100);
    return fail_null(error, ERROR_INPUT, "unknown key \"%.*s%s\"; the keys are %s", shown, key,
                     key[shown] ? "…" : "", known->str);
}

static bool read_member(const Reader *reader, const yaml_node_pair_t *pair, const Field *fields,
                        const char *place, Json *object, GError **error)
{
    const yaml_node_t *key = yaml_document_get_node(reader->document, pair->key);
    const Field *field = find_field(fields, text_of(key), error);
    if (field && json_get(object, field->name)) {
        field = fail_null(error, ERROR_INPUT, "%s is given twice", field->name);
    }
    if (!field) {
        note_line(reader, place, key);
        return yaml_file_blame(reader->file, place, error);
    }
    g_autofree char *inner = g_strconcat(place, *place ? "." : "", field->name, NULL);
    note_line(reader, inner, key);
    const yaml_node_t *node = yaml_document_get_node(reader->document, pair->value);
    Json *value = read_value(reader, node, field, inner, error);
    json_set(object, field->name, value);
    return value != NULL;
}

static Json *absent_value(FieldType type)
{
    if (type == FIELD_NAMES || type == FIELD_LIST) {
        return json_object_new_array();
    }
    return type == FIELD_FLAG ? json_object_new_boolean(false) : NULL;
}

static Json *read_mapping(const Reader *reader, const yaml_node_t *node, const Field *fields,
                          const char *place, GError **error)
{
    if (node->type != YAML_MAPPING_NODE) {
        return mistake(reader, place, "expected lines of the form \"key: value\"", error);
    }
    /* Members take the table's order, whatever the file's. */
    g_autoptr(Json) object = json_object_new_object();
    for (const Field *field = fields; field->name; field++) {
        json_set(object, field->name, NULL);
    }
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        if (!read_member(reader, pair, fields, place, object, error)) {
            return NULL;
        }
    }
    for (const Field *field = fields; field->name; field++) {
        if (json_get(object, field->name)) {
            continue;
        }
        if (field->is_required) {
            g_autofree char *problem = g_strconcat(field->name, " is missing", NULL);
            return mistake(reader, place, problem, error);
        }
        json_set(object, field->name, absent_value(field->type));
    }
    return g_steal_pointer(&object);
}

static bool syntax_error(const yaml_parser_t *parser, const char *text, GError **error)
{
    size_t line = parser->problem_mark.line + 1;
    /* A bad byte has an offset, and no mark. */
    for (size_t i = 0; parser->error == YAML_READER_ERROR && i < parser->problem_offset; i++) {
        line += text[i] == '\n';
    }
    const char *problem = parser->problem ? parser->problem : "out of memory";
    return parser->context ? fail(error, ERROR_INPUT, "line %zu: %s, %s that starts on line %zu",
                                  line, problem, parser->context, parser->context_mark.line + 1)
                           : fail(error, ERROR_INPUT, "line %zu: %s", line, problem);
}

/* NULL if the document has nothing in it. */
static const yaml_node_t *root_of(yaml_document_t *document)
{
    const yaml_node_t *root = yaml_document_get_root_node(document);
    return root && (root->type != YAML_SCALAR_NODE || root->data.scalar.length > 0) ? root : NULL;
}

static bool parse(const char *text, size_t size, yaml_document_t *document, GError **error)
{
    g_auto(yaml_parser_t) parser = {0};
    g_auto(yaml_document_t) second = {0};
    if (!yaml_parser_initialize(&parser)) {
        g_error("out of memory");
    }
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, size);
    if (!yaml_parser_load(&parser, document) || !yaml_parser_load(&parser, &second)) {
        return syntax_error(&parser, text, error);
    }
    return !root_of(&second) ||
           fail(error, ERROR_INPUT, "line %zu: a second document starts; remove the ---",
                second.start_mark.line + 1);
}

YamlFile *yaml_file_read(const char *path, const Field *fields, GError **error)
{
    g_autofree char *text = NULL;
    gsize size = 0;
    g_autoptr(GError) unread = NULL;
    if (!g_file_get_contents(path, &text, &size, &unread)) {
        return fail_null(error, ERROR_INPUT, "%s", unread->message);
    }
    g_auto(yaml_document_t) document = {0};
    if (!parse(text, size, &document, error)) {
        g_prefix_error(error, "%s, ", path);
        return NULL;
    }
    g_autoptr(YamlFile) file = g_new(YamlFile, 1);
    *file = (YamlFile){path, NULL, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    const Reader reader = {file, &document};
    const yaml_node_t empty = {.type = YAML_MAPPING_NODE};
    const yaml_node_t *root = root_of(&document) ? root_of(&document) : &empty;
    note_line(&reader, "", root);
    file->root = read_mapping(&reader, root, fields, "", error);
    return file->root ? g_steal_pointer(&file) : NULL;
}

void yaml_file_free(YamlFile *file)
{
    json_object_put(file->root);
    g_hash_table_unref(file->lines);
    g_free(file);
}

char *yaml_file_path(const YamlFile *file, const char *path)
{
    g_autofree char *whole = g_canonicalize_filename(file->path, NULL);
    g_autofree char *directory = g_path_get_dirname(whole);
    return g_canonicalize_filename(path, directory);
}
