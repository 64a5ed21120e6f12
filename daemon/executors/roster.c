#include "executors/roster.h"

#include "executors/executor_ssh.h"
#include "host/devices.h"

#define SSH_SCHEME "ssh://"
#define GPU_NAME "[0-9]+|(GPU|MIG)-.*"

/* Under `executor: slurm`, it stands for any GPU that Slurm gives. */
#define CLUSTER_GPU "GPU-slurm"

enum { DEFAULT_WIDTH = 4 };
static const int64_t first_wait = 20 * G_TIME_SPAN_SECOND;

typedef struct {
    Executor executor;
    bool has_answered; /* these three are a host's, and change under the lock */
    Json *devices;
    char *problem;
} Entry;

static GMutex lock;
static GCond answered;
static GPtrArray *entries;
static int64_t configured_at; /* 0 unless this is a daemon */

static Entry *add_entry(const char *name, Json *settings)
{
    Entry *entry = g_new0(Entry, 1);
    entry->executor =
        (Executor){executor_type_find(json_text(settings, "type")), g_strdup(name), settings};
    if (!entries) {
        entries = g_ptr_array_new();
    }
    g_ptr_array_add(entries, entry);
    return entry;
}

static Entry *find_entry(const char *name)
{
    EACH (Entry, entry, entries) {
        if (strcmp(entry->executor.name, name) == 0) {
            return entry;
        }
    }
    return NULL;
}

void roster_configure(Json *configured)
{
    JSON_EACH (settings, configured) {
        add_entry(json_text(settings, "name"), json_clone(settings));
    }
    configured_at = g_get_monotonic_time();
}

const Executor *roster_executor(size_t index)
{
    return configured_at && index < array_length(entries)
               ? &((const Entry *)entries->pdata[index])->executor
               : NULL;
}

/* The one that takes the place of this machine, or NULL. */
static const Executor *stand_in(void)
{
    const Entry *entry = configured_at ? find_entry("") : NULL;
    return entry ? &entry->executor : NULL;
}

static bool is_address(const char *name)
{
    return g_str_has_prefix(name, SSH_SCHEME);
}

static char *make_id(const Executor *executor, const char *name_there)
{
    if (!*executor->name) {
        return g_strdup(strcmp(name_there, "cpu") == 0 ? "cpu" : CLUSTER_GPU);
    }
    return g_strconcat(executor->name, is_address(executor->name) ? "/" : ":", name_there, NULL);
}

char *roster_cpu_id(const Executor *executor)
{
    return make_id(executor, "cpu");
}

bool device_name_is_remote(const char *name)
{
    return strchr(name, ':') != NULL;
}

/* Where the executor's name ends in a remote device's. */
static const char *separator_in(const char *name)
{
    return is_address(name) ? strchrnul(name + strlen(SSH_SCHEME), '/') : strchr(name, ':');
}

const char *roster_name_there(const char *id)
{
    const char *separator = separator_in(id);
    const char *name = separator ? separator + 1 : id;
    return strcmp(name, "gpu") == 0 || strcmp(name, CLUSTER_GPU) == 0 ? "0" : name;
}

bool device_id_is_cpu(const char *id)
{
    return strcmp(roster_name_there(id), "cpu") == 0;
}

char *device_file_name(const char *id)
{
    return g_strdelimit(g_strdup(id), ":/", '+');
}

/* `known` is what its host has said of it, or NULL. */
static Json *describe(const Executor *executor, const char *name_there, const Json *known)
{
    const bool is_cpu = strcmp(name_there, "cpu") == 0;
    g_autofree char *id = make_id(executor, name_there);
    Json *device = json_object_new_object();
    json_set_text(device, "id", id);
    json_set_text(device, "kind", is_cpu ? "cpu" : "gpu");
    json_set(device, "index", *executor->name || is_cpu ? NULL : json_object_new_int(0));
    json_set_format(device, "name", "A %s from %s", is_cpu ? "CPU" : "GPU",
                    executor_is_host(executor) ? executor->name : executor->type->engine);
    if (known) {
        json_set_text(device, "name", json_text(known, "name"));
    }
    json_set_text(device, "architecture", json_text(known, "architecture"));
    json_set(device, "memory", json_clone(json_get(known, "memory")));
    if (*executor->name) {
        json_set_text(device, "executor", executor->name);
    }
    return device;
}

static void list_entry(const Entry *entry, Json *items)
{
    const Executor *executor = &entry->executor;
    Json *cpu = describe(executor, "cpu", json_at(entry->devices, 0));
    json_append(items, cpu);
    if (entry->problem) {
        json_set_text(cpu, "problem", entry->problem);
    }
    for (size_t i = 1; i < json_length(entry->devices); i++) {
        g_autofree char *index = g_strdup_printf("%zu", i - 1);
        json_append(items, describe(executor, index, json_at(entry->devices, i)));
    }
    if (!executor_is_host(executor) && executor->type->offers_gpu(executor)) {
        json_append(items, describe(executor, "gpu", NULL));
    }
}

static Json *list_without_this_machine(void)
{
    Json *list = json_object_new_object();
    json_add_array(list, "items");
    json_set(list, "next", NULL);
    json_set_text(list, "gpu_problem",
                  stand_in()->type->offers_gpu(stand_in()) ? NULL
                                                           : "the configuration has no slurm.gres");
    return list;
}

Json *roster_list(void)
{
    Json *list = stand_in() ? list_without_this_machine() : devices_list();
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    for (guint i = 0; roster_executor(i); i++) {
        const Entry *entry = entries->pdata[i];
        while (executor_is_host(&entry->executor) && !entry->has_answered &&
               g_cond_wait_until(&answered, &lock, configured_at + first_wait)) {
        }
        list_entry(entry, json_get(list, "items"));
    }
    return list;
}

void roster_note(const Executor *executor, const Json *devices, const char *problem)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    Entry *entry = find_entry(executor->name);
    if (!executor_is_host(executor)) {
        return;
    }
    if (devices) {
        json_object_put(entry->devices);
        entry->devices = json_clone((Json *)devices);
    }
    g_free(entry->problem);
    entry->problem = g_strdup(problem);
    entry->has_answered = true;
    g_cond_broadcast(&answered);
}

bool roster_has_reached(const Executor *executor)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    return find_entry(executor->name)->devices != NULL;
}

static Entry *add_address(const char *address, GError **error)
{
    const char *host = address + strlen(SSH_SCHEME);
    /* A token that may run jobs must not choose where the daemon's keys are used. */
    if (configured_at) {
        return fail_null(error, ERROR_INPUT,
                         "a daemon connects only to the executors in its configuration; without "
                         "--server, %s is reached from your own machine",
                         address);
    }
    if (!ssh_check_host(host, error)) {
        return NULL;
    }
    Json *settings = json_object_new_object();
    json_set_text(settings, "type", ssh_executor.name);
    json_set_text(settings, "host", host);
    return add_entry(address, settings);
}

static const Executor *find_executor(const char *device, GError **error)
{
    g_autofree char *name = g_strndup(device, (gsize)(separator_in(device) - device));
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    const Entry *entry = *name ? find_entry(name) : NULL;
    if (!entry && is_address(name)) {
        entry = add_address(name, error);
    } else if (!entry) {
        fail(error, ERROR_INPUT,
             configured_at ? "the daemon has no executor named \"%s\""
                           : "only a daemon has executors such as \"%s\": add --server, or name a "
                             "host as ssh://HOST/0",
             name);
    }
    return entry ? &entry->executor : NULL;
}

const Executor *roster_executor_of(const char *id)
{
    return device_name_is_remote(id) ? find_executor(id, NULL) : stand_in();
}

static Json *find_there(const Executor *executor, const char *name, GError **error)
{
    const bool is_any_gpu = !*name || g_ascii_strcasecmp(name, "gpu") == 0;
    if (g_ascii_strcasecmp(name, "cpu") == 0) {
        return describe(executor, "cpu", NULL);
    }
    if (executor_is_host(executor)) {
        return is_any_gpu || g_regex_match_simple("^(" GPU_NAME ")\\z", name, 0, 0)
                   ? describe(executor, is_any_gpu ? "0" : name, NULL)
                   : fail_null(error, ERROR_INPUT,
                               "a device of %s is cpu, a GPU's index or its UUID, not \"%s\"",
                               executor->name, name);
    }
    if (!is_any_gpu) {
        return fail_null(error, ERROR_INPUT,
                         "%s chooses the card, so a device of %s is gpu or cpu, not \"%s\"",
                         executor->type->engine, executor_label(executor), name);
    }
    return executor->type->offers_gpu(executor)
               ? describe(executor, "gpu", NULL)
               : fail_null(error, ERROR_UNAVAILABLE,
                           "there is no GPU: the configuration of %s asks for none",
                           executor_label(executor));
}

Json *roster_find(const char *name, GError **error)
{
    if (name && device_name_is_remote(name)) {
        const Executor *executor = find_executor(name, error);
        const char *separator = separator_in(name);
        return executor ? find_there(executor, separator + (*separator != '\0'), error) : NULL;
    }
    const Executor *executor = stand_in();
    if (!executor) {
        return devices_find(name, error);
    }
    if (!name) {
        return describe(executor, executor->type->offers_gpu(executor) ? "gpu" : "cpu", NULL);
    }
    const bool is_gpu = strcmp(name, "0") == 0 || g_ascii_strcasecmp(name, CLUSTER_GPU) == 0;
    return find_there(executor, is_gpu ? "gpu" : name, error);
}

bool roster_is_known(const char *id)
{
    if (!device_name_is_remote(id) && !stand_in()) {
        return devices_is_known(id);
    }
    g_autoptr(Json) device = roster_find(id, NULL);
    return device != NULL;
}

Json *roster_widths(void)
{
    static const char *const names[] = {"cpu", "gpu"};
    Json *widths = json_object_new_object();
    const Executor *executor;
    for (size_t i = 0; (executor = roster_executor(i)); i++) {
        const double width = json_number_or(executor->settings, "max_jobs", DEFAULT_WIDTH);
        for (size_t j = 0; !executor_is_host(executor) && j < G_N_ELEMENTS(names); j++) {
            g_autofree char *id = make_id(executor, names[j]);
            json_set_int(widths, id, (int64_t)width);
        }
    }
    return widths;
}

bool roster_check_wanted(const char *name, GError **error)
{
    if (is_address(name)) {
        return fail(error, ERROR_INPUT,
                    "the daemon reaches a host as one of its executors: add it to the "
                    "configuration, and name a device as EXECUTOR:0");
    }
    return g_regex_match_simple("^(all|([\\w.-]+:)?(gpu|(?i:cpu)|" GPU_NAME "))\\z", name, 0, 0) ||
           fail(error, ERROR_INPUT,
                "\"%s\" is not cpu, gpu, all, a GPU's index or its UUID, or one of an executor's, "
                "such as lab:0",
                name);
}
