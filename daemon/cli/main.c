#include "cli/command.h"
#include "cli/option_errors.h"
#include "host/reach.h"
#include "outbox/outbox.h"
#include "queue/health.h"

#include <signal.h>
#include <stdio.h>

static const Command *const commands[] = {
    &run_command,          &exec_command,        &compare_command,       &noise_command,
    &tune_command,         &tunings_command,     &study_command,         &opt_start_command,
    &opt_try_command,      &opt_status_command,  &opt_restore_command,   &opt_approve_command,
    &opt_review_command,   &opt_note_command,    &opt_extend_command,    &opt_report_command,
    &gate_command,         &watch_add_command,   &watch_run_command,     &watch_backfill_command,
    &watch_remove_command, &watch_command,       &regressions_command,   &triage_command,
    &mute_command,         &exclude_command,     &annotate_command,      &rename_command,
    &remove_command,       &detect_command,      &import_command,        &export_command,
    &notify_test_command,  &notify_list_command, &notify_resend_command, &notify_dismiss_command,
    &serve_command,        &demo_command,        &doctor_command,        &install_command,
    &push_command,         &token_add_command,   &token_revoke_command,  &token_command,
    &backup_command,       &restore_command,     &agent_command,
};

static const Option common_options[] = {
    {"data", 0, OPTION_TEXT, "data", "DIR", "The data directory (default: $WARPTREND_DATA)"},
    {"server", 0, OPTION_TEXT, "server", "URL", "Work through this daemon"},
    {"json", 0, OPTION_FLAG, "json", NULL, "Print one JSON document"},
    {0},
};

static void print_usage(FILE *stream, const char *first_word)
{
    fputs("Usage: warptrend COMMAND [OPTION...]\n\n", stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_has_prefix(commands[i]->name, first_word)) {
            fprintf(stream, "  %-14s %s\n", commands[i]->name, commands[i]->summary);
        }
    }
    fputs("\n`warptrend COMMAND --help` gives its options and examples.\n", stream);
}

/* Two words go before one in the table. Moves `argv` on to the command's last word, which then
 * stands for the program's name. */
static const Command *find_command(char ***argv)
{
    char **words = *argv + 1;
    g_autofree char *two_words = g_strjoin(" ", words[0], words[0] ? words[1] : NULL, NULL);
    for (size_t i = 0; words[0] && i < G_N_ELEMENTS(commands); i++) {
        const bool is_one_word = strcmp(commands[i]->name, words[0]) == 0;
        if (is_one_word || strcmp(commands[i]->name, two_words) == 0) {
            *argv += is_one_word ? 1 : 2;
            return commands[i];
        }
    }
    return NULL;
}

static ExitCode answer_without_command(char **argv)
{
    const char *word = argv[1] ? argv[1] : "";
    if (strcmp(word, "--version") == 0) {
        puts("warptrend " WARPTREND_VERSION);
        return EXIT_DONE;
    }
    const char *const help_words[] = {"--help", "-h", "help", NULL};
    g_autofree char *group = g_strconcat(word, " ", NULL);
    bool is_group = false;
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        is_group |= g_str_has_prefix(commands[i]->name, group);
    }
    const char *last = is_group && argv[2] ? argv[2] : word;
    const bool wants_help = g_strv_contains(help_words, last);
    if (!wants_help && *word && (!is_group || argv[2])) {
        g_autofree char *message = g_strdup_printf("there is no command \"%s\"", last);
        say("warptrend: %s\n", message);
        if (g_strv_contains((const char *const *)argv, "--json")) {
            g_autoptr(Json) output = json_object_new_object();
            json_set_text(output, "error", message);
            puts(json_print(output));
        }
    }
    print_usage(wants_help ? stdout : stderr, is_group ? group : "");
    return wants_help ? EXIT_DONE : EXIT_USAGE;
}

static Json *parse_options(const Command *command, const Option *const *tables, char **argv,
                           GError **error)
{
    g_autofree char *usage =
        g_strchomp(g_strdup_printf("warptrend %s %s", command->name, command->arguments));
    g_autofree char *description =
        g_strdup_printf("%s.\n\n%s", command->summary, command->examples);
    g_autoptr(Json) options = options_parse(argv, usage, description, tables, error);
    const size_t given = json_length(json_get(options, "arguments"));
    if (options && (given < command->min_arguments || given > command->max_arguments ||
                    (json_length(json_get(options, "command")) > 0 && !command->takes_command))) {
        return fail_null(error, ERROR_INPUT, "usage: %s; see --help", usage);
    }
    return g_steal_pointer(&options);
}

static char *find_data_directory(const Json *options)
{
    const char *chosen = json_text_or(options, "data", g_getenv("WARPTREND_DATA"));
    return chosen && *chosen ? g_canonicalize_filename(chosen, NULL)
                             : g_build_filename(g_get_user_data_dir(), "warptrend", NULL);
}

/* For every command, since even the git that reads a repository may run code from it. */
static bool hide_data(const Command *command, const char *data_directory, GError **error)
{
    reach_hide("/etc/warptrend/secrets");
    reach_hide(data_directory);
    /* A daemon makes its own list, whatever the last one published. */
    return command == &serve_command || reach_hide_published(data_directory, error);
}

static bool invoke(const Command *command, char **argv, Invocation *invocation, GError **error)
{
    const Option *tables[G_N_ELEMENTS(command->options) + 2] = {NULL};
    size_t count = 0;
    for (; count < G_N_ELEMENTS(command->options) && command->options[count]; count++) {
        tables[count] = command->options[count];
    }
    tables[count] = common_options;
    g_autoptr(Json) options = parse_options(command, tables, argv, error);
    if (!options) {
        return false;
    }
    g_autofree char *data_directory = find_data_directory(options);
    g_autoptr(Client) client = client_new(data_directory, json_text(options, "server"), error);
    *invocation = (Invocation){
        .options = options,
        .arguments = json_get(options, "arguments"),
        .data_directory = data_directory,
        .client = client,
        .wants_json = json_flag(options, "json"),
    };
    const bool has_run =
        client && hide_data(command, data_directory, error) && command->run(invocation, error);
    if (*error) {
        option_errors_reword(*error, tables, options);
    }
    return has_run;
}

int main(int argc, char **argv)
{
    (void)argc;
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGCHLD, SIG_DFL); /* if it is ignored, children's statuses are lost */
    health_set_announcer(outbox_add);
    const Command *command = find_command(&argv);
    if (!command) {
        return (int)answer_without_command(argv);
    }
    Invocation invocation = {.wants_json = g_strv_contains((const char *const *)argv, "--json")};
    g_autoptr(GError) error = NULL;
    invoke(command, argv, &invocation, &error);
    g_autoptr(Json) output = invocation.output;
    if (!invocation.wants_json && output && command->print) {
        command->print(output);
        fflush(stdout);
    }
    if (error) {
        say("warptrend: %s", error->message);
        invocation_raise(&invocation, exit_code_for_error(error));
        output = output ? output : json_object_new_object();
        json_set_text(output, "error", error->message);
    }
    if (invocation.wants_json && output) {
        puts(json_print(output));
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        say("warptrend: cannot write the output");
        return EXIT_FAILED;
    }
    return (int)invocation.exit_code;
}
