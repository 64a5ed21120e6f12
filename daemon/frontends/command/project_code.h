/* The code in a project's directory, and the names by which a process would load it. */
#ifndef WARPTREND_FRONTENDS_COMMAND_PROJECT_CODE_H
#define WARPTREND_FRONTENDS_COMMAND_PROJECT_CODE_H

#include "frontends/command/loaded_code.h"

/* Paths from the directory. Links, shared data and others' packages are left out. */
GPtrArray *project_list_files(const char *directory, const Json *shared);

/* A source file, a script, a library or a program, as against data. */
bool project_file_is_code(const char *directory, const char *file);

/* As in LoadedCode. NULL if the project does not offer the file to be loaded by a name. */
char *project_file_name(const char *directory, const char *file, CodeKind *kind);

/* Whether two files are in versions of one Python package, and not in two that share that name. */
bool packages_are_alike(const char *name, const char *own_path, const char *other_path);

#endif
