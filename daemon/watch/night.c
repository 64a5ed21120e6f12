/* A watch's night: fetch, measure each benchmark, and then look into what moved. */
#include "watch/night.h"

#include "base/times.h"
#include "base/wording.h"
#include "regressions/announcing.h"
#include "store/triage.h"
#include "watch/inquiry.h"
#include "watch/joining.h"
#include "watch/watch.h"

enum { MAX_BACKLOG = 20, LOGGED_LINES = 20 };
static const int64_t week = 7 * G_TIME_SPAN_DAY;

/* One of the watch's benchmarks, and its series that have a result tonight. */
typedef struct {
    const char *path;
    GPtrArray *baselines;
    GPtrArray *subjects;
} Entry;

static void subject_free(void *data)
{
    Subject *subject = data;
    history_clear(&subject->nights);
    json_object_put(subject->breakage.evidence);
    g_free(subject);
}

static void entry_free(void *data)
{
    Entry *entry = data;
    g_ptr_array_unref(entry->subjects);
    g_clear_pointer(&entry->baselines, g_ptr_array_unref);
    g_free(entry);
}

void night_report_clear(NightReport *report)
{
    g_free(report->commit);
    g_clear_pointer(&report->runs, g_array_unref);
}

static const char *previous_commit(const Night *night)
{
    JSON_EACH (state, json_get(night->watch, "states")) {
        if (json_text_is(state, "device", night->key.device)) {
            return json_text(state, "commit");
        }
    }
    return NULL;
}

static char *choose_commit(const Night *night, GError **error)
{
    Lab *lab = night->lab;
    const char *previous = previous_commit(night);
    g_autofree char *tip = lab->fetch(lab, error);
    bool descends = true;
    if (!tip || (previous && !lab->is_ancestor(lab, previous, tip, &descends, error))) {
        return NULL;
    }
    if (!descends) {
        g_autofree char *text =
            g_strdup_printf("%s was force-pushed from %.7s to %.7s", night->branch, previous, tip);
        lab->say(lab, text);
        g_autoptr(Json) annotation = store_annotate(
            night->store, json_text(night->watch, "project"), NULL, lab->now(lab), text, error);
        return annotation ? g_steal_pointer(&tip) : NULL;
    }
    if (!previous || !json_flag(night->watch, "each_commit")) {
        return g_steal_pointer(&tip);
    }
    g_auto(GStrv) waiting = lab->list_commits(lab, previous, tip, error);
    const guint count = waiting ? g_strv_length(waiting) : 0;
    return waiting ? g_strdup(count > 0 ? waiting[count - MIN(count, MAX_BACKLOG)] : tip) : NULL;
}

/* Adds a gap to each watched series that gave nothing. What is absent gets only its first. */
static bool add_gaps(const Night *night, GPtrArray *results, const Failure *failure, GError **error)
{
    g_autoptr(GPtrArray) baselines = moves_list_present_baselines(night, error);
    g_autoptr(GHashTable) present = g_hash_table_new(case_hash, is_same_case);
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    EACH (Result, result, results) {
        g_hash_table_add(present, result->key);
    }
    EACH (Baseline, baseline, baselines) {
        if (g_hash_table_contains(present, baseline->key) ||
            !watch_still_selects(night->watch, baseline->selection, baseline->key)) {
            continue;
        }
        g_auto(History) last = {0};
        if (!store_read_nights(night->store, baseline->series, night->branch, 1, &last, error)) {
            return false;
        }
        if (last.count == 0 || last.points->status != STATUS_SKIPPED) {
            g_ptr_array_add(missing, baseline->key);
        }
    }
    g_autofree Failure *absent =
        failure_new(FAULT_COMMIT, STATUS_SKIPPED, "it is absent from the benchmark");
    results_add_gaps(results, missing, failure ? failure : absent);
    return baselines != NULL;
}

static bool add_baselines(const Night *night, int64_t run, GError **error)
{
    g_autoptr(GPtrArray) newcomers =
        night_add_baselines(night, run, night->lab->now(night->lab), error);
    return newcomers && moves_carry_baselines(night, newcomers, error);
}

/* A suspect is stored as due, so that a night that is cut short forgets none. */
static bool assess(const Night *night, Subject *subject, const char *selection, GError **error)
{
    Baseline *baseline = subject->baseline;
    subject->suspicion = suspicion_assess(&subject->nights, baseline->since, night->threshold);
    subject->is_due = night->lab->now(night->lab) - baseline->compared >= week;
    subject->is_suspect = subject->is_due || subject->suspicion.cause != CAUSE_NONE;
    subject->is_undecided = subject->is_suspect;
    if (!subject->is_undecided && g_strcmp0(baseline->selection, selection) == 0) {
        return true;
    }
    g_free(baseline->selection);
    baseline->selection = g_strdup(selection);
    baseline->compared = subject->is_undecided ? 0 : baseline->compared;
    return night_put_baseline(night, baseline, error);
}

static bool record(const Night *night, const GPtrArray *results, Entry *entry, int64_t *run,
                   GError **error)
{
    if (!night->lab->record(night->lab, results, run, error) ||
        !add_baselines(night, *run, error)) {
        return false;
    }
    g_autofree char *selection = watch_selection(night->watch);
    entry->baselines = store_list_baselines(night->store, &night->key, error);
    EACH (Baseline, baseline, entry->baselines) {
        g_auto(History) nights = {0};
        if (!store_read_nights(night->store, baseline->series, night->branch, SUSPICION_WINDOW,
                               &nights, error)) {
            return false;
        }
        const HistoryPoint *last = nights.count > 0 ? &nights.points[nights.count - 1] : NULL;
        /* One that is absent gets no second gap, and its first may not have been seen yet. */
        if (!last || (last->run != *run && last->status != STATUS_SKIPPED)) {
            continue;
        }
        Subject *subject = g_new(Subject, 1);
        *subject = (Subject){.baseline = baseline, .nights = nights, .tonight = last};
        subject->first_baseline = g_string_chunk_insert_const(night->texts, baseline->commit);
        nights = (History){0};
        g_ptr_array_add(entry->subjects, subject);
        if (last->status == STATUS_OK && !assess(night, subject, selection, error)) {
            return false;
        }
    }
    return entry->baselines != NULL;
}

static bool measure(const Night *night, Entry *entry, NightReport *report, GString *problems,
                    GError **error)
{
    g_autofree Failure *failure = NULL;
    g_autoptr(GPtrArray) results = night->lab->measure(
        night->lab, entry->path, (Build){night->commit, 0}, NULL, &failure, error);
    if (!results || !add_gaps(night, results, failure, error)) {
        return false;
    }
    if (failure) {
        g_autofree char *reason = first_line(failure->reason, 300);
        g_autofree char *longer = shorten_reason(failure->reason, LOGGED_LINES);
        night_say(night, "%s: %s: %s", entry->path, status_name(failure->status), longer);
        g_string_append_printf(problems, "; %s: %s", entry->path, reason);
    }
    if (results->len == 0) {
        return true;
    }
    /* One transaction, so that the daemon's detector never takes a new series for an unwatched
     * one. */
    int64_t run = 0;
    if (!store_begin(night->store, error) ||
        !store_end(night->store, record(night, results, entry, &run, error), error)) {
        return false;
    }
    g_array_append_val(report->runs, run);
    return true;
}

/* What has clearly moved comes first, in case the budget does not last. */
static bool confirm(Night *night, const GPtrArray *entries, bool takes_moved, GError **error)
{
    EACH (Entry, entry, entries) {
        g_autoptr(GPtrArray) suspects = g_ptr_array_new();
        EACH (Subject, subject, entry->subjects) {
            if (subject->is_undecided && (subject->suspicion.cause >= CAUSE_MOVE) == takes_moved) {
                g_ptr_array_add(suspects, subject);
            }
        }
        night->key.entry = entry->path;
        if (!confirm_subjects(night, suspects, error)) {
            return false;
        }
    }
    return true;
}

static bool settle(const Night *night, Subject *subject, GError **error)
{
    Baseline *baseline = subject->baseline;
    const Suspicion *suspicion = &subject->suspicion;
    if (!movements_follow_history(night, subject, error)) {
        return false;
    }
    if (subject->tonight->status != STATUS_OK || baseline->compared != 0 || subject->is_undecided) {
        return true;
    }
    /* The code is the same, and the machine has got faster, or slower by too little to tell of. */
    if (suspicion->cause == CAUSE_LASTING &&
        cost_ratio(suspicion->level, subject->tonight->value, baseline->higher_is_better) <
            SMALLEST_STEP) {
        baseline->since = MAX(baseline->since, suspicion->first->result);
    }
    baseline->compared = subject->stays_due ? 0 : night->lab->now(night->lab);
    return night_put_baseline(night, baseline, error);
}

/* Against a build from a slower toolchain, a slower commit can look the same. */
static bool drop_outdated_builds(const Night *night, const Entry *entry, GError **error)
{
    bool are_outdated = false;
    EACH (const Subject, subject, entry->subjects) {
        are_outdated |= subject->gains_by_toolchain;
    }
    EACH (Subject, subject, are_outdated ? entry->subjects : NULL) {
        if (subject->gains_by_toolchain) {
            continue;
        }
        subject->stays_due = true;
        subject->baseline->compared = 0;
        if (!store_add_watch_build(night->store, &night->key, subject->baseline->commit, 0,
                                   error)) {
            return false;
        }
    }
    return true;
}

static bool finish_entry(Night *night, const Entry *entry, NightReport *report, GError **error)
{
    night->key.entry = entry->path;
    if (!breakage_search(night, entry->subjects, error) ||
        !drop_outdated_builds(night, entry, error)) {
        return false;
    }
    g_autoptr(GHashTable) moved_to = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (Subject, subject, entry->subjects) {
        const char *commit = subject->baseline->commit;
        const bool is_new =
            subject->moves > 0 || night->lab->is_resumed || strcmp(commit, night->commit) == 0;
        report->undecided += subject->is_undecided;
        /* A new baseline's build is kept while tonight's compiler is still there. */
        Build kept;
        if (!settle(night, subject, error) ||
            (is_new && g_hash_table_add(moved_to, (void *)commit) &&
             !night_keep(night, commit, &kept, error))) {
            return false;
        }
    }
    return true;
}

static bool add_findings(const Night *night, const GPtrArray *entries, GError **error)
{
    g_autoptr(GPtrArray) subjects = g_ptr_array_new();
    EACH (Entry, entry, entries) {
        g_ptr_array_extend(subjects, entry->subjects, NULL, NULL);
    }
    return findings_add(night, subjects, error);
}

static bool work(Night *night, NightReport *report, GError **error)
{
    if (!store_set_watch_state(night->store, &night->key, night->job, NULL, false, error)) {
        return false;
    }
    night->commit = report->commit = choose_commit(night, error);
    if (!night->commit || !findings_add_commits(night, previous_commit(night), error)) {
        return false;
    }
    night_say(night, "measuring %s at %.7s", night->branch, night->commit);
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(entry_free);
    g_autoptr(GString) problems = g_string_new(NULL);
    g_autoptr(GPtrArray) moves = moves_new();
    bool is_good = false;
    JSON_EACH (path, json_get(night->watch, "benchmarks")) {
        Entry *entry = g_new0(Entry, 1);
        entry->path = night->key.entry = json_object_get_string(path);
        entry->subjects = g_ptr_array_new_with_free_func(subject_free);
        g_ptr_array_add(entries, entry);
        if (!measure(night, entry, report, problems, error) ||
            !moves_find(night, entry->subjects, moves, error)) {
            return false;
        }
        EACH (Subject, subject, entry->subjects) {
            is_good |= subject->tonight->status == STATUS_OK;
        }
    }
    double budget = 0;
    if (!store_set_watch_state(night->store, &night->key, night->job, night->commit, is_good,
                               error) ||
        !interval_parse(json_text(night->watch, "budget"), &budget, error)) {
        return false;
    }
    night->deadline = night->lab->now(night->lab) + (int64_t)(budget * G_USEC_PER_SEC);
    if (!confirm(night, entries, true, error) || !confirm(night, entries, false, error) ||
        !moves_check_commits(night, moves, error)) {
        return false;
    }
    EACH (Entry, entry, entries) {
        if (!finish_entry(night, entry, report, error)) {
            return false;
        }
    }
    if (!add_findings(night, entries, error) || !joining_measure(night, moves, error)) {
        return false;
    }
    if (report->undecided > 0 && !night_has_time(night)) {
        night_say(night, "the budget is spent: %zu series wait", report->undecided);
    }
    return report->runs->len > 0 ||
           fail(error, ERROR_FAILED, "nothing was measured at %.7s%s", night->commit,
                problems->len ? problems->str : ": no variant is for this device");
}

bool night_run(Lab *lab, Store *store, const Json *watch, const char *device, int64_t job,
               NightReport *report, GError **error)
{
    g_autoptr(GStringChunk) texts = g_string_chunk_new(1024);
    Night night = {
        .lab = lab,
        .store = store,
        .watch = watch,
        .key = {json_text(watch, "name"), device, NULL},
        .branch = json_text(watch, "branch"),
        .job = job,
        .threshold = json_number_or(watch, "threshold", 0.01),
        .texts = texts,
        .record_step = movements_record_step,
    };
    *report = (NightReport){.runs = g_array_new(false, false, sizeof(int64_t))};
    const bool has_worked = work(&night, report, error);
    return announce_after_night(store, watch, job, has_worked, has_worked ? error : NULL) &&
           has_worked;
}
