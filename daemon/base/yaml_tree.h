/*
 * A YAML document as libyaml reads it, for base/yaml.c. libcyaml keeps no lines, often blames the
 * one before a mistake, and quotes values, which may be secrets. Errors start with "line N: ".
 */
#ifndef WARPTREND_BASE_YAML_TREE_H
#define WARPTREND_BASE_YAML_TREE_H

#include "base/base.h"

#include <cyaml/cyaml.h>

typedef struct yaml_document_s YamlTree;

YamlTree *yaml_tree_parse(const char *text, size_t size, GError **error);
void yaml_tree_free(YamlTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(YamlTree, yaml_tree_free)

/* Checks keys, nesting and lengths. Numbers, flags and choices are left to libcyaml. */
bool yaml_tree_check(YamlTree *tree, const cyaml_schema_value_t *schema, GError **error);

size_t yaml_tree_line(YamlTree *tree, const char *place);

#endif
