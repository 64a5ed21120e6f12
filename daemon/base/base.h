/* What every part of the daemon uses: GLib, JSON and one kind of error. */
#ifndef WARPTREND_BASE_BASE_H
#define WARPTREND_BASE_BASE_H

#include "base/json.h"

#include <gio/gio.h>
#include <inttypes.h>
#include <math.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Json, json_object_put)

typedef enum {
    ERROR_FAILED,
    ERROR_INPUT,
    ERROR_UNAUTHORIZED,
    ERROR_FORBIDDEN,
    ERROR_NOT_FOUND,
    ERROR_METHOD,
    ERROR_CONFLICT,
    ERROR_TOO_LARGE,
    ERROR_STOPPED, /* of a campaign */
    ERROR_UNAVAILABLE,
    ERROR_FULL,
} ErrorCode;

/* How a code is written in an answer or a stored job. Nothing is decided by that number. */
int error_to_status(ErrorCode code);
ErrorCode error_from_status(int64_t status);

/* Each `item`, a `type *`, of a GPtrArray that may be NULL. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is declared here */
#define EACH(type, item, array)                                                                    \
    for (guint item##_index = 0, item##_going = 1;                                                 \
         item##_going && item##_index < array_length(array); item##_index++)                       \
        for (type *item = (item##_going = 0, (array)->pdata[item##_index]); !item##_going;         \
             item##_going = 1)
/* NOLINTEND(bugprone-macro-parentheses) */

/* A list of texts that ends with NULL. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static inline guint array_length(const GPtrArray *array)
{
    return array ? array->len : 0;
}

/* Set `error`, and return false or NULL. */
bool fail(GError **error, ErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);
void *fail_null(GError **error, ErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Hands on `*failure`, if it is set. Returns whether it was not. */
bool propagate_if_set(GError **error, GError **failure);

/* ERROR_FAILED for the errors of other libraries. */
ErrorCode error_code(const GError *error);

/* One line on stderr. */
void say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* From now on, line breaks and other control characters in it are spaces. */
void say_single_lines(void);

/* How many bytes at the start of a text are a byte order mark. */
size_t bom_length(const char *text, size_t length);

enum { MAX_DOCUMENT_SIZE = 32 << 20, MAX_DOCUMENT_DEPTH = 32 };

/* Reads one JSON object, and says where it is malformed. */
Json *json_parse_object(const char *text, size_t length, GError **error);

/* A copy that shares nothing, so that another thread may have it. */
Json *json_clone(Json *value);

/* "n=1024 block=256". */
char *params_text(const Json *params);

/* "1.23 µs". */
char *duration_text(double nanoseconds);

void json_set_format(Json *object, const char *key, const char *format, ...) G_GNUC_PRINTF(3, 4);
void json_append_format(Json *array, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
