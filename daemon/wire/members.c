#include "wire/members.h"

static Json *write_member(const void *place, MemberType type)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    switch (type) {
    case MEMBER_FLAG:
        return json_object_new_boolean(*(const bool *)place);
    case MEMBER_INTEGER:
        return json_object_new_int64(*(const int64_t *)place);
    case MEMBER_COUNT:
        return json_object_new_uint64(*(const size_t *)place);
    case MEMBER_ENUM:
        return json_object_new_int64(*(const unsigned *)place);
    case MEMBER_NUMBER:
        return json_object_new_string(
            g_ascii_dtostr(number, sizeof number, *(const double *)place));
    case MEMBER_TEXT:
        return *(char *const *)place ? json_object_new_string(*(char *const *)place) : NULL;
    default:
        return json_object_get(*(Json *const *)place);
    }
}

Json *members_write(const void *from, const Member *members)
{
    Json *object = json_object_new_object();
    for (const Member *member = members; member->name; member++) {
        json_set(object, member->name,
                 write_member((const char *)from + member->offset, member->type));
    }
    return object;
}

static bool is_list_of_texts(const Json *list)
{
    JSON_EACH (item, list) {
        if (!json_object_is_type(item, json_type_string)) {
            return false;
        }
    }
    return json_object_is_type(list, json_type_array);
}

static bool fits(const Member *member, Json *value)
{
    const bool is_integer = json_object_is_type(value, json_type_int);
    const int64_t integer = is_integer ? json_object_get_int64(value) : -1;
    switch (member->type) {
    case MEMBER_FLAG:
        return json_object_is_type(value, json_type_boolean);
    case MEMBER_INTEGER:
        return is_integer;
    case MEMBER_COUNT:
        return integer >= 0;
    case MEMBER_ENUM:
        return integer >= 0 && integer <= member->last;
    case MEMBER_OBJECT:
        return json_object_is_type(value, json_type_object) &&
               (!member->inner || fields_check(value, member->inner, NULL));
    case MEMBER_NAMES:
        return is_list_of_texts(value);
    default:
        return json_object_is_type(value, json_type_string);
    }
}

static void read_text(char **place, Json *value, Ownership ownership)
{
    const char *text = json_object_get_string(value);
    if (ownership == MEMBERS_OWN) {
        g_free(*place);
    }
    *place = ownership == MEMBERS_OWN ? g_strdup(text) : (char *)text;
}

static void read_document(Json **place, Json *value, Ownership ownership)
{
    if (ownership == MEMBERS_OWN) {
        json_object_put(*place);
        json_object_get(value);
    }
    *place = value;
}

static void read_member(void *place, MemberType type, Json *value, Ownership ownership)
{
    switch (type) {
    case MEMBER_FLAG:
        *(bool *)place = json_object_get_boolean(value);
        break;
    case MEMBER_INTEGER:
        *(int64_t *)place = json_object_get_int64(value);
        break;
    case MEMBER_COUNT:
        *(size_t *)place = json_object_get_uint64(value);
        break;
    case MEMBER_ENUM:
        *(unsigned *)place = (unsigned)json_object_get_int(value);
        break;
    case MEMBER_NUMBER:
        *(double *)place = g_ascii_strtod(json_object_get_string(value), NULL);
        break;
    case MEMBER_TEXT:
        read_text(place, value, ownership);
        break;
    default:
        read_document(place, value, ownership);
    }
}

bool members_read(void *to, const Member *members, const Json *object, Ownership ownership,
                  GError **error)
{
    for (const Member *member = members; member->name; member++) {
        Json *value = json_get(object, member->name);
        if (value && !fits(member, value)) {
            return fail(error, ERROR_FAILED, "its %s is malformed", member->name);
        }
        if (value) {
            read_member((char *)to + member->offset, member->type, value, ownership);
        }
    }
    return true;
}
