#include "notify/sending.h"

void outcome_explain(SendOutcome *outcome, const char *format, ...)
{
    const size_t used = strlen(outcome->problem);
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(outcome->problem + used, sizeof outcome->problem - used, format, arguments);
    va_end(arguments);
}

SendOutcome transfer_perform(Transfer *transfer)
{
    const char *problem = transfer_run(transfer);
    SendOutcome outcome = {.status = problem ? SEND_TRY_AGAIN : SEND_DONE};
    outcome_explain(&outcome, "%s", problem ? problem : "");
    return outcome;
}

SendOutcome transfer_post(Transfer *transfer, const char *body)
{
    enum { GONE = 410, TOO_MANY_REQUESTS = 429, UNAVAILABLE = 503 };
    transfer_set_json(transfer, body);
    const SendOutcome exchange = transfer_perform(transfer);
    const long code = transfer->code;
    if (code < 200) {
        return exchange;
    }
    /* The status decides, even if the rest of the answer was lost. */
    SendOutcome outcome = {.status = SEND_DONE};
    if (code < 300) {
        return outcome;
    }
    /* A receiver that is being deployed or is badly set up may answer anything else. */
    outcome.status = code == GONE ? SEND_REFUSED : SEND_TRY_AGAIN;
    outcome.is_overloaded = code == TOO_MANY_REQUESTS || code == UNAVAILABLE;
    outcome_explain(&outcome, "HTTP status %ld%s", code,
                    code < 400 ? ", a redirection, which is not followed" : "");
    outcome.retry_after = transfer_retry_after(transfer);
    return outcome;
}
