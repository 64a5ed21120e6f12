/* Bisects for the commit after which a series is wrong, crashes or does not build. */
#include "regressions/detection.h"
#include "watch/evidence.h"
#include "watch/trail.h"

static const HistoryPoint *last_night(const Subject *subject)
{
    return subject->nights.count > 1 ? subject->tonight - 1 : NULL;
}

static bool has_just_broken(const Night *night, const Subject *subject)
{
    const HistoryPoint *last = last_night(subject);
    return subject->tonight->status != STATUS_OK && last && last->status == STATUS_OK &&
           last->commit && strcmp(last->commit, night->commit) != 0;
}

/* A build that fails in another way than tonight's does not show whether it has tonight's fault. */
static Probe judge_reading(const Subject *subject, const GPtrArray *results, const Failure *failure)
{
    const Status status = reading_status(subject_find_result(subject, results), failure);
    if (status == STATUS_OK) {
        return PROBE_GOOD;
    }
    return detection_fails_alike(status, subject->tonight->status) ? PROBE_BAD : PROBE_FAILED;
}

/* Reads a build that many times, and moves each lead that is ever not as `wanted` to `others`. */
static bool keep_those(const Night *night, Build build, Probe wanted, int readings, GPtrArray *kept,
                       GPtrArray *others, GError **error)
{
    for (; readings > 0 && kept->len > 0; readings--) {
        g_autofree Failure *failure = NULL;
        g_autoptr(GPtrArray) results = night_read(night, build, kept, &failure, error);
        if (!results) {
            return false;
        }
        for (guint i = kept->len; i-- > 0;) {
            if (judge_reading(((Lead *)kept->pdata[i])->subject, results, failure) != wanted) {
                g_ptr_array_insert(others, 0, g_ptr_array_steal_index(kept, i));
            }
        }
    }
    return true;
}

/* One failure may be a flake, so it takes two to call a build bad. */
static bool read_probe(const Trail *trail, Build build, const Lead *lead, Sighting *sighting,
                       GError **error)
{
    g_autoptr(GPtrArray) only = leads_new();
    leads_add(only, lead->subject, NULL);
    for (int reading = 0; reading < 2 && sighting->probe != PROBE_GOOD; reading++) {
        g_autofree Failure *failure = NULL;
        g_autoptr(GPtrArray) results = night_read(trail->night, build, only, &failure, error);
        if (!results) {
            return false;
        }
        sighting->probe = judge_reading(lead->subject, results, failure);
    }
    return true;
}

/* Takes the first lead out of `leads`, and with it all that broke at the same place. */
static bool follow_leader(const Trail *trail, GPtrArray *leads, GError **error)
{
    const Night *night = trail->night;
    const Lead *leader = leads->pdata[0];
    g_autoptr(Json) probes = json_object_new_array();
    Step step = {.probes = probes};
    g_autoptr(GPtrArray) proven = leads_new();
    while (leads->len > 0) {
        g_ptr_array_add(proven, g_ptr_array_steal_index(leads, 0));
    }
    if (!trail_bisect(trail, read_probe, leader, (Hints){0}, &step, error) ||
        (!is_same_build(step.bad, trail->to) &&
         !keep_those(night, step.bad, PROBE_BAD, READINGS, proven, leads, error)) ||
        !keep_those(night, step.good, PROBE_GOOD, READINGS, proven, leads, error)) {
        return false;
    }
    g_ptr_array_remove(leads, (void *)leader);
    g_autoptr(Json) evidence = NULL;
    EACH (Lead, lead, proven) {
        evidence = evidence ? evidence : evidence_of_step(night, &step, lead, error);
        if (!evidence) {
            return false;
        }
        night_locate(night, &step, &lead->subject->breakage);
        lead->subject->breakage.evidence = json_object_get(evidence);
    }
    return true;
}

/* Unless the old commit still works and the new one always fails, no commit is to blame. */
static bool search_from(Night *night, Build from, GPtrArray *leads, GError **error)
{
    const Build tip = {night->commit, 0};
    g_autoptr(GPtrArray) unproven = leads_new();
    g_auto(Trail) trail = {0};
    if (!keep_those(night, tip, PROBE_BAD, READINGS, leads, unproven, error) ||
        !keep_those(night, from, PROBE_GOOD, 1, leads, unproven, error) ||
        (leads->len > 0 && !trail_open(&trail, night, from, tip, error))) {
        return false;
    }
    trail.looks_beyond = true;
    while (leads->len > 0 && night_has_time(night)) {
        if (!follow_leader(&trail, leads, error)) {
            return false;
        }
    }
    return true;
}

bool breakage_search(Night *night, const GPtrArray *subjects, GError **error)
{
    g_autoptr(GHashTable) by_commit =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) commits = g_ptr_array_new();
    EACH (Subject, subject, subjects) {
        if (!has_just_broken(night, subject)) {
            continue;
        }
        char *commit = g_string_chunk_insert_const(night->texts, last_night(subject)->commit);
        if (!g_hash_table_contains(by_commit, commit)) {
            g_hash_table_insert(by_commit, commit, leads_new());
            g_ptr_array_add(commits, commit);
        }
        leads_add(g_hash_table_lookup(by_commit, commit), subject, NULL);
    }
    EACH (const char, commit, commits) {
        if (night_has_time(night) && !search_from(night, (Build){commit, 0},
                                                  g_hash_table_lookup(by_commit, commit), error)) {
            return false;
        }
    }
    return true;
}
