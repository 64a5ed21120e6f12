/* What the commands that read tables and other tools' files share. */
#ifndef WARPTREND_CLI_INPUT_FILES_H
#define WARPTREND_CLI_INPUT_FILES_H

#include "cli/command.h"

/* What table_options_read takes, under "query". */
extern const Option table_options[];

/* Temporary files, which are removed with the list. */
GPtrArray *input_copies_new(void);

/* The path of one file that can be read more than once. A pipe or a directory is copied into one.
 */
const char *input_file_prepare(const char *name, GPtrArray *copies, GError **error);

/* Fails with the file's name and the cause, whose suggested options become a command. */
void *input_file_fail(const Command *command, const Invocation *invocation, const char *name,
                      const GError *cause, GError **error);

/* The "notes" on its "file". */
void print_file_notes(const Json *summary);

#endif
