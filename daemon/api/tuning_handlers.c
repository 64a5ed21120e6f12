/* Routes for tunings. One is started as a job. */
#include "api/handlers.h"

#include "search/search_json.h"
#include "store/tunings.h"
#include "store/withholding.h"
#include "tuning/tuning_summary.h"
#include "tuning/tuning_table.h"

Json *list_tunings(Call *call, GError **error)
{
    TuningFilter filter = {call_query(call, "project"), call_query(call, "benchmark"), 0};
    Page page;
    if (!call_integer(call, "job", 1, G_MAXINT64, &filter.job, error) ||
        !call_page(call, &page, error)) {
        return NULL;
    }
    return store_list_tunings(call->store, &filter, page, error);
}

Json *get_tuning(Call *call, GError **error)
{
    return store_get_tuning(call->store, call->id, error);
}

/* In one page, because a running search would reorder them between two. */
Json *list_tried_configurations(Call *call, GError **error)
{
    g_autoptr(Json) state = store_get_search(call->store, call->id, error);
    g_autoptr(Search) search = state ? search_from_json(state, 0, error) : NULL;
    int64_t index = 0;
    if (!search || !call_integer(call, "case", 0, search->ladders->len - 1, &index, error)) {
        return NULL;
    }
    Json *tried = tuning_list_tried(search, (size_t)index);
    if (call_withholds_source(call)) {
        withhold_source(tried);
    }
    Json *list = call_whole_list(tried);
    json_set_text(list, "allowed", search->space->allowed);
    return list;
}

Json *get_tuning_table(Call *call, GError **error)
{
    return tuning_table(call->store, call->id, error);
}

Json *get_tuning_header(Call *call, GError **error)
{
    g_autoptr(Json) table = tuning_table(call->store, call->id, error);
    if (table) {
        call->response.bytes = g_string_free_to_bytes(tuning_table_header(table));
        call->response.content_type = "text/plain; charset=utf-8";
    }
    return NULL;
}
