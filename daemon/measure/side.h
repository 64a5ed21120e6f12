/* Something that can be measured in rounds, of either kind: a benchmark file or a command. */
#ifndef WARPTREND_MEASURE_SIDE_H
#define WARPTREND_MEASURE_SIDE_H

#include "frontends/command/program.h"
#include "frontends/file/tester.h"

typedef struct Side {
    Job *job;
    Json *spec; /* see side_spec.h */
    Json *revision;
    Json *environment;
    Json *patterns; /* the variants, or a command's results, to measure; NULL for all */
    Json *only;     /* see side_narrow */
    bool was_rebuilt;

    /* {"status", "reason"} if it does not build, or its test or its first run fails. */
    Json *failure;

    /* For a trade-off: how far its outputs may be from the right ones; INFINITY also lets a
     * command's test fail. `difference` is then the furthest that they were. */
    double allowance;
    Json *difference;

    /* A file. Its inputs, cases and right answers are the defining side's, by default its own. */
    Json *build;
    Judge *judge;
    Json *catalog;
    const struct Side *defining;
    Json *skipped_checks; /* by label */
    Json *checked;        /* by variant and tuning: null, or how a check-only case failed */

    /* A command. */
    Json *command;
    char *directory;
    Program program;
    const char *known_check; /* of a checkpoint, whose test need not be run again */
    Json *kept_source;       /* set until what the build left beside its artifacts is removed */
    Json *units;
} Side;

/*
 * Gets the source and builds it. A build that fails is no error, but the side's failure. `keep_in`,
 * if not NULL, is an empty directory in which to leave what running it again would need.
 */
Side *side_open(Job *job, Json *spec, const char *keep_in, GError **error);
void side_free(Side *side);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Side, side_free)

/* From now on its units are only those with the names of one of `cases`. */
void side_narrow(Side *side, Json *cases);

/* The functions below need the device's lock. */

/*
 * What it can measure: [{"benchmark", "variant", "params", ...}], borrowed. A command is tested and
 * run once to find out, which may set its failure.
 */
const Json *side_units(Side *side, GError **error);

/* After side_units: fails if there are none, saying why. */
bool side_has_units(const Side *side, GError **error);

/*
 * Measures some of those in fresh processes, a file's for `max_time` seconds each. Answers an entry
 * for a run document for each unit, in order.
 */
Json *side_round(Side *side, const Json *units, double max_time, GError **error);

/* Adds the samples of that many rounds of all its units to `entries`, which may hold earlier ones.
 */
bool side_add_rounds(Side *side, int64_t rounds, double max_time, Json *entries, GError **error);

/* Whether a file has a wanted variant for that kind of device. */
bool side_has_variant_for(const Side *side, bool gpu);

/* Stores entries as one run. Answers {"run", "results"}. */
Json *side_store(Side *side, Json *entries, bool is_trial, GError **error);

/* A new directory in which to keep a checkpoint's build. */
char *side_make_kept_directory(const Job *job, GError **error);

/* Makes a checkpoint of a side that was opened with `kept_in`, and whose source is `tree`. */
bool side_add_checkpoint(const Side *side, Json *tree, const char *kept_in, int64_t *id,
                         GError **error);

#endif
