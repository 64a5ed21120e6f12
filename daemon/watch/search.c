/*
 * Bisects for a step, proves it against the build just before, and then searches what is left on
 * either side. Steps are recorded oldest first, so a baseline never passes one that is not.
 */
#include "watch/inquiry.h"

typedef struct {
    Night *night;
    Build from;
    Build to;
    GArray *builds; /* from the one to the other */
} Search;

static bool is_same_build(Build a, Build b)
{
    return a.checkpoint == b.checkpoint && strcmp(a.commit, b.commit) == 0;
}

static Build build_at(const Search *search, size_t index)
{
    return g_array_index(search->builds, Build, index);
}

/* 0 if it is not there. */
static size_t find_build(const Search *search, const char *commit)
{
    size_t index = search->builds->len - 1;
    while (index > 0 && g_strcmp0(build_at(search, index).commit, commit) != 0) {
        index--;
    }
    return index;
}

static void add_build(Search *search, const char *commit)
{
    const Build build = {g_string_chunk_insert_const(search->night->texts, commit), 0};
    if (!is_same_build(build, build_at(search, search->builds->len - 1))) {
        g_array_append_val(search->builds, build);
    }
}

/* A kept build is followed by today's build of its commit, so a new toolchain is a step too. */
static bool list_builds(Search *search, GError **error)
{
    Lab *lab = search->night->lab;
    g_auto(GStrv) commits = lab->list_commits(lab, search->from.commit, search->to.commit, error);
    g_autoptr(Commit) first = commits && commits[0] ? lab->describe(lab, commits[0], error) : NULL;
    if (!commits || (commits[0] && !first)) {
        return false;
    }
    g_array_append_val(search->builds, search->from);
    add_build(search, search->from.commit);
    /* After a force-push, the commits start from somewhere else. */
    if (first && first->parent) {
        add_build(search, first->parent);
    }
    for (char **commit = commits; *commit; commit++) {
        add_build(search, *commit);
    }
    add_build(search, search->to.commit);
    return true;
}

static bool note_probe(const Night *night, const char *commit, Probe probe, double ratio,
                       Json *probes, GError **error)
{
    static const char *const names[] = {
        [PROBE_GOOD] = "good",
        [PROBE_BAD] = "bad",
        [PROBE_UNDECIDED] = "undecided",
        [PROBE_FAILED] = "skipped",
    };
    g_autoptr(Commit) described = night->lab->describe(night->lab, commit, error);
    Json *entry = json_append_object(probes);
    json_set_text(entry, "commit", commit);
    json_set_text(entry, "subject", described ? described->subject : NULL);
    json_set_text(entry, "verdict", names[probe]);
    json_set_number(entry, "ratio", ratio);
    night_say(night, "bisecting: %.7s is %s", commit, names[probe]);
    return described != NULL;
}

static bool narrow(const Search *search, const Lead *leader, Step *step, GError **error)
{
    const Night *night = search->night;
    const size_t count = search->builds->len;
    g_autofree Probe *probes = g_new0(Probe, count);
    const HistoryPoint *last_before = leader->subject->suspicion.last_before;
    const Hints hints = {find_build(search, last_before ? last_before->commit : NULL),
                         find_build(search, night->last_blamed)};
    Bisection found = bisect(probes, count, hints);
    for (; found.next && night_has_time(night); found = bisect(probes, count, hints)) {
        const Build build = build_at(search, found.next);
        Outcome outcome;
        if (!night_compare_one(night, search->from, build, leader->subject,
                               probe_threshold(&leader->outcome), &outcome, error)) {
            return false;
        }
        probes[found.next] = judge_probe(&outcome, &leader->outcome, night->threshold);
        if (!note_probe(night, build.commit, probes[found.next], outcome.ratio.median, step->probes,
                        error)) {
            return false;
        }
    }
    step->good = build_at(search, found.good);
    step->bad = build_at(search, found.bad);
    g_autoptr(Commit) bad = night->lab->describe(night->lab, step->bad.commit, error);
    if (found.bad > found.good + 1) {
        step->why_range = "the commits between do not build, run or give a clear answer";
    } else if (bad && !step->good.checkpoint && g_strcmp0(bad->parent, step->good.commit) != 0) {
        step->why_range = "the branch's history was rewritten";
        /* A gain that is gone at the fork may have been made again after it. */
        if (leader->outcome.verdict == VERDICT_SLOWER) {
            step->good = search->from;
            step->bad = search->to;
        }
    }
    return bad != NULL;
}

/* Compares the builds on one side of the step that `leads` have made, and searches between them. */
static bool look_between(Night *night, Build from, Build to, const GPtrArray *leads, GError **error)
{
    if (is_same_build(from, to) || leads->len == 0) {
        return true;
    }
    g_autoptr(GPtrArray) answers = night_compare(night, from, to, leads, night->threshold, error);
    g_autoptr(GPtrArray) moved = g_ptr_array_new();
    EACH (Lead, lead, answers) {
        const Lead *step = leads->pdata[lead_index];
        if (conclude(&lead->outcome) == CONCLUSION_MOVED) {
            g_ptr_array_add(moved, lead);
        } else if (!is_negligible_beside(&lead->outcome, &step->outcome)) {
            lead->subject->is_undecided = true;
        } else if (conclude(&lead->outcome) == CONCLUSION_UNDECIDED) {
            lead->subject->stays_due = true;
        }
    }
    return answers && search_steps(night, from, to, moved, error);
}

static bool record_whole(const Search *search, const Lead *lead, Json *probes, bool is_gradual,
                         GError **error)
{
    Step step = {search->from, search->to, "the comparisons gave no clear answer", is_gradual,
                 probes};
    if (is_gradual) {
        step.why_range = WHY_GRADUAL;
    } else if (!night_has_time(search->night)) {
        step.why_range = "the night's budget ran out";
    }
    return movements_record_step(search->night, &step, lead, error);
}

/* `proofs` are the step's outcomes for the `leads`, all of which it moved. */
static bool record_around(const Search *search, const Step *step, const GPtrArray *leads,
                          const GPtrArray *proofs, GError **error)
{
    Night *night = search->night;
    g_autoptr(GPtrArray) partial = g_ptr_array_new();
    g_autoptr(GPtrArray) recorded = g_ptr_array_new();
    g_autofree guint *moves = g_new(guint, leads->len);
    EACH (Lead, proof, proofs) {
        moves[proof_index] = proof->subject->moves;
        if (!explains_all(&proof->outcome, &((Lead *)leads->pdata[proof_index])->outcome,
                          night->threshold)) {
            g_ptr_array_add(partial, proof);
        }
    }
    if (!look_between(night, search->from, step->good, partial, error)) {
        return false;
    }
    EACH (Lead, proof, proofs) {
        Subject *subject = proof->subject;
        bool is_recorded = true;
        if (!subject->is_undecided) {
            is_recorded = movements_record_step(night, step, proof, error);
            if (g_ptr_array_find(partial, proof, NULL)) {
                g_ptr_array_add(recorded, proof);
            }
        } else if (subject->moves == moves[proof_index]) {
            /* Another step may lie before this one, and only the whole range covers that. */
            subject->is_undecided = false;
            is_recorded =
                record_whole(search, leads->pdata[proof_index], step->probes, false, error);
        }
        if (!is_recorded) {
            return false;
        }
    }
    return look_between(night, step->bad, search->to, recorded, error);
}

/* Deals with the first lead and those that moved with it, and adds the others to `rest`. */
static bool follow_leader(const Search *search, GPtrArray *leads, GPtrArray *rest, GError **error)
{
    Night *night = search->night;
    const Lead *leader = leads->pdata[0];
    g_autoptr(Json) probes = json_object_new_array();
    Step step = {.probes = probes};
    if (!narrow(search, leader, &step, error)) {
        return false;
    }
    const bool is_whole =
        is_same_build(step.good, search->from) && is_same_build(step.bad, search->to);
    if (is_whole && step.why_range && !night_has_time(night)) {
        step.why_range = "the night's budget ran out";
    }
    g_autoptr(GPtrArray) answers =
        is_whole ? g_ptr_array_ref(leads)
                 : night_compare(night, step.good, step.bad, leads, night->threshold, error);
    g_autoptr(GPtrArray) moved = g_ptr_array_new();
    g_autoptr(GPtrArray) proofs = g_ptr_array_new();
    EACH (Lead, answer, answers) {
        Lead *lead = leads->pdata[answer_index];
        if (conclude(&answer->outcome) == CONCLUSION_MOVED) {
            g_ptr_array_add(moved, lead);
            g_ptr_array_add(proofs, answer);
        } else if (lead != leader) {
            g_ptr_array_add(rest, lead);
        } else if (!record_whole(search, lead, probes,
                                 is_negligible_beside(&answer->outcome, &lead->outcome), error)) {
            return false;
        }
    }
    return answers && record_around(search, &step, moved, proofs, error);
}

static double size_of(const void *lead)
{
    const double size = fabs(log((*(Lead *const *)lead)->outcome.ratio.median));
    return isnan(size) ? INFINITY : size;
}

static int largest_first(const void *left, const void *right)
{
    return (size_of(left) < size_of(right)) - (size_of(left) > size_of(right));
}

bool search_steps(Night *night, Build from, Build to, const GPtrArray *leads, GError **error)
{
    g_autoptr(GArray) builds = g_array_new(false, false, sizeof(Build));
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    g_ptr_array_extend(left, (GPtrArray *)leads, NULL, NULL);
    g_ptr_array_sort(left, largest_first);
    Search search = {night, from, to, builds};
    if (left->len > 0 && !list_builds(&search, error)) {
        return false;
    }
    while (left->len > 0) {
        g_autoptr(GPtrArray) tried = g_steal_pointer(&left);
        left = g_ptr_array_new();
        if (!follow_leader(&search, tried, left, error)) {
            return false;
        }
    }
    return true;
}
