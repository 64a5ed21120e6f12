#include "base/json.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Json *json_get(const Json *object, const char *key)
{
    return json_object_object_get(object, key);
}

const char *json_text(const Json *object, const char *key)
{
    return json_text_or(object, key, NULL);
}

const char *json_text_or(const Json *object, const char *key, const char *fallback)
{
    Json *value = json_get(object, key);
    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : fallback;
}

bool json_text_is(const Json *object, const char *key, const char *text)
{
    const char *value = json_text(object, key);
    return value && text && strcmp(value, text) == 0;
}

bool json_lists_text(const Json *array, const char *text)
{
    JSON_EACH (item, array) {
        if (item && text && strcmp(json_object_get_string(item), text) == 0) {
            return true;
        }
    }
    return false;
}

bool json_is_number(const Json *value)
{
    return json_object_is_type(value, json_type_int) ||
           json_object_is_type(value, json_type_double);
}

int64_t json_int(const Json *object, const char *key)
{
    const Json *value = json_get(object, key);
    return json_is_number(value) ? json_object_get_int64(value) : 0;
}

double json_number(const Json *object, const char *key)
{
    return json_number_or(object, key, NAN);
}

Json *json_find(const Json *array, const char *key, const char *text)
{
    JSON_EACH (item, array) {
        if (json_text_is(item, key, text)) {
            return item;
        }
    }
    return NULL;
}

double json_number_or(const Json *object, const char *key, double fallback)
{
    const Json *value = json_get(object, key);
    return json_is_number(value) ? json_object_get_double(value) : fallback;
}

bool json_flag(const Json *object, const char *key)
{
    const Json *value = json_get(object, key);
    return json_object_is_type(value, json_type_boolean) && json_object_get_boolean(value);
}

size_t json_length(const Json *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

Json *json_at(const Json *array, size_t index)
{
    return index < json_length(array) ? json_object_array_get_idx(array, index) : NULL;
}

const char *json_format_number(double value, char text[JSON_NUMBER_SIZE])
{
    /* Most times are whole nanoseconds. */
    if (fabs(value) < 1e15 && value == (double)(long long)value) {
        snprintf(text, JSON_NUMBER_SIZE, "%lld", (long long)value);
        return text;
    }
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, JSON_NUMBER_SIZE, "%.*g", digits, value);
        if (digits == 17 || strtod(text, NULL) == value) {
            break;
        }
    }
    return text;
}

Json *json_new_number(double value)
{
    char text[JSON_NUMBER_SIZE];
    return isfinite(value) ? json_object_new_double_s(value, json_format_number(value, text))
                           : NULL;
}

void json_set(Json *object, const char *key, Json *value)
{
    if (json_object_object_add(object, key, value) != 0) {
        abort();
    }
}

void json_set_text(Json *object, const char *key, const char *text)
{
    json_set(object, key, text ? json_object_new_string(text) : NULL);
}

void json_set_int(Json *object, const char *key, int64_t value)
{
    json_set(object, key, json_object_new_int64(value));
}

void json_set_id(Json *object, const char *key, int64_t id)
{
    json_set(object, key, id ? json_object_new_int64(id) : NULL);
}

void json_set_number(Json *object, const char *key, double value)
{
    json_set(object, key, json_new_number(value));
}

void json_set_flag(Json *object, const char *key, bool value)
{
    json_set(object, key, json_object_new_boolean(value));
}

void json_append(Json *array, Json *value)
{
    if (json_object_array_add(array, value) != 0) {
        abort();
    }
}

void json_append_text(Json *array, const char *text)
{
    json_append(array, json_object_new_string(text));
}

void json_append_text_once(Json *array, const char *text)
{
    if (!json_lists_text(array, text)) {
        json_append_text(array, text);
    }
}

Json *json_add_object(Json *object, const char *key)
{
    Json *member = json_object_new_object();
    json_set(object, key, member);
    return member;
}

Json *json_add_array(Json *object, const char *key)
{
    Json *member = json_object_new_array();
    json_set(object, key, member);
    return member;
}

Json *json_append_object(Json *array)
{
    Json *item = json_object_new_object();
    json_append(array, item);
    return item;
}

void json_copy(Json *to, const Json *from, const char *key)
{
    Json *value = NULL;
    if (json_object_object_get_ex(from, key, &value)) {
        json_set(to, key, json_object_get(value));
    }
}

void json_merge(Json *to, const Json *from)
{
    if (!json_object_is_type(from, json_type_object)) {
        return;
    }
    json_object_object_foreach (from, key, value) {
        json_set(to, key, json_object_get(value));
    }
}

void json_release(void *value)
{
    json_object_put(value);
}

const char *json_print(Json *value)
{
    const char *text = json_object_to_json_string_ext(value, JSON_C_TO_STRING_PLAIN |
                                                                 JSON_C_TO_STRING_NOSLASHESCAPE);
    if (!text) {
        abort();
    }
    return text;
}
