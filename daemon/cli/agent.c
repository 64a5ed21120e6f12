#include "agent/holder.h"
#include "cli/command.h"

#include <unistd.h>

enum { DEFAULT_PATIENCE = 600 };

static const Option agent_options[] = {
    {"hold", 0, OPTION_TEXT, "hold", "NAME", "Be an allocation's main process"},
    {"join", 0, OPTION_TEXT, "join", "NAME", "Connect to that process"},
    {"patience", 0, OPTION_NUMBER, "patience", "S", "Idle seconds to hold on for (default: 600)"},
    {"keep-measuring", 0, OPTION_FLAG, "keep_measuring", NULL, "Go on when a connection is lost"},
    {0},
};

static bool run(Invocation *invocation, GError **error)
{
    const Json *options = invocation->options;
    if (json_text(options, "join")) {
        return holder_join(json_text(options, "join"), error);
    }
    g_auto(Agent) agent = {.keeps_measuring = json_flag(options, "keep_measuring")};
    if (json_text(options, "hold")) {
        return holder_run(&agent, json_text(options, "hold"),
                          json_number_or(options, "patience", DEFAULT_PATIENCE), error);
    }
    if (isatty(STDIN_FILENO)) {
        return fail(error, ERROR_INPUT,
                    "another warptrend starts this command; try `warptrend run --device "
                    "ssh://HOST/0`");
    }
    agent_serve(&agent, (ConduitEnds){.input = STDIN_FILENO, .output = STDOUT_FILENO});
    return true;
}

const Command agent_command = {
    .name = "agent",
    .arguments = "",
    .summary = "Measure for another warptrend, which starts this through an executor",
    .examples = "  warptrend agent --hold warptrend-7 --patience 60",
    .options = {agent_options},
    .run = run,
};
