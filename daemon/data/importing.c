#include "data/importing.h"

#include "base/times.h"
#include "model/run_document.h"
#include "store/dump.h"
#include "store/history.h"
#include "store/respelling.h"
#include "store/runs.h"

enum { MAX_LISTED = 20000, EXPORT_VERSION = 1 };

typedef struct {
    Store *store;
    const ImportRequest *request;
    bool has_begun; /* not before the first run, so that reading a large file keeps no writer
                       waiting */
    bool is_export;
    bool is_restoring;
    bool has_one_spelling; /* as every export has but the oldest */
    bool has_future;
    int64_t runs;
    int64_t repeated;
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
    bool is_known = false;
    if (!run || (session->is_export && !session->is_restoring && !run->id &&
                 !store_has_run_like(session->store, run, &is_known, error))) {
        return false;
    }
    session->has_future |= time_is_future(run->time, g_get_real_time());
    const int64_t job = session->is_restoring ? json_int(document, "job") : 0;
    Receipt receipt = {0};
    if (!is_known && !store_insert_run(session->store, run, job, &receipt, error)) {
        return false;
    }
    session->runs += receipt.is_new;
    session->repeated += !receipt.is_new;
    if (!session->is_export) {
        list_results(session, run);
    }
    return true;
}

static bool take(Json *document, void *context, GError **error)
{
    Session *session = context;
    Store *store = session->store;
    if (!session->has_begun && !(session->has_begun = store_begin(store, error))) {
        return false;
    }
    if (json_get(document, "warptrend_export")) {
        session->is_export = true;
        session->has_one_spelling = json_flag(document, "one_spelling");
        if (json_int(document, "warptrend_export") != EXPORT_VERSION) {
            return fail(error, ERROR_INPUT, "this export is from a newer warptrend");
        }
        const bool is_read = store_is_empty(store, &session->is_restoring, error);
        session->is_restoring &= session->request->may_restore && json_flag(document, "whole");
        return is_read;
    }
    if (session->is_export && json_text(document, "table")) {
        session->rows_left_out += !session->is_restoring;
        return !session->is_restoring || store_restore_row(store, json_text(document, "table"),
                                                           json_get(document, "row"), error);
    }
    if (session->is_export && json_get(document, "end")) {
        return !session->is_restoring ||
               (store_mark_seen(store, json_int(document, "examined"), error) &&
                (session->has_one_spelling ? store_refresh_status(store, 0, error)
                                           : store_respell(store, error)));
    }
    return take_run(session, document, error);
}

Json *importing_run(Store *store, const ImportSource *source, const ImportRequest *request,
                    GError **error)
{
    g_autoptr(Json) results = json_object_new_array();
    Session session = {.store = store, .request = request, .results = results};
    const ImportOptions options = {.given = request->given, .take = take, .context = &session};
    g_autoptr(GError) failure = NULL;
    g_autoptr(Json) summary = import_read(source, &options, &failure);
    const bool is_good = summary && import_check_timings(summary, &failure) &&
                         (!session.has_future || store_redate_future(store, &failure));
    if (session.has_begun) {
        store_end(store, is_good && !request->is_dry_run, is_good ? &failure : NULL);
    }
    if (failure) {
        const ErrorCode code = error_code(failure);
        return fail_null(error, code == ERROR_NOT_FOUND ? ERROR_INPUT : code, "%s",
                         failure->message);
    }
    json_set_int(summary, "runs", session.runs);
    json_set_int(summary, "repeated", session.repeated);
    json_set_int(summary, "rows_left_out", session.rows_left_out);
    json_set(summary, "results", g_steal_pointer(&results));
    return g_steal_pointer(&summary);
}
