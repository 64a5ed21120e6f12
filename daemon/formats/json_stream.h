/*
 * Reads JSON a value at a time, so that a huge list need never be held whole. Each value is parsed
 * by json-c. The bare nan and inf that some tools write become null. Errors name the line.
 */
#ifndef WARPTREND_FORMATS_JSON_STREAM_H
#define WARPTREND_FORMATS_JSON_STREAM_H

#include "base/base.h"

enum { JSON_STREAM_MAX_VALUE = 64 << 20, JSON_STREAM_END = -1 };

typedef struct JsonStream JsonStream;

JsonStream *json_stream_new(GInputStream *input);
void json_stream_free(JsonStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JsonStream, json_stream_free)

/* The next character that is not white space, which stays unread. */
int json_stream_peek(JsonStream *stream);

/* Reads that character, if it is the next. */
bool json_stream_take(JsonStream *stream, char character);

/* Passes over what comes before JSON: a program's chatter, or an assignment. False at the end. */
bool json_stream_find_start(JsonStream *stream);

/* From now on a value may be as long as a row of the database, though it may have no more items
 * than fit in JSON_STREAM_MAX_VALUE. Those, not bytes, are what takes memory. */
void json_stream_allow_long_values(JsonStream *stream);

/* From now on NaN, spelt so, stays a number. */
void json_stream_keep_nan(JsonStream *stream);

/* The bytes that the values so far have taken. */
size_t json_stream_count_bytes(const JsonStream *stream);

/* Reads the name of an object's member, and the colon after it. */
char *json_stream_read_name(JsonStream *stream, GError **error);

/* After an item or a member: reads the comma, unless `end` comes next. */
bool json_stream_end_item(JsonStream *stream, char end, GError **error);

/* `value` is NULL for null. */
bool json_stream_read(JsonStream *stream, Json **value, GError **error);

/* Says what was expected here, or that the file is cut off. Returns false. */
bool json_stream_fail(JsonStream *stream, const char *expected, GError **error);

/* Whether the input ended without an error of its own. */
bool json_stream_check(const JsonStream *stream, GError **error);

size_t json_stream_line(const JsonStream *stream);

#endif
