#include "service/doctor.h"

#include "base/files.h"
#include "host/confinement.h"
#include "host/devices.h"
#include "host/gpu_wait.h"
#include "host/locks.h"
#include "host/toolchain.h"
#include "host/worker.h"

#include <linux/capability.h>

G_GNUC_PRINTF(5, 6)
static void add_check(Json *checks, const char *name, const char *status, const char *fix,
                      const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    Json *check = json_append_object(checks);
    json_set_text(check, "name", name);
    json_set_text(check, "status", status);
    json_set_text(check, "detail", detail);
    json_set_text(check, "fix", fix);
}

static bool check_compiler(Json *checks, const char *name, Language language,
                           const char *status_without, const char *fix)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *identity = toolchain_identity(language, NULL, &error);
    if (!identity) {
        add_check(checks, name, status_without, fix, "%s", error->message);
        return false;
    }
    g_autofree char *version = toolchain_version(identity);
    add_check(checks, name, "ok", NULL, "%s", version);
    return true;
}

static void check_cpu(Json *checks)
{
    g_autoptr(Json) cpu = devices_find("cpu", NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(Lock) lock = lock_try_device("cpu", &error);
    if (!lock && error_code(error) != ERROR_CONFLICT) {
        add_check(checks, "cpu", "problem", NULL, "%s", error->message);
    } else {
        add_check(checks, "cpu", "ok", NULL, "%s, %u cores", json_text(cpu, "name"),
                  g_get_num_processors());
    }
}

static void check_confinement(Json *checks)
{
    const char *fix =
        "allow user namespaces: see the sysctls user.max_user_namespaces and "
        "kernel.apparmor_restrict_unprivileged_userns, or a container's seccomp profile";
    const char *reason = NULL;
    if (!confinement_is_available(&reason)) {
        add_check(checks, "confine", "unavailable", fix,
                  "%s; a daemon takes jobs from the admin alone", reason);
    } else if (confinement_is_coarse()) {
        add_check(checks, "confine", "ok", fix,
                  "by Landlock: jobs cannot make files right in the directories above the data and "
                  "the configuration");
    } else {
        add_check(checks, "confine", "ok", NULL,
                  "by a mount namespace: the data and the secrets are hidden from jobs");
    }
}

static bool is_installed(const char *name)
{
    g_autofree char *path = installed_path(name);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static void check_driver(Json *checks, const Json *probed, bool has_gpu_hardware)
{
    const char *reason = json_text(probed, "reason");
    if (!reason) {
        add_check(checks, "driver", "ok", NULL, "%s, for CUDA up to %s",
                  json_text_or(probed, "driver", "version unknown"),
                  json_text(probed, "cuda_driver"));
        return;
    }
    const char *fix = "attach a GPU, and check `nvidia-smi` and $CUDA_VISIBLE_DEVICES";
    if (!is_installed("libwarptrend-cuda.so")) {
        fix = "install the CUDA toolkit, and run `make` again";
    } else if (!json_text(probed, "cuda_driver")) {
        fix = "install NVIDIA's driver; in a container, start it with --gpus all";
    } else if (strstr(reason, "InsufficientDriver")) {
        fix = "upgrade the driver, or build with an older toolkit (CUDA_HOME)";
    }
    add_check(checks, "driver", has_gpu_hardware ? "problem" : "unavailable", fix, "%s", reason);
}

static void check_gpus(Json *checks, const Json *probed)
{
    const Json *gpus = json_get(probed, "devices");
    if (json_length(gpus) == 0) {
        add_check(checks, "gpu", "unavailable", NULL, "none; CPU variants still run");
    }
    JSON_EACH (gpu, gpus) {
        const int64_t index = json_int(gpu, "index");
        g_autoptr(Json) survey = gpu_survey(json_text(gpu, "id"));
        add_check(checks, "gpu", "ok", NULL, "%" PRId64 ": %s, %s, %.0f GiB, %s", index,
                  json_text(gpu, "name"), json_text(gpu, "architecture"),
                  json_number(gpu, "memory") / 0x1p30, json_text(gpu, "id"));
        if (!json_text(probed, "driver")) {
            add_check(checks, "tenants", "unavailable", NULL,
                      "NVML does not say who else uses GPU %" PRId64, index);
        } else if (reply_is(survey, REPLY_OK)) {
            add_check(checks, "tenants", "ok", NULL, "nobody else is working on GPU %" PRId64,
                      index);
        } else {
            add_check(
                checks, "tenants", "unavailable",
                "jobs wait for it; `nvidia-smi` lists who is there, and --device picks another",
                "GPU %" PRId64 " is in use: %s", index, json_text(survey, "reason"));
        }
    }
    if (json_text(probed, "driver")) {
        add_check(checks, "nvml", "ok", NULL, "clocks, throttling and other processes are watched");
    } else {
        add_check(checks, "nvml", "unavailable",
                  "libnvidia-ml.so.1 comes with the driver; in a container, add `utility` to "
                  "NVIDIA_DRIVER_CAPABILITIES",
                  "a disturbed measurement would go unnoticed");
    }
}

/* NULL if the GPU is in use, and so not ours to try. */
static Json *try_attaching(const char *uuid)
{
    const double seconds = 120;
    g_autoptr(Lock) lock = lock_try_device(uuid, NULL);
    g_autoptr(Worker) worker =
        lock ? worker_start(&(WorkerSpec){.visible_gpus = uuid, .inputs_fd = -1}, NULL) : NULL;
    g_autoptr(Json) request = json_object_new_object();
    json_set_text(request, "uuid", uuid);
    g_autoptr(Json) reply = worker ? worker_call(worker, "attach", request, seconds) : NULL;
    return reply_is(reply, REPLY_BUSY) ? NULL : g_steal_pointer(&reply);
}

static void check_cupti(Json *checks, const Json *gpus)
{
    const char *status_without = json_length(gpus) ? "problem" : "unavailable";
    if (!is_installed("libwarptrend-cupti.so")) {
        add_check(checks, "cupti", status_without,
                  "install the toolkit's CUPTI (cuda-cupti-dev), and run `make` again",
                  "warptrend was built without it");
        return;
    }
    JSON_EACH (gpu, gpus) {
        g_autoptr(Json) reply = try_attaching(json_text(gpu, "id"));
        if (reply_is(reply, REPLY_OK)) {
            add_check(checks, "cupti", "ok", NULL, "it starts on GPU %" PRId64,
                      json_int(gpu, "index"));
        } else if (reply) {
            add_check(checks, "cupti", "problem",
                      "run outside Nsight and cuda-gdb, or measure with --timer events", "%s",
                      json_text(reply, "reason"));
        }
        if (reply) {
            return;
        }
    }
    add_check(checks, "cupti", "unavailable", NULL, "built in, but there is no free GPU to try it");
}

static bool has_capability(int capability)
{
    g_autofree char *status = NULL;
    const char *line = g_file_get_contents("/proc/self/status", &status, NULL, NULL)
                           ? strstr(status, "CapEff:")
                           : NULL;
    return line && (g_ascii_strtoull(line + strlen("CapEff:"), NULL, 16) >> capability & 1U);
}

static void check_counters(Json *checks)
{
    g_autofree char *params = NULL;
    if (!g_file_get_contents("/proc/driver/nvidia/params", &params, NULL, NULL)) {
        add_check(checks, "counters", "unavailable", NULL,
                  "no driver's settings to read; timing does not need counters");
    } else if (strstr(params, "RmProfilingAdminOnly: 0")) {
        add_check(checks, "counters", "ok", NULL, "the driver permits hardware counters");
    } else if (has_capability(CAP_SYS_ADMIN)) {
        add_check(checks, "counters", "ok", NULL,
                  "the driver permits them to this user's commands, but not to a daemon's jobs");
    } else {
        add_check(
            checks, "counters", "unavailable",
            "put `options nvidia NVreg_RestrictProfilingToAdminUsers=0` in a file in "
            "/etc/modprobe.d, and reboot",
            "the driver keeps hardware counters for administrators; timing does not need them");
    }
}

Json *doctor_examine(void)
{
    Json *report = json_object_new_object();
    Json *checks = json_add_array(report, "checks");
    g_autoptr(Json) probed = devices_probe_gpus();
    const Json *gpus = json_get(probed, "devices");
    const char *visible = g_getenv("CUDA_VISIBLE_DEVICES");
    const bool has_gpu_hardware =
        json_length(gpus) > 0 ||
        (g_file_test("/dev/nvidiactl", G_FILE_TEST_EXISTS) && (!visible || *visible));

    check_cpu(checks);
    check_confinement(checks);
    check_compiler(checks, "compiler", LANGUAGE_C, "problem", "install gcc, or set CC");
    check_compiler(checks, "toolkit", LANGUAGE_CUDA, has_gpu_hardware ? "problem" : "unavailable",
                   "install the CUDA toolkit, 12.4 to 13.x, and run `make` again");
    check_driver(checks, probed, has_gpu_hardware);
    check_gpus(checks, probed);
    check_cupti(checks, gpus);
    check_counters(checks);
    return report;
}
