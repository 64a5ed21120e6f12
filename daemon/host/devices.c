#include "host/devices.h"

#include "host/worker.h"

#include <sys/utsname.h>
#include <unistd.h>

static GMutex lock;
static Json *remembered;

/* Raise it with any change that moves the times read on a GPU. Times of different versions are
 * never held against each other, and a run that names none has version 1. */
enum { GPU_METHOD_VERSION = 2 };

const char *device_uuid(const Json *device)
{
    return json_text(device, "id");
}

static char *cpu_info(const char *key)
{
    g_autofree char *text = NULL;
    g_autofree char *pattern = g_strdup_printf("^(?:%s)\\s*: *(.*\\S)", key);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_file_get_contents("/proc/cpuinfo", &text, NULL, NULL) &&
                   g_regex_match(regex, text, 0, &match)
               ? g_match_info_fetch(match, 1)
               : NULL;
}

static char *cpu_model(void)
{
    char *model = cpu_info("model name");
    if (model) {
        return model;
    }
    /* Arm gives numbers in place of a name. */
    g_autofree char *implementer = cpu_info("CPU implementer");
    g_autofree char *part = cpu_info("CPU part");
    return implementer && part ? g_strdup_printf("Arm CPU %s/%s", implementer, part)
                               : g_strdup("CPU");
}

const char *devices_cpu_identity(void)
{
    static char *identity;
    g_mutex_lock(&lock);
    if (!identity) {
        g_autofree char *model = cpu_model();
        g_autofree char *features = cpu_info("flags|Features");
        identity = g_strjoin(" ", model, features, NULL);
    }
    g_mutex_unlock(&lock);
    return identity;
}

char *devices_describe_machine(void)
{
    g_autofree char *system = g_get_os_info(G_OS_INFO_KEY_PRETTY_NAME);
    return g_strjoin("\n", devices_cpu_identity(), system, NULL);
}

static Json *describe_cpu(void)
{
    struct utsname system;
    g_autofree char *model = cpu_model();
    Json *cpu = json_object_new_object();
    json_set_text(cpu, "id", "cpu");
    json_set_text(cpu, "kind", "cpu");
    json_set(cpu, "index", NULL);
    json_set_text(cpu, "name", model);
    json_set_text(cpu, "architecture", uname(&system) == 0 ? system.machine : NULL);
    json_set_int(cpu, "memory", (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    return cpu;
}

static Json *probe(const char *visible_gpus)
{
    const double seconds = 60; /* a driver that is not kept loaded starts each card first */
    g_autoptr(GError) error = NULL;
    g_autoptr(Worker) worker =
        worker_start(&(WorkerSpec){.visible_gpus = visible_gpus, .inputs_fd = -1}, &error);
    return worker ? worker_call(worker, "devices", NULL, seconds)
                  : reply_new(REPLY_CRASHED, "%s", error->message);
}

Json *devices_probe_gpus(void)
{
    Json *probed = probe(NULL);
    g_autoptr(Json) gpus = json_object_new_array();
    JSON_EACH (uuid, json_get(probed, "apart")) {
        g_autoptr(Json) alone = probe(json_object_get_string(uuid));
        Json *gpu = json_at(json_get(alone, "devices"), 0);
        if (gpu) {
            json_set_int(gpu, "index", (int64_t)json_length(gpus));
            json_append(gpus, json_object_get(gpu));
        }
    }
    if (json_length(gpus) > 0) {
        json_set(probed, "devices", json_object_get(gpus));
        json_set(probed, "reason", NULL);
    }
    return probed;
}

static Json *list_afresh(void)
{
    g_autoptr(Json) probed = devices_probe_gpus();
    Json *list = json_object_new_object();
    Json *items = json_add_array(list, "items");
    json_append(items, describe_cpu());
    JSON_EACH (gpu, json_get(probed, "devices")) {
        json_append(items, json_object_get(gpu));
    }
    json_set(list, "next", NULL);
    json_set_text(
        list, "gpu_problem",
        json_text_or(probed, "reason", json_length(items) > 1 ? NULL : "none is visible"));
    return list;
}

/* A probe can take minutes, which only those who need its answer wait for. */
static Json *list_devices(bool afresh)
{
    static gsize has_probed;
    const bool is_first = g_once_init_enter(&has_probed);
    Json *fresh = is_first || afresh ? list_afresh() : NULL;
    g_mutex_lock(&lock);
    if (fresh) {
        json_object_put(remembered);
        remembered = fresh;
    }
    Json *list = json_clone(remembered);
    g_mutex_unlock(&lock);
    if (is_first) {
        g_once_init_leave(&has_probed, 1);
    }
    return list;
}

Json *devices_list(void)
{
    return list_devices(false);
}

static Json *find_gpu(const Json *list, const char *name)
{
    JSON_EACH (device, json_get(list, "items")) {
        Json *index = json_get(device, "index");
        if (index && (!name || strcmp(name, json_object_get_string(index)) == 0 ||
                      g_ascii_strcasecmp(name, json_text(device, "id")) == 0)) {
            return json_object_get(device);
        }
    }
    return NULL;
}

static bool has_mig_instance(void)
{
    g_autoptr(Json) list = devices_list();
    JSON_EACH (device, json_get(list, "items")) {
        if (g_str_has_prefix(device_uuid(device), "MIG-")) {
            return true;
        }
    }
    return false;
}

/* By the number or name under which our worker found it: vLLM and others fail on a UUID. */
char **devices_show_only(const Json *gpu, char **environment)
{
    const char *visible = g_getenv("CUDA_VISIBLE_DEVICES");
    const char *order = g_getenv("CUDA_DEVICE_ORDER");
    const int64_t index = json_int(gpu, "index");
    g_auto(GStrv) entries = g_strsplit(visible ? visible : "", ",", -1);
    g_autofree char *name = g_strdup_printf("%" PRId64, index);
    const char *entry = index < g_strv_length(entries) ? entries[index] : name;
    const char *default_order = visible ? "FASTEST_FIRST" : "PCI_BUS_ID";
    environment =
        g_environ_setenv(environment, "CUDA_DEVICE_ORDER", order ? order : default_order, true);
    return g_environ_setenv(environment, "CUDA_VISIBLE_DEVICES",
                            has_mig_instance() ? device_uuid(gpu) : entry, true);
}

Json *devices_first_local_gpu(void)
{
    g_autoptr(Json) list = devices_list();
    return find_gpu(list, NULL);
}

bool devices_is_known(const char *id)
{
    if (strcmp(id, "cpu") == 0) {
        return true;
    }
    g_autoptr(Json) list = devices_list();
    g_autoptr(Json) gpu = find_gpu(list, id);
    return gpu != NULL;
}

Json *devices_find(const char *name, GError **error)
{
    if (name && g_ascii_strcasecmp(name, "cpu") == 0) {
        return describe_cpu();
    }
    g_autoptr(Json) list = devices_list();
    Json *gpu = find_gpu(list, name);
    if (gpu || !name) {
        return gpu ? gpu : describe_cpu();
    }
    /* It may have been attached, or its driver loaded, since we looked. */
    g_autoptr(Json) fresh = list_devices(true);
    gpu = find_gpu(fresh, name);
    if (gpu) {
        return gpu;
    }
    if (!g_regex_match_simple("^([0-9]+|(GPU|MIG)-.*)$", name, G_REGEX_CASELESS, 0)) {
        return fail_null(error, ERROR_INPUT,
                         "a device is cpu, a GPU's index or its UUID, not \"%s\"", name);
    }
    return fail_null(error, ERROR_UNAVAILABLE, "there is no GPU %s: %s", name,
                     json_text_or(fresh, "gpu_problem", "`warptrend doctor` lists them"));
}

Json *devices_environment(const Json *device)
{
    struct utsname system;
    g_autofree char *model = cpu_model();
    Json *environment = json_object_new_object();
    json_set_text(environment, "warptrend", WARPTREND_VERSION);
    json_set_text(environment, "host", g_get_host_name());
    json_set_text(environment, "kernel", uname(&system) == 0 ? system.release : NULL);
    json_set_text(environment, "cpu", model);
    json_set_int(environment, "cores", g_get_num_processors());
    if (json_text_is(device, "kind", "gpu")) {
        json_set_text(environment, "gpu_uuid", device_uuid(device));
        json_set_int(environment, "method_version", GPU_METHOD_VERSION);
    }
    return environment;
}
