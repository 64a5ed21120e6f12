#include "frontends/command/command_gpu.h"

#include "frontends/command/doorbell.h"
#include "host/devices.h"
#include "host/gpu_wait.h"
#include "host/locks.h"

#include <errno.h>
#include <signal.h>

#define VISIBLE_VARIABLE "CUDA_VISIBLE_DEVICES"

/* About NVML's shortest sampling period. */
static const double look_seconds = 0.15;
static const double answer_seconds = 120;

/* What is known of one execution. */
typedef struct {
    CommandStep step;
    bool has_lock;
    bool was_listed;      /* NVML has shown a newcomer, so it does not hide processes here */
    bool was_held_up;     /* in the middle, or it began without the lock */
    GArray *processes;    /* pid_t: its own that have started CUDA */
    guint most_processes; /* of them at one time */
    double pause;         /* seconds for which the probe held it while the GPU was claimed */
    Json *report;         /* the observer's latest */
} Execution;

struct CommandGpu {
    Workspace *workspace;
    Json *spare;     /* the GPU to which it may move a job that is on the CPU, or NULL */
    bool hides_gpus; /* from a job that is to stay on the CPU */
    bool was_used;
    bool only_starts_cuda; /* so far: it need not wait for a GPU that it will not use */
    Worker *observer;      /* reads NVML, which the daemon does not load */
    Doorbell *doorbell;
    Execution last;
};

static double monotonic_seconds(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

static const char *own_visible_devices(const Json *command)
{
    const char *value = NULL;
    JSON_EACH (assignment, json_get(command, "environment")) {
        const char *text = json_object_get_string(assignment);
        if (g_str_has_prefix(text, VISIBLE_VARIABLE "=")) {
            value = text + strlen(VISIBLE_VARIABLE "=");
        }
    }
    return value;
}

static bool choose_spare(CommandGpu *gpu, const Json *command, GError **error)
{
    g_autoptr(Json) first = devices_first_local_gpu();
    const char *own = own_visible_devices(command);
    if (!gpu->workspace->settings->may_take_gpu) {
        gpu->hides_gpus = first && !own;
    } else if (gpu->workspace->spare_gpu) {
        gpu->spare = json_object_get(gpu->workspace->spare_gpu);
    } else if (!own) {
        gpu->spare = g_steal_pointer(&first);
    } else if (first && strchr(own, ',')) {
        return fail(error, ERROR_INPUT,
                    "the command asks for several GPUs in " VISIBLE_VARIABLE
                    ", and a job holds one; with --device cpu it runs without any GPU's lock");
    } else if (first && *own && *own != '-') {
        gpu->spare = devices_find(own, error);
        return gpu->spare != NULL;
    }
    return true;
}

static void execution_clear(Execution *execution)
{
    g_clear_pointer(&execution->processes, g_array_unref);
    json_object_put(execution->report);
    *execution = (Execution){0};
}

CommandGpu *command_gpu_new(Workspace *workspace, const Json *command, GError **error)
{
    CommandGpu *gpu = g_new0(CommandGpu, 1);
    gpu->workspace = workspace;
    workspace->commands_on_cpu++;
    if (!workspace_is_on_gpu(workspace) && !choose_spare(gpu, command, error)) {
        g_clear_pointer(&gpu, command_gpu_free);
    }
    return gpu;
}

void command_gpu_free(CommandGpu *gpu)
{
    gpu->workspace->commands_on_cpu -= !gpu->was_used;
    g_clear_pointer(&gpu->observer, worker_free);
    g_clear_pointer(&gpu->doorbell, doorbell_free);
    execution_clear(&gpu->last);
    json_object_put(gpu->spare);
    g_free(gpu);
}

/* NULL if it is to have none. */
static Json *device_of(const CommandGpu *gpu)
{
    return workspace_is_on_gpu(gpu->workspace) ? gpu->workspace->device : gpu->spare;
}

static bool check_reply(const CommandGpu *gpu, const Json *reply, GError **error)
{
    if (!workspace_may_continue(gpu->workspace, error)) {
        return false;
    }
    if (reply_is(reply, REPLY_BUSY)) {
        return fail(error, ERROR_UNAVAILABLE, "%s%s", json_text(reply, "reason"),
                    workspace_is_on_gpu(gpu->workspace)
                        ? ""
                        : "; if the command needs none, add --device cpu");
    }
    return reply_is(reply, REPLY_OK) ||
           fail(error, ERROR_UNAVAILABLE, "cannot watch the GPU: %s", json_text(reply, "reason"));
}

static bool wait_until_free(CommandGpu *gpu, bool *had_to_wait, GError **error)
{
    g_autoptr(Json) request = json_object_new_object();
    g_autoptr(Json) reply =
        gpu_wait(gpu->workspace, device_of(gpu), gpu->observer, "survey", request, had_to_wait);
    return check_reply(gpu, reply, error);
}

static bool take_lock(CommandGpu *gpu, GError **error)
{
    const char *uuid = device_uuid(gpu->spare);
    gpu->last.has_lock = gpu->workspace->calls->check_gpu(gpu->workspace->owner, uuid, error) &&
                         lock_add_gpu(gpu->workspace, uuid, &gpu->last.was_held_up, error);
    return gpu->last.has_lock;
}

static bool claim(CommandGpu *gpu, GError **error)
{
    const double start = monotonic_seconds();
    const bool is_claimed =
        take_lock(gpu, error) && wait_until_free(gpu, &gpu->last.was_held_up, error);
    gpu->last.pause = monotonic_seconds() - start;
    return is_claimed;
}

static bool note_use(CommandGpu *gpu, GError **error)
{
    Workspace *workspace = gpu->workspace;
    gpu->only_starts_cuda = false;
    gpu->last.was_held_up |= !gpu->last.has_lock;
    if (!gpu->last.has_lock && !take_lock(gpu, error)) {
        return false;
    }
    if (gpu->last.step != STEP_RUN || gpu->was_used) {
        return true;
    }
    gpu->was_used = true;
    /* The other side of a comparison may still need the CPU to itself. */
    if (--workspace->commands_on_cpu == 0) {
        lock_keep_only_gpu(workspace);
    }
    if (workspace_is_on_gpu(workspace)) {
        return true;
    }
    workspace_say(workspace, "the command uses a GPU: measuring on %s",
                  json_text(gpu->spare, "name"));
    json_object_put(workspace->device);
    workspace->device = json_object_get(gpu->spare);
    return workspace->calls->note_move(workspace->owner, json_text(workspace->device, "id"), error);
}

static void add_process(Execution *execution, pid_t process)
{
    GArray *processes = execution->processes;
    for (guint i = processes->len; i-- > 0;) {
        const pid_t known = g_array_index(processes, pid_t, i);
        if (known == process || (kill(known, 0) != 0 && errno == ESRCH)) {
            g_array_remove_index_fast(processes, i);
        }
    }
    g_array_append_val(processes, process);
    execution->most_processes = MAX(execution->most_processes, processes->len);
}

static bool hear(CommandGpu *gpu, const Ring *ring, GError **error)
{
    if (strcmp(ring->message, DOORBELL_START) == 0) {
        add_process(&gpu->last, ring->process);
        const bool may_pass = gpu->only_starts_cuda && gpu->last.step == STEP_RUN;
        return gpu->last.has_lock || may_pass || claim(gpu, error);
    }
    if (!g_str_has_prefix(ring->message, DOORBELL_CONTEXT)) {
        return true;
    }
    const char *used = ring->message + strlen(DOORBELL_CONTEXT);
    const char *held = device_uuid(device_of(gpu));
    if (!g_str_has_suffix(held, used)) {
        g_autofree char *shown = g_utf8_make_valid(used, -1);
        return fail(error, ERROR_INPUT,
                    "the command set " VISIBLE_VARIABLE " itself, and used the GPU %s where its "
                    "job holds %s; choose the GPU with --device instead",
                    shown, held);
    }
    return note_use(gpu, error);
}

static bool answer_doorbell(CommandGpu *gpu, Child *child, GError **error)
{
    Ring ring;
    if (!doorbell_listen(gpu->doorbell, &ring)) {
        return true;
    }
    const bool may_go_on = hear(gpu, &ring, error);
    if (!may_go_on) {
        child_kill(child); /* before the answer lets it onto the GPU */
    }
    doorbell_answer(&ring);
    return may_go_on;
}

/*
 * A program under a profiler, or on Vulkan or OpenCL, never rings, but NVML may know its pid. One
 * that has started CUDA and makes its context by the driver's API shows only as a newcomer.
 */
static bool find_silent_use(CommandGpu *gpu, const Child *child, GError **error)
{
    Execution *last = &gpu->last;
    bool is_used = false;
    JSON_EACH (newcomer, json_get(last->report, "newcomers")) {
        const pid_t process = (pid_t)json_int(newcomer, "pid");
        last->was_listed = true;
        is_used |= last->has_lock && last->processes->len > 0 && !json_flag(newcomer, "draws");
        if (child_has_process(child, process)) {
            add_process(last, process);
            is_used = true;
        }
    }
    return !is_used || note_use(gpu, error);
}

static bool look(CommandGpu *gpu, const Child *child, GError **error)
{
    /* Without a count of its own processes, any newcomer may be one of them. */
    const guint own = gpu->last.most_processes ? gpu->last.most_processes : G_MAXINT;
    g_autoptr(Json) request = json_object_new_object();
    json_set_int(request, "own_processes", own);
    json_copy(request, json_get(device_of(gpu), "limits"), "rated_sm_mhz");
    json_object_put(gpu->last.report);
    gpu->last.report = worker_call(gpu->observer, "look", request, answer_seconds);
    return check_reply(gpu, gpu->last.report, error) && find_silent_use(gpu, child, error);
}

/* Where NVML hides processes, only load that outlasts the command's shows that it had company. */
static bool look_back(CommandGpu *gpu, const Child *child, GError **error)
{
    if (!look(gpu, child, error)) {
        return false;
    }
    if (gpu->last.was_listed || gpu->last.step != STEP_RUN || command_gpu_is_unused(gpu)) {
        return true;
    }
    g_autoptr(Json) reply = gpu_wait_out_echo(gpu->workspace, device_of(gpu), gpu->observer);
    if (reply_is(reply, REPLY_BUSY)) {
        json_set_text(gpu->last.report, "disturbance",
                      "other work was on the GPU when the command ended");
        return true;
    }
    return check_reply(gpu, reply, error);
}

static bool begin(CommandGpu *gpu, GError **error)
{
    Workspace *workspace = gpu->workspace;
    if (!gpu->doorbell) {
        gpu->doorbell = doorbell_new(workspace->work_directory, error);
    }
    if (gpu->doorbell && !gpu->observer) {
        gpu->observer = worker_start(
            &(WorkerSpec){.inputs_fd = -1, .cancellable = workspace->cancellable}, error);
    }
    if (!gpu->observer) {
        return false;
    }
    if (workspace_is_on_gpu(workspace)) {
        gpu->last.has_lock = true;
        return wait_until_free(gpu, NULL, error);
    }
    /* Only to know who was there before: the GPU is not waited for until the command wants it. */
    g_autoptr(Json) request = json_object_new_object();
    json_set_text(request, "uuid", device_uuid(gpu->spare));
    json_set_flag(request, "allow_busy", true);
    g_autoptr(Json) reply = worker_call(gpu->observer, "survey", request, answer_seconds);
    return check_reply(gpu, reply, error);
}

/* Until it has exited, or its time is up. */
static bool escort(CommandGpu *gpu, Child *child, double seconds, ChildEvent *event, GError **error)
{
    double deadline = monotonic_seconds() + seconds;
    double next_look = monotonic_seconds() + look_seconds;
    for (;;) {
        const double pause = fmax(fmin(next_look, deadline) - monotonic_seconds(), 0.001);
        *event = child_wait(child, doorbell_fd(gpu->doorbell), pause, gpu->workspace->cancellable);
        const double now = monotonic_seconds();
        if (*event == CHILD_EXITED || *event == CHILD_CANCELLED || now >= deadline) {
            return *event != CHILD_EXITED || look_back(gpu, child, error);
        }
        if (*event == CHILD_READABLE) {
            if (!answer_doorbell(gpu, child, error)) {
                return false;
            }
            deadline += monotonic_seconds() - now;
        }
        if (now >= next_look) {
            if (!look(gpu, child, error)) {
                return false;
            }
            next_look = monotonic_seconds() + look_seconds;
        }
    }
}

static void end(CommandGpu *gpu)
{
    if (json_text(gpu->last.report, "disturbance")) {
        gpu_wait_suspect_others(gpu->workspace);
    } else if (gpu->last.has_lock) {
        gpu_wait_note_own_work(gpu->workspace);
    }
    if (!workspace_is_on_gpu(gpu->workspace)) {
        gpu->only_starts_cuda |= gpu->last.step == STEP_RUN && gpu->last.processes->len > 0;
        lock_drop_gpu(gpu->workspace);
    }
}

static char **make_environment(const CommandGpu *gpu, bool is_escorted, char **own)
{
    char **environment = g_strdupv(own);
    const bool is_build = gpu->last.step == STEP_BUILD;
    if (device_of(gpu)) {
        environment = devices_show_only(device_of(gpu), environment);
    } else if (gpu->hides_gpus && !is_build) {
        environment = g_environ_setenv(environment, VISIBLE_VARIABLE, "", true);
    }
    return is_escorted ? doorbell_environment(gpu->doorbell, environment) : environment;
}

Child *command_gpu_run(CommandGpu *gpu, CommandStep step, const ChildSpec *spec, double seconds,
                       GError **error)
{
    execution_clear(&gpu->last);
    gpu->last.step = step;
    gpu->last.processes = g_array_new(false, false, sizeof(pid_t));
    const bool is_escorted = step != STEP_BUILD && device_of(gpu);
    if (is_escorted && !begin(gpu, error)) {
        return NULL;
    }
    g_auto(GStrv) environment = make_environment(gpu, is_escorted, spec->environment);
    ChildSpec own_spec = *spec;
    own_spec.environment = environment;
    g_autoptr(Child) child = child_start(&own_spec, error);
    if (!child) {
        return NULL;
    }
    ChildEvent event = CHILD_TIMED_OUT;
    bool has_run = true;
    if (is_escorted) {
        has_run = escort(gpu, child, seconds, &event, error);
    } else {
        event = child_wait(child, -1, seconds, gpu->workspace->cancellable);
    }
    if (!has_run ||
        !child_finish(child, &own_spec, event, seconds, gpu->workspace->cancellable, error)) {
        g_clear_pointer(&child, child_free); /* before the lock goes */
    }
    end(gpu);
    return g_steal_pointer(&child);
}

double command_gpu_wall_time(const CommandGpu *gpu, const Child *child)
{
    const double time = child_wall_time(child);
    /* One that had to wait is run again, and its other processes may not have waited at all. */
    return gpu->last.was_held_up ? time : fmax(time - rint(gpu->last.pause * 1e9), 1);
}

const char *command_gpu_driver(const CommandGpu *gpu)
{
    return json_text(gpu->last.report, "driver");
}

bool command_gpu_hides_gpus(const CommandGpu *gpu)
{
    return gpu->hides_gpus;
}

bool command_gpu_is_unused(const CommandGpu *gpu)
{
    return !workspace_is_on_gpu(gpu->workspace) ||
           (gpu->workspace->settings->may_take_gpu && !gpu->was_used);
}

Hardware command_gpu_hardware(const CommandGpu *gpu, const Json *command, const Json *cpu)
{
    if (!command_gpu_is_unused(gpu)) {
        return (Hardware){gpu->workspace->device, false};
    }
    const char *own = own_visible_devices(command);
    const char *visible = own ? own : g_getenv(VISIBLE_VARIABLE);
    const bool sees_none = gpu->hides_gpus || (visible && (!*visible || *visible == '-'));
    /* One that has started CUDA may have been too quick for us to see its context. */
    const bool is_seen_to_abstain = device_of(gpu) && gpu->last.most_processes == 0;
    return (Hardware){cpu, !sees_none && !is_seen_to_abstain};
}

const char *command_gpu_disturbance(const CommandGpu *gpu)
{
    if (gpu->last.was_held_up) {
        return "the command wanted the GPU before it was free";
    }
    return command_gpu_is_unused(gpu) ? NULL : json_text(gpu->last.report, "disturbance");
}

void command_gpu_describe(const CommandGpu *gpu, Result *result)
{
    const char *disturbance = command_gpu_disturbance(gpu);
    if (disturbance && result->status == STATUS_OK) {
        result_set_status(result, STATUS_DISTURBED, disturbance);
    }
    if (command_gpu_is_unused(gpu)) {
        return;
    }
    if (!json_get(result->detail, "clocks")) {
        json_copy(result_detail(result), gpu->last.report, "clocks");
    }
    JSON_EACH (note, json_get(gpu->last.report, "notes")) {
        result_add_note(result, json_object_get_string(note));
    }
}
