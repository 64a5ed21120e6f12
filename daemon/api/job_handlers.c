/* Routes for the job queue. */
#include "api/handlers.h"

#include <microhttpd.h>

Json *post_job(Call *call, GError **error)
{
    call->response.status = MHD_HTTP_ACCEPTED;
    return queue_add(call->queue, call->store, call->body, PRIORITY_INTERACTIVE, error);
}

Json *list_jobs(Call *call, GError **error)
{
    const char *state = NULL;
    Page page;
    return call_choice(call, "state", "queued running done failed cancelled", &state, error) &&
                   call_page(call, &page, error)
               ? store_list_jobs(call->store, state, page, error)
               : NULL;
}

Json *get_job(Call *call, GError **error)
{
    return queue_describe(call->queue, call->store, call->id, error);
}

Json *list_job_log(Call *call, GError **error)
{
    Page page;
    return call_page(call, &page, error) ? store_list_log(call->store, call->id, page, error)
                                         : NULL;
}

Json *cancel_job(Call *call, GError **error)
{
    return queue_cancel(call->queue, call->store, call->id, error);
}

Json *rerun_job(Call *call, GError **error)
{
    call->response.status = MHD_HTTP_ACCEPTED;
    return queue_rerun(call->queue, call->store, call->id, error);
}
