#include "frontends/command/tracing.h"

#include "base/files.h"
#include "host/reach.h"
#include "model/run_document.h"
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

static char *keep_timeline(const Workspace *workspace, const Trace *trace, GError **error)
{
    g_autofree char *name = g_uuid_string_random();
    g_autofree char *path = tracing_timeline_path(workspace->files_directory, name);
    g_autofree char *directory = g_path_get_dirname(path);
    return make_directory(directory, error) && trace_write_timeline(trace, path, error)
               ? g_steal_pointer(&name)
               : NULL;
}

static Json *describe_unfinished(Trace *trace, const Json *command, const Failure *failure)
{
    Json *entries = json_object_new_array();
    Json *entry = json_append_object(entries);
    json_set_text(entry, "benchmark", json_text(command, "name"));
    json_set_text(entry, "method", "traced/wall");
    json_set_text(entry, "unit", "ns");
    json_set_text(entry, "status", status_name(failure->status));
    json_set_text(entry, "reason", failure->reason);
    trace_add_problem(trace, "the command did not finish");
    trace_summarise(trace, NULL, NAN, 1, entry);
    return entries;
}

/* The command may have left links among the probe's files. */
static Trace *read_trace(const char *directory, GError **error)
{
    g_auto(GStrv) names = list_directory(directory, NULL);
    for (char **name = names; name && *name; name++) {
        g_autofree char *path = g_build_filename(directory, *name, NULL);
        if (!reach_check(path, ACCESS_READ, error)) {
            return NULL;
        }
    }
    return trace_read(directory, error);
}

bool tracing_collect(const Program *program, const char *directory, double wall_time,
                     bool keeps_timeline, ProgramRun *run, GError **error)
{
    g_autoptr(Trace) trace = read_trace(directory, error);
    g_autofree char *timeline =
        trace && keeps_timeline ? keep_timeline(program->workspace, trace, error) : NULL;
    if (!trace || (keeps_timeline && !timeline)) {
        return false;
    }
    g_autoptr(Json) entries = run->failure
                                  ? describe_unfinished(trace, program->command, run->failure)
                                  : trace_results(trace, program->command, wall_time, error);
    if (!entries) {
        return false;
    }
    json_set_text(json_get(json_at(entries, 0), "trace"), "timeline", timeline);
    g_autoptr(GPtrArray) results = results_new();
    JSON_EACH (entry, entries) {
        Result *result = result_from_json(entry, &(SeriesKey){0}, error);
        if (!result) {
            return false;
        }
        g_ptr_array_add(results, result);
    }
    if (run->failure) {
        run->traced = g_ptr_array_steal_index(results, 0);
    } else {
        run->results = g_steal_pointer(&results);
    }
    return true;
}
