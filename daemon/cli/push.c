#include "cli/command.h"
#include "data/exporting.h"
#include "store/history_lock.h"
#include "store/respelling.h"
#include "store/site.h"

#include <stdio.h>
#include <unistd.h>

static bool add_results(Dump *dump, Json *run, GError **error)
{
    Json *all = json_add_array(run, "results");
    for (bool is_last = false; !is_last;) {
        g_autoptr(Json) some = dump_next_results(dump, &is_last, error);
        if (!some) {
            return false;
        }
        JSON_EACH (result, some) {
            json_append(all, json_object_get(result));
        }
    }
    return true;
}

/* A run that is too large for a request goes as an export. */
static Json *send_run(Client *client, Json *run, GError **error)
{
    const char *line = json_print(run);
    if (strlen(line) <= MAX_DOCUMENT_SIZE) {
        return client_post(client, run, error, "runs");
    }
    g_autofree char *text = g_strconcat(EXPORT_OF_RUNS_START, line, "\n", EXPORT_OF_RUNS_END, NULL);
    g_autofree char *path = NULL;
    const int fd = g_file_open_tmp(NULL, &path, error);
    if (fd < 0) {
        return NULL;
    }
    close(fd);
    Json *receipt = g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error)
                        ? client_upload(client, "import", path, error)
                        : NULL;
    (void)remove(path);
    return receipt;
}

/* The local store is the spool. It remembers the last run that each server acknowledged, and every
 * run has an id, so one that is sent twice is stored once. */
static bool push_runs(Invocation *invocation, Store *store, HistoryLock *lock, int64_t *pushed,
                      GError **error)
{
    g_autofree char *fact =
        g_strconcat("pushed to ", json_text(invocation->options, "server"), NULL);
    g_autofree char *site = store_get_fact(store, "id", error);
    g_autofree char *last = site ? store_get_fact(store, fact, error) : NULL;
    const DumpFilter filter = {.after = last ? g_ascii_strtoll(last, NULL, 10) : 0};
    g_autoptr(Dump) dump = last ? dump_start(store, &filter, false, error) : NULL;
    /* No import was under way, whose runs would have appeared behind the last that is pushed. */
    history_lock_release(lock);
    for (; dump; ++*pushed) {
        g_autoptr(Json) runs = dump_next_run(dump, error);
        Json *run = json_at(runs, 0);
        if (!run) {
            return runs != NULL;
        }
        g_autofree char *place = g_strdup_printf("%" PRId64, json_int(run, "run"));
        if (!json_text(run, "id")) {
            json_set_format(run, "id", "%s-%s-%s", site, place, json_text(run, "time"));
        }
        g_autoptr(Json) receipt =
            add_results(dump, run, error) ? send_run(invocation->client, run, error) : NULL;
        if (!receipt || !store_set_fact(store, fact, place, error)) {
            g_prefix_error(error, "run %s and those after it are kept for the next push: ", place);
            return false;
        }
    }
    return false;
}

static bool push(Invocation *invocation, GError **error)
{
    if (!client_is_remote(invocation->client)) {
        return fail(error, ERROR_INPUT, "push needs --server URL");
    }
    int64_t pushed = 0;
    g_autoptr(Store) store = store_open(invocation->data_directory, error);
    g_autoptr(HistoryLock) lock = store ? store_lock_history(store, error) : NULL;
    /* A run that was stored under a wrong clock would be refused for ever. */
    const bool is_done = lock && store_begin(store, error) &&
                         store_end(store, store_redate_future(store, error), error) &&
                         push_runs(invocation, store, g_steal_pointer(&lock), &pushed, error);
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
