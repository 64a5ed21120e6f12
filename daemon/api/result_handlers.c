/* Routes for runs and results. */
#include "api/handlers.h"

#include "base/files.h"
#include "data/side_by_side.h"
#include "frontends/command/tracing.h"
#include "host/job_user.h"

#include <microhttpd.h>

Json *post_run(Call *call, GError **error)
{
    g_autoptr(Run) run = run_from_document(call->body, error);
    Receipt receipt;
    if (!run || !ingest_add(call->ingest, run, &receipt, error)) {
        return NULL;
    }
    call->response.status = receipt.is_new ? MHD_HTTP_CREATED : MHD_HTTP_OK;
    return receipt_to_json(&receipt);
}

Json *list_runs(Call *call, GError **error)
{
    RunFilter filter;
    Page page;
    const char *purpose = NULL;
    return call_run_filter(call, &filter, error) && call_page(call, &page, error) &&
                   call_choice(call, "purpose", "track trial", &purpose, error)
               ? store_list_runs(call->store, &filter, call_query(call, "project"),
                                 call_query(call, "device"), purpose, page, error)
               : NULL;
}

Json *get_run(Call *call, GError **error)
{
    return store_get_run(call->store, call->id, error);
}

Json *get_result(Call *call, GError **error)
{
    return store_get_result(call->store, call->id, error);
}

/* It may take seconds, so only two run at once, and on stores that nobody else waits for. */
static Json *compare_in_turn(const Call *call, const SideBySideRequest *request, GError **error)
{
    enum { AT_ONCE = 2, NAP_MS = 20 };
    static int running;
    const ApiRequest *asked = call->request;
    while (g_atomic_int_add(&running, 1) >= AT_ONCE) {
        g_atomic_int_add(&running, -1);
        if (asked->is_abandoned && asked->is_abandoned(asked->client)) {
            return fail_null(error, ERROR_UNAVAILABLE, "nobody waits for the answer any more");
        }
        g_usleep((gulong)NAP_MS * 1000);
    }
    g_autoptr(Store) store = store_open(call->queue->data_directory, error);
    Json *report = NULL;
    if (store && store_prepare_for_queries(store, error)) {
        store_stop_when(store, asked->is_abandoned, asked->client);
        report = side_by_side(store, request, error);
    }
    g_atomic_int_add(&running, -1);
    return report;
}

Json *get_side_by_side(Call *call, GError **error)
{
    SideBySideRequest request = {
        .sides = {call_query(call, "a"), call_query(call, "b")},
        .filter = {call_query(call, "project"), call_query(call, "benchmark")},
    };
    if (!request.sides[0] || !*request.sides[0] || !request.sides[1] || !*request.sides[1]) {
        return fail_null(error, ERROR_INPUT, "a and b must each be a commit, or run:ID");
    }
    const char *readings = NULL;
    if (!call_choices(call, "reading", "failed worse unknown within_noise better", &readings,
                      error) ||
        !call_choices(call, "direction", "failed worse better", &request.directions, error) ||
        !call_page(call, &request.page, error)) {
        return NULL;
    }
    g_autofree char *spaced = readings ? g_strdelimit(g_strdup(readings), "_", ' ') : NULL;
    request.readings = spaced;
    return compare_in_turn(call, &request, error);
}

Json *get_previous_point(Call *call, GError **error)
{
    return call_whole_list(store_find_previous_point(call->store, call->id, error));
}

Json *get_timeline(Call *call, GError **error)
{
    g_autoptr(Json) result = store_get_result(call->store, call->id, error);
    const char *name = json_text(json_get(result, "trace"), "timeline");
    g_autofree char *by_command = tracing_timeline_path(call->queue->data_directory, name);
    g_autofree char *by_daemon = tracing_timeline_path(queue_files(call->queue), name);
    call->response.bytes = by_command ? read_file(by_command, NULL) : NULL;
    if (by_daemon && !call->response.bytes) {
        g_auto(JobUserScope) scope = job_user_enter();
        call->response.bytes = read_file(by_daemon, NULL);
    }
    call->response.content_type = "application/gzip";
    return result && !call->response.bytes
               ? fail_null(error, ERROR_NOT_FOUND, "it has no timeline, or has one no longer")
               : NULL;
}
