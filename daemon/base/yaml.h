/* Reads a YAML file against a libcyaml schema. Every mistake is reported with its line. */
#ifndef WARPTREND_BASE_YAML_H
#define WARPTREND_BASE_YAML_H

#include "base/fields.h"

#include <cyaml/cyaml.h>

#define YAML_REQUIRED CYAML_FLAG_POINTER
#define YAML_OPTIONAL (CYAML_FLAG_POINTER | CYAML_FLAG_OPTIONAL)

/* A member `char *NAME`, and members `char **NAME` and `unsigned NAME_count`. */
#define YAML_TEXT(flags, type, member)                                                             \
    CYAML_FIELD_STRING_PTR(#member, flags, type, member, 1, MAX_NAME_LENGTH)
#define YAML_TEXTS(flags, type, member)                                                            \
    CYAML_FIELD_SEQUENCE(#member, flags, type, member, &yaml_text_schema, 1, CYAML_UNLIMITED)

extern const cyaml_schema_value_t yaml_text_schema;

/* `data` is NULL for a file with nothing in it. */
bool yaml_load(const char *path, const cyaml_schema_value_t *schema, void **data, GError **error);
void yaml_free(const cyaml_schema_value_t *schema, void *data);

/*
 * The line, from 1, of a place such as "watches[2].at". For a place that the file lacks, it is that
 * of the nearest one around it; 0 if the file cannot be read.
 */
size_t yaml_line(const char *path, const char *place);

/* Puts the file, the line and the place before the message of `error`. Returns false. */
bool yaml_blame(const char *path, const char *place, GError **error);

Json *yaml_texts_to_json(char **texts, unsigned count);

#endif
