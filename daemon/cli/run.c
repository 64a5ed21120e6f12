#include "cli/follow.h"
#include "cli/requests.h"
#include "cli/result_table.h"
#include "frontends/front_end.h"
#include "source/suite.h"

static const Option run_options[] = {
    {"device", 0, OPTION_LIST, "devices", "D",
     "cpu, an index, a UUID, ssh://HOST/0 or all (default: cpu and 0)"},
    {"check-only", 0, OPTION_FLAG, "job.check_only", NULL, "Check, and neither time nor store"},
    {"counters", 0, OPTION_FLAG, "job.counters", NULL, "Also read the GPU's hardware counters"},
    {"sanitize", 0, OPTION_FLAG, "job.sanitize", NULL, "Also run memcheck and racecheck"},
    {"max-time", 0, OPTION_NUMBER, "job.max_time", "S",
     "Seconds of sampling a case (default: 0.25)"},
    {"repeat", 0, OPTION_NUMBER, "job.repeat", "N",
     "Measure in this many fresh processes (default: 1)"},
    {0},
};

/* All of them, or else the CPU and the first GPU: an executor's device is never a default. */
static bool add_present_devices(Json *chosen, Client *client, bool takes_all, GError **error)
{
    g_autoptr(Json) devices = client_get(client, error, "devices");
    bool has_gpu = false;
    JSON_EACH (device, json_get(devices, "items")) {
        if (takes_all || (!has_gpu && !json_text(device, "executor"))) {
            json_append_text(chosen, json_text(device, "id"));
            has_gpu |= json_text_is(device, "kind", "gpu");
        }
    }
    if (!has_gpu && json_text(devices, "gpu_problem")) {
        say("No GPU (%s): measuring on the CPU only.", json_text(devices, "gpu_problem"));
    }
    return devices != NULL;
}

static bool finds_its_device(const Json *request)
{
    const char *path = json_text_or(request, "benchmark", json_text(request, "origin"));
    return front_end_for_path(path)->finds_its_device;
}

static Json *choose_devices(const Invocation *invocation, const Json *requests, GError **error)
{
    const Json *asked = json_get(invocation->options, "devices");
    g_autoptr(Json) chosen = json_object_new_array();
    bool needs_device = false;
    JSON_EACH (request, requests) {
        needs_device |= !finds_its_device(request);
    }
    if (!asked && !needs_device) {
        json_append(chosen, NULL);
    } else if (!asked && !add_present_devices(chosen, invocation->client, false, error)) {
        return NULL;
    }
    JSON_EACH (name, asked) {
        if (strcmp(json_object_get_string(name), "all") != 0) {
            json_append(chosen, json_object_get(name));
        } else if (!add_present_devices(chosen, invocation->client, true, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&chosen);
}

static Json *make_requests(const Invocation *invocation, GError **error)
{
    g_autoptr(Json) names = json_object_get(invocation->arguments);
    if (!names) {
        g_auto(GStrv) suite = suite_list();
        names = json_object_new_array();
        for (char **name = suite; *name; name++) {
            json_append_text(names, *name);
        }
    }
    g_autoptr(Json) requests = json_object_new_array();
    JSON_EACH (name, names) {
        const char *argument = json_object_get_string(name);
        Json *request = request_new(invocation, "run", error);
        json_append(requests, request);
        if (!request || !request_set_benchmark(request, invocation, argument, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&requests);
}

/* All of them, or none. */
static Json *submit(const Invocation *invocation, const Json *requests, const Json *devices,
                    GError **error)
{
    Client *client = invocation->client;
    g_autoptr(Json) jobs = json_object_new_array();
    JSON_EACH (request, requests) {
        JSON_EACH (device, devices) {
            json_set(request, "device", json_object_get(device));
            json_set_flag(request, "allow_empty", json_length(requests) * json_length(devices) > 1);
            if (!json_get(invocation->options, "devices") && finds_its_device(request)) {
                if (device_index > 0) {
                    break;
                }
                json_object_object_del(request, "device"); /* it runs once, on what it uses */
            }
            Json *job = client_post(client, request, error, "jobs");
            if (!job) {
                JSON_EACH (queued, jobs) {
                    json_object_put(client_post(client, NULL, NULL, "jobs/%" PRId64 "/cancel",
                                                json_int(queued, "id")));
                }
                return NULL;
            }
            json_append(jobs, job);
        }
    }
    return g_steal_pointer(&jobs);
}

static bool gather(Invocation *invocation, const Json *jobs, GError **error)
{
    invocation->output = json_object_new_object();
    Json *results = json_add_array(invocation->output, "results");
    g_autoptr(GString) failures = g_string_new(NULL);
    g_autoptr(GString) empty_reasons = g_string_new(NULL);
    ErrorCode code = ERROR_UNAVAILABLE;
    JSON_EACH (job, jobs) {
        const Json *outcome = json_get(job, "result");
        JSON_EACH (result, json_get(outcome, "results")) {
            json_append(results, json_object_get(result));
            invocation_raise(invocation, exit_code_for_status(json_text(result, "status")));
        }
        g_autoptr(GError) failure = NULL;
        if (!job_succeeded(job, &failure) && !strstr(failures->str, failure->message)) {
            g_string_append_printf(failures, "; %s", failure->message);
            invocation_raise(invocation, exit_code_for_error(failure));
        } else if (json_text(outcome, "empty_reason")) {
            g_string_append_printf(empty_reasons, "; %s", json_text(outcome, "empty_reason"));
            const ErrorCode own = error_from_status(json_int(outcome, "empty_status"));
            code = own == ERROR_INPUT ? own : code;
        }
    }
    if (failures->len > 0) {
        return fail(error, ERROR_FAILED, "%s", failures->str + strlen("; "));
    }
    return json_length(results) > 0 ||
           fail(error, code, "nothing to measure%s", empty_reasons->str);
}

static bool run(Invocation *invocation, GError **error)
{
    g_autoptr(Json) requests = make_requests(invocation, error);
    g_autoptr(Json) devices = requests ? choose_devices(invocation, requests, error) : NULL;
    g_autoptr(Json) jobs = devices ? submit(invocation, requests, devices, error) : NULL;
    g_autoptr(Json) finished = jobs ? follow_jobs(invocation->client, jobs, error) : NULL;
    return finished && gather(invocation, finished, error);
}

const Command run_command = {
    .name = "run",
    .arguments = "[BENCHMARK|FILE|DIRECTORY...]",
    .summary = "Build, check and time benchmarks, and store the results",
    .examples = "  warptrend run sum --param n=1048576\n"
                "  warptrend run ./saxpy.cu --device 1 --variant 'vec*'",
    .max_arguments = SIZE_MAX,
    .options = {run_options, measuring_options, build_options, result_options, directory_options},
    .run = run,
    .print = print_results,
};
