#include "cli/command.h"

#include "model/failure.h"

void invocation_raise(Invocation *invocation, ExitCode code)
{
    static const int ranks[] = {
        [EXIT_DONE] = 0,    [EXIT_INCONCLUSIVE] = 1, [EXIT_SLOWER] = 2, [EXIT_WRONG] = 3,
        [EXIT_STOPPED] = 4, [EXIT_FAILED] = 5,       [EXIT_USAGE] = 6,
    };
    if (ranks[code] > ranks[invocation->exit_code]) {
        invocation->exit_code = code;
    }
}

ExitCode exit_code_for_error(const GError *error)
{
    if (error_code(error) == ERROR_STOPPED) {
        return EXIT_STOPPED;
    }
    return fault_of_error(error) == FAULT_REQUEST ? EXIT_USAGE : EXIT_FAILED;
}

ExitCode exit_code_for_status(const char *status)
{
    if (g_strcmp0(status, "ok") == 0 || g_strcmp0(status, "skipped") == 0) {
        return EXIT_DONE;
    }
    if (g_strcmp0(status, "wrong") == 0) {
        return EXIT_WRONG;
    }
    return g_strcmp0(status, "disturbed") == 0 ? EXIT_INCONCLUSIVE : EXIT_FAILED;
}

const char *invocation_argument(const Invocation *invocation, size_t index)
{
    return json_object_get_string(json_at(invocation->arguments, index));
}
