#include "executors/executor.h"

#include "base/secrets.h"
#include "host/child.h"

enum { ENGINE_SECONDS = 60 };

static const ExecutorType *const types[] = {&ssh_executor, &slurm_executor, &kubernetes_executor};

const ExecutorType *executor_type_find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (strcmp(types[i]->name, name) == 0) {
            return types[i];
        }
    }
    return NULL;
}

void allocation_note(Allocation *allocation, AllocationState state, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_free(allocation->reason);
    allocation->reason = reason;
    allocation->state = state;
}

bool executor_is_host(const Executor *executor)
{
    return !executor->type->request;
}

const char *executor_label(const Executor *executor)
{
    return *executor->name ? executor->name : executor->type->engine;
}

bool executor_code_means_no_agent(int exit_code)
{
    enum { USAGE = 2, NOT_EXECUTABLE = 126, NOT_FOUND = 127 };
    return exit_code == USAGE || exit_code == NOT_EXECUTABLE || exit_code == NOT_FOUND;
}

char **executor_environment(const Executor *executor)
{
    char **environment = environment_without_secrets();
    return executor->type->adjust_environment ? executor->type->adjust_environment(environment)
                                              : environment;
}

char *executor_ask(const Executor *executor, const char *const *argv, const char *input,
                   GCancellable *cancellable, GError **error)
{
    g_auto(GStrv) environment = executor_environment(executor);
    const ChildSpec spec = {
        .argv = argv, .environment = environment, .input = input, .keeps_user = true};
    g_autoptr(GError) failure = NULL;
    GString *output = child_output_within(spec, ENGINE_SECONDS, cancellable, &failure);
    if (output || g_cancellable_set_error_if_cancelled(cancellable, error)) {
        return output ? g_string_free(output, false) : NULL;
    }
    return fail_null(error, ERROR_UNAVAILABLE, "%s", failure->message);
}

void executor_add_options(const Executor *executor, GStrvBuilder *words)
{
    JSON_EACH (option, json_get(executor->settings, "options")) {
        g_strv_builder_add(words, json_object_get_string(option));
    }
}

char *executor_agent_line(const Executor *executor, const char *directory, const char *arguments)
{
    const char *program = json_text(executor->settings, "program");
    if (program) {
        const bool is_in_home = g_str_has_prefix(program, "~/");
        g_autofree char *quoted = g_shell_quote(is_in_home ? program + strlen("~/") : program);
        return g_strdup_printf("exec %s%s agent %s", is_in_home ? "~/" : "", quoted, arguments);
    }
    g_autofree char *first = directory ? g_shell_quote(directory) : g_strdup("");
    return g_strdup_printf("for d in %s ~/" INSTALLED_COPY " ~/.local/lib/warptrend; do "
                           "test -x \"$d/warptrend\" && exec \"$d/warptrend\" agent %s; done; "
                           "exec warptrend agent %s",
                           first, arguments, arguments);
}
