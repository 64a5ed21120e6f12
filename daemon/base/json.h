/* Shorthands over json-c. No GLib here: the harness links it too. */
#ifndef WARPTREND_BASE_JSON_H
#define WARPTREND_BASE_JSON_H

#include <json.h>
#include <stdbool.h>
#include <stdint.h>

typedef json_object Json;

/* Readers accept NULL and any type, and answer NULL, 0, false or NaN for what is not there. */
Json *json_get(const Json *object, const char *key);
const char *json_text(const Json *object, const char *key);
int64_t json_int(const Json *object, const char *key);
double json_number(const Json *object, const char *key);
bool json_flag(const Json *object, const char *key);
size_t json_length(const Json *array);
Json *json_at(const Json *array, size_t index);
bool json_is_number(const Json *value);
bool json_text_is(const Json *object, const char *key, const char *text);
bool json_lists_text(const Json *array, const char *text); /* a number counts as it is written */
Json *json_find(const Json *array, const char *key, const char *text); /* the first that has it */
double json_number_or(const Json *object, const char *key, double fallback);
const char *json_text_or(const Json *object, const char *key, const char *fallback);

/* Printed as briefly as reads back exactly. NULL, which is JSON's null, unless finite. */
Json *json_new_number(double value);
enum { JSON_NUMBER_SIZE = 32 };
const char *json_format_number(double value, char text[JSON_NUMBER_SIZE]);

/* Writers take over `value`. NULL and NaN become null. Running out of memory aborts. */
void json_set(Json *object, const char *key, Json *value);
void json_set_text(Json *object, const char *key, const char *text);
void json_set_int(Json *object, const char *key, int64_t value);
void json_set_id(Json *object, const char *key, int64_t id); /* 0 becomes null */
void json_set_number(Json *object, const char *key, double value);
void json_set_flag(Json *object, const char *key, bool value);
void json_append(Json *array, Json *value);
void json_append_text(Json *array, const char *text);
void json_append_text_once(Json *array, const char *text);

/* Each adds an empty member and returns it, borrowed. */
Json *json_add_object(Json *object, const char *key);
Json *json_add_array(Json *object, const char *key);
Json *json_append_object(Json *array);

/* Shares a member of `from`, if it has it, or all of them, with `to`. */
void json_copy(Json *to, const Json *from, const char *key);
void json_merge(Json *to, const Json *from);

/* json_object_put, for containers that free their values. */
void json_release(void *value);

/* One line, valid until `value` is changed or printed again. */
const char *json_print(Json *value);

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is declared here */
#define JSON_EACH(item, array)                                                                     \
    for (size_t item##_index = 0, item##_going = 1;                                                \
         item##_going && item##_index < json_length(array); item##_index++)                        \
        for (Json *item = (item##_going = 0, json_at(array, item##_index)); !item##_going;         \
             item##_going = 1)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
