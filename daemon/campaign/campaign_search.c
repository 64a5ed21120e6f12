#include "campaign/campaign_search.h"

#include "campaign/campaign.h"
#include "store/campaigns.h"

enum { MAX_LOOSE_NOTES = 1000 };

/* A standing follows from its campaign's whole log, which is read once for a page. */
static bool add_standings(Store *store, const Json *items, GError **error)
{
    g_autoptr(Json) campaigns = json_object_new_object();
    JSON_EACH (item, items) {
        const char *name = json_text(item, "campaign");
        if (!json_get(campaigns, name)) {
            json_set(campaigns, name, campaign_load(store, name, error));
        }
        const Json *campaign = json_get(campaigns, name);
        if (!campaign) {
            return false;
        }
        json_copy(item, campaign_attempt(campaign, json_int(item, "number")), "standing");
    }
    return true;
}

Json *campaign_search(Store *store, const char *words, Page page, GError **error)
{
    g_autoptr(Json) found = store_search_attempts(store, words, page, error);
    if (!found || !add_standings(store, json_get(found, "items"), error)) {
        return NULL;
    }
    Json *notes = page.cursor ? json_object_new_array()
                              : store_search_loose_notes(store, words, MAX_LOOSE_NOTES, error);
    json_set(found, "notes", notes);
    return notes ? g_steal_pointer(&found) : NULL;
}
