#include "harness/channel.h"

#include "harness/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static uint64_t last_contact;

Json *channel_receive(void)
{
    static FILE *requests;
    if (!requests) {
        requests = fdopen(CHANNEL_FD, "r");
    }
    char *line = NULL;
    size_t capacity = 0;
    const bool received = requests && getline(&line, &capacity, requests) > 0;
    Json *request = received ? json_tokener_parse(line) : NULL;
    free(line);
    last_contact = monotonic_ns();
    return request;
}

static void send_line(const char *line)
{
    if (dprintf(CHANNEL_FD, "%s\n", line) < 0) {
        _exit(EXIT_FAILURE);
    }
    last_contact = monotonic_ns();
}

void channel_send(Json *message)
{
    /* What the benchmark printed should reach the log before the verdict on it. */
    fflush(stdout);
    send_line(json_print(message));
}

void channel_keep_alive(void)
{
    if (monotonic_ns() - last_contact > 100000000U) {
        send_line("{}");
    }
}
