#include "jobs/measuring.h"

const Field measuring_fields[] = {
    {.name = "project", .type = FIELD_NAME},
    {.name = "params", .type = FIELD_OBJECT},
    {.name = "variants", .type = FIELD_NAMES},
    {.name = "gpu_pool", .type = FIELD_NAMES},
    {.name = "timer", .type = FIELD_CHOICE, .choices = "cupti events"},
    {.name = "cache", .type = FIELD_CHOICE, .choices = "cold warm"},
    {.name = "python", .type = FIELD_NAME},
    {.name = "seed", .type = FIELD_INTEGER, .max = G_MAXUINT32},
    {.name = "max_time", .type = FIELD_NUMBER, .min = 0.001, .max = 86400},
    {.name = "timeout", .type = FIELD_NUMBER, .min = 0.1, .max = 86400},
    {.name = "wait", .type = FIELD_NUMBER, .max = 86400},
    {.name = "counters", .type = FIELD_FLAG},
    {.name = "sanitize", .type = FIELD_FLAG},
    {.name = "allow_busy", .type = FIELD_FLAG},
    {.also = job_fields},
};

const Field comparing_fields[] = {
    {.name = "threshold", .type = FIELD_NUMBER, .min = 0.0001, .max = 0.9},
    {.also = measuring_fields},
};

MeasureRequest measure_request_for(const Job *job, Goal goal)
{
    const Json *request = job->request;
    const char *project = json_text_or(request, "project", "");
    const Json *pool = json_get(request, "gpu_pool");
    const Settings settings = {
        .project = *project ? project : "default",
        .params = json_get(request, "params"),
        .gpu_pool = json_length(pool) > 0 ? pool : NULL,
        .timer = json_text_or(request, "timer", "cupti"),
        .cache = json_text_or(request, "cache", "cold"),
        .python = json_text(request, "python"),
        .seed = (int64_t)json_number_or(request, "seed", 1),
        .timeout = json_number(request, "timeout"),
        .wait = json_number_or(request, "wait", 600),
        .allows_busy = json_flag(request, "allow_busy"),
        .reads_counters = json_flag(request, "counters"),
        .sanitizes = json_flag(request, "sanitize"),
        .may_take_gpu = json_flag(request, "may_take_gpu"),
    };
    return (MeasureRequest){
        .goal = goal,
        .settings = settings,
        .reading = {.warmups = 1, .seconds = 0.25},
        .comparison = {.threshold = json_number_or(request, "threshold", 0.01),
                       .max_time = json_number_or(request, "max_time", 0)},
    };
}

void job_follow_watch(Job *job, const Json *watch)
{
    static const char *const settings[] = {"project", "variants", "params", "threshold", "python"};
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        json_copy(job->request, watch, settings[i]);
    }
    json_set(job->request, "gpu_pool", json_object_get(json_get(watch, "devices")));
}
