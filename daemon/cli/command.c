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

ExitCode exit_code_for_status(const char *name)
{
    static const ExitCode codes[] = {
        [STATUS_OK] = EXIT_DONE,
        [STATUS_SKIPPED] = EXIT_DONE,
        [STATUS_WRONG] = EXIT_WRONG,
        [STATUS_DISTURBED] = EXIT_INCONCLUSIVE,
        [STATUS_CRASHED] = EXIT_FAILED,
        [STATUS_TIMEOUT] = EXIT_FAILED,
        [STATUS_BUILD_FAILED] = EXIT_FAILED,
    };
    return codes[status_from_name(name)];
}

const char *invocation_argument(const Invocation *invocation, size_t index)
{
    return json_object_get_string(json_at(invocation->arguments, index));
}
