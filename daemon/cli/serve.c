#include "api/server.h"
#include "api/token.h"
#include "cli/command.h"
#include "jobs/devices.h"
#include "jobs/runner.h"
#include "workflows/config.h"
#include "workflows/kinds.h"
#include "workflows/scheduler.h"

#include <glib-unix.h>
#include <stdio.h>

static const Option serve_options[] = {
    {"listen", 0, OPTION_TEXT, "listen", "HOST:PORT", "The address (default: 127.0.0.1:8470)"},
    {"config", 0, OPTION_TEXT, "config", "FILE", "The configuration file"},
    {"measure", 0, OPTION_FLAG, "measure", NULL, "Queue the bundled benchmarks on every device"},
    {0},
};

static gboolean on_signal(void *loop)
{
    g_main_loop_quit(loop);
    return G_SOURCE_CONTINUE;
}

static void announce(const Invocation *invocation, const Server *server)
{
    g_autoptr(Json) devices = devices_list();
    JSON_EACH (device, json_get(devices, "items")) {
        say("Device %s: %s", json_text(device, "id"), json_text(device, "name"));
    }
    if (json_text(devices, "gpu_problem")) {
        say("No GPU (%s): measuring on the CPU only.", json_text(devices, "gpu_problem"));
    }
    say("Data: %s", invocation->data_directory);
    say("Dashboard: %s", server_url(server));
    if (invocation->wants_json) {
        g_autoptr(Json) started = json_object_new_object();
        json_set_text(started, "url", server_url(server));
        puts(json_print(started));
        fflush(stdout);
    }
}

static bool serve(const Invocation *invocation, const Json *config, GMainLoop *loop, GError **error)
{
    const Json *options = invocation->options;
    const char *address =
        json_text_or(options, "listen", json_text_or(config, "listen", "127.0.0.1:8470"));
    const Queue queue = {invocation->data_directory, job_kinds, DAEMON_RUNNER};

    /* Stopped in the reverse order: first what adds jobs, and last what runs them. */
    g_autoptr(Runner) runner = runner_start(&queue, error);
    g_autoptr(Tokens) tokens = runner ? tokens_load(queue.data_directory, error) : NULL;
    g_autoptr(Api) api = api_new(&queue);
    g_autoptr(Server) server = tokens ? server_start(api, address, tokens, error) : NULL;
    g_autoptr(Scheduler) scheduler =
        server ? scheduler_start(&queue, json_get(config, "schedules"), error) : NULL;
    if (!scheduler ||
        (json_flag(options, "measure") && !scheduler_measure_suite(scheduler, error))) {
        return false;
    }
    announce(invocation, server);
    g_main_loop_run(loop);
    say("Stopping.");
    return true;
}

static bool run(Invocation *invocation, GError **error)
{
    if (client_is_remote(invocation->client)) {
        return fail(error, ERROR_INPUT, "serve is the server: it takes --listen, not --server");
    }
    const char *path = json_text(invocation->options, "config");
    g_autoptr(Json) config = path ? config_load(path, error) : NULL;
    g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, false);
    g_unix_signal_add(SIGINT, on_signal, loop);
    g_unix_signal_add(SIGTERM, on_signal, loop);
    return (!path || config) && serve(invocation, config, loop, error);
}

const Command serve_command = {
    .name = "serve",
    .arguments = "",
    .summary = "Run the daemon: the job queue, the API and the dashboard",
    .examples = "  warptrend serve --measure\n"
                "  warptrend serve --listen 0.0.0.0:8470 --config warptrend.yaml",
    .options = {serve_options},
    .run = run,
};
