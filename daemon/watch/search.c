/*
 * Bisects for a step, proves it against the build just before, and then searches what is left on
 * either side. Steps are recorded oldest first, so a baseline never passes one that is not.
 */
#include "watch/trail.h"

static bool compare_probe(const Trail *trail, Build build, const Lead *leader, Sighting *sighting,
                          GError **error)
{
    const Night *night = trail->night;
    Outcome outcome;
    if (!night_compare_one(night, trail->from, build, leader->subject,
                           probe_threshold(&leader->outcome), &outcome, error)) {
        return false;
    }
    sighting->probe = judge_probe(&outcome, &leader->outcome, night->threshold);
    sighting->ratio = outcome.ratio.median;
    sighting->twin = outcome.code == CODE_IDENTICAL ? trail->from.commit : NULL;
    return true;
}

static bool narrow(const Trail *trail, const Lead *leader, Step *step, GError **error)
{
    const HistoryPoint *last_before = leader->subject->suspicion.last_before;
    const Hints hints = {trail_find(trail, last_before ? last_before->commit : NULL),
                         trail_find(trail, trail->night->last_blamed)};
    if (!trail_bisect(trail, compare_probe, leader, hints, step, error)) {
        return false;
    }
    /* A gain that is gone at the fork may have been made again after it. */
    if (step->is_fork && leader->outcome.verdict == VERDICT_SLOWER) {
        step->good = trail->from;
        step->bad = trail->to;
    }
    return true;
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

static bool record_whole(const Trail *trail, const Lead *lead, Json *probes, bool is_gradual,
                         GError **error)
{
    Night *night = trail->night;
    Step step = {trail->from, trail->to, "the comparisons gave no clear answer", is_gradual,
                 .probes = probes};
    if (is_gradual) {
        step.why_range = WHY_GRADUAL;
    } else if (night_why_stopped(night)) {
        step.why_range = night_why_stopped(night);
    }
    return night->record_step(night, &step, lead, error);
}

/* `proofs` are the step's outcomes for the `leads`, all of which it moved. */
static bool record_around(const Trail *trail, const Step *step, const GPtrArray *leads,
                          const GPtrArray *proofs, GError **error)
{
    Night *night = trail->night;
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
    if (!look_between(night, trail->from, step->good, partial, error)) {
        return false;
    }
    EACH (Lead, proof, proofs) {
        Subject *subject = proof->subject;
        bool is_recorded = true;
        if (!subject->is_undecided) {
            is_recorded = night->record_step(night, step, proof, error);
            if (g_ptr_array_find(partial, proof, NULL)) {
                g_ptr_array_add(recorded, proof);
            }
        } else if (subject->moves == moves[proof_index]) {
            /* Another step may lie before this one, and only the whole range covers that. */
            subject->is_undecided = false;
            is_recorded =
                record_whole(trail, leads->pdata[proof_index], step->probes, false, error);
        }
        if (!is_recorded) {
            return false;
        }
    }
    return look_between(night, step->bad, trail->to, recorded, error);
}

/* Deals with the first lead and those that moved with it, and adds the others to `rest`. */
static bool follow_leader(const Trail *trail, GPtrArray *leads, GPtrArray *rest, GError **error)
{
    Night *night = trail->night;
    const Lead *leader = leads->pdata[0];
    g_autoptr(Json) probes = json_object_new_array();
    Step step = {.probes = probes};
    if (!narrow(trail, leader, &step, error)) {
        return false;
    }
    const bool is_whole =
        is_same_build(step.good, trail->from) && is_same_build(step.bad, trail->to);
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
        } else if (!record_whole(trail, lead, probes,
                                 is_negligible_beside(&answer->outcome, &lead->outcome), error)) {
            return false;
        }
    }
    return answers && record_around(trail, &step, moved, proofs, error);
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
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    g_ptr_array_extend(left, (GPtrArray *)leads, NULL, NULL);
    g_ptr_array_sort(left, largest_first);
    g_auto(Trail) trail = {0};
    if (left->len > 0 && !trail_open(&trail, night, from, to, error)) {
        return false;
    }
    while (left->len > 0) {
        g_autoptr(GPtrArray) tried = g_steal_pointer(&left);
        left = g_ptr_array_new();
        if (!follow_leader(&trail, tried, left, error)) {
            return false;
        }
    }
    return true;
}
