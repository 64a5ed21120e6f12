#include "executors/executor_ssh.h"

/* ssh takes the first value that it is given, so an executor's options prevail over these. */
static const char *const own_options[] = {
    "BatchMode=yes",                         /* nobody is there to answer a question */
    "ConnectTimeout=15", "ControlMaster=no", /* it may use a master, but would take others' sessions
                                                with it as one */
    "ForwardAgent=no",                       /* measured code runs at the other end */
    "ForwardX11=no",     "ClearAllForwardings=yes", "RemoteCommand=none", "LogLevel=ERROR",
};

bool ssh_check_host(const char *host, GError **error)
{
    return g_regex_match_simple("^(\\w[\\w.@-]*@)?\\w[\\w.-]*(:[0-9]+)?\\z", host, 0, 0) ||
           fail(error, ERROR_INPUT,
                "\"%.200s\" is not [USER@]HOST[:PORT]; any other address can have a name in "
                "~/.ssh/config",
                host);
}

char **ssh_command(const Executor *executor, const char *line)
{
    g_auto(GStrv) address = g_strsplit(json_text(executor->settings, "host"), ":", 2);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, "ssh");
    executor_add_options(executor, words);
    for (size_t i = 0; i < G_N_ELEMENTS(own_options); i++) {
        g_strv_builder_add_many(words, "-o", own_options[i], NULL);
    }
    if (address[1]) {
        g_strv_builder_add_many(words, "-p", address[1], NULL);
    }
    /* The login shell may be of any kind. */
    g_autofree char *quoted = g_shell_quote(line);
    g_strv_builder_add_many(words, "-T", "--", address[0], "sh", "-c", quoted, NULL);
    return g_strv_builder_end(words);
}

static char **stream_command(const Allocation *allocation)
{
    g_autofree char *line = executor_agent_line(allocation->executor, NULL, "");
    return ssh_command(allocation->executor, line);
}

static char *describe_remedy(const Executor *executor)
{
    const Json *settings = executor->settings;
    GString *text = g_string_new("To put this version there, run: warptrend install ");
    g_string_append(text, json_text(settings, "host"));
    if (json_text(settings, "program")) {
        g_string_prepend(text, "Leave `program` out of its configuration. ");
    }
    if (json_length(json_get(settings, "options")) > 0) {
        g_string_append(text, " --");
    }
    JSON_EACH (option, json_get(settings, "options")) {
        g_autofree char *quoted = g_shell_quote(json_object_get_string(option));
        g_string_append_printf(text, " %s", quoted);
    }
    return g_string_free(text, false);
}

const ExecutorType ssh_executor = {
    .name = "ssh",
    .engine = "SSH",
    .keys = " host options program files python ",
    .needed_key = "host",
    .stream_command = stream_command,
    .describe_remedy = describe_remedy,
};
