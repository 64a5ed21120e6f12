#include "frontends/command/tracing.h"

#include "base/files.h"
#include "host/worker.h"
#include "probe/spool.h"
#include "trace/results.h"

bool tracing_is_wanted(const Json *command)
{
    return json_flag(command, "trace") || json_flag(command, "profiler") ||
           json_text(command, "range") || json_text(command, "kernel");
}

char **tracing_environment(char **environment, const char *directory)
{
    g_autofree char *probe = installed_path("libwarptrend-probe.so");
    environment = g_environ_setenv(environment, "NVTX_INJECTION64_PATH", probe, true);
    environment = g_environ_setenv(environment, "CUDA_INJECTION64_PATH", probe, true);
    return g_environ_setenv(environment, SPOOL_VARIABLE, directory, true);
}

char *tracing_timeline_path(const char *data_directory, const char *name)
{
    return name && g_uuid_string_is_valid(name)
               ? g_strdup_printf("%s/traces/%s.json.gz", data_directory, name)
               : NULL;
}

static char *keep_timeline(const Job *job, const Trace *trace, GError **error)
{
    g_autofree char *name = g_uuid_string_random();
    g_autofree char *path = tracing_timeline_path(job->files_directory, name);
    g_autofree char *directory = g_path_get_dirname(path);
    return make_directory(directory, error) && trace_write_timeline(trace, path, error)
               ? g_steal_pointer(&name)
               : NULL;
}

bool tracing_collect(Program *program, const char *directory, double wall_time, Json *outcome,
                     GError **error)
{
    g_autoptr(Trace) trace = trace_read(directory, error);
    g_autofree char *timeline =
        trace && program->keeps_timeline ? keep_timeline(program->job, trace, error) : NULL;
    if (!trace || (program->keeps_timeline && !timeline)) {
        return false;
    }
    program->keeps_timeline = false;
    Json *first = outcome;
    if (reply_is(outcome, "ok")) {
        Json *entries = trace_results(trace, program->command, wall_time, error);
        json_set(outcome, "entries", entries);
        first = json_at(entries, 0);
    } else {
        trace_add_problem(trace, "the command did not finish");
        trace_summarise(trace, NULL, NAN, 1, outcome);
    }
    if (first) {
        json_set_text(json_get(first, "trace"), "timeline", timeline);
    }
    return first != NULL;
}
