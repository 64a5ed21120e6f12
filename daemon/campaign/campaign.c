#include "campaign/campaign.h"

#include "campaign/attempt_outcome.h"
#include "jobs/measuring.h"
#include "jobs/side_spec.h"
#include "jobs/tree.h"
#include "store/campaigns.h"

static bool counts(const Json *attempt)
{
    return !json_flag(attempt, "superseded") && outcome_of(attempt) != OUTCOME_RUNNING &&
           outcome_of(attempt) != OUTCOME_INTERRUPTED;
}

Json *campaign_attempt(const Json *campaign, int64_t number)
{
    JSON_EACH (attempt, json_get(campaign, "attempts")) {
        if (counts(attempt) && json_int(attempt, "number") == number) {
            return attempt;
        }
    }
    return NULL;
}

Json *campaign_find_attempt(const Json *campaign, const char *name, GError **error)
{
    int64_t number = 0;
    if (strcmp(name, "best") == 0) {
        number = json_int(json_get(campaign, "best"), "number");
    } else if (strcmp(name, "baseline") != 0 &&
               !g_ascii_string_to_signed(name, 10, 0, G_MAXINT, &number, NULL)) {
        return fail_null(error, ERROR_INPUT, "an attempt is best, baseline or a number, not \"%s\"",
                         name);
    }
    Json *attempt = campaign_attempt(campaign, number);
    return attempt ? attempt
                   : fail_null(error, ERROR_NOT_FOUND, "%s has no attempt %" PRId64,
                               json_text(campaign, "name"), number);
}

bool campaign_may_review(const Json *attempt, GError **error)
{
    if (json_int(attempt, "number") == 0) {
        return fail(error, ERROR_CONFLICT, "the baseline is not up for review: it never changes");
    }
    return json_get(attempt, "checkpoint") ||
           fail(error, ERROR_CONFLICT, "attempt %" PRId64 " was not kept; add a note instead",
                json_int(attempt, "number"));
}

bool campaign_may_approve(const Json *campaign, const Json *attempt, GError **error)
{
    const int64_t number = json_int(attempt, "number");
    const int64_t best = json_int(json_get(campaign, "best"), "number");
    if (!json_get(attempt, "trade_off") || json_flag(attempt, "approved")) {
        return fail(error, ERROR_CONFLICT,
                    "attempt %" PRId64 " is not a trade-off that waits for approval", number);
    }
    JSON_EACH (other, json_get(campaign, "attempts")) {
        if (outcome_of(other) == OUTCOME_RUNNING) {
            return fail(error, ERROR_CONFLICT, "an attempt is being measured; wait for it");
        }
    }
    return json_int(attempt, "parent") == best ||
           fail(error, ERROR_CONFLICT,
                "attempt %" PRId64 " was compared with %" PRId64 ", and the best is now %" PRId64
                ": propose it again",
                number, json_int(attempt, "parent"), best);
}

static void apply_events(Json *campaign)
{
    JSON_EACH (attempt, json_get(campaign, "attempts")) {
        json_set(attempt, "review", NULL);
        json_set_flag(attempt, "approved", false);
        json_set_flag(attempt, "kept", false);
    }
    JSON_EACH (event, json_get(campaign, "events")) {
        Json *attempt = campaign_attempt(campaign, json_int(event, "attempt"));
        if (attempt && json_text_is(event, "kind", "review")) {
            json_set_text(attempt, "review", json_text(event, "verdict"));
        } else if (attempt && json_text_is(event, "kind", "approval")) {
            json_set_flag(attempt, "approved", true);
        }
    }
}

/* What was built on a failed checkpoint holds its change, and so needs a pass of its own. */
static bool is_kept(const Json *campaign, const Json *attempt)
{
    const Json *parent = campaign_attempt(campaign, json_int(attempt, "parent"));
    return json_int(attempt, "number") == 0 ||
           (attempt_was_accepted(attempt) && !json_text_is(attempt, "review", "fail") &&
            (json_flag(parent, "kept") || json_text_is(attempt, "review", "pass")));
}

static void set_state(Json *campaign, int64_t used, int64_t streak)
{
    const int64_t left = MAX(json_int(campaign, "max_attempts") - used, 0);
    g_autofree char *reason = NULL;
    if (left == 0) {
        reason = g_strdup_printf("all %" PRId64 " attempts are used", used);
    } else if (streak >= json_int(campaign, "patience")) {
        reason = g_strdup_printf("%" PRId64 " attempts in a row did not improve", streak);
    }
    json_set_text(campaign, "state", reason ? "stopped" : "open");
    json_set_text(campaign, "stop_reason", reason);
    json_set_int(campaign, "attempts_used", used);
    json_set_int(campaign, "attempts_left", left);
    json_set_int(campaign, "streak", streak);
}

static void add_dead_end(Json *dead_ends, const Json *attempt)
{
    Json *item = json_append_object(dead_ends);
    json_set(item, "attempt", json_object_get(json_get(attempt, "number")));
    json_set_text(item, "text", json_text(attempt, "message"));
    json_set_text(item, "outcome",
                  attempt_was_accepted(attempt) ? "failed-review" : json_text(attempt, "outcome"));
    json_copy(item, attempt, "tags");
    json_copy(item, attempt, "reason");
}

/* A number names only the try that counts, so no other can be reviewed or approved. */
static void add_standings(Json *campaign)
{
    JSON_EACH (attempt, json_get(campaign, "attempts")) {
        json_set_text(attempt, "standing", attempt_standing(attempt));
        json_set_flag(attempt, "can_review", counts(attempt) && campaign_may_review(attempt, NULL));
        json_set_flag(attempt, "can_approve",
                      counts(attempt) && campaign_may_approve(campaign, attempt, NULL));
    }
}

static void derive(Json *campaign)
{
    apply_events(campaign);
    Json *dead_ends = json_add_array(campaign, "dead_ends");
    int64_t used = 0;
    int64_t streak = 0;
    JSON_EACH (attempt, json_get(campaign, "attempts")) {
        if (!counts(attempt)) {
            continue;
        }
        used = json_int(attempt, "number");
        json_set_flag(attempt, "kept", is_kept(campaign, attempt));
        if (json_flag(attempt, "kept")) {
            json_set(campaign, "best", json_object_get(attempt));
        } else {
            add_dead_end(dead_ends, attempt);
        }
        streak = attempt_was_accepted(attempt) || used <= json_int(campaign, "streak_starts_after")
                     ? 0
                     : streak + 1;
    }
    JSON_EACH (event, json_get(campaign, "events")) {
        if (json_text_is(event, "kind", "dead-end")) {
            Json *item = json_append_object(dead_ends);
            json_copy(item, event, "attempt");
            json_copy(item, event, "text");
        }
    }
    json_object_object_del(campaign, "streak_starts_after");
    set_state(campaign, used, streak);
    add_standings(campaign);
}

void campaign_set_speedup(Json *to, const Json *compared)
{
    json_set_number(to, "speedup", 1 / json_number(compared, "ratio"));
    json_set_number(to, "speedup_low", 1 / json_number(compared, "high"));
    json_set_number(to, "speedup_high", 1 / json_number(compared, "low"));
}

/* The geometric mean; NaN if the cases' units differ. */
static double mean_value(const Json *cases, const char *side)
{
    double logs = 0;
    JSON_EACH (item, cases) {
        const bool is_alike = json_text_is(item, "unit", json_text(json_at(cases, 0), "unit"));
        logs += is_alike ? log(json_number(item, side)) : NAN;
    }
    return exp(logs / (double)json_length(cases));
}

/* The product of the attempts' gains stands in only until the best has met the baseline itself. */
static bool add_gain(Store *store, Json *campaign, GError **error)
{
    const Json *best = json_get(campaign, "best");
    g_autoptr(Json) final = store_get_final_figures(store, json_int(best, "id"), error);
    const Json *mean = json_get(final, "geometric_mean");
    campaign_set_speedup(campaign, mean);
    json_set_flag(campaign, "speedup_is_direct", mean != NULL);
    if (mean) {
        json_set_number(campaign, "baseline_value", mean_value(json_get(final, "cases"), "a"));
        json_set_number(campaign, "best_value", mean_value(json_get(final, "cases"), "b"));
    } else {
        json_set_number(campaign, "speedup", 1 / json_number(best, "relative"));
        json_set_number(campaign, "baseline_value",
                        json_number(campaign_attempt(campaign, 0), "value"));
        json_set_number(campaign, "best_value", json_number(best, "value"));
    }
    return final != NULL;
}

static bool complete(Store *store, Json *campaign, GError **error)
{
    Json *attempts = store_list_attempts(store, json_int(campaign, "id"), error);
    Json *events = attempts ? store_list_events(store, json_int(campaign, "id"), error) : NULL;
    json_set(campaign, "attempts", attempts);
    json_set(campaign, "events", events);
    if (!events) {
        return false;
    }
    derive(campaign);
    return add_gain(store, campaign, error);
}

Json *campaign_load(Store *store, const char *name, GError **error)
{
    g_autoptr(Json) campaign = store_find_campaign(store, name, error);
    return campaign && complete(store, campaign, error) ? g_steal_pointer(&campaign) : NULL;
}

Json *campaign_list(Store *store, Page page, GError **error)
{
    g_autoptr(Json) list = store_list_campaigns(store, page, error);
    JSON_EACH (campaign, json_get(list, "items")) {
        if (!complete(store, campaign, error)) {
            return NULL;
        }
        json_object_object_del(campaign, "attempts");
        json_object_object_del(campaign, "events");
    }
    return g_steal_pointer(&list);
}

Json *campaign_attempt_details(Store *store, const Json *attempt, GError **error)
{
    g_autoptr(Json) details = store_get_attempt_details(store, json_int(attempt, "id"), error);
    if (!details) {
        return NULL;
    }
    Json *whole = json_object_new_object();
    json_merge(whole, attempt);
    json_copy(whole, details, "diff");
    const bool is_baseline = json_int(attempt, "number") == 0;
    json_set(whole, "comparison",
             is_baseline ? NULL : json_object_get(json_get(details, "evidence")));
    json_copy(whole, is_baseline ? json_get(details, "evidence") : NULL, "results");
    return whole;
}

Json *campaign_attempt_source(Store *store, const Json *campaign, const Json *attempt,
                              GError **error)
{
    g_autoptr(Json) details = store_get_attempt_details(store, json_int(attempt, "id"), error);
    const Json *editable = json_get(json_get(campaign, "settings"), "editable");
    return details ? tree_load(store, json_get(details, "tree"), editable, error) : NULL;
}

void campaign_set_device(Json *request, const Json *campaign)
{
    const Json *settings = json_get(campaign, "settings");
    if (json_get(settings, "device_is_named") && !json_flag(settings, "device_is_named") &&
        json_text_is(campaign, "device", "cpu")) {
        job_leave_device_open(request);
    } else {
        json_copy(request, campaign, "device");
    }
}

void campaign_tighten(Settings *settings)
{
    settings->counts_conversion = true;
    settings->refuses_fixed_inputs = true;
    settings->pairs_models = true;
}

MeasureRequest campaign_prepare_comparison(Job *job, const Json *campaign, Precision precision)
{
    json_object_object_foreach (json_get(campaign, "settings"), key, value) {
        if (!json_get(job->request, key)) {
            json_set(job->request, key, json_object_get(value));
        }
    }
    json_copy(job->request, campaign, "project");
    MeasureRequest request = measure_request_for(job, GOAL_COMPARE);
    request.settings.seed = g_random_int(); /* inputs that an attempt cannot have seen */
    campaign_tighten(&request.settings);
    request.comparison.precision = precision;
    request.comparison.stops_at_failure = true;
    request.comparison.matches_compilers = true;
    return request;
}

SideRequest *campaign_read_checkpoint(const Job *job, const Json *attempt, GError **error)
{
    const int64_t number = json_int(attempt, "number");
    g_autofree char *label =
        number ? g_strdup_printf("attempt %" PRId64, number) : g_strdup("the baseline");
    g_autoptr(Json) spec = json_object_new_object();
    json_copy(spec, attempt, "checkpoint");
    json_set_text(spec, "label", label);
    SideRequest *side = side_spec_read(job, spec, error);
    if (side && json_get(attempt, "difference")) {
        side->allowance = INFINITY;
    }
    return side;
}
