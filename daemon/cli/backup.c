#include "data/backup.h"
#include "cli/command.h"

static bool back_up(Invocation *invocation, GError **error)
{
    const char *given = invocation_argument(invocation, 0);
    g_autofree char *database = g_build_filename(invocation->data_directory, "warptrend.db", NULL);
    const bool is_remote = client_is_remote(invocation->client);
    if (!is_remote && !g_file_test(database, G_FILE_TEST_EXISTS)) {
        return fail(error, ERROR_INPUT, "there is no database in %s", invocation->data_directory);
    }
    g_autofree char *file = is_remote ? g_strdup(given) : g_canonicalize_filename(given, NULL);
    g_autoptr(Json) body = json_object_new_object();
    json_set_text(body, "file", file);
    client_act_as_admin(invocation->client);
    invocation->output = client_post(invocation->client, body, error, "backup");
    return invocation->output != NULL;
}

static const Option restore_options[] = {
    {"files", 0, OPTION_TEXT, "files", "DIR", "The configuration's `files`, if it has one"},
    {0},
};

static bool restore(Invocation *invocation, GError **error)
{
    if (client_is_remote(invocation->client)) {
        return fail(error, ERROR_INPUT, "restore works on a data directory that no daemon has yet");
    }
    g_autofree char *file = g_canonicalize_filename(invocation_argument(invocation, 0), NULL);
    g_autofree char *files = g_canonicalize_filename(
        json_text_or(invocation->options, "files", invocation->data_directory), NULL);
    if (!backup_restore(file, invocation->data_directory, files, error)) {
        return false;
    }
    say("Restored %s.", invocation->data_directory);
    invocation->output = json_object_new_object();
    json_set_text(invocation->output, "data", invocation->data_directory);
    return true;
}

const Command backup_command = {
    .name = "backup",
    .arguments = "FILE",
    .summary = "Write the database and the checkpoints to a tar file, even while a daemon runs",
    .examples = "  warptrend backup warptrend.tar",
    .min_arguments = 1,
    .max_arguments = 1,
    .run = back_up,
};

const Command restore_command = {
    .name = "restore",
    .arguments = "FILE",
    .summary = "Fill a new data directory from a backup",
    .examples = "  warptrend restore warptrend.tar --data /var/lib/warptrend",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = {restore_options},
    .run = restore,
};
