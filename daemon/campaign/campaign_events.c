#include "campaign/campaign_events.h"

#include "campaign/campaign.h"
#include "store/campaigns.h"

static const Field event_fields[] = {
    {.name = "text", .type = FIELD_TEXT},
    {.name = "author", .type = FIELD_NAME},
    {0},
};

static const Field review_fields[] = {
    {.name = "verdict", .type = FIELD_CHOICE, .choices = "pass fail", .is_required = true},
    {.also = event_fields},
};

static const Field note_fields[] = {
    {.name = "text", .type = FIELD_TEXT, .is_required = true},
    {.name = "attempt", .type = FIELD_INTEGER, .max = G_MAXINT},
    {.name = "dead_end", .type = FIELD_FLAG},
    {.also = event_fields},
};

static const Field extend_fields[] = {
    {.name = "attempts", .type = FIELD_INTEGER, .min = 1, .max = 10000},
    {.also = event_fields},
};

/* Checks that the event may happen, and completes it. `attempt` may be NULL. */
typedef bool Preparation(Store *store, const Json *campaign, const Json *attempt, Json *event,
                         GError **error);

static Json *add_event(Store *store, const char *name, const char *attempt_name, Json *event,
                       Preparation *prepare, GError **error)
{
    if (!store_begin(store, error)) {
        return NULL;
    }
    g_autoptr(Json) campaign = campaign_load(store, name, error);
    const Json *attempt =
        campaign && attempt_name ? campaign_find_attempt(campaign, attempt_name, error) : NULL;
    if (attempt) {
        json_set_int(event, "attempt", json_int(attempt, "number"));
    }
    const bool added = campaign && (attempt || !attempt_name) &&
                       prepare(store, campaign, attempt, event, error) &&
                       store_add_event(store, json_int(campaign, "id"), event, error);
    return store_end(store, added, error) ? campaign_load(store, name, error) : NULL;
}

static bool prepare_review(Store *store, const Json *campaign, const Json *attempt, Json *event,
                           GError **error)
{
    (void)store;
    (void)campaign;
    json_set_text(event, "kind", "review");
    return campaign_may_review(attempt, error);
}

static bool prepare_approval(Store *store, const Json *campaign, const Json *attempt, Json *event,
                             GError **error)
{
    (void)store;
    json_set_text(event, "kind", "approval");
    return campaign_may_approve(campaign, attempt, error);
}

static bool prepare_note(Store *store, const Json *campaign, const Json *attempt, Json *event,
                         GError **error)
{
    (void)store;
    (void)campaign;
    (void)attempt;
    (void)error;
    json_set_text(event, "kind", json_flag(event, "dead_end") ? "dead-end" : "note");
    return true;
}

static bool prepare_extension(Store *store, const Json *campaign, const Json *attempt, Json *event,
                              GError **error)
{
    (void)attempt;
    const int64_t used = json_int(campaign, "attempts_used");
    const int64_t limit = json_int(campaign, "max_attempts");
    const int64_t new_limit = json_get(event, "attempts")
                                  ? limit + json_int(event, "attempts")
                                  : MAX(limit, used + json_int(campaign, "patience"));
    const char *why = json_text_or(event, "text", "");
    g_autofree char *text =
        g_strdup_printf("extended to %" PRId64 " attempts%s%s", new_limit, *why ? ": " : "", why);
    json_set_text(event, "kind", "extension");
    json_set_text(event, "text", text);
    return store_extend_campaign(store, json_int(campaign, "id"), new_limit, used, error);
}

Json *campaign_review(Store *store, const char *name, const char *attempt, Json *body,
                      GError **error)
{
    return fields_check_all(body, review_fields, error)
               ? add_event(store, name, attempt, body, prepare_review, error)
               : NULL;
}

Json *campaign_approve(Store *store, const char *name, const char *attempt, Json *body,
                       GError **error)
{
    return fields_check_all(body, event_fields, error)
               ? add_event(store, name, attempt, body, prepare_approval, error)
               : NULL;
}

Json *campaign_note(Store *store, const char *name, Json *body, GError **error)
{
    g_autofree char *attempt = g_strdup_printf("%" PRId64, json_int(body, "attempt"));
    return fields_check_all(body, note_fields, error)
               ? add_event(store, name, json_get(body, "attempt") ? attempt : NULL, body,
                           prepare_note, error)
               : NULL;
}

Json *campaign_extend(Store *store, const char *name, Json *body, GError **error)
{
    return fields_check_all(body, extend_fields, error)
               ? add_event(store, name, NULL, body, prepare_extension, error)
               : NULL;
}
