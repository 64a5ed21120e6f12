/* Reads a YAML file into JSON by a table of fields. An error gives the line, and quotes no value.
 */
#ifndef WARPTREND_BASE_YAML_H
#define WARPTREND_BASE_YAML_H

#include "base/fields.h"

typedef struct {
    const char *path;
    Json *root;        /* absent lists are empty, flags false, and anything else is null */
    GHashTable *lines; /* by place */
} YamlFile;

/* The items of a FIELD_LIST are objects of its `inner` fields. It borrows `path`. */
YamlFile *yaml_file_read(const char *path, const Field *fields, GError **error);

void yaml_file_free(YamlFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(YamlFile, yaml_file_free)

/*
 * Puts the file, the line and a place, such as "watches[2].at", before the message of `error`. For
 * a place that the file lacks, the line is that of the nearest one around it. Returns false.
 */
bool yaml_file_blame(const YamlFile *file, const char *place, GError **error);

/* Makes absolute a path that is relative to the file. */
char *yaml_file_path(const YamlFile *file, const char *path);

#endif
