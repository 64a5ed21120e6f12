/* What comparisons mean for a watch. Pure, and by intervals alone. */
#ifndef WARPTREND_WATCH_DECISIONS_H
#define WARPTREND_WATCH_DECISIONS_H

#include "watch/lab.h"
#include "watch/suspicion.h"

/* Whether the interval rules out a change by that factor, either way. */
bool is_within(Estimate ratio, double margin);

/* Only a proven change moves a baseline. */
typedef enum {
    CONCLUSION_UNDECIDED, /* nothing is known: it is compared again next time */
    CONCLUSION_MOVED,     /* slower or faster, so the commits between are searched */
    CONCLUSION_UNCHANGED, /* too little for a step to hide in */
} Conclusion;

Conclusion conclude(const Outcome *outcome);

/* Whether both builds agree, while the night's reading `value` was firmly worse than its level. */
bool points_to_machine(const Suspicion *suspicion, double value, bool higher_is_better,
                       const Outcome *outcome);

/* Whether what came before a step is too little to keep its commit from being blamed. */
bool is_negligible_beside(const Outcome *rest, const Outcome *step);

/* Whether a step leaves no room for another in the whole change that it is part of. */
bool explains_all(const Outcome *step, const Outcome *whole, double threshold);

/* Whether a slowdown of `ratio` is gone, by a comparison with the build from before it. */
bool shows_fix(const Outcome *outcome, double ratio);

/* Whether a comparison calls for the next of these old builds. */
bool needs_other_build(const Outcome *outcome);

typedef enum { OLD_KEPT, OLD_REBUILT, OLD_STAND_IN, OLD_BUILDS } OldBuild;

/* `kept` is the baseline. The commit is NULL if that choice has nothing new to offer. */
Build choose_old_build(OldBuild choice, Build kept, const Suspicion *suspicion, const char *tip);

/* ---- Bisection ---- */

typedef enum { PROBE_UNTRIED, PROBE_GOOD, PROBE_BAD, PROBE_UNDECIDED, PROBE_FAILED } Probe;

/* The threshold that lets a probe's comparison stop as soon as judge_probe can tell. */
double probe_threshold(const Outcome *whole);

/* Whether a build has made the change of `whole` yet, from its comparison with the first build. */
Probe judge_probe(const Outcome *probe, const Outcome *whole, double threshold);

/* The change lies after `good`, and by `bad`. */
typedef struct {
    size_t good;
    size_t bad;
    size_t next; /* to probe; 0 when nothing is left */
} Bisection;

/* Builds that are worth trying first, or 0. They decide nothing. */
typedef struct {
    size_t good; /* the last that a night read at the old level */
    size_t bad;  /* that was blamed for another series */
} Hints;

/* Of `count` builds, the first is good and the last is bad. */
Bisection bisect(const Probe *probes, size_t count, Hints hints);

#endif
