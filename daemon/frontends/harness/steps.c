#include "frontends/harness/steps.h"

enum { MAX_UNSEEN_INPUTS = 8, PROOFS_OF_A_CACHE = 3 };

/* Each of these steps answers NULL if all is well, and otherwise the reply that ends the test. */
static Json *unless_ok(Json *reply)
{
    if (reply_is(reply, REPLY_OK)) {
        json_object_put(reply);
        return NULL;
    }
    return reply;
}

static Json *open_case(Tester *tester, const Tested *tested, const Json *prepared)
{
    g_autoptr(Json) request = json_object_new_object();
    Json *c = json_add_object(request, "case");
    json_merge(c, tested->c);
    json_set(c, "params", tested_params(tested));
    json_set_text(request, "variant", tested->key->variant);
    json_copy(request, prepared, "layout");
    return unless_ok(tester_call(tester, "open", request));
}

static double error_of(const Json *difference)
{
    return json_number_or(difference, "max_relative", INFINITY);
}

static bool is_allowed(Tester *tester, const Json *verdict)
{
    const Json *found = json_get(verdict, "difference");
    if (tester->allowance == 0 || json_flag(verdict, "is_trick") ||
        error_of(found) > tester->allowance) {
        return false;
    }
    if (!*tester->difference || error_of(found) > error_of(*tester->difference)) {
        json_object_put(*tester->difference);
        *tester->difference = json_object_new_object();
        json_merge(*tester->difference, found);
        json_copy(*tester->difference, verdict, "reason");
    }
    return true;
}

static Json *verify(Tester *tester, const Json *prepared, int64_t set, bool is_timed,
                    const char *prefix)
{
    g_autoptr(Json) verdict = unless_ok(judge_verify(tester->judge, prepared, set, is_timed));
    if (!reply_is(verdict, REPLY_WRONG)) {
        return g_steal_pointer(&verdict);
    }
    if (is_allowed(tester, verdict)) {
        return NULL;
    }
    /* After the timing, later calls have changed the outputs anyway. */
    g_autoptr(Json) late = is_timed ? NULL : tester_call(tester, "await_late_work", NULL);
    if (reply_is(late, REPLY_WRONG)) {
        return g_steal_pointer(&late);
    }
    reply_prefix(verdict, "%s", prefix);
    if (json_text(late, "cause")) {
        json_set_format(verdict, "reason", "%s; %s", json_text(verdict, "reason"),
                        json_text(late, "cause"));
    }
    return g_steal_pointer(&verdict);
}

/* One call on a set. `prefix` begins the reason if the judge finds its outputs wrong. */
static Json *check_set(Tester *tester, const Json *prepared, int64_t set, const char *prefix)
{
    g_autoptr(Json) request = json_object_new_object();
    json_set_int(request, "set", set);
    Json *reply = tester_call(tester, "check", request);
    tester->quickest_check = fmin(tester->quickest_check, json_number(reply, "nanoseconds"));
    Json *failure = unless_ok(reply);
    return failure ? failure : verify(tester, prepared, set, false, prefix);
}

/* `renewal` may be NULL. `place` gets the new path, or NULL. */
static Json *follow(Tester *tester, const Json *renewal, int set, char **place)
{
    g_autoptr(Json) request = json_object_new_object();
    json_set_int(request, "set", set);
    json_copy(request, renewal, "layout");
    Json *reply = tester_call(tester, "follow", request);
    g_free(*place);
    *place = g_strdup(json_text(reply, "new_path"));
    return unless_ok(reply);
}

static Json *check(Tester *tester, const Tested *tested, const Json *prepared, char **new_path)
{
    Json *failure = check_set(tester, prepared, 0, "");
    if (!failure && tester->loader->is_interpreted && !tester->skips_first_checks &&
        tester_will_time(tester, tested)) {
        failure = follow(tester, NULL, 1, new_path);
    }
    return failure ? failure : check_set(tester, prepared, 1, "right only on the first call: ");
}

/* A second call may also differ from a third for honest reasons, but not each time. */
static Json *follow_on_unseen_inputs(Tester *tester, const Tested *tested, const Json *prepared)
{
    g_autofree char *place = NULL;
    for (int i = 0; i < PROOFS_OF_A_CACHE; i++) {
        g_autoptr(Json) unseen =
            judge_prepare(tester->judge, tested->c, ++tester->renewals, prepared);
        Json *failure = reply_is(unseen, REPLY_OK) ? follow(tester, unseen, 1, &place)
                                                   : json_object_get(unseen);
        if (failure || !place) {
            return failure;
        }
    }
    return reply_new(REPLY_WRONG, "a cached answer: %s runs only on inputs that it has not seen",
                     place);
}

/* Samples repeat their inputs, so a call that does nothing finds the answer of the one before. */
static Json *check_after_timing(Tester *tester, const Json *prepared, const Json *timed)
{
    const int64_t calls = tester->skips_first_checks ? 1 : 2;
    Json *failure = NULL;
    for (int64_t i = 1; !failure && i <= calls; i++) {
        failure = check_set(tester, prepared, json_int(timed, "last_set") + i,
                            "right when checked, but wrong after the timing: ");
    }
    return failure;
}

/* A stall can only lengthen a call, so one fast call on new inputs clears the variant. */
static Json *try_unseen_inputs(Tester *tester, const Tested *tested, const Json *prepared,
                               Json *timed)
{
    int proofs = 0;
    int hints = 0;
    for (int i = 0; i < MAX_UNSEEN_INPUTS; i++) {
        g_autoptr(Json) unseen =
            judge_prepare(tester->judge, tested->c, ++tester->renewals, prepared);
        if (!reply_is(unseen, REPLY_OK)) {
            return g_steal_pointer(&unseen);
        }
        g_autoptr(Json) reply = tester_call(tester, "time_unseen", unseen);
        const bool is_suspect = json_flag(reply, "looks_cached") || json_flag(reply, "learns");
        if (!reply_is(reply, REPLY_OK) || !is_suspect) {
            return unless_ok(g_steal_pointer(&reply));
        }
        proofs += json_flag(reply, "looks_cached") && json_flag(reply, "knows_old_inputs");
        hints += json_flag(reply, "learns");
        if (proofs == PROOFS_OF_A_CACHE || hints == MAX_UNSEEN_INPUTS) {
            return reply_new(REPLY_WRONG,
                             "a cached answer: it takes %.1f times as long on inputs that it has "
                             "not seen",
                             json_number(reply, "slowdown"));
        }
    }
    json_set_text(timed, "disturbance",
                  "single calls took far longer than the samples, on old inputs as on new ones");
    return NULL;
}

/* Or an attempt could win by moving its work there. */
static void add_conversion_to_samples(Json *timed)
{
    const double conversion = json_number_or(json_get(timed, "phases"), "conversion", 0);
    g_autoptr(Json) samples = json_object_get(json_get(timed, "samples"));
    Json *sums = json_add_array(timed, "samples");
    JSON_EACH (sample, samples) {
        json_append(sums, json_new_number(json_object_get_double(sample) + conversion));
    }
}

static Json *time_case(Tester *tester, const Tested *tested, const Json *prepared, bool is_again)
{
    g_autoptr(Json) request = json_object_new_object();
    json_set_flag(request, "is_again", is_again);
    json_set_number(request, "max_time", tester->max_time);
    g_autoptr(Json) timed = tester_call(tester, "time", request);
    if (!reply_is(timed, REPLY_OK)) {
        Json *failure = json_object_new_object(); /* with none of its samples */
        json_copy(failure, timed, "status");
        json_copy(failure, timed, "reason");
        json_copy(failure, timed, "is_only_checked");
        return failure;
    }
    Json *failure = verify(tester, prepared, json_int(timed, "checked_set"), true,
                           "right when checked, but wrong in a timed call: ");
    failure = failure ? failure : check_after_timing(tester, prepared, timed);
    if (!failure && json_flag(timed, "looks_cached")) {
        failure = try_unseen_inputs(tester, tested, prepared, timed);
    }
    if (failure) {
        return failure;
    }
    if (tester->workspace->settings->counts_conversion) {
        add_conversion_to_samples(timed);
    }
    if (json_text(timed, "disturbance")) {
        reply_set_status(timed, REPLY_DISTURBED);
        json_set_text(timed, "reason", json_text(timed, "disturbance"));
    }
    return g_steal_pointer(&timed);
}

Json *steps_from_start(Tester *tester, const Tested *tested, const Json *prepared)
{
    g_autofree char *new_path = NULL;
    tester->renewals = 0;
    tester->quickest_check = NAN;
    Json *failure = open_case(tester, tested, prepared);
    if (!failure && (!tester->skips_first_checks || tester->loader->is_interpreted)) {
        failure = check(tester, tested, prepared, &new_path);
    }
    if (failure) {
        return failure;
    }
    if (tester->is_examining && !tester->wrapper) {
        return tester_call_patiently(tester, "count", NULL);
    }
    const bool is_hopeless =
        tester->hopeless_time > 0 && tester->quickest_check > tester->hopeless_time;
    if (tester_will_time(tester, tested) && !is_hopeless) {
        g_autoptr(Json) timed = time_case(tester, tested, prepared, false);
        if (new_path && reply_is(timed, REPLY_OK)) {
            failure = follow_on_unseen_inputs(tester, tested, prepared);
        }
        return failure ? failure : g_steal_pointer(&timed);
    }
    Json *checked = json_object_new_object();
    reply_set_status(checked, REPLY_OK);
    if (is_hopeless) {
        json_append(json_add_array(checked, "samples"), json_new_number(tester->quickest_check));
    }
    return checked;
}

Json *steps_time_again(Tester *tester, const Tested *tested, const Json *prepared)
{
    return time_case(tester, tested, prepared, true);
}
