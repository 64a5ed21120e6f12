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

bool fields_check(const Json *object, const Field *fields, GError **error)
{
    if (!json_object_is_type(object, json_type_object)) {
        return fail(error, ERROR_INPUT, "expected a JSON object");
    }
    /* Most fields are absent, and their first letter usually tells so without a lookup. */
    bool has_initial[UCHAR_MAX + 1] = {false};
    json_object_object_foreach (object, name, member) {
        (void)member;
        has_initial[(unsigned char)*name] = true;
    }
    for (const Field *field = named(fields); field; field = named(field + 1)) {
        Json *value =
            has_initial[(unsigned char)*field->name] ? json_get(object, field->name) : NULL;
        if (!value && field->is_required) {
            return fail(error, ERROR_INPUT, "%s is missing", field->name);
        }
        if (value && !field_check(value, field, error)) {
            return false;
        }
    }
    return true;
}

bool fields_check_all(const Json *object, const Field *fields, GError **error)
{
    if (json_object_is_type(object, json_type_object)) {
        json_object_object_foreach (object, name, value) {
            (void)value;
            const Field *field = named(fields);
            while (field && strcmp(field->name, name) != 0) {
                field = named(field + 1);
            }
            if (!field) {
                return fail(error, ERROR_INPUT, "unknown field \"%.100s\"", name);
            }
        }
    }
    return fields_check(object, fields, error);
}
