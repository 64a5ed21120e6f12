#include "harness/requests.h"

#include "harness/channel.h"
#include "harness/conditions.h"
#include "harness/gpu.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

const Language *language;

static bool load(Json *request, Json *reply, Outcome *outcome)
{
    return language->load(request, reply, outcome);
}

static bool describe(Json *request, Json *reply, Outcome *outcome)
{
    return language->describe(request, reply, outcome);
}

static const struct {
    const char *name;
    bool (*handle)(Json *request, Json *reply, Outcome *outcome);
} handlers[] = {
    {"devices", gpu_list},
    {"load", load},
    {"describe", describe},
    {"prepare", judge_prepare},
    {"verify", judge_verify},
    {"release", judge_release},
    {"attach", subject_attach_gpu},
    {"open", subject_open},
    {"check", subject_check},
    {"follow", subject_follow},
    {"time", subject_time},
    {"time_unseen", subject_time_unseen},
    {"await_late_work", subject_await_late_work},
    {"close", subject_close},
    {"count", subject_count},
    {"probe", gpu_probe},
    {"survey", conditions_survey},
    {"look", conditions_look},
};

static void handle(Json *request, Json *reply, Outcome *outcome)
{
    for (size_t i = 0; i < COUNT_OF(handlers); i++) {
        if (json_text_is(request, "do", handlers[i].name)) {
            handlers[i].handle(request, reply, outcome);
            return;
        }
    }
    fail(outcome, OUTCOME_CRASHED, "the worker is not from the same build as the daemon");
}

void requests_serve(const Language *own)
{
    language = own;
    /* Crashes are routine here, and each core would hold all the buffers. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});

    Json *request;
    while ((request = channel_receive())) {
        Json *reply = json_object_new_object();
        Outcome outcome = {0};
        handle(request, reply, &outcome);
        json_set_text(reply, "status", outcome_name(outcome.kind));
        if (outcome.kind != OUTCOME_OK) {
            json_set_text(reply, "reason", outcome.reason);
        }
        channel_send(reply);
        json_object_put(reply);
        json_object_put(request);
    }
    /* Skips the exit handlers of CUDA and of the benchmark, which may hang after a fault. */
    _exit(EXIT_SUCCESS);
}
