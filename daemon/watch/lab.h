/*
 * All that a night asks of the world: a repository, a device and a clock. real_lab.c is the one
 * that users get, and tests/year has a simulated one.
 *
 * An error ends the night. What a commit's own code does wrong is no error, but an answer.
 */
#ifndef WARPTREND_WATCH_LAB_H
#define WARPTREND_WATCH_LAB_H

#include "model/measure_report.h"
#include "queue/job.h"
#include "source/mirror.h"

/* A commit as it was built once, or with a checkpoint of 0 as it builds today. */
typedef struct {
    const char *commit;
    int64_t checkpoint;
} Build;

/* How a newer build stands to an older one in one series. Numbers that are not known are NaN. */
typedef struct {
    Verdict verdict;
    bool has_old_failed; /* if the verdict is that a side failed */
    double before;
    double after;
    Estimate ratio; /* of costs; a count that is not above zero has a verdict without one */
    double noise;
    CodeLikeness code;
    bool takes_params; /* whether `warptrend compare` can be narrowed to it */
    Json *report;      /* these two are only shown, and are the lab's until the night ends */
    Json *differences;
} Outcome;

/* One comparison. `entry` is a benchmark's path in the repository. */
typedef struct {
    const char *entry;
    Build old;
    Build new;
    const GPtrArray *keys;
    double threshold;
    double seconds;      /* after which it answers with what it has */
    bool runs_identical; /* otherwise builds of identical code are the same, without being run */
} Question;

typedef struct Lab Lab;
struct Lab {
    /* Fetches the branch, and answers its tip. */
    char *(*fetch)(Lab *lab, GError **error);

    /* These three are as in source/mirror.h. */
    bool (*is_ancestor)(Lab *lab, const char *ancestor, const char *commit, bool *is_ancestor,
                        GError **error);
    char **(*list_commits)(Lab *lab, const char *from, const char *to, GError **error);
    Commit *(*describe)(Lab *lab, const char *commit, GError **error);

    /* Results for `keys`, or with NULL for all that the watch selects. `failure` is set if the
     * build as a whole gave none. */
    GPtrArray *(*measure)(Lab *lab, const char *entry, Build build, const GPtrArray *keys,
                          Failure **failure, GError **error);

    /* Stores results as a tracked run of what was measured last. */
    bool (*record)(Lab *lab, const GPtrArray *results, int64_t *run, GError **error);

    /* Fills in an outcome for each key. */
    bool (*compare)(Lab *lab, const Question *question, Outcome *outcomes, GError **error);

    /* Makes a checkpoint, which is 0 if the commit does not build. */
    bool (*keep)(Lab *lab, const char *entry, const char *commit, int64_t *checkpoint,
                 GError **error);

    int64_t (*now)(Lab *lab);
    void (*say)(Lab *lab, const char *text);

    /* Builds a commit and runs nothing. The answer is the lab's, and is equal only for identical
     * code. It is "" if that cannot be told. */
    const char *(*fingerprint)(Lab *lab, const char *entry, const char *commit, GError **error);

    bool is_resumed; /* so that the night may have moved baselines already */
};

/* A backfill's lab has checkouts of its own, dates runs by their commits, and yields to other jobs.
 */
typedef enum { LAB_OF_NIGHT, LAB_OF_BACKFILL } LabUse;

/* `watch` is its definition, and must outlive the lab. */
Lab *real_lab_new(Job *job, const Json *watch, LabUse use);
const Mirror *real_lab_mirror(const Lab *lab);
void real_lab_free(Lab *lab);

#endif
