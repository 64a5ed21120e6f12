/* A pod for each job, through kubectl. deploy/kubernetes has the rights that this needs. */
#include "executors/pod_manifest.h"
#include "executors/pod_status.h"

static char **kubectl_command(const Executor *executor, const char *const *arguments)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, "kubectl");
    executor_add_options(executor, words);
    const char *namespace = json_text(executor->settings, "namespace");
    if (namespace) {
        g_strv_builder_add_many(words, "--namespace", namespace, NULL);
    }
    g_strv_builder_addv(words, (const char **)arguments);
    return g_strv_builder_end(words);
}

static char *ask(const Executor *executor, const char *const *arguments, const char *input,
                 GCancellable *cancellable, GError **error)
{
    g_auto(GStrv) argv = kubectl_command(executor, arguments);
    return executor_ask(executor, (const char *const *)argv, input, cancellable, error);
}

/* They are its "items". */
static Json *get_pods(const Executor *executor, const char *selector, GCancellable *cancellable,
                      GError **error)
{
    g_autofree char *text =
        ask(executor, WORDS("get", "pods", "--selector", selector, "--output=json"), NULL,
            cancellable, error);
    if (!text) {
        return NULL;
    }
    g_autoptr(GError) problem = NULL;
    Json *list = json_parse_object(text, strlen(text), &problem);
    return list ? list
                : fail_null(error, ERROR_UNAVAILABLE, "kubectl's list of pods cannot be read: %s",
                            problem->message);
}

static const char *metadata_text(const Json *pod, const char *key)
{
    return json_text_or(json_get(pod, "metadata"), key, "");
}

static bool is_newer(const Json *pod, const Json *other)
{
    const char *key = "creationTimestamp";
    return strcmp(metadata_text(pod, key), metadata_text(other, key)) > 0;
}

static bool look(Allocation *allocation, GError **error)
{
    g_autofree char *selector = g_strconcat(ALLOCATION_LABEL "=", allocation->name, NULL);
    g_autoptr(Json) pods = get_pods(allocation->executor, selector, allocation->cancellable, error);
    if (!pods) {
        return false;
    }
    const Json *newest = NULL;
    JSON_EACH (pod, json_get(pods, "items")) {
        /* One that has been replaced must not count as lost again. */
        const bool is_replaced =
            pod_is_being_deleted(pod) && g_strcmp0(metadata_text(pod, "name"), allocation->id) != 0;
        if (!is_replaced && (!newest || is_newer(pod, newest))) {
            newest = pod;
        }
    }
    if (!newest) {
        allocation_note(allocation, ALLOCATION_ABSENT, "Deleted");
        return true;
    }
    g_free(allocation->id);
    allocation->id = g_strdup(metadata_text(newest, "name"));
    pod_read_status(newest, g_get_real_time(), allocation);
    return true;
}

/* It does not wait, since a pod on a lost node never goes. */
static bool release(const Executor *executor, const char *name, GError **error)
{
    g_autofree char *selector = g_strconcat(ALLOCATION_LABEL "=", name, NULL);
    g_autofree char *output =
        ask(executor,
            WORDS("delete", "pods", "--selector", selector, "--wait=false", "--ignore-not-found"),
            NULL, NULL, error);
    return output != NULL;
}

static bool request(Allocation *allocation, GError **error)
{
    g_autoptr(Json) manifest = pod_manifest(allocation, error);
    if (!manifest || (allocation->id && !release(allocation->executor, allocation->name, error))) {
        return false;
    }
    g_free(allocation->id);
    /* Cancelled halfway, it could make the pod after the job's release had found none. */
    g_autoptr(GError) refusal = NULL;
    allocation->id = ask(allocation->executor,
                         WORDS("create", "--filename=-", "--output=jsonpath={.metadata.name}"),
                         json_print(manifest), NULL, &refusal);
    /* Kubernetes does not queue a pod for which the namespace has no room. */
    const char *shortage = refusal ? strstr(refusal->message, "exceeded quota: ") : NULL;
    if (shortage) {
        allocation_note(allocation, ALLOCATION_PENDING, "%.*s", (int)strcspn(shortage, "\n"),
                        shortage);
        return true;
    }
    return propagate_if_set(error, &refusal);
}

static char **list(const Executor *executor, GCancellable *cancellable, GError **error)
{
    g_autoptr(Json) pods = get_pods(executor, ALLOCATION_LABEL, cancellable, error);
    if (!pods) {
        return NULL;
    }
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    JSON_EACH (pod, json_get(pods, "items")) {
        const char *name =
            json_text(json_get(json_get(pod, "metadata"), "labels"), ALLOCATION_LABEL);
        if (name && !pod_is_being_deleted(pod)) {
            g_strv_builder_add(names, name);
        }
    }
    return g_strv_builder_end(names);
}

static char **stream_command(const Allocation *allocation)
{
    g_autofree char *arguments = g_strconcat("--join ", allocation->name, NULL);
    g_autofree char *line = executor_agent_line(allocation->executor, NULL, arguments);
    return kubectl_command(allocation->executor,
                           WORDS("exec", "--stdin", "--container", POD_CONTAINER, allocation->id,
                                 "--", "sh", "-c", line));
}

static char *describe_remedy(const Executor *executor)
{
    return g_strdup_printf("The image %s needs warptrend " WARPTREND_VERSION
                           ": build one with this version's deploy/Containerfile",
                           json_text(executor->settings, "image"));
}

/* A kuberc file adds flags to commands: to ask before a deletion, or to use another server. */
static char **adjust_environment(char **environment)
{
    return g_environ_setenv(environment, "KUBERC", "off", true);
}

static bool offers_gpu(const Executor *executor)
{
    return pod_gpu_resource(executor) != NULL;
}

const ExecutorType kubernetes_executor = {
    .name = "kubernetes",
    .engine = "Kubernetes",
    .unit = "pod",
    .keys = " namespace image pull_secret runtime_class node_selector tolerations gpu_resource "
            "gpus requests limits deadline options max_jobs program files python ",
    .needed_key = "image",
    .is_contained = true,
    .stream_command = stream_command,
    .describe_remedy = describe_remedy,
    .adjust_environment = adjust_environment,
    .offers_gpu = offers_gpu,
    .request = request,
    .look = look,
    .release = release,
    .list = list,
};
