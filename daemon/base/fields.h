/* Checks the members of a JSON object against a table, so that its readers need not. */
#ifndef WARPTREND_BASE_FIELDS_H
#define WARPTREND_BASE_FIELDS_H

#include "base/base.h"

enum { MAX_NAME_LENGTH = 4096, MAX_TEXT_LENGTH = 1 << 16 };

typedef enum {
    FIELD_NAME, /* text of at most MAX_NAME_LENGTH bytes */
    FIELD_TEXT,
    FIELD_NAMES, /* a list of names */
    FIELD_CHOICE,
    FIELD_NUMBER,
    FIELD_INTEGER,
    FIELD_FLAG,
    FIELD_OBJECT,
    FIELD_LIST,
    FIELD_ANY,
} FieldType;

/* A table ends with a field without a name. A null member counts as absent. */
typedef struct Field {
    const char *name;
    FieldType type;
    bool is_required;
    double min; /* of a number */
    double max;
    const char *choices;       /* "cold warm" */
    const struct Field *inner; /* an object's fields, if they are fixed */
    const struct Field *also;  /* on the last entry: another table that continues this one */
    const char *mistaken;      /* other words that people write for it: "sha revision" */
} Field;

bool field_check(Json *value, const Field *field, GError **error);
bool fields_check(const Json *object, const Field *fields, GError **error);

/* The same, and a member that no field names is an error, which names the nearest field. */
bool fields_check_all(const Json *object, const Field *fields, GError **error);

/* The name of that field, or else of the one most like it. NULL if there are none. */
const char *fields_find_nearest(const Field *fields, const char *name);

/* Whether `value` is text of at most that many bytes, without a NUL. */
bool json_is_text(Json *value, size_t max_length);

#endif
