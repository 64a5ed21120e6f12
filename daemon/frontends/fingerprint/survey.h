/*
 * A digest of the files of a project that a run may depend on, made without running it.
 *
 * Data and shared libraries always count, and so does any file that the run may be naming. Sources,
 * scripts and other programs count unless the run is seen to be unable to start or compile them.
 * Documents do not.
 */
#ifndef WARPTREND_FRONTENDS_FINGERPRINT_SURVEY_H
#define WARPTREND_FRONTENDS_FINGERPRINT_SURVEY_H

#include "frontends/fingerprint/elf_file.h"
#include "host/workspace.h"

typedef struct {
    const Workspace *workspace;
    const char *top;
    const char *directory; /* of the benchmark, within that */
    const Json *left_out;  /* paths from the directory, or NULL */
    bool is_built;         /* its programs have just been made from its sources */
} Project;

typedef struct Survey Survey;

/* It borrows what `project` points to. */
Survey *survey_new(const Project *project);
void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)

/* These say what the run starts from. */
void survey_add_arguments(Survey *survey, const char *text);
void survey_add_script(Survey *survey, const char *script); /* for a shell, in the directory */
void survey_add_python(Survey *survey, const char *path);
void survey_add_object(Survey *survey, const ElfFile *file);

/* Any source, script or program may have a part in it. */
void survey_count_all_code(Survey *survey);

/* NULL if a file cannot be read, or the project is too large. */
char *survey_finish(Survey *survey);

#endif
