/* Routes for runs, results and series. */
#include "api/handlers.h"

#include "store/runs.h"
#include "store/series.h"

#include <microhttpd.h>

Json *post_run(Call *call, GError **error)
{
    Json *stored = store_add_run(call->store, call->body, 0, error);
    call->response.status = json_flag(stored, "created") ? MHD_HTTP_CREATED : MHD_HTTP_OK;
    wake_send(call->queue->data_directory, WAKE_RESULTS);
    return stored;
}

Json *get_run(Call *call, GError **error)
{
    return store_get_run(call->store, call->id, error);
}

Json *get_result(Call *call, GError **error)
{
    return store_get_result(call->store, call->id, error);
}

Json *list_series(Call *call, GError **error)
{
    const SeriesFilter filter = {
        .project = call_query(call, "project"),
        .benchmark = call_query(call, "benchmark"),
        .variant = call_query(call, "variant"),
        .device = call_query(call, "device"),
    };
    Page page;
    return call_page(call, &page, error) ? store_list_series(call->store, &filter, page, error)
                                         : NULL;
}

Json *get_series(Call *call, GError **error)
{
    return store_get_series(call->store, call->id, error);
}

Json *list_points(Call *call, GError **error)
{
    const char *purpose = "track";
    Page page;
    if (!call_choice(call, "purpose", "track trial all", &purpose, error) ||
        !call_page(call, &page, error)) {
        return NULL;
    }
    const PointFilter filter = {
        .branch = call_query(call, "branch"),
        .with_tracked = strcmp(purpose, "trial") != 0,
        .with_trials = strcmp(purpose, "track") != 0,
    };
    return store_list_points(call->store, call->id, &filter, page, error);
}
