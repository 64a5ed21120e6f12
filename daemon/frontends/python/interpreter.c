#include "frontends/python/interpreter.h"

#include "base/files.h"
#include "source/python_sources.h"

/* Forks share their server's luck with addresses, so a long comparison goes through several. */
static const int64_t lifetime_in_starts = 10;
static const int64_t min_lifetime = 3 * G_TIME_SPAN_SECOND;

typedef struct {
    Worker *worker;
    size_t preloaded; /* how many of the modules it has */
    int64_t started;
    int64_t time_to_start; /* with all its imports */
} Server;

struct Interpreter {
    char *program;
    char *scratch;
    Grant *reach;
    Json *modules;
    GHashTable *servers; /* by their variables */
};

char *interpreter_find(const char *wanted, GError **error)
{
    const char *variable = g_getenv("WARPTREND_PYTHON");
    const char *usual = variable && *variable ? variable : "python3";
    const char *name = wanted ? wanted : usual;
    /* With no link followed: a virtual environment's interpreter is one. */
    g_autofree char *found = g_find_program_in_path(name);
    return found ? g_canonicalize_filename(found, NULL)
                 : fail_null(error, ERROR_UNAVAILABLE,
                             "there is no interpreter %s: name one with --python PATH", name);
}

static void server_free(Server *server)
{
    worker_free(server->worker);
    g_free(server);
}

static Grant *make_reach(const Side *first, const char *scratch)
{
    const SideRequest *const *sides = first->whole->sides;
    g_autofree char *work = g_path_get_dirname(first->work_directory);
    g_auto(ReachScope) job = reach_restore(first->job_reach);
    g_auto(ReachScope) copies = reach_grant(work, ACCESS_READ);
    g_auto(ReachScope) a = reach_grant(sides[SIDE_A]->checkout, ACCESS_READ);
    g_auto(ReachScope) b = reach_grant(sides[SIDE_B] ? sides[SIDE_B]->checkout : NULL, ACCESS_READ);
    g_auto(ReachScope) own = reach_grant_scratch(scratch);
    return reach_save();
}

Interpreter *interpreter_new(const Side *first, GError **error)
{
    g_autofree char *program = interpreter_find(first->workspace->settings->python, error);
    g_autofree char *scratch = program ? make_unique_directory(first->work_directory, error) : NULL;
    if (!scratch) {
        return NULL;
    }
    Interpreter *interpreter = g_rc_box_new(Interpreter);
    *interpreter = (Interpreter){
        .reach = make_reach(first, scratch),
        .modules = json_object_new_array(),
        .servers =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)server_free),
    };
    interpreter->program = g_steal_pointer(&program);
    interpreter->scratch = g_steal_pointer(&scratch);
    return interpreter;
}

Interpreter *interpreter_acquire(Interpreter *interpreter)
{
    return g_rc_box_acquire(interpreter);
}

static void interpreter_clear(void *memory)
{
    Interpreter *interpreter = memory;
    g_hash_table_unref(interpreter->servers);
    json_object_put(interpreter->modules);
    grant_release(interpreter->reach);
    g_free(interpreter->scratch);
    g_free(interpreter->program);
}

void interpreter_release(Interpreter *interpreter)
{
    g_rc_box_release_full(interpreter, interpreter_clear);
}

char *interpreter_make_cache(const Interpreter *interpreter, GError **error)
{
    return make_unique_directory(interpreter->scratch, error);
}

static void preload_from(Interpreter *interpreter, const char *const *known, const Json *modules)
{
    for (; *known; known++) {
        if (json_lists_text(modules, *known)) {
            json_append_text_once(interpreter->modules, *known);
        }
    }
}

void interpreter_preload(Interpreter *interpreter, const Json *modules)
{
    static const char *const slow_parts[] = {"torch.utils.cpp_extension", "torch._dynamo",
                                             "torch._inductor.compile_fx", NULL};
    preload_from(interpreter, python_libraries, modules);
    preload_from(interpreter, slow_parts, modules);
}

static Json *variables_for(const Interpreter *interpreter, const WorkerSpec *spec)
{
    const bool has_gpu = *spec->visible_gpus != '\0';
    const char *const defaults[][2] = {
        {"CUDA_MODULE_LOADING", "LAZY"},            /* all of PyTorch's would take many seconds */
        {"PYTORCH_NVML_BASED_CUDA_CHECK", "1"},     /* CUDA, once started, survives no fork */
        {"TORCHINDUCTOR_COMPILE_THREADS", "1"},     /* a pool would start up during the samples */
        {"XLA_PYTHON_CLIENT_PREALLOCATE", "false"}, /* it would leave the harness no memory */
    };
    Json *variables = json_object_new_object();
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++) {
        const char *own = g_getenv(defaults[i][0]);
        json_set_text(variables, defaults[i][0], own ? own : defaults[i][1]);
    }
    /* Extensions are built by the ninja of the interpreter's own environment. */
    g_autofree char *directory = g_path_get_dirname(interpreter->program);
    json_set_format(variables, "PATH", "%s:%s", directory,
                    g_getenv("PATH") ? g_getenv("PATH") : "/usr/bin:/bin");
    json_merge(variables, spec->variables);
    json_set_text(variables, "CUDA_VISIBLE_DEVICES", spec->visible_gpus);
    if (!has_gpu) {
        json_set_text(variables, "JAX_PLATFORMS", "cpu");
    }
    return variables;
}

static Worker *start(const Interpreter *interpreter, const char *role, WorkerSpec spec,
                     GError **error)
{
    g_autofree char *script = installed_path("python/start.py");
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, interpreter->program, "-u", script, role, NULL);
    JSON_EACH (module, interpreter->modules) {
        g_strv_builder_add(words, json_object_get_string(module));
    }
    g_auto(GStrv) command = g_strv_builder_end(words);
    spec.command = (const char *const *)command;
    g_auto(ReachScope) scope = reach_restore(interpreter->reach);
    return worker_start(&spec, error);
}

static bool is_fit(const Server *server)
{
    const int64_t lifetime = MAX(min_lifetime, lifetime_in_starts * server->time_to_start);
    return worker_is_alive(server->worker) && g_get_monotonic_time() - server->started < lifetime;
}

static Server *find_server(Interpreter *interpreter, WorkerSpec spec, GError **error)
{
    const char *key = json_print((Json *)spec.variables);
    Server *server = g_hash_table_lookup(interpreter->servers, key);
    if (server && is_fit(server)) {
        return server;
    }
    spec.inputs_fd = spec.outputs_fd = -1;
    Worker *worker = start(interpreter, "server", spec, error);
    if (!worker) {
        return NULL;
    }
    server = g_new(Server, 1);
    *server = (Server){.worker = worker, .started = g_get_monotonic_time()};
    g_hash_table_insert(interpreter->servers, g_strdup(key), server);
    return server;
}

static Worker *fork_worker(Interpreter *interpreter, const WorkerSpec *spec, GError **error)
{
    Server *server = find_server(interpreter, *spec, error);
    if (!server) {
        return NULL;
    }
    g_autoptr(Json) request = json_object_new_object();
    json_set(request, "libraries", json_object_get(interpreter->modules));
    const int64_t asked = g_get_monotonic_time();
    Worker *worker = worker_fork(server->worker, request, spec, error);
    if (server->time_to_start == 0 || server->preloaded < json_length(interpreter->modules)) {
        server->time_to_start += g_get_monotonic_time() - asked;
        server->preloaded = json_length(interpreter->modules);
    }
    return worker;
}

Worker *interpreter_start_worker(Interpreter *interpreter, const WorkerSpec *spec, GError **error)
{
    g_autoptr(Json) variables = variables_for(interpreter, spec);
    WorkerSpec whole = *spec;
    whole.variables = variables;
    Worker *worker = spec->wrapper ? start(interpreter, "worker", whole, error)
                                   : fork_worker(interpreter, &whole, error);
    if (!worker) {
        g_prefix_error(error, "the interpreter %s does not start: ", interpreter->program);
    }
    return worker;
}
