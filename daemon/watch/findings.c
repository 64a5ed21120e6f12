/* What a night leaves behind so that another device's alert can say how this one fared. */
#include "watch/inquiry.h"

#include "store/coverage.h"

static bool add_commits(const Night *night, const char *previous, char **commits, GError **error)
{
    if (previous && !store_add_watch_commit(night->store, &night->key, previous, error)) {
        return false;
    }
    for (char **commit = commits; commit && *commit; commit++) {
        if (!store_add_watch_commit(night->store, &night->key, *commit, error)) {
            return false;
        }
    }
    return store_add_watch_commit(night->store, &night->key, night->commit, error);
}

bool findings_add_commits(const Night *night, const char *previous, GError **error)
{
    if (!night_has_company(night)) {
        return true;
    }
    Lab *lab = night->lab;
    bool descends = false;
    if (previous && !lab->is_ancestor(lab, previous, night->commit, &descends, error)) {
        return false;
    }
    /* After a force-push the repository may no longer have the last night's commit. */
    g_auto(GStrv) commits =
        previous ? lab->list_commits(lab, previous, night->commit, descends ? error : NULL) : NULL;
    return (commits || !descends) && store_begin(night->store, error) &&
           store_end(night->store, add_commits(night, previous, commits, error), error);
}

static Finding finding_of(const Subject *subject)
{
    if (subject->tonight->status != STATUS_OK) {
        return FINDING_FAILED;
    }
    if (subject->is_undecided || subject->stays_due) {
        return FINDING_UNDECIDED;
    }
    return subject->is_suspect ? FINDING_COMPARED : FINDING_READ;
}

static bool add_findings(const Night *night, const GPtrArray *subjects, GError **error)
{
    EACH (Subject, subject, subjects) {
        if (!store_add_finding(night->store, &night->key, subject->baseline->series,
                               subject->first_baseline, night->commit, finding_of(subject),
                               error)) {
            return false;
        }
    }
    return true;
}

/* One transaction, since half of them would pass for a device that has only those cases. */
bool findings_add(const Night *night, const GPtrArray *subjects, GError **error)
{
    return !night_has_company(night) ||
           (store_begin(night->store, error) &&
            store_end(night->store, add_findings(night, subjects, error), error));
}
