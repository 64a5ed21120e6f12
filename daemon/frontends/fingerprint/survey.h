/*
 * A digest of the files of a project that a run may depend on, made without running it.
 *
 * Data and shared libraries always count, and so does any file that the run may be naming. Sources,
 * scripts and other programs count unless the run is seen to be unable to start or compile them.
 * Documents count only if something names them.
 */
#ifndef WARPTREND_FRONTENDS_FINGERPRINT_SURVEY_H
#define WARPTREND_FRONTENDS_FINGERPRINT_SURVEY_H

#include "frontends/fingerprint/elf_file.h"
#include "frontends/fingerprint/project_files.h"

typedef struct Survey Survey;

/* It borrows what `project` points to. */
Survey *survey_new(const Project *project);
void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)

/* These say what the run starts from. */
void survey_add_arguments(Survey *survey, const char *text);
void survey_add_script(Survey *survey, const char *script); /* for a shell, in the directory */
void survey_add_python(Survey *survey, const char *path);
void survey_add_binary(Survey *survey, const ElfFile *file);

/* Any source, script or program may have a part in it. */
void survey_count_all_code(Survey *survey);

/* NULL if a file cannot be read, the project is too large, or the run may depend on more. */
char *survey_finish(Survey *survey);

#endif
