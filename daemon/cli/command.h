/* What a command is, and what it is given. */
#ifndef WARPTREND_CLI_COMMAND_H
#define WARPTREND_CLI_COMMAND_H

#include "cli/client.h"
#include "cli/options.h"

typedef enum {
    EXIT_DONE = 0,
    EXIT_SLOWER = 1, /* or not kept */
    EXIT_USAGE = 2,
    EXIT_WRONG = 3,
    EXIT_INCONCLUSIVE = 4,
    EXIT_STOPPED = 5,
    EXIT_FAILED = 6,
} ExitCode;

typedef struct {
    Json *options;
    Json *arguments; /* a list of texts */
    const char *data_directory;
    Client *client;
    bool wants_json;
    Json *output; /* for the command to set: what --json prints */
    ExitCode exit_code;
} Invocation;

typedef struct {
    const char *name; /* may be two words */
    const char *arguments;
    const char *summary;
    const char *examples;
    size_t min_arguments;
    size_t max_arguments;
    bool takes_command;       /* after `--` */
    const Option *options[6]; /* up to NULL */
    bool (*run)(Invocation *invocation, GError **error);
    void (*print)(Json *output); /* for people */
} Command;

extern const Command serve_command, demo_command, run_command, exec_command, doctor_command;
extern const Command compare_command, noise_command, import_command, export_command, detect_command;
extern const Command watch_command, watch_add_command, watch_run_command, watch_remove_command,
    watch_backfill_command;
extern const Command regressions_command, triage_command, mute_command, exclude_command,
    annotate_command, rename_command, remove_command, gate_command;
extern const Command token_command, token_add_command, token_revoke_command, backup_command,
    restore_command, push_command, agent_command;
extern const Command install_command, study_command, notify_test_command, notify_list_command,
    notify_resend_command, notify_dismiss_command;
extern const Command tune_command, tunings_command;
extern const Command opt_start_command, opt_try_command, opt_status_command, opt_restore_command,
    opt_approve_command, opt_review_command, opt_note_command, opt_extend_command,
    opt_report_command;

/* Keeps whichever code takes precedence. */
void invocation_raise(Invocation *invocation, ExitCode code);

ExitCode exit_code_for_error(const GError *error);

/* For a result's status. */
ExitCode exit_code_for_status(const char *name);

/* NULL past the last. */
const char *invocation_argument(const Invocation *invocation, size_t index);

#endif
