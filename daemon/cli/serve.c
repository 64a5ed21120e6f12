#include "api/server.h"
#include "api/token.h"
#include "cli/command.h"
#include "cli/systemd.h"
#include "config/config.h"
#include "executors/roster.h"
#include "host/confinement.h"
#include "host/job_user.h"
#include "host/reach.h"
#include "outbox/sender.h"
#include "service/detector.h"
#include "service/housekeeper.h"
#include "service/kinds.h"
#include "service/runner.h"
#include "service/scheduler.h"
#include "service/tender.h"

#include <glib-unix.h>
#include <malloc.h>
#include <stdio.h>

static const Option serve_options[] = {
    {"listen", 0, OPTION_TEXT, "listen", "HOST:PORT", "The address (default: 127.0.0.1:8470)"},
    {"config", 0, OPTION_TEXT, "config", "FILE", "The configuration file; SIGHUP reloads it"},
    {"check", 0, OPTION_FLAG, "check", NULL, "Only check the configuration file"},
    {"measure", 0, OPTION_FLAG, "measure", NULL, "Queue the bundled benchmarks on its own devices"},
    {0},
};

/* What a reload needs. */
typedef struct {
    const Invocation *invocation;
    const char *address;
    Json *site;
    Sender *sender;
    Scheduler *scheduler;
    Server *server;
} Daemon;

static gboolean on_signal(void *loop)
{
    g_main_loop_quit(loop);
    return G_SOURCE_CONTINUE;
}

static void announce(const Invocation *invocation, const Server *server)
{
    g_autoptr(Json) devices = roster_list();
    JSON_EACH (device, json_get(devices, "items")) {
        say("Device %s: %s", json_text(device, "id"), json_text(device, "name"));
    }
    if (!json_find(json_get(devices, "items"), "kind", "gpu")) {
        say("No GPU (%s): measuring on the CPU only.", json_text(devices, "gpu_problem"));
    }
    const char *reason = NULL;
    if (!confinement_is_available(&reason)) {
        say("Taking jobs from the admin alone, because %s.", reason);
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

/* Without a file, the configuration is empty. */
static Json *load_config(const Invocation *invocation, GError **error)
{
    const char *path = json_text(invocation->options, "config");
    Json *config = path ? config_load(path, error) : json_object_new_object();
    if (json_length(json_get(config, "channels")) > 0 && !json_text(config, "public_url")) {
        say("%s has no public_url, so messages will have no links to the dashboard.", path);
    }
    return config;
}

static const char *listen_address(const Invocation *invocation, const Json *config)
{
    return json_text_or(invocation->options, "listen",
                        json_text_or(config, "listen", "127.0.0.1:8470"));
}

/* What an earlier configuration named stays hidden. */
static void hide_secrets(const char *data_directory, const Json *config)
{
    reach_hide(data_directory);
    JSON_EACH (path, json_get(config, "private_paths")) {
        reach_hide(json_object_get_string(path));
    }
}

/* At the start, and again on each SIGHUP. */
static bool configure(const Daemon *daemon, Json *config, GError **error)
{
    return reach_publish(daemon->invocation->data_directory, error) &&
           sender_configure(daemon->sender, config, error) &&
           scheduler_configure(daemon->scheduler, config, error);
}

static void reload(const Daemon *daemon)
{
    const char *path = json_text(daemon->invocation->options, "config");
    if (!path) {
        say("Nothing to reload: the daemon was started without --config.");
        return;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) config = config_load(path, &error);
    hide_secrets(daemon->invocation->data_directory, config);
    if (!config || !configure(daemon, config, &error)) {
        say("Not reloaded, the old configuration stays: %s", error->message);
        return;
    }
    server_note_config(daemon->server, config);
    if (strcmp(listen_address(daemon->invocation, config), daemon->address) != 0) {
        say("Still listening on %s: a new address needs a restart.", daemon->address);
    }
    if (!json_object_equal(json_get(config, "site"), daemon->site)) {
        say("Changes to access, executors, files and retention need a restart.");
    }
    say("Reloaded %s.", path);
}

static gboolean on_hangup(void *daemon)
{
    reload(daemon);
    return G_SOURCE_CONTINUE;
}

/* Each arena keeps its own peak, and a thread that starts before the limit is set adds one. */
static void tune_allocator(void)
{
    mallopt(M_ARENA_MAX, 2);
    mallopt(M_MXFAST, 0); /* merging the fast bins after each document costs more than they save */
}

static bool serve(const Invocation *invocation, Json *config, GError **error)
{
    Json *site = json_get(config, "site");
    const Queue queue = {invocation->data_directory, job_kinds, DAEMON_RUNNER,
                         json_text(site, "files")};
    Daemon daemon = {
        .invocation = invocation, .address = listen_address(invocation, config), .site = site};
    tune_allocator();
    say_single_lines();
    systemd_start();
    roster_configure(json_get(site, "executors"));
    if (json_text(site, "run_as") && !job_user_set(json_text(site, "run_as"), queue.files_directory,
                                                   queue.data_directory, error)) {
        return false;
    }
    hide_secrets(queue.data_directory, config);
    g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, false);
    g_unix_signal_add(SIGINT, on_signal, loop);
    g_unix_signal_add(SIGTERM, on_signal, loop);
    g_unix_signal_add(SIGHUP, on_hangup, &daemon);

    /* Stopped in the reverse order: first what adds jobs, and last what runs them. */
    g_autoptr(Runner) runner = runner_start(&queue, error);
    g_autoptr(Tender) tender = runner ? tender_start(&queue) : NULL;
    g_autoptr(Sender) sender = tender ? sender_start(&queue, error) : NULL;
    g_autoptr(Scheduler) scheduler = sender ? scheduler_start(&queue, error) : NULL;
    daemon.sender = sender;
    daemon.scheduler = scheduler;
    if (!scheduler || !configure(&daemon, config, error)) {
        return false;
    }
    g_autoptr(Detector) detector = detector_start(&queue, error);
    g_autoptr(Housekeeper) housekeeper =
        detector ? housekeeper_start(&queue, json_get(site, "retention"), error) : NULL;
    g_autoptr(Tokens) tokens = housekeeper ? tokens_load(queue.data_directory, error) : NULL;
    g_autoptr(Api) api = api_new(&queue);
    ServerSettings settings = {daemon.address, tokens, queue.data_directory, config, NULL};
    confinement_is_available(&settings.unconfined);
    g_autoptr(Server) server = tokens ? server_start(api, &settings, error) : NULL;
    if (!server ||
        (json_flag(invocation->options, "measure") && !scheduler_measure_suite(&queue, error))) {
        return false;
    }
    daemon.server = server;
    announce(invocation, server);
    systemd_notify("READY=1");
    g_main_loop_run(loop);
    systemd_notify("STOPPING=1");
    say("Stopping.");
    return true;
}

static bool run(Invocation *invocation, GError **error)
{
    if (client_is_remote(invocation->client)) {
        return fail(error, ERROR_INPUT, "serve is the server: it takes --listen, not --server");
    }
    const char *path = json_text(invocation->options, "config");
    const bool only_checks = json_flag(invocation->options, "check");
    if (only_checks && !path) {
        return fail(error, ERROR_INPUT, "--check needs --config FILE");
    }
    g_autoptr(Json) config = load_config(invocation, error);
    if (config && only_checks) {
        say("%s is valid.", path);
        invocation->output = json_object_new_object();
        json_set_flag(invocation->output, "valid", true);
        return true;
    }
    return config && serve(invocation, config, error);
}

const Command serve_command = {
    .name = "serve",
    .arguments = "",
    .summary = "Run the daemon: the job queue, the API and the dashboard",
    .examples = "  warptrend serve --measure\n"
                "  warptrend serve --check --config warptrend.yaml\n"
                "  warptrend serve --listen 0.0.0.0:8470 --config warptrend.yaml",
    .options = {serve_options},
    .run = run,
};
