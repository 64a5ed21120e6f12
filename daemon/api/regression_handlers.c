/* Routes for regressions and their triage. */
#include "api/handlers.h"

#include "base/date_text.h"
#include "formats/history.h"
#include "regressions/alerts.h"
#include "regressions/detection.h"
#include "regressions/lifecycle.h"
#include "store/regressions.h"
#include "store/runs.h"
#include "store/series.h"
#include "store/triage.h"

#include <microhttpd.h>

#define STATE_NAMES "suspected confirmed acknowledged accepted dismissed fixed"

Json *list_regressions(Call *call, GError **error)
{
    RegressionFilter filter = {
        .project = call_query(call, "project"),
        .benchmark = call_query(call, "benchmark"),
        .device = call_query(call, "device"),
        .kinds = "slower,failure",
    };
    const char *sort = "found";
    Page page;
    if (!call_choice(call, "sort", "found time", &sort, error) ||
        !call_choices(call, "state", "open " STATE_NAMES, &filter.states, error) ||
        !call_choices(call, "kind", "all slower failure improvement machine", &filter.kinds,
                      error) ||
        !call_integer(call, "series", 1, INT64_MAX, &filter.series, error) ||
        !call_run_filter(call, &filter.runs, error) || !call_page(call, &page, error)) {
        return NULL;
    }
    g_autofree char *states =
        filter.states
            ? g_strconcat(filter.states, strstr(filter.states, "open") ? OPEN_STATES : "", NULL)
            : NULL;
    filter.states = states;
    filter.is_by_time = strcmp(sort, "time") == 0;
    filter.kinds = strstr(filter.kinds, "all") ? NULL : filter.kinds;
    Json *list = store_list_regressions(call->store, &filter, page, error);
    JSON_EACH (regression, json_get(list, "items")) {
        alerts_describe(regression);
    }
    return list;
}

Json *get_regression(Call *call, GError **error)
{
    return alerts_get_regression(call->store, call->id, error);
}

Json *post_regression_state(Call *call, GError **error)
{
    static const Field fields[] = {
        {.name = "state", .type = FIELD_CHOICE, .choices = STATE_NAMES, .is_required = true},
        {.name = "note", .type = FIELD_TEXT},
        {.name = "author", .type = FIELD_NAME},
        {0},
    };
    const Json *body = call->body;
    /* Only those who can read the data directory, or its token files, say who they are. */
    g_autofree char *name = token_name_in_store(call->store, call->request->authorization);
    const char *author =
        name ? name : json_text_or(body, "author", role_names[call->request->role]);
    if (!fields_check_all(body, fields, error) ||
        !regression_triage(call->store, call->id,
                           regression_state_from_name(json_text(body, "state")), author,
                           json_text(body, "note"), error)) {
        return NULL;
    }
    queue_wake(call->queue); /* for its issues */
    return get_regression(call, error);
}

/* 0 if none is given. */
static bool read_mute_end(const Call *call, int64_t *until, GError **error)
{
    static const Field fields[] = {{.name = "until", .type = FIELD_NAME}, {0}};
    const char *text = json_text(call->body, "until");
    *until = 0;
    return fields_check_all(call->body, fields, error) && (!text || date_parse(text, until, error));
}

Json *mute_series(Call *call, GError **error)
{
    int64_t until;
    return read_mute_end(call, &until, error) &&
                   store_mute_series(call->store, call->id, until, error)
               ? store_get_series(call->store, call->id, error)
               : NULL;
}

Json *mute_regression(Call *call, GError **error)
{
    int64_t until;
    return read_mute_end(call, &until, error) &&
                   store_mute_regression(call->store, call->id, until, error)
               ? get_regression(call, error)
               : NULL;
}

Json *post_exclusion(Call *call, GError **error)
{
    static const Field fields[] = {{.name = "reason", .type = FIELD_NAME}, {0}};
    g_autoptr(Json) known = fields_check_all(call->body, fields, error)
                                ? store_get_result(call->store, call->id, error)
                                : NULL;
    return known &&
                   store_exclude_result(call->store, call->id, json_text(call->body, "reason"),
                                        error) &&
                   detection_reconsider(call->store, call->id, error)
               ? store_get_result(call->store, call->id, error)
               : NULL;
}

Json *post_annotation(Call *call, GError **error)
{
    static const Field fields[] = {
        {.name = "text", .type = FIELD_NAME, .is_required = true},
        {.name = "time", .type = FIELD_NAME},
        {.name = "project", .type = FIELD_NAME},
        {.name = "benchmark", .type = FIELD_NAME},
        {0},
    };
    const Json *body = call->body;
    int64_t time = g_get_real_time();
    call->response.status = MHD_HTTP_CREATED;
    return fields_check_all(body, fields, error) &&
                   (!json_get(body, "time") || date_parse(json_text(body, "time"), &time, error))
               ? store_annotate(call->store, json_text_or(body, "project", "default"),
                                json_text(body, "benchmark"), time, json_text(body, "text"), error)
               : NULL;
}

Json *remove_annotation(Call *call, GError **error)
{
    return store_remove_annotation(call->store, call->id, error);
}

Json *list_annotations(Call *call, GError **error)
{
    Page page;
    return call_page(call, &page, error)
               ? store_list_annotations(call->store, call_query(call, "project"),
                                        call_query(call, "benchmark"), page, error)
               : NULL;
}

Json *post_rename(Call *call, GError **error)
{
    static const Field fields[] = {
        {.name = "from", .type = FIELD_NAME, .is_required = true},
        {.name = "to", .type = FIELD_NAME, .is_required = true},
        {.name = "project", .type = FIELD_NAME},
        {0},
    };
    const char *project = json_text_or(call->body, "project", "default");
    const char *from = json_text(call->body, "from");
    const char *to = json_text(call->body, "to");
    int64_t count = 0;
    if (!fields_check_all(call->body, fields, error) ||
        (strcmp(from, to) == 0 && !fail(error, ERROR_INPUT, "the two names are the same")) ||
        !store_rename_benchmark(call->store, project, from, to, &count, error)) {
        return NULL;
    }
    if (count == 0) {
        return fail_null(error, ERROR_NOT_FOUND, "the project %s has no benchmark %s", project,
                         from);
    }
    Json *answer = json_object_new_object();
    json_set_int(answer, "series", count);
    return answer;
}

Json *post_detect(Call *call, GError **error)
{
    static const Field fields[] = {
        {.name = "csv", .type = FIELD_ANY, .is_required = true},
        {.name = "columns", .type = FIELD_TEXT},
        {.name = "variants", .type = FIELD_TEXT},
        {.name = "params", .type = FIELD_TEXT},
        {.name = "ignore", .type = FIELD_TEXT},
        {.name = "decimal", .type = FIELD_TEXT},
        {.name = "dates", .type = FIELD_TEXT},
        {.name = "spelling", .type = FIELD_TEXT},
        {.name = "better", .type = FIELD_TEXT},
        {0},
    };
    const char *text = json_text_or(call->body, "csv", "");
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, strlen(text));
    g_auto(TableOptions) table = {0};
    if (!fields_check_all(call->body, fields, error) ||
        !table_options_read(&table, call->body, error)) {
        return NULL;
    }
    return history_find_changes(&(ImportSource){.bytes = bytes, .table = &table}, error);
}
