/* What a Python file needs of its project. Found by reading: the sender may have no interpreter. */
#ifndef WARPTREND_SOURCE_PYTHON_SOURCES_H
#define WARPTREND_SOURCE_PYTHON_SOURCES_H

#include "base/base.h"

typedef struct {
    GPtrArray *paths; /* itself, the modules that it reaches, and the files that their texts name */
    Json *roots;      /* the directories in which those modules are found, its own first */
    Json *imports;    /* the packages that they import from elsewhere */
    char *top;        /* a directory that holds the roots, and any package that it is part of */
} PythonSources;

/* Looks no higher than `ceiling`, or with NULL than the top of its repository. */
PythonSources *python_sources_find(const char *path, const char *ceiling, GError **error);
void python_sources_free(PythonSources *sources);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PythonSources, python_sources_free)

/* The top of the repository that holds a file, or NULL. It need not exist. */
char *python_project_of(const char *path);

/* Those that the harness knows, in the order in which to import them. Ends with NULL. */
extern const char *const python_libraries[];

#endif
