/* Runs the old build again before anyone is told. */
#include "watch/inquiry.h"

#include "base/wording.h"

/* `result` is NULL if the build gave none for the subject. */
static bool is_still_slow(const Subject *subject, const Result *result)
{
    const double level = subject->suspicion.level;
    const bool is_higher = subject->baseline->higher_is_better;
    const double halfway = sqrt(cost_ratio(level, subject->tonight->value, is_higher));
    return result && result->status == STATUS_OK &&
           cost_ratio(level, result->estimate.median, is_higher) > halfway;
}

/* Both builds agree, and tonight was slow. Is the old one slow every time, measured that way? */
static bool check_machine(const Night *night, Build old, GPtrArray *leads, GError **error)
{
    for (int reading = 0; reading < READINGS && leads->len > 0; reading++) {
        g_autofree Failure *failure = NULL;
        g_autoptr(GPtrArray) results = night_read(night, old, leads, &failure, error);
        if (!results) {
            return false;
        }
        for (guint i = leads->len; i-- > 0;) {
            const Subject *subject = ((Lead *)leads->pdata[i])->subject;
            if (!is_still_slow(subject, subject_find_result(subject, results))) {
                g_ptr_array_remove_index(leads, i);
            }
        }
    }
    EACH (Lead, lead, leads) {
        if (!movements_record_machine(night, lead, error)) {
            return false;
        }
    }
    return true;
}

static void tell(const Night *night, Build old, const Lead *lead)
{
    g_autofree char *name = series_key_name(lead->subject->baseline->key);
    g_autofree char *change = change_text(lead->outcome.ratio.median);
    night_say(night, "%s against %.7s: %s, %s", name, old.commit, change,
              verdict_name(lead->outcome.verdict));
}

/* Adds those that need another old build to `unanswered`. */
static bool hold_against(Night *night, Build old, const GPtrArray *leads, GPtrArray *unanswered,
                         GError **error)
{
    const Build tip = {night->commit, 0};
    /* A reading that has moved is looked into even if the code is identical. */
    Question question = {.old = old, .new = tip, .threshold = night->threshold};
    EACH (Lead, lead, leads) {
        question.runs_identical |= lead->subject->suspicion.cause >= CAUSE_MOVE;
    }
    g_autoptr(GPtrArray) answers = night_ask(night, question, leads, error);
    g_autoptr(GPtrArray) moved = g_ptr_array_new();
    g_autoptr(GPtrArray) unmoved = g_ptr_array_new();
    g_autoptr(GPtrArray) both_slow = g_ptr_array_new();
    EACH (Lead, lead, answers) {
        Subject *subject = lead->subject;
        const Conclusion conclusion = conclude(&lead->outcome);
        const bool is_baseline = strcmp(old.commit, subject->baseline->commit) == 0;
        if (subject->suspicion.cause > CAUSE_DOUBT || conclusion == CONCLUSION_MOVED) {
            tell(night, old, lead);
        }
        subject->compared_from =
            is_baseline ? subject->baseline->since : subject->suspicion.last_before->result;
        /* That a stand-in is the same says nothing of what came before it. */
        subject->is_undecided = conclusion == CONCLUSION_UNDECIDED ||
                                (conclusion == CONCLUSION_UNCHANGED && !is_baseline);
        if (needs_other_build(&lead->outcome)) {
            leads_add(unanswered, subject, NULL);
        } else if (conclusion == CONCLUSION_MOVED) {
            g_ptr_array_add(moved, lead);
        } else if (!subject->is_undecided) {
            g_ptr_array_add(unmoved, lead);
        }
        if (points_to_machine(&subject->suspicion, subject->tonight->value,
                              subject->baseline->higher_is_better, &lead->outcome)) {
            g_ptr_array_add(both_slow, lead);
        }
    }
    if (!answers || !search_steps(night, old, tip, moved, error)) {
        return false;
    }
    EACH (Lead, lead, unmoved) {
        if (!movements_check_fixes(night, old, lead, error) ||
            !movements_withdraw(night, lead->subject, error)) {
            return false;
        }
    }
    return check_machine(night, old, both_slow, error);
}

/* Takes the leads that get the same old build as the first out of `leads`, and compares them. */
static bool try_group(Night *night, OldBuild choice, GPtrArray *leads, GPtrArray *unanswered,
                      GError **error)
{
    const Subject *first = ((Lead *)leads->pdata[0])->subject;
    const char *baseline = g_string_chunk_insert_const(night->texts, first->baseline->commit);
    Build kept;
    if (!night_keep(night, baseline, &kept, error)) {
        return false;
    }
    const Build old = choose_old_build(choice, kept, &first->suspicion, night->commit);
    g_autoptr(GPtrArray) group = leads_new();
    for (guint i = leads->len; i-- > 0;) {
        Subject *subject = ((Lead *)leads->pdata[i])->subject;
        const Build its = choose_old_build(choice, kept, &subject->suspicion, night->commit);
        if (strcmp(subject->baseline->commit, baseline) == 0 &&
            g_strcmp0(its.commit, old.commit) == 0) {
            g_ptr_array_insert(old.commit ? group : unanswered, 0,
                               g_ptr_array_steal_index(leads, i));
        }
    }
    return !old.commit || hold_against(night, old, group, unanswered, error);
}

bool confirm_subjects(Night *night, const GPtrArray *subjects, GError **error)
{
    g_autoptr(GPtrArray) left = leads_new();
    EACH (Subject, subject, subjects) {
        leads_add(left, subject, NULL);
    }
    for (OldBuild choice = OLD_KEPT; choice < OLD_BUILDS; choice++) {
        g_autoptr(GPtrArray) tried = g_steal_pointer(&left);
        left = leads_new();
        while (tried->len > 0 && night_has_time(night)) {
            if (!try_group(night, choice, tried, left, error)) {
                return false;
            }
        }
    }
    if (left->len > 0) {
        night_say(night, "no old build settles %u series: their history must do", left->len);
    }
    return true;
}
