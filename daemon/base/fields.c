#include "base/fields.h"

bool json_is_text(Json *value, size_t max_length)
{
    const size_t length = (size_t)json_object_get_string_len(value);
    return json_object_is_type(value, json_type_string) && length <= max_length &&
           strlen(json_object_get_string(value)) == length;
}

static bool is_names(const Json *value)
{
    JSON_EACH (item, value) {
        if (!json_is_text(item, MAX_NAME_LENGTH)) {
            return false;
        }
    }
    return json_object_is_type(value, json_type_array);
}

static bool check_choice(Json *value, const Field *field, GError **error)
{
    g_auto(GStrv) choices = g_strsplit(field->choices, " ", -1);
    if (json_is_text(value, MAX_NAME_LENGTH) &&
        g_strv_contains((const char *const *)choices, json_object_get_string(value))) {
        return true;
    }
    g_autofree char *list = g_strjoinv(", ", choices);
    return fail(error, ERROR_INPUT, "%s must be one of: %s", field->name, list);
}

static bool check_number(const Json *value, const Field *field, GError **error)
{
    const bool is_whole = field->type == FIELD_INTEGER;
    const double number = json_is_number(value) ? json_object_get_double(value) : NAN;
    if (number >= field->min && number <= field->max && (!is_whole || number == rint(number))) {
        return true;
    }
    return fail(error, ERROR_INPUT, "%s must be a %s from %.10g to %.10g", field->name,
                is_whole ? "whole number" : "number", field->min, field->max);
}

static bool check_object(const Json *value, const Field *field, GError **error)
{
    if (!json_object_is_type(value, json_type_object)) {
        return fail(error, ERROR_INPUT, "%s must be an object", field->name);
    }
    if (field->inner && !fields_check_all(value, field->inner, error)) {
        g_prefix_error(error, "%s: ", field->name);
        return false;
    }
    return true;
}

bool field_check(Json *value, const Field *field, GError **error)
{
    const char *name = field->name;
    const size_t max_length = field->type == FIELD_NAME ? MAX_NAME_LENGTH : MAX_TEXT_LENGTH;
    switch (field->type) {
    case FIELD_NAME:
    case FIELD_TEXT:
        if (!json_is_text(value, max_length)) {
            return fail(error, ERROR_INPUT, "%s must be text of at most %zu bytes, without a NUL",
                        name, max_length);
        }
        return !field->is_required || json_object_get_string_len(value) > 0 ||
               fail(error, ERROR_INPUT, "%s must not be empty", name);
    case FIELD_NAMES:
        return is_names(value) || fail(error, ERROR_INPUT, "%s must be a list of texts", name);
    case FIELD_CHOICE:
        return check_choice(value, field, error);
    case FIELD_NUMBER:
    case FIELD_INTEGER:
        return check_number(value, field, error);
    case FIELD_FLAG:
        return json_object_is_type(value, json_type_boolean) ||
               fail(error, ERROR_INPUT, "%s must be true or false", name);
    case FIELD_OBJECT:
        return check_object(value, field, error);
    case FIELD_LIST:
        return json_object_is_type(value, json_type_array) ||
               fail(error, ERROR_INPUT, "%s must be a list", name);
    case FIELD_ANY:
        break;
    }
    return true;
}

/* The next field at or after `field`, following the tables' links. */
static const Field *named(const Field *field)
{
    while (field && !field->name) {
        field = field->also;
    }
    return field;
}

/* The fewest letters to add, drop or change. */
static size_t distance(const char *given, const char *known)
{
    const size_t length = strlen(known);
    g_autofree size_t *row = g_new(size_t, length + 1);
    for (size_t j = 0; j <= length; j++) {
        row[j] = j;
    }
    for (size_t i = 0; given[i] && i < 100; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            const size_t changed = diagonal + (g_ascii_tolower(given[i]) != known[j - 1]);
            diagonal = row[j];
            row[j] = MIN(changed, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

/* From 0, for a word that is often written in its place, to 1. */
static double unlikeness(const char *name, const Field *field)
{
    g_auto(GStrv) words = g_strsplit(field->mistaken ? field->mistaken : "", " ", -1);
    if (g_strv_contains((const char *const *)words, name)) {
        return 0;
    }
    return (double)distance(name, field->name) /
           (double)MAX(MIN(strlen(name), 100), strlen(field->name));
}

const char *fields_find_nearest(const Field *fields, const char *name)
{
    const char *nearest = NULL;
    double least = INFINITY;
    for (const Field *field = named(fields); field; field = named(field + 1)) {
        const double share = strcmp(name, field->name) == 0 ? -1 : unlikeness(name, field);
        if (share < least) {
            least = share;
            nearest = field->name;
        }
    }
    return nearest;
}

static bool refuse_unknown(const char *name, const Field *fields, GError **error)
{
    const char *nearest = fields_find_nearest(fields, name);
    return nearest
               ? fail(error, ERROR_INPUT,
                      "unknown field \"%.100s\"; the nearest known one is \"%s\"", name, nearest)
               : fail(error, ERROR_INPUT, "unknown field \"%.100s\"", name);
}

static bool check_members(const Json *object, const Field *fields, bool allows_unknown,
                          GError **error)
{
    if (!json_object_is_type(object, json_type_object)) {
        return fail(error, ERROR_INPUT, "expected a JSON object");
    }
    json_object_object_foreach (object, name, value) {
        const Field *field = named(fields);
        while (field && (*field->name != *name || strcmp(field->name, name) != 0)) {
            field = named(field + 1);
        }
        if (!field && !allows_unknown) {
            return refuse_unknown(name, fields, error);
        }
        if (field && value && !field_check(value, field, error)) {
            return false;
        }
    }
    for (const Field *field = named(fields); field; field = named(field + 1)) {
        if (field->is_required && !json_get(object, field->name)) {
            return fail(error, ERROR_INPUT, "%s is missing", field->name);
        }
    }
    return true;
}

bool fields_check(const Json *object, const Field *fields, GError **error)
{
    return check_members(object, fields, true, error);
}

bool fields_check_all(const Json *object, const Field *fields, GError **error)
{
    return check_members(object, fields, false, error);
}
