#include "cli/command.h"

#include <stdio.h>

static bool run(Invocation *invocation, GError **error)
{
    invocation->output = client_post(invocation->client, NULL, error, "doctor");
    JSON_EACH (check, json_get(invocation->output, "checks")) {
        if (json_text_is(check, "status", "problem")) {
            invocation_raise(invocation, EXIT_FAILED);
        }
    }
    return invocation->output != NULL;
}

static void print(Json *report)
{
    JSON_EACH (check, json_get(report, "checks")) {
        printf("%-9s %-12s %s\n", json_text(check, "name"), json_text(check, "status"),
               json_text(check, "detail"));
        if (json_text(check, "fix")) {
            printf("%-9s %-12s %s\n", "", "  to fix:", json_text(check, "fix"));
        }
    }
}

const Command doctor_command = {
    .name = "doctor",
    .arguments = "",
    .summary = "Say what works on this machine, and how to fix what does not",
    .examples = "  warptrend doctor\n"
                "  warptrend doctor --server http://127.0.0.1:8470",
    .run = run,
    .print = print,
};
