#include "watch/inquiry.h"

#include "store/regressions.h"
#include "trace/results.h"
#include "watch/watch.h"

void night_say(const Night *night, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    night->lab->say(night->lab, text);
}

bool night_has_time(const Night *night)
{
    return night->lab->now(night->lab) < night->deadline;
}

const char *night_why_stopped(const Night *night)
{
    enum { COMMITS_FOR_PROBE = 3 }; /* itself, and the two ends of the proof that may follow */
    if (night->run_commits &&
        g_hash_table_size(night->run_commits) + COMMITS_FOR_PROBE > night->most_commits) {
        return "the backfill reached its limit of commits";
    }
    return night_has_time(night) ? NULL : "the night's budget ran out";
}

void night_note_run(const Night *night, const char *commit)
{
    if (night->run_commits) {
        g_hash_table_add(night->run_commits, g_string_chunk_insert_const(night->texts, commit));
    }
}

void night_locate(const Night *night, const Step *step, Regression *regression)
{
    /* Series that drift from one commit are noticed on different nights. */
    g_autofree char *range =
        g_strconcat(step->good.commit, "..", step->is_gradual ? NULL : step->bad.commit, NULL);
    regression->place =
        step->why_range ? g_string_chunk_insert_const(night->texts, range) : step->bad.commit;
    regression->commit = step->why_range ? NULL : step->bad.commit;
    regression->last_good = step->good.commit;
    regression->first_bad = step->bad.commit;
}

bool night_has_company(const Night *night)
{
    JSON_EACH (device, json_get(night->watch, "wanted_devices")) {
        if (g_strcmp0(json_object_get_string(device), night->key.device) != 0) {
            return true;
        }
    }
    return false;
}

bool night_put_baseline(const Night *night, const Baseline *baseline, GError **error)
{
    return store_put_baseline(night->store, &night->key, night->branch, baseline, error);
}

GPtrArray *night_add_baselines(const Night *night, int64_t run, int64_t compared, GError **error)
{
    g_autoptr(GPtrArray) newcomers = store_list_newcomers(night->store, &night->key, run, error);
    EACH (Baseline, baseline, newcomers) {
        baseline->commit = g_strdup(night->commit);
        baseline->compared = compared;
        baseline->selection = watch_selection(night->watch);
        if (strcmp(baseline->key->method, PART_METHOD) != 0 &&
            !night_put_baseline(night, baseline, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&newcomers);
}

GPtrArray *night_list_movements(const Night *night, const Subject *subject, GError **error)
{
    return store_list_movements(night->store, subject->baseline->series, night->branch, error);
}

bool night_keep(const Night *night, const char *commit, Build *build, GError **error)
{
    *build = (Build){commit, 0};
    return store_find_watch_build(night->store, &night->key, commit, &build->checkpoint, error) &&
           (build->checkpoint ||
            (night->lab->keep(night->lab, night->key.entry, commit, &build->checkpoint, error) &&
             store_add_watch_build(night->store, &night->key, commit, build->checkpoint, error)));
}

GPtrArray *leads_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

void leads_add(GPtrArray *leads, Subject *subject, const Outcome *outcome)
{
    static const Outcome unknown = {.before = NAN, .after = NAN, .ratio = {NAN, NAN, NAN}};
    const Lead lead = {subject, outcome ? *outcome : unknown};
    g_ptr_array_add(leads, g_memdup2(&lead, sizeof lead));
}

static GPtrArray *list_keys(const GPtrArray *leads)
{
    GPtrArray *keys = g_ptr_array_new();
    EACH (Lead, lead, leads) {
        g_ptr_array_add(keys, lead->subject->baseline->key);
    }
    return keys;
}

static bool ask(const Night *night, Question question, const GPtrArray *leads, GError **error)
{
    if (leads->len == 0 || !night_has_time(night)) {
        return true;
    }
    g_autoptr(GPtrArray) keys = list_keys(leads);
    g_autofree Outcome *outcomes = g_new0(Outcome, leads->len);
    question.entry = night->key.entry;
    question.keys = keys;
    question.seconds = (double)(night->deadline - night->lab->now(night->lab)) / G_USEC_PER_SEC;
    if (!night->lab->compare(night->lab, &question, outcomes, error)) {
        return false;
    }
    if (outcomes->code != CODE_IDENTICAL) {
        night_note_run(night, question.old.commit);
        night_note_run(night, question.new.commit);
    }
    EACH (Lead, lead, leads) {
        lead->outcome = outcomes[lead_index];
        /* Whatever parts two builds of identical code, it is no commit's doing. */
        if (lead->outcome.code == CODE_IDENTICAL && conclude(&lead->outcome) == CONCLUSION_MOVED) {
            lead->outcome.verdict = VERDICT_INCONCLUSIVE;
        }
    }
    return true;
}

GPtrArray *night_ask(const Night *night, Question question, const GPtrArray *leads, GError **error)
{
    g_autoptr(GPtrArray) answers = leads_new();
    g_autoptr(GPtrArray) failed = g_ptr_array_new();
    EACH (Lead, lead, leads) {
        leads_add(answers, lead->subject, NULL);
    }
    if (!ask(night, question, answers, error)) {
        return NULL;
    }
    EACH (Lead, answer, answers) {
        if (answer->outcome.verdict == VERDICT_FAILED) {
            g_ptr_array_add(failed, answer);
        }
    }
    return ask(night, question, failed, error) ? g_steal_pointer(&answers) : NULL;
}

GPtrArray *night_compare(const Night *night, Build old, Build new, const GPtrArray *leads,
                         double threshold, GError **error)
{
    return night_ask(night, (Question){.old = old, .new = new, .threshold = threshold}, leads,
                     error);
}

bool night_compare_one(const Night *night, Build old, Build new, Subject *subject, double threshold,
                       Outcome *outcome, GError **error)
{
    g_autoptr(GPtrArray) only = leads_new();
    leads_add(only, subject, NULL);
    g_autoptr(GPtrArray) answers = night_compare(night, old, new, only, threshold, error);
    *outcome = ((const Lead *)(answers ? answers : only)->pdata[0])->outcome;
    return answers != NULL;
}

GPtrArray *night_read(const Night *night, Build build, const GPtrArray *leads, Failure **failure,
                      GError **error)
{
    g_autoptr(GPtrArray) keys = list_keys(leads);
    return night->lab->measure(night->lab, night->key.entry, build, keys, failure, error);
}

const Result *subject_find_result(const Subject *subject, const GPtrArray *results)
{
    EACH (const Result, result, results) {
        if (is_same_case(result->key, subject->baseline->key)) {
            return result;
        }
    }
    return NULL;
}
