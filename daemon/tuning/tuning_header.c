/* Writes a tuning's table as C. */
#include "tuning/tuning_table.h"

typedef enum { COLUMN_INTEGER, COLUMN_REAL, COLUMN_TEXT } ColumnType;

static const char *const declarations[] = {"int64_t ", "double ", "const char *"};

typedef struct {
    const char *part; /* of a row */
    const char *name;
    char *field;
    ColumnType type;
} Column;

/* Those of C and C++ that an axis might be named, and the header's own names. */
static const char *const taken_names[] = {
    "auto",     "bool",     "break",  "case",   "char",     "class",   "const",
    "default",  "delete",   "do",     "double", "enum",     "float",   "for",
    "if",       "inline",   "int",    "long",   "new",      "private", "public",
    "register", "restrict", "return", "short",  "signed",   "static",  "struct",
    "switch",   "template", "this",   "union",  "unsigned", "void",    "volatile",
    "while",    "device",   "row",    "rows_",  "strcmp",   NULL,
};

/* In lower case, because a constant's own name is a macro in the user's code. */
static char *identifier_for(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_strcanon(lower, G_CSET_a_2_z G_CSET_DIGITS, '_');
    return g_strconcat(g_ascii_isalpha(*lower) ? "" : "x", lower, NULL);
}

static bool is_taken(const GArray *columns, const char *field)
{
    for (guint i = 0; i < columns->len; i++) {
        if (strcmp(g_array_index(columns, Column, i).field, field) == 0) {
            return true;
        }
    }
    return g_strv_contains(taken_names, field);
}

static ColumnType find_type(const Json *rows, const char *part, const char *name)
{
    ColumnType type = COLUMN_INTEGER;
    JSON_EACH (row, rows) {
        const json_type own = json_object_get_type(json_get(json_get(row, part), name));
        if (own != json_type_int && own != json_type_boolean) {
            type = MAX(type, own == json_type_double ? COLUMN_REAL : COLUMN_TEXT);
        }
    }
    return type;
}

static void add_columns(GArray *columns, const Json *rows, const char *part)
{
    json_object_object_foreach (json_get(json_at(rows, 0), part), name, value) {
        (void)value;
        g_autofree char *plain = identifier_for(name);
        GString *field = g_string_new(plain);
        while (is_taken(columns, field->str)) {
            g_string_append_c(field, '_');
        }
        const Column column = {part, name, g_string_free(field, false),
                               find_type(rows, part, name)};
        g_array_append_val(columns, column);
    }
}

static void column_clear(void *column)
{
    g_free(((Column *)column)->field);
}

/* A question mark is escaped too, since two of them can begin a trigraph. */
static void write_text(GString *out, const char *text)
{
    g_autofree char *escaped = g_strescape(text, NULL);
    g_autoptr(GString) literal = g_string_new(escaped);
    g_string_replace(literal, "?", "\\?", 0);
    g_string_append_printf(out, "\"%s\"", literal->str);
}

static void write_value(GString *out, const Column *column, const Json *row)
{
    Json *value = json_get(json_get(row, column->part), column->name);
    char number[JSON_NUMBER_SIZE];
    if (column->type == COLUMN_TEXT) {
        write_text(out, value ? json_object_get_string(value) : "");
    } else if (column->type == COLUMN_REAL) {
        g_string_append(out, json_format_number(json_object_get_double(value), number));
    } else {
        g_string_append_printf(out, "%" PRId64, json_object_get_int64(value));
    }
}

static void write_rows(GString *out, const GArray *columns, const Json *rows, const char *macro)
{
    g_string_append(out, "/* ROW(device");
    for (guint i = 0; i < columns->len; i++) {
        g_string_append_printf(out, ", %s", g_array_index(columns, Column, i).field);
    }
    g_string_append_printf(out, ") */\n#define %s_TABLE(ROW)", macro);
    JSON_EACH (row, rows) {
        g_string_append(out, " \\\n    ROW(");
        write_text(out, json_text(row, "device"));
        for (guint i = 0; i < columns->len; i++) {
            g_string_append(out, ", ");
            write_value(out, &g_array_index(columns, Column, i), row);
        }
        g_string_append_c(out, ')');
    }
    g_string_append(out, "\n\n");
}

static void write_type(GString *out, const GArray *columns, const char *name)
{
    g_string_append(out, "typedef struct {\n    const char *device;\n");
    for (guint i = 0; i < columns->len; i++) {
        const Column *column = &g_array_index(columns, Column, i);
        g_string_append_printf(out, "    %s%s;\n", declarations[column->type], column->field);
    }
    g_string_append_printf(out, "} %s_row;\n\n", name);
}

static void write_lookup(GString *out, const GArray *columns, const char *name, const char *macro)
{
    g_autoptr(GString) parameters = g_string_new("const char *device");
    g_autoptr(GString) condition = g_string_new("strcmp(row->device, device) == 0");
    for (guint i = 0; i < columns->len; i++) {
        const Column *column = &g_array_index(columns, Column, i);
        const char *field = column->field;
        if (strcmp(column->part, "case") != 0) {
            continue;
        }
        g_string_append_printf(parameters, ", %s%s", declarations[column->type], field);
        if (column->type == COLUMN_TEXT) {
            g_string_append_printf(condition, " && strcmp(row->%s, %s) == 0", field, field);
        } else {
            g_string_append_printf(condition, " && row->%s == %s", field, field);
        }
    }
    g_string_append_printf(
        out,
        "/* NULL for a device or a case that was not tuned. */\n"
        "static inline const %s_row *%s_best(%s)\n{\n"
        "#define %s_ROW(...) {__VA_ARGS__},\n"
        "    static const %s_row rows_[] = {%s_TABLE(%s_ROW)};\n"
        "#undef %s_ROW\n"
        "    for (const %s_row *row = rows_; row < rows_ + sizeof rows_ / sizeof *rows_; row++) {\n"
        "        if (%s) {\n            return row;\n        }\n    }\n    return NULL;\n}\n\n",
        name, name, parameters->str, macro, name, macro, macro, macro, name, condition->str);
}

GString *tuning_table_header(const Json *table)
{
    const Json *rows = json_get(table, "rows");
    g_autofree char *both =
        g_strjoin("_", json_text(table, "benchmark"), json_text(table, "variant"), NULL);
    g_autofree char *name = identifier_for(both);
    g_autofree char *macro = g_ascii_strup(name, -1);
    g_autoptr(GArray) columns = g_array_new(false, false, sizeof(Column));
    g_array_set_clear_func(columns, column_clear);
    add_columns(columns, rows, "case");
    add_columns(columns, rows, "configuration");

    GString *out = g_string_new(NULL);
    g_string_append_printf(out,
                           "/* The fastest configurations of %s, from warptrend tune. */\n"
                           "#ifndef %s_TUNED_H\n#define %s_TUNED_H\n\n"
                           "#include <stddef.h>\n#include <stdint.h>\n#include <string.h>\n\n",
                           name, macro, macro);
    write_rows(out, columns, rows, macro);
    write_type(out, columns, name);
    write_lookup(out, columns, name, macro);
    g_string_append(out, "#endif\n");
    return out;
}
