/* The functions that our SQL may call. */
#include "store/sql.h"

#include "base/times.h"
#include "model/spelling.h"
#include "model/units.h"
#include "store/withholding.h"

static const char *text_of(sqlite3_value *value)
{
    return (const char *)sqlite3_value_text(value);
}

/* time_text(microseconds), in RFC 3339. */
static void time_text(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **values)
{
    char text[TIME_TEXT_SIZE];
    sqlite3_result_text(context, time_format(sqlite3_value_int64(values[0]), text), -1,
                        SQLITE_TRANSIENT);
}

static void append_text(GString *json, const char *text)
{
    const char *rest = text;
    while ((unsigned char)*rest >= ' ' && *rest != '"' && *rest != '\\') {
        rest++;
    }
    if (*rest) {
        g_autoptr(Json) string = json_object_new_string(text);
        g_string_append(json, json_print(string));
    } else {
        g_string_append_c(json, '"');
        g_string_append_len(json, text, rest - text);
        g_string_append_c(json, '"');
    }
}

/* json_fill('{"a":?}', x). SQLite's json_object is slower, and drops a double's last digits. */
static void json_fill(sqlite3_context *context, int count, sqlite3_value **values)
{
    GString *json = g_string_sized_new(500);
    const char *form = text_of(values[0]);
    for (int i = 1; i < count; i++) {
        const char *mark = strchr(form, '?');
        g_string_append_len(json, form, mark - form);
        form = mark + 1;
        char digits[JSON_NUMBER_SIZE];
        switch (sqlite3_value_type(values[i])) {
        case SQLITE_FLOAT:
            g_string_append(json, json_format_number(sqlite3_value_double(values[i]), digits));
            break;
        case SQLITE_TEXT:
            append_text(json, text_of(values[i]));
            break;
        default:
            g_string_append(json, text_of(values[i]) ? text_of(values[i]) : "null");
        }
    }
    g_string_append(json, form);
    sqlite3_result_text(context, g_string_free(json, false), -1, g_free);
}

static void respell(sqlite3_context *context, sqlite3_value *value, char *(*how)(char *))
{
    if (text_of(value)) {
        sqlite3_result_text(context, how(g_strdup(text_of(value))), -1, g_free);
    }
}

static void kept_name(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **values)
{
    respell(context, values[0], name_trim);
}

static void kept_branch(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **values)
{
    respell(context, values[0], branch_respell);
}

static void kept_commit(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **values)
{
    respell(context, values[0], commit_respell);
}

static void convert_member(Json *reading, const char *key, Unit unit)
{
    if (json_is_number(json_get(reading, key))) {
        json_set_number(reading, key, unit_convert(unit, json_number(reading, key)));
    }
}

static void convert_readings(Json *json)
{
    JSON_EACH (item, json) {
        convert_readings(item);
    }
    if (!json_object_is_type(json, json_type_object)) {
        return;
    }
    json_object_object_foreach (json, name, member) {
        convert_readings(strcmp(name, "params") == 0 ? NULL : member);
    }
    if (!json_text(json, "unit")) {
        return;
    }
    const Unit unit = unit_parse(json_text(json, "unit"));
    /* In a comparison, which has no value, the interval is of a ratio. */
    if (json_get(json, "value")) {
        convert_member(json, "value", unit);
        convert_member(json, "low", unit);
        convert_member(json, "high", unit);
    }
    if (json_get(json, "samples") && unit.scale != 1) {
        json_object_object_del(json, "samples");
    }
    json_set_text(json, "unit", unit.name);
}

/* kept_readings(json), in which any object with a "unit" is one. Their samples stay in `results`.
 */
static void kept_readings(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **values)
{
    g_autoptr(Json) json = text_of(values[0]) ? json_tokener_parse(text_of(values[0])) : NULL;
    convert_readings(json);
    sqlite3_result_text(context, json ? json_print(json) : text_of(values[0]), -1,
                        SQLITE_TRANSIENT);
}

/* kept_value(x, unit), of a number or of a blob of doubles. */
static void kept_value(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **values)
{
    const Unit unit = unit_parse(text_of(values[1]) ? text_of(values[1]) : "");
    if (sqlite3_value_type(values[0]) == SQLITE_BLOB) {
        const size_t size = (size_t)sqlite3_value_bytes(values[0]);
        double *samples = g_memdup2(sqlite3_value_blob(values[0]), size);
        for (size_t i = 0; i < size / sizeof *samples; i++) {
            samples[i] = unit_convert(unit, samples[i]);
        }
        sqlite3_result_blob64(context, samples, size, g_free);
    } else if (sqlite3_value_type(values[0]) != SQLITE_NULL) {
        sqlite3_result_double(context, unit_convert(unit, sqlite3_value_double(values[0])));
    }
}

/* shown_reason(reason, status) */
static void shown_reason(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **values)
{
    const Store *store = sqlite3_user_data(context);
    if (store->withholds_source &&
        status_reason_may_quote((const char *)sqlite3_value_text(values[1]))) {
        sqlite3_result_text(context, WITHHELD, -1, SQLITE_STATIC);
    } else {
        sqlite3_result_value(context, values[0]);
    }
}

/* One spelling, whatever the letter case and however its accents are encoded. */
static char *fold(const char *text)
{
    if (g_str_is_ascii(text)) {
        return g_ascii_strdown(text, -1);
    }
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *decomposed = g_utf8_normalize(valid, -1, G_NORMALIZE_NFKD);
    g_autofree char *folded = g_utf8_casefold(decomposed, -1);
    return g_utf8_normalize(folded, -1, G_NORMALIZE_NFKC);
}

/* has_words(text, query): whether each word of the query, which may have none, is in the text. */
static void has_words(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **values)
{
    char **remembered = sqlite3_get_auxdata(context, 1);
    char **words = remembered;
    if (!words) {
        g_autofree char *query = fold(text_of(values[1]) ? text_of(values[1]) : "");
        words = g_strsplit_set(query, " \t\n\v\f\r", -1);
    }
    g_autofree char *text = fold(words[0] && text_of(values[0]) ? text_of(values[0]) : "");
    bool has_all = true;
    for (char **word = words; *word && has_all; word++) {
        has_all = strstr(text, *word) != NULL;
    }
    sqlite3_result_int(context, has_all);
    /* Last, because SQLite may free them at once. */
    if (!remembered) {
        sqlite3_set_auxdata(context, 1, words, (GDestroyNotify)g_strfreev);
    }
}

bool sql_add_functions(Store *store)
{
    static const struct {
        const char *name;
        int arguments;
        void (*call)(sqlite3_context *, int, sqlite3_value **);
    } functions[] = {
        {"time_text", 1, time_text},         {"json_fill", -1, json_fill},
        {"kept_name", 1, kept_name},         {"kept_commit", 1, kept_commit},
        {"kept_readings", 1, kept_readings}, {"kept_value", 2, kept_value},
        {"kept_branch", 1, kept_branch},     {"shown_reason", 2, shown_reason},
        {"has_words", 2, has_words},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        if (sqlite3_create_function(store->db, functions[i].name, functions[i].arguments,
                                    SQLITE_UTF8 | SQLITE_DETERMINISTIC, store, functions[i].call,
                                    NULL, NULL) != SQLITE_OK) {
            return false;
        }
    }
    return true;
}
