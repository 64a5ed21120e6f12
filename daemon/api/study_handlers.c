/* Routes for studies. */
#include "api/handlers.h"

#include "base/fields.h"
#include "data/study.h"
#include "model/spelling.h"
#include "store/studies.h"

#include <microhttpd.h>

Json *get_study(Call *call, GError **error)
{
    const char *project = call_query(call, "project");
    const SeriesFilter filter = {
        .project = project ? project : "default",
        .benchmark = call_query(call, "benchmark"),
        .metric = call_query(call, "metric"),
        .runs = {.branch = call_query(call, "branch"), .commit = call_query(call, "commit")},
    };
    return filter.benchmark ? study_benchmark(call->store, &filter, call_query(call, "axis"), error)
                            : fail_null(error, ERROR_INPUT, "benchmark is missing");
}

Json *post_prediction(Call *call, GError **error)
{
    static const Field fields[] = {
        {.name = "project", .type = FIELD_NAME},
        {.name = "benchmark", .type = FIELD_NAME, .is_required = true},
        {.name = "regime", .type = FIELD_CHOICE, .choices = "sent resident"},
        {.name = "size", .type = FIELD_NUMBER, .max = G_MAXDOUBLE},
        {.name = "note", .type = FIELD_NAME},
        {0},
    };
    const Json *body = call->body;
    if (!fields_check_all(body, fields, error)) {
        return NULL;
    }
    g_autofree char *project = name_trim(g_strdup(json_text_or(body, "project", "default")));
    g_autofree char *benchmark = name_trim(g_strdup(json_text(body, "benchmark")));
    call->response.status = MHD_HTTP_CREATED;
    return store_add_prediction(call->store, project, benchmark,
                                json_text_or(body, "regime", "sent"), json_number(body, "size"),
                                json_text(body, "note"), error);
}
