#include "watch/joining.h"

#include "base/wording.h"
#include "model/setup.h"
#include "store/runs.h"

enum {
    RECENT_NIGHTS = FACTOR_MOST_READINGS, /* among which the reference is chosen */
    LONGEST_REASON = 200,
    MOST_MISSES = 2, /* of a reference, before it is given up */
};

static const Factor no_factor = {NAN, NAN, {NAN, NAN, NAN}};

/* A move, and what one commit has read for it so far. */
typedef struct {
    const Move *move;
    const Footprint *reference;
    Crossing crossing;
    int failures;
    int disturbances;
    const char *failure; /* the last, in words */
    bool is_done;
} Attempt;

static const Footprint *old_night(const Move *move, guint index)
{
    return move->old->pdata[index];
}

static const SeriesKey *key_of(const Attempt *attempt)
{
    return attempt->move->subject->baseline->key;
}

static bool put_join(const Night *night, Attempt *attempt, Join join, GError **error)
{
    const Move *move = attempt->move;
    const Estimate factor = join.measured.factor;
    join.id = move->withdrawn;
    join.old = (JoinEnd){old_night(move, 0)->series, old_night(move, 0)->setup};
    join.new = (JoinEnd){move->first->series, move->setup};
    join.time = move->first->time;
    attempt->is_done = true;
    g_autofree char *name = series_key_name(key_of(attempt));
    if (join.reason) {
        night_say(night, "%s is not joined to its history: %s", name, join.reason);
    } else {
        night_say(night, "%s at %.7s reads %.4g times its old value (%.4g to %.4g)", name,
                  join.commit, factor.median, factor.low, factor.high);
    }
    return store_put_join(night->store, &join, error);
}

static bool put_break(const Night *night, Attempt *attempt, const char *reason, GError **error)
{
    const Join join = {
        .commit = attempt->reference->commit, .measured = no_factor, .reason = (char *)reason};
    return put_join(night, attempt, join, error);
}

/* ---- The old build against the new ---- */

/* Whether the kept build ran as it was made on the old set-up. It may be older than that, or have
 * been made again because it no longer loads. */
static bool ran_old_build(const Night *night, const Move *move, const Outcome *outcome, bool *did,
                          GError **error)
{
    const int64_t id = json_int(json_get(outcome->report, "a"), "run");
    g_autoptr(Json) run = id ? store_get_run(night->store, id, error) : NULL;
    g_autoptr(Json) setup = setup_new(json_text(run, "device"), json_get(run, "environment"));
    *did = run && setups_agree(setup, old_night(move, 0)->setup) &&
           setup_has_moved(setup, move->setup);
    return run || !id;
}

static bool join_pair(const Night *night, Attempt *attempt, const Outcome *outcome, GError **error)
{
    const Estimate cost = outcome->ratio;
    bool is_valid = false;
    if (!isfinite(cost.low) || !isfinite(cost.high) || outcome->verdict == VERDICT_FAILED) {
        return true;
    }
    if (!ran_old_build(night, attempt->move, outcome, &is_valid, error)) {
        return false;
    }
    const Estimate inverse = {1 / cost.median, 1 / cost.high, 1 / cost.low};
    const Join join = {
        .commit = (char *)attempt->move->kept.commit,
        .is_paired = true,
        .measured = {outcome->before, outcome->after,
                     attempt->move->subject->baseline->higher_is_better ? inverse : cost},
    };
    return !is_valid || put_join(night, attempt, join, error);
}

static bool compare_builds(const Night *night, const GPtrArray *group, GError **error)
{
    const Build kept = ((const Attempt *)group->pdata[0])->move->kept;
    g_autoptr(GPtrArray) leads = leads_new();
    EACH (const Attempt, attempt, group) {
        leads_add(leads, attempt->move->subject, NULL);
    }
    const Question question = {.old = kept,
                               .new = {kept.commit, 0},
                               .threshold = night->threshold,
                               .runs_identical = true};
    g_autoptr(GPtrArray) answers = night_ask(night, question, leads, error);
    EACH (const Lead, answer, answers) {
        if (!join_pair(night, group->pdata[answer_index], &answer->outcome, error)) {
            return false;
        }
    }
    return answers != NULL;
}

/* ---- New readings against the old ---- */

static bool wants_reading(const Attempt *attempt)
{
    return attempt->crossing.new_count < FACTOR_MOST_READINGS && attempt->failures < MOST_MISSES &&
           attempt->disturbances < MOST_MISSES;
}

static const char *describe_failure(const Night *night, Status status, const char *reason)
{
    g_autofree char *line = reason ? first_line(reason, LONGEST_REASON) : NULL;
    g_autofree char *text = g_strjoin(": ", status_name(status), line, NULL);
    return g_string_chunk_insert_const(night->texts, text);
}

/* `result` is NULL if there was none, and `failure` if the build as a whole worked. */
static void add_reading(const Night *night, Attempt *attempt, const Result *result,
                        const Failure *failure)
{
    Crossing *crossing = &attempt->crossing;
    const Status status = reading_status(result, failure);
    if (result && status == STATUS_OK) {
        crossing->new[crossing->new_count++] = result->estimate.median;
        crossing->step = fmax(crossing->step, result->step);
    } else if (status == STATUS_DISTURBED) {
        attempt->disturbances++;
    } else {
        attempt->failures++;
        const char *why_missing = failure ? failure->reason : "that commit has no such case";
        attempt->failure = describe_failure(night, status, result ? result->reason : why_missing);
    }
}

/* Until each has enough of them or has missed too often, or the budget is spent. */
static bool take_readings(const Night *night, const char *commit, const GPtrArray *group,
                          GError **error)
{
    while (night_has_time(night)) {
        g_autoptr(GPtrArray) keys = g_ptr_array_new();
        EACH (const Attempt, attempt, group) {
            if (wants_reading(attempt)) {
                g_ptr_array_add(keys, (void *)key_of(attempt));
            }
        }
        if (keys->len == 0) {
            break;
        }
        g_autofree Failure *failure = NULL;
        g_autoptr(GPtrArray) results = night->lab->measure(
            night->lab, night->key.entry, (Build){commit, 0}, keys, &failure, error);
        if (!results) {
            return false;
        }
        g_autoptr(GHashTable) cases = g_hash_table_new(case_hash, is_same_case);
        EACH (Result, result, results) {
            g_hash_table_insert(cases, result->key, result);
        }
        EACH (Attempt, attempt, group) {
            if (wants_reading(attempt)) {
                add_reading(night, attempt, g_hash_table_lookup(cases, key_of(attempt)), failure);
            }
        }
    }
    return true;
}

static bool join_readings(const Night *night, Attempt *attempt, GError **error)
{
    const Move *move = attempt->move;
    Crossing crossing = attempt->crossing;
    for (guint i = 0; i < MIN(move->old->len, RECENT_NIGHTS); i++) {
        if (strcmp(old_night(move, i)->commit, attempt->reference->commit) == 0) {
            crossing.old[crossing.old_count++] = old_night(move, i)->value;
        }
    }
    const Join join = {.commit = attempt->reference->commit,
                       .result = attempt->reference->result,
                       .measured = factor_estimate(crossing)};
    return isfinite(join.measured.factor.high)
               ? put_join(night, attempt, join, error)
               : put_break(night, attempt, "its values are not all above zero", error);
}

/* A baseline that came along from the old device, and does not run here, would leave its series
 * undecided for ever. */
static bool start_afresh(const Night *night, const Attempt *attempt, GError **error)
{
    const Move *move = attempt->move;
    Baseline *baseline = move->subject->baseline;
    if (old_night(move, 0)->series == baseline->series || !move->subject->is_undecided ||
        baseline->since != move->first->result) {
        return true;
    }
    g_free(baseline->commit);
    baseline->commit = g_strdup(move->first->commit);
    return night_put_baseline(night, baseline, error);
}

/* The last night is the second choice, since it may have been made to build on the new set-up. */
static bool give_up_reference(const Night *night, Attempt *attempt, GError **error)
{
    const Footprint *last = old_night(attempt->move, 0);
    if (strcmp(attempt->reference->commit, last->commit) != 0) {
        attempt->reference = last;
        attempt->crossing.new_count = 0;
        attempt->failures = 0;
        return true;
    }
    g_autofree char *reason =
        g_strdup_printf("the reference gave no value on the new set-up (%s)", attempt->failure);
    return start_afresh(night, attempt, error) && put_break(night, attempt, reason, error);
}

static bool read_reference(const Night *night, const GPtrArray *group, GError **error)
{
    const char *commit = ((const Attempt *)group->pdata[0])->reference->commit;
    night_say(night, "running %.7s on the new set-up, to join %u series to their history", commit,
              group->len);
    if (!take_readings(night, commit, group, error)) {
        return false;
    }
    EACH (Attempt, attempt, group) {
        const bool has_all = attempt->crossing.new_count == FACTOR_MOST_READINGS;
        if ((has_all && !join_readings(night, attempt, error)) ||
            (attempt->failures == MOST_MISSES && !give_up_reference(night, attempt, error))) {
            return false;
        }
    }
    return true;
}

/* ---- Choosing ---- */

/* As the watch itself would have judged it on one more night there. */
static double old_noise(const Move *move)
{
    g_autofree HistoryPoint *points = g_new0(HistoryPoint, move->old->len + 1);
    EACH (const Footprint, footprint, move->old) {
        points[footprint_index].value = footprint->value;
    }
    const History nights = {.points = points, .count = move->old->len + 1};
    return suspicion_assess(&nights, 0, 0).noise;
}

/* The last night that was like its neighbours: a card is often replaced because it misbehaves. */
static const Footprint *choose_reference(const Move *move, double noise, double threshold)
{
    double values[RECENT_NIGHTS];
    const guint count = MIN(move->old->len, RECENT_NIGHTS);
    for (guint i = 0; i < count; i++) {
        values[i] = old_night(move, i)->value;
    }
    const double level = statistics_median(values, count);
    for (guint i = 0; i < count; i++) {
        if (fabs(old_night(move, i)->value / level - 1) <= fmax(2 * noise, threshold)) {
            return old_night(move, i);
        }
    }
    return old_night(move, 0);
}

/* The commit that an attempt would run in one way of measuring, or NULL if that is not for it. */
typedef const char *Choice(const Attempt *attempt);
typedef bool Way(const Night *night, const GPtrArray *group, GError **error);

static const char *kept_commit(const Attempt *attempt)
{
    const Move *move = attempt->move;
    const bool still_runs = setups_differ_only_in_compilers(old_night(move, 0)->setup, move->setup);
    return still_runs && move->kept.checkpoint ? move->kept.commit : NULL;
}

static const char *reference_commit(const Attempt *attempt)
{
    return wants_reading(attempt) ? attempt->reference->commit : NULL;
}

/* Attempts that need the same commit of the same benchmark are measured together. */
static bool measure_groups(Night night, const GPtrArray *attempts, Choice *choose, Way *measure,
                           GError **error)
{
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    EACH (Attempt, attempt, attempts) {
        if (!attempt->is_done && choose(attempt)) {
            g_ptr_array_add(left, attempt);
        }
    }
    while (left->len > 0 && night_has_time(&night)) {
        g_autoptr(GPtrArray) tried = g_steal_pointer(&left);
        g_autoptr(GPtrArray) group = g_ptr_array_new();
        const Attempt *leader = tried->pdata[0];
        left = g_ptr_array_new();
        EACH (Attempt, attempt, tried) {
            const bool belongs = strcmp(attempt->move->entry, leader->move->entry) == 0 &&
                                 strcmp(choose(attempt), choose(leader)) == 0;
            g_ptr_array_add(belongs ? group : left, attempt);
        }
        night.key.entry = leader->move->entry;
        if (!measure(&night, group, error)) {
            return false;
        }
    }
    return true;
}

bool joining_measure(const Night *night, const GPtrArray *moves, GError **error)
{
    g_autoptr(GPtrArray) attempts = g_ptr_array_new_with_free_func(g_free);
    EACH (const Move, move, moves) {
        const double noise = old_noise(move);
        Attempt *attempt = g_new(Attempt, 1);
        *attempt = (Attempt){move, choose_reference(move, noise, night->threshold),
                             .crossing = {.noise = noise, .nights = move->old->len}};
        g_ptr_array_add(attempts, attempt);
        if (!setups_share_method(old_night(move, 0)->setup, move->setup) &&
            !put_break(night, attempt, "the method of timing changed too", error)) {
            return false;
        }
    }
    /* The second round of readings is for those whose first reference did not run. */
    return measure_groups(*night, attempts, kept_commit, compare_builds, error) &&
           measure_groups(*night, attempts, reference_commit, read_reference, error) &&
           measure_groups(*night, attempts, reference_commit, read_reference, error);
}
