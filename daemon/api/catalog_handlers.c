/* Routes that list what there are results of, and remove it. */
#include "api/handlers.h"

#include "data/benchmark_list.h"
#include "data/removing.h"
#include "model/spelling.h"
#include "store/catalog.h"

Json *list_benchmarks(Call *call, GError **error)
{
    const char *status = NULL;
    const char *sort = "name";
    BenchmarkQuery query = {
        .filter = {call_query(call, "project"), call_query(call, "device"), call_query(call, "q")},
        .days = 7,
    };
    if (!call_choice(call, "status", "failing slower", &status, error) ||
        !call_choice(call, "sort", "name change time", &sort, error) ||
        !call_days(call, &query.days, error) || !call_page(call, &query.page, error)) {
        return NULL;
    }
    query.filter.only_failing = g_strcmp0(status, "failing") == 0;
    query.only_slower = g_strcmp0(status, "slower") == 0;
    if (strcmp(sort, "name") != 0) {
        query.order = strcmp(sort, "change") == 0 ? ORDER_BY_CHANGE : ORDER_BY_TIME;
    }
    return benchmark_list(call->store, call->recent, &query, error);
}

Json *list_projects(Call *call, GError **error)
{
    return call_short_list(call, store_list_projects(call->store, error), error);
}

Json *list_measured_devices(Call *call, GError **error)
{
    Json *devices = store_list_measured_devices(call->store, call_query(call, "project"), error);
    return call_short_list(call, devices, error);
}

static const Field confirm_fields[] = {{.name = "confirm", .type = FIELD_FLAG}, {0}};

static Json *remove_doomed(const Call *call, const Doomed *doomed, GError **error)
{
    Json *plan = removing_run(call->queue, doomed, json_flag(call->body, "confirm"), error);
    wake_send(call->queue->data_directory, WAKE_RESULTS);
    return plan;
}

Json *remove_run(Call *call, GError **error)
{
    if (!fields_check_all(call->body, confirm_fields, error)) {
        return NULL;
    }
    return call->id ? remove_doomed(call, &(Doomed){.run = call->id}, error)
                    : fail_null(error, ERROR_NOT_FOUND, "there is no such run");
}

static Json *remove_by_name(const Call *call, const Field *fields, GError **error)
{
    if (!fields_check_all(call->body, fields, error)) {
        return NULL;
    }
    const char *given = json_text(call->body, "benchmark");
    g_autofree char *project = name_trim(g_strdup(json_text_or(call->body, "project", "default")));
    g_autofree char *benchmark = given ? name_trim(g_strdup(given)) : NULL;
    return remove_doomed(call, &(Doomed){.project = project, .benchmark = benchmark}, error);
}

Json *remove_benchmark(Call *call, GError **error)
{
    static const Field fields[] = {
        {.name = "benchmark", .type = FIELD_NAME, .is_required = true},
        {.name = "project", .type = FIELD_NAME},
        {.also = confirm_fields},
    };
    return remove_by_name(call, fields, error);
}

Json *remove_project(Call *call, GError **error)
{
    static const Field fields[] = {
        {.name = "project", .type = FIELD_NAME, .is_required = true},
        {.also = confirm_fields},
    };
    return remove_by_name(call, fields, error);
}
