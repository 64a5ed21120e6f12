#include "jobs/exec_job.h"

#include "frontends/command/tracing.h"
#include "host/locks.h"
#include "measure/side_spec.h"

static const Field exec_fields[] = {
    {.name = "repeat", .type = FIELD_INTEGER, .min = 1, .max = 100000},
    {.name = "warmup", .type = FIELD_INTEGER, .max = 100000},
    {.name = "project", .type = FIELD_NAME},
    {.name = "timeout", .type = FIELD_NUMBER, .min = 0.1, .max = 86400},
    {.name = "wait", .type = FIELD_NUMBER, .max = 86400},
    {.name = "kind", .type = FIELD_NAME},
    {.name = "device", .type = FIELD_ANY},
    {.name = "may_take_gpu", .type = FIELD_FLAG},
    {.name = "allow_busy", .type = FIELD_FLAG},
    {.also = side_fields},
};

static Json *failure_entries(const Side *side)
{
    Json *entries = json_object_new_array();
    Json *entry = json_append_object(entries);
    json_merge(entry, side->failure);
    json_set_text(entry, "benchmark", json_text(side->command, "name"));
    json_set_text(entry, "method", tracing_is_wanted(side->command) ? "traced/wall" : "wall");
    json_set_text(entry, "unit", "ns");
    json_set_text(entry, "check", reply_is(side->failure, "wrong") ? "failed" : "unchecked");
    return entries;
}

/* The run that found the units is the first of the warm-ups, or else the first sample. */
static Json *measure(Side *side, GError **error)
{
    const Json *request = side->job->request;
    const int64_t warmup = json_int(request, "warmup");
    const int64_t repeat = (int64_t)json_number_or(request, "repeat", 1);
    g_autoptr(Json) discarded = json_object_new_array();
    g_autoptr(Json) entries = warmup ? json_object_new_array() : json_clone(side->units);
    if (!side_has_units(side, error) || !side_add_rounds(side, warmup - 1, 0, discarded, error)) {
        return NULL;
    }
    side->program.keeps_timeline = warmup > 0;
    return side_add_rounds(side, repeat - (warmup == 0), 0, entries, error)
               ? g_steal_pointer(&entries)
               : NULL;
}

static bool run(Job *job, GError **error)
{
    g_autoptr(Json) spec = side_spec_from(job->request);
    g_autoptr(Side) side = side_open(job, spec, NULL, error);
    g_autoptr(Lock) lock = side ? lock_device(job, error) : NULL;
    if (!lock) {
        return false;
    }
    side->program.keeps_timeline = json_int(job->request, "warmup") == 0;
    if (!side_units(side, error)) {
        return false;
    }
    g_autoptr(Json) entries = side->failure ? failure_entries(side) : measure(side, error);
    const bool is_old = json_get(spec, "checkpoint") != NULL;
    job->result = entries ? side_store(side, entries, is_old, error) : NULL;
    return job->result != NULL;
}

static char *accept_request(Store *store, Json *request, GError **error)
{
    g_autofree char *label = side_spec_accept(store, request, error);
    if (label && !side_spec_runs_command(store, request)) {
        return fail_null(error, ERROR_INPUT, "exec takes a command's directory, not a file");
    }
    job_leave_device_open(request);
    return g_steal_pointer(&label);
}

const JobKind exec_job_kind = {"exec", exec_fields, accept_request, run};
