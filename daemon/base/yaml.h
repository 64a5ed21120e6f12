/* Reads a YAML file against a libcyaml schema. An unknown key is an error that names its line. */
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

Json *yaml_texts_to_json(char **texts, unsigned count);

#endif
