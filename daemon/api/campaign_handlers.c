/* Routes for the optimization log. */
#include "api/handlers.h"

#include "campaign/campaign.h"
#include "campaign/campaign_events.h"
#include "campaign/campaign_jobs.h"
#include "campaign/campaign_report.h"
#include "campaign/campaign_search.h"
#include "store/checkpoints.h"

static Json *queue_step(Call *call, const JobKind *kind, GError **error)
{
    json_set_text(call->body, "kind", kind->name);
    if (call->name) {
        json_set_text(call->body, "campaign", call->name);
    }
    return post_job(call, error);
}

Json *post_campaign(Call *call, GError **error)
{
    return queue_step(call, &campaign_start_kind, error);
}

Json *post_attempt(Call *call, GError **error)
{
    return queue_step(call, &campaign_try_kind, error);
}

Json *post_report(Call *call, GError **error)
{
    return queue_step(call, &campaign_report_kind, error);
}

Json *list_campaigns(Call *call, GError **error)
{
    Page page;
    return call_page(call, &page, error) ? campaign_list(call->store, page, error) : NULL;
}

Json *get_campaign(Call *call, GError **error)
{
    return campaign_load(call->store, call->name, error);
}

Json *get_attempt(Call *call, GError **error)
{
    g_autoptr(Json) campaign = campaign_load(call->store, call->name, error);
    const Json *attempt =
        campaign ? campaign_find_attempt(campaign, call->inner_name, error) : NULL;
    return attempt ? campaign_attempt_details(call->store, attempt, error) : NULL;
}

Json *get_attempt_source(Call *call, GError **error)
{
    g_autoptr(Json) campaign = campaign_load(call->store, call->name, error);
    const Json *attempt =
        campaign ? campaign_find_attempt(campaign, call->inner_name, error) : NULL;
    return attempt ? campaign_attempt_source(call->store, campaign, attempt, error) : NULL;
}

/* Only those who can read the data directory, or its token files, say who they are. */
static Json *signed_body(Call *call)
{
    g_autofree char *name = token_name_in_store(call->store, call->request->authorization);
    if (name || !json_get(call->body, "author")) {
        json_set_text(call->body, "author", name ? name : role_names[call->request->role]);
    }
    return call->body;
}

Json *review_attempt(Call *call, GError **error)
{
    return campaign_review(call->store, call->name, call->inner_name, signed_body(call), error);
}

Json *approve_attempt(Call *call, GError **error)
{
    return campaign_approve(call->store, call->name, call->inner_name, signed_body(call), error);
}

Json *post_campaign_note(Call *call, GError **error)
{
    return campaign_note(call->store, call->name, signed_body(call), error);
}

Json *extend_campaign(Call *call, GError **error)
{
    return campaign_extend(call->store, call->name, signed_body(call), error);
}

Json *get_report(Call *call, GError **error)
{
    return campaign_report(call->store, call->name, error);
}

Json *get_report_markdown(Call *call, GError **error)
{
    g_autoptr(Json) report = campaign_report(call->store, call->name, error);
    if (report) {
        call->response.bytes = g_string_free_to_bytes(campaign_report_markdown(report));
        call->response.content_type = "text/markdown; charset=utf-8";
    }
    return NULL;
}

Json *search_attempts(Call *call, GError **error)
{
    Page page;
    return call_page(call, &page, error)
               ? campaign_search(call->store, call_query(call, "q"), page, error)
               : NULL;
}

Json *list_checkpoints(Call *call, GError **error)
{
    Json *checkpoints = store_list_checkpoints(call->store, 0, call_query(call, "project"),
                                               call_query(call, "benchmark"), error);
    return call_short_list(call, checkpoints, error);
}
