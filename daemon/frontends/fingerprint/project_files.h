/* A project's files, and what part each may have in a run as far as its name and place tell. */
#ifndef WARPTREND_FRONTENDS_FINGERPRINT_PROJECT_FILES_H
#define WARPTREND_FRONTENDS_FINGERPRINT_PROJECT_FILES_H

#include "host/workspace.h"

#include <sys/stat.h>

typedef struct {
    const Workspace *workspace;
    const char *top;
    const char *directory; /* of the benchmark, within that */
    const Json *left_out;  /* paths from the directory, or NULL */
    const char *build;     /* the command that has just made its programs, or NULL */
} Project;

/* Each is a bit, for sets of them. */
typedef enum {
    FILE_DATA = 1 << 0, /* whatever is none of the others */
    FILE_LINK = 1 << 1,
    FILE_DOCUMENT = 1 << 2, /* for people, or for their editors and their CI */
    FILE_SOURCE = 1 << 3,   /* C, C++ or CUDA */
    FILE_PYTHON = 1 << 4,
    FILE_SHELL = 1 << 5,
    FILE_BUILD_INPUT = 1 << 6, /* a makefile, or the like */
    FILE_OBJECT = 1 << 7,      /* or a static library */
    FILE_PROGRAM = 1 << 8,
    FILE_LIBRARY = 1 << 9,
    FILE_DIRECTORY = 1 << 10,
    FILE_INSTALLATION = 1 << 11, /* a directory that a package manager fills. It is not entered */
    FILE_BY_PRODUCT = 1 << 12,   /* a build tool's notes to itself. It is not listed */
} FileKind;

typedef struct {
    char *name; /* its path from the top */
    char *path;
    FileKind kind;
    struct stat status;
    guint index;
    guint end; /* the index after itself and all that it holds */

    /* For a survey. */
    bool is_named;   /* by the run, so it counts, and so do those that it names */
    bool is_counted; /* all the same */
    char *digest;
} ProjectFile;

/* In the order of their paths. NULL if they cannot be listed, or would take long to read. */
GPtrArray *project_files_list(const Project *project);

#endif
