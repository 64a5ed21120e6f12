/*
 * Whether a copy of a project runs its own code, and not the original's or an installed package.
 * Its first runs, whose times are discarded anyway, are watched for the files that they open. Only
 * if that leaves a doubt is it run once more, to see what it loads instead.
 */
#ifndef WARPTREND_FRONTENDS_COMMAND_OWN_CODE_H
#define WARPTREND_FRONTENDS_COMMAND_OWN_CODE_H

#include "frontends/command/program.h"

typedef struct OwnCode OwnCode;

/* Begins to watch. `editable` is a campaign's paths, or NULL. */
OwnCode *own_code_watch(Program *program, const Json *editable);
void own_code_free(OwnCode *own);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OwnCode, own_code_free)

/* Each ends the watching. */

/* Whether an editable file is known to have been opened. */
bool own_code_saw_editable(OwnCode *own);

/* After the build or the runs. The error says what was used, in place of what. */
bool own_code_check_build(OwnCode *own, const char *label, GError **error);
bool own_code_check_runs(OwnCode *own, const char *label, GError **error);

#endif
