#include "model/failure.h"

Failure *failure_new(Fault fault, Status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *reason = g_utf8_make_valid(text, -1);
    Failure *failure = g_malloc(sizeof *failure + strlen(reason) + 1);
    failure->fault = fault;
    failure->status = status;
    g_stpcpy(failure->reason, reason);
    return failure;
}

Failure *failure_copy(const Failure *failure)
{
    return failure ? failure_new(failure->fault, failure->status, "%s", failure->reason) : NULL;
}

Fault fault_of_error(const GError *error)
{
    switch (error_code(error)) {
    case ERROR_UNAVAILABLE:
    case ERROR_FULL:
        return FAULT_MACHINE;
    case ERROR_FAILED:
        return FAULT_UNKNOWN;
    default:
        return FAULT_REQUEST;
    }
}

Failure *failure_from_error(const GError *error)
{
    const bool is_absent = error_code(error) == ERROR_NOT_FOUND;
    return failure_new(fault_of_error(error), is_absent ? STATUS_SKIPPED : STATUS_CRASHED, "%s",
                       error->message);
}

bool failure_to_error(const Failure *failure, GError **error)
{
    ErrorCode code = ERROR_FAILED;
    if (failure->fault == FAULT_MACHINE) {
        code = ERROR_UNAVAILABLE;
    } else if (failure->fault == FAULT_REQUEST) {
        code = failure->status == STATUS_SKIPPED ? ERROR_NOT_FOUND : ERROR_INPUT;
    }
    return fail(error, code, "%s", failure->reason);
}
