#include "data/demo.h"
#include "base/files.h"
#include "cli/command.h"
#include "outbox/sender.h"
#include "store/catalog.h"
#include "store/restoring.h"

static const Option demo_options[] = {
    {"listen", 0, OPTION_TEXT, "listen", "HOST:PORT", "Where to listen (default: 127.0.0.1:8471)"},
    {"no-serve", 0, OPTION_FLAG, "no_serve", NULL, "Only fill the directory"},
    {0},
};

/* An earlier demo is replaced, so that its last night is last night. Nothing else ever is. */
static bool make_room(const char *directory, GError **error)
{
    g_autoptr(Store) store = store_open(directory, error);
    bool is_empty;
    bool is_synthetic;
    if (!store || !store_is_empty(store, &is_empty, error) ||
        !store_get_flag(store, "synthetic", &is_synthetic, error)) {
        return false;
    }
    if ((!is_empty && !is_synthetic) || sender_is_running(&(Queue){.data_directory = directory})) {
        return fail(error, ERROR_INPUT, "%s is in use; the demo needs a directory of its own",
                    directory);
    }
    g_clear_pointer(&store, store_close);
    g_autofree char *database = g_build_filename(directory, "warptrend.db", NULL);
    remove_tree(database);
    return true;
}

static bool run(Invocation *invocation, GError **error)
{
    if (client_is_remote(invocation->client)) {
        return fail(error, ERROR_INPUT, "the demo is a server of its own, and takes no --server");
    }
    g_autofree char *directory = g_strconcat(
        invocation->data_directory, json_get(invocation->options, "data") ? "" : "-demo", NULL);
    g_autoptr(Store) store = make_room(directory, error) ? store_open(directory, error) : NULL;
    if (!store || !demo_fill(store, error)) {
        return false;
    }
    g_clear_pointer(&store, store_close);
    say("Filled %s with synthetic data.", directory);
    if (json_flag(invocation->options, "no_serve")) {
        invocation->output = json_object_new_object();
        json_set_text(invocation->output, "data", directory);
        return true;
    }
    if (!json_get(invocation->options, "listen")) {
        json_set_text(invocation->options, "listen", "127.0.0.1:8471");
    }
    Invocation serving = *invocation;
    serving.data_directory = directory;
    return serve_command.run(&serving, error);
}

const Command demo_command = {
    .name = "demo",
    .arguments = "",
    .summary = "Serve the dashboard on months of synthetic history, in a directory of its own",
    .examples = "  warptrend demo",
    .options = {demo_options},
    .run = run,
};
