#include "cli/command.h"
#include "store/dump.h"
#include "store/respelling.h"
#include "store/site.h"

#include <stdio.h>

/* The local store is the spool. It remembers the last run that each server acknowledged, and every
 * run has an id, so one that is sent twice is stored once. */
static bool push_runs(Invocation *invocation, Store *store, int64_t *pushed, GError **error)
{
    g_autofree char *fact =
        g_strconcat("pushed to ", json_text(invocation->options, "server"), NULL);
    g_autofree char *site = store_get_fact(store, "id", error);
    g_autofree char *last = site ? store_get_fact(store, fact, error) : NULL;
    if (!last) {
        return false;
    }
    for (int64_t after = g_ascii_strtoll(last, NULL, 10);; ++*pushed) {
        g_autoptr(Json) runs = store_dump_run(store, NULL, &after, error);
        Json *run = json_at(runs, 0);
        if (!run) {
            return runs != NULL;
        }
        if (!json_text(run, "id")) {
            json_set_format(run, "id", "%s-%" PRId64 "-%s", site, after, json_text(run, "time"));
        }
        g_autoptr(Json) receipt = client_post(invocation->client, run, error, "runs");
        g_autofree char *place = g_strdup_printf("%" PRId64, after);
        if (!receipt || !store_set_fact(store, fact, place, error)) {
            g_prefix_error(error, "run %s and those after it are kept for the next push: ", place);
            return false;
        }
    }
}

static bool push(Invocation *invocation, GError **error)
{
    if (!client_is_remote(invocation->client)) {
        return fail(error, ERROR_INPUT, "push needs --server URL");
    }
    int64_t pushed = 0;
    g_autoptr(Store) store = store_open(invocation->data_directory, error);
    /* A run that was stored under a wrong clock would be refused for ever. */
    const bool is_done = store && store_begin(store, error) &&
                         store_end(store, store_redate_future(store, error), error) &&
                         push_runs(invocation, store, &pushed, error);
    invocation->output = json_object_new_object();
    json_set_int(invocation->output, "pushed", pushed);
    return is_done;
}

static void print(Json *output)
{
    printf("Runs pushed: %" PRId64 ".\n", json_int(output, "pushed"));
}

const Command push_command = {
    .name = "push",
    .arguments = "--server URL",
    .summary = "Send a server the local runs that it does not have yet",
    .examples = "  warptrend run sum && warptrend push --server https://trend.example.org",
    .run = push,
    .print = print,
};
