#include "executors/pod_manifest.h"

#include "base/times.h"

#define HOME_DIRECTORY "/home/warptrend"

enum {
    POD_USER = 65532,      /* "nonroot" in the images that have one */
    PATIENCE_SECONDS = 60, /* so long does a pod keep its GPU for a daemon that has gone */
    GRACE_SECONDS = 5,
};

const char *pod_gpu_resource(const Executor *executor)
{
    const char *resource = json_text_or(executor->settings, "gpu_resource", "nvidia.com/gpu");
    return strcmp(resource, "none") == 0 ? NULL : resource;
}

/* Of a mapping whose values are text. It shares nothing, since other threads read the settings. */
static void copy_texts(Json *to, const Json *from)
{
    if (!from) {
        return;
    }
    json_object_object_foreach (from, key, value) {
        if (value) {
            json_set_text(to, key, json_object_get_string(value));
        }
    }
}

static void add_command(Json *container, const Allocation *allocation)
{
    g_autofree char *arguments =
        g_strdup_printf("--hold %s --patience %d", allocation->name, PATIENCE_SECONDS);
    g_autofree char *plain = executor_agent_line(allocation->executor, NULL, arguments);
    g_autoptr(GString) line = g_string_new(plain);
    /* The kubelet expands $(NAME) in a command, and reads $$ as $. */
    g_string_replace(line, "$", "$$", 0);
    Json *command = json_add_array(container, "command");
    json_append_text(command, "sh");
    json_append_text(command, "-c");
    json_append_text(command, line->str);
}

static void add_variable(Json *variables, const char *name, const char *value)
{
    Json *variable = json_append_object(variables);
    json_set_text(variable, "name", name);
    json_set_text(variable, "value", value);
}

static void add_environment(Json *container, const Allocation *allocation)
{
    Json *variables = json_add_array(container, "env");
    add_variable(variables, "HOME", HOME_DIRECTORY);
    /* Python's getpass.getuser(), which PyTorch calls, fails for an id that has no name. */
    add_variable(variables, "USER", "warptrend");
    if (!allocation->needs_gpu) {
        /* NVIDIA's images say "all", which shows a pod that asked for none the GPUs of others. */
        add_variable(variables, "NVIDIA_VISIBLE_DEVICES", "void");
    }
}

static void add_resources(Json *container, const Allocation *allocation)
{
    const Json *settings = allocation->executor->settings;
    Json *resources = json_add_object(container, "resources");
    copy_texts(json_add_object(resources, "requests"), json_get(settings, "requests"));
    Json *limits = json_add_object(resources, "limits");
    copy_texts(limits, json_get(settings, "limits"));
    const char *gpu = pod_gpu_resource(allocation->executor);
    if (gpu && allocation->needs_gpu) {
        json_set_int(limits, gpu, (int64_t)json_number_or(settings, "gpus", 1));
    }
}

static void add_empty_directory(Json *spec, Json *container, const char *name, const char *path)
{
    Json *volume = json_append_object(json_get(spec, "volumes"));
    json_set_text(volume, "name", name);
    json_add_object(volume, "emptyDir");
    Json *mount = json_append_object(json_get(container, "volumeMounts"));
    json_set_text(mount, "name", name);
    json_set_text(mount, "mountPath", path);
}

static void add_volumes(Json *spec, Json *container, const Json *settings)
{
    json_add_array(spec, "volumes");
    json_add_array(container, "volumeMounts");
    add_empty_directory(spec, container, "home", HOME_DIRECTORY);
    const char *files = json_text(settings, "files");
    if (files && g_path_is_absolute(files) && strcmp(files, HOME_DIRECTORY) != 0) {
        add_empty_directory(spec, container, "files", files);
    }
}

/* What the "restricted" level of Pod Security asks, and no way into the cluster's API. */
static void restrict_rights(Json *spec, Json *container)
{
    json_set_flag(spec, "automountServiceAccountToken", false);
    json_set_flag(spec, "enableServiceLinks", false);
    Json *context = json_add_object(container, "securityContext");
    json_set_flag(context, "runAsNonRoot", true);
    json_set_int(context, "runAsUser", POD_USER);
    json_set_int(context, "runAsGroup", POD_USER);
    json_set_flag(context, "allowPrivilegeEscalation", false);
    json_append_text(json_add_array(json_add_object(context, "capabilities"), "drop"), "ALL");
    json_set_text(json_add_object(context, "seccompProfile"), "type", "RuntimeDefault");
}

static void add_placement(Json *spec, const Json *settings)
{
    copy_texts(json_add_object(spec, "nodeSelector"), json_get(settings, "node_selector"));
    Json *tolerations = json_add_array(spec, "tolerations");
    JSON_EACH (toleration, json_get(settings, "tolerations")) {
        copy_texts(json_append_object(tolerations), toleration);
    }
    if (json_text(settings, "runtime_class")) {
        json_set_text(spec, "runtimeClassName", json_text(settings, "runtime_class"));
    }
}

static void add_image(Json *spec, Json *container, const Json *settings)
{
    json_set_text(container, "image", json_text(settings, "image"));
    if (json_text(settings, "pull_secret")) {
        json_set_text(json_append_object(json_add_array(spec, "imagePullSecrets")), "name",
                      json_text(settings, "pull_secret"));
    }
}

static void add_metadata(Json *pod, const char *name)
{
    Json *metadata = json_add_object(pod, "metadata");
    json_set_format(metadata, "generateName", "%s-", name);
    Json *labels = json_add_object(metadata, "labels");
    json_set_text(labels, "app.kubernetes.io/managed-by", "warptrend");
    json_set_text(labels, ALLOCATION_LABEL, name);
}

Json *pod_manifest(const Allocation *allocation, GError **error)
{
    const Json *settings = allocation->executor->settings;
    double deadline;
    if (!interval_parse(json_text_or(settings, "deadline", "12h"), &deadline, error)) {
        return NULL;
    }
    Json *pod = json_object_new_object();
    json_set_text(pod, "apiVersion", "v1");
    json_set_text(pod, "kind", "Pod");
    add_metadata(pod, allocation->name);

    Json *spec = json_add_object(pod, "spec");
    json_set_text(spec, "restartPolicy", "Never");
    json_set_int(spec, "activeDeadlineSeconds", (int64_t)ceil(deadline));
    json_set_int(spec, "terminationGracePeriodSeconds", GRACE_SECONDS);
    add_placement(spec, settings);

    Json *container = json_append_object(json_add_array(spec, "containers"));
    json_set_text(container, "name", POD_CONTAINER);
    /* Puts its last words in the pod's status, so the daemon needs no right to read logs. */
    json_set_text(container, "terminationMessagePolicy", "FallbackToLogsOnError");
    add_image(spec, container, settings);
    add_command(container, allocation);
    add_environment(container, allocation);
    add_resources(container, allocation);
    add_volumes(spec, container, settings);
    restrict_rights(spec, container);
    return pod;
}
