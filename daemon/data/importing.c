#include "data/importing.h"

#include "base/times.h"
#include "model/run_document.h"
#include "store/history.h"
#include "store/respelling.h"
#include "store/staging.h"

enum { MAX_LISTED = 20000, EXPORT_VERSION = 1 };

typedef struct {
    Store *store;
    const ImportRequest *request;
    Staging *staging;
    bool is_export;
    bool is_restoring;
    bool has_one_spelling; /* as every export has but the oldest */
    bool has_future;
    int64_t examined; /* the export's last result that the detector had seen */
    int64_t rows_left_out;
    Json *results;
} Session;

static void list_results(const Session *session, const Run *run)
{
    EACH (const Result, result, run->results) {
        if (result->status != STATUS_OK || json_length(session->results) == MAX_LISTED) {
            continue;
        }
        Json *item = json_append_object(session->results);
        series_key_to_json(result->key, item);
        json_set_text(item, "status", status_name(result->status));
        json_set_number(item, "value", result->estimate.median);
        json_set_number(item, "low", result->estimate.low);
        json_set_number(item, "high", result->estimate.high);
        json_set_flag(item, "higher_is_better", result->better == BETTER_HIGHER);
        json_set_text(item, "statistic", json_text_or(result->detail, "statistic", "median"));
        json_copy(item, result->detail, "selector");
        json_set_text(item, "commit", run->commit);
        json_set(item, "time", time_to_json(run->time));
        json_set_text(item, "purpose", run->is_tracked ? "track" : "trial");
    }
}

/* The oldest exports state a direction that nobody chose, and may hold "0 sec". */
static void update_results(Json *document, bool keeps_direction)
{
    JSON_EACH (result, json_get(document, "results")) {
        if (!keeps_direction && !json_flag(result, "higher_is_better")) {
            json_object_object_del(result, "higher_is_better");
        }
        if (unit_parse(json_text_or(result, "unit", "")).quantity != QUANTITY_TIME) {
            continue;
        }
        if (json_number(result, "value") <= 0) {
            json_set_text(result, "status", status_name(STATUS_SKIPPED));
            json_set_text(result, "reason", ZERO_TIME_REASON);
        }
        JSON_EACH (sample, json_get(result, "samples")) {
            if (json_object_get_double(sample) <= 0) {
                json_object_object_del(result, "samples");
                break;
            }
        }
    }
}

static bool take_run(Session *session, Json *document, GError **error)
{
    if (session->is_export && !session->has_one_spelling) {
        /* store_respell turns restored series round, together with their regressions. */
        update_results(document, session->is_restoring);
    }
    /* An export in CSV has these two columns. */
    const bool was_stored =
        session->is_export || (json_get(document, "run") && json_get(document, "order_time"));
    g_autoptr(Run) run = (was_stored ? run_from_own_document : run_from_document)(document, error);
    if (!run) {
        return false;
    }
    session->has_future |= time_is_future(run->time, g_get_real_time());
    RunArrival arrival = RUN_NEW;
    if (session->is_export) {
        arrival = json_flag(document, IMPORT_CONTINUES) ? RUN_CONTINUED : RUN_EXPORTED;
    } else {
        list_results(session, run);
    }
    return staging_add_run(session->staging, g_steal_pointer(&run), arrival, error);
}

static bool take_first_line(Session *session, const Json *line, GError **error)
{
    if (json_int(line, "warptrend_export") != EXPORT_VERSION) {
        return fail(error, ERROR_INPUT, "this export is from a newer warptrend");
    }
    if (session->is_restoring) {
        return fail(error, ERROR_INPUT, "another export starts here; import each by itself");
    }
    const bool is_first = !session->is_export;
    session->is_export = true;
    session->has_one_spelling = json_flag(line, "one_spelling");
    return !is_first || !session->request->may_restore || !json_flag(line, "whole") ||
           staging_try_restoring(session->staging, json_get(line, "last_ids"),
                                 &session->is_restoring, error);
}

static bool take(Json *document, void *context, GError **error)
{
    Session *session = context;
    if (json_get(document, "warptrend_export")) {
        return take_first_line(session, document, error);
    }
    if (session->is_export && json_text(document, "table")) {
        session->rows_left_out += !session->is_restoring;
        return !session->is_restoring ||
               staging_add_row(session->staging, json_text(document, "table"),
                               json_get(document, "row"), error);
    }
    if (session->is_export && json_get(document, "end")) {
        session->examined = json_int(document, "examined");
        return true;
    }
    return take_run(session, document, error);
}

static bool finish(void *context, GError **error)
{
    const Session *session = context;
    Store *store = session->store;
    return (!session->is_restoring || store_reset_seen(store, session->examined, error)) &&
           (!session->is_restoring || session->has_one_spelling || store_respell(store, error)) &&
           (!session->has_future || store_redate_future(store, error));
}

Json *importing_run(Store *store, const ImportSource *source, const ImportRequest *request,
                    GError **error)
{
    g_autoptr(Staging) staging = staging_begin(store, request->is_dry_run, error);
    if (!staging) {
        return NULL;
    }
    g_autoptr(Json) results = json_object_new_array();
    Session session = {.store = store, .request = request, .staging = staging, .results = results};
    const ImportOptions options = {.given = request->given, .take = take, .context = &session};
    g_autoptr(GError) failure = NULL;
    g_autoptr(Json) summary = import_read(source, &options, &failure);
    if (summary && import_check_timings(summary, &failure)) {
        staging_publish(staging, finish, &session, &failure);
    }
    if (failure) {
        const ErrorCode code = error_code(failure);
        return fail_null(error, code == ERROR_NOT_FOUND ? ERROR_INPUT : code, "%s",
                         failure->message);
    }
    json_set_int(summary, "runs", staging_count_new(staging));
    json_set_int(summary, "repeated", staging_count_repeated(staging));
    json_set_int(summary, "rows_left_out", session.rows_left_out);
    json_set(summary, "results", g_steal_pointer(&results));
    return g_steal_pointer(&summary);
}
