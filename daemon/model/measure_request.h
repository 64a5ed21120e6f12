/* What is to be measured: one side or two. measure/measure.h answers it with a report. */
#ifndef WARPTREND_MODEL_MEASURE_REQUEST_H
#define WARPTREND_MODEL_MEASURE_REQUEST_H

#include "model/run.h"
#include "model/settings.h"

typedef enum { SIDE_A, SIDE_B, SIDES } SideIndex;

/* What an earlier request left in its `keep_in`. */
typedef struct {
    char *path;            /* NULL if nothing is left of it */
    char *root;            /* the whole of that `keep_in`, which holds `path` */
    const char *main_file; /* of its source; NULL if that is a directory */
    const Json *build;     /* from that request's report */
    bool has_moved;        /* to another path or machine since it was made */
} KeptBuild;

/* It owns `documents`, `missing` and the texts that are not const, and borrows the rest. What is
 * not given is NULL. */
typedef struct {
    Json *documents;
    const char *label;

    /* Its source is a path on this host, in the working tree or at a git revision, or a snapshot.
     */
    char *path;
    char *checkout; /* one of ours that holds the path, and that its build may write */
    const char *ref;
    const Json *snapshot;
    const Json *revision; /* what the sender knows of where it stands in git */
    const char *origin;   /* the path of which it is a copy */
    bool is_bundled;
    bool is_shipped;  /* from another machine, which has put all that git says into `revision` */
    Failure *missing; /* why that machine could not send it, or NULL */

    const char *name;        /* for a command that does not name itself */
    const Json *recipe;      /* adds to a file's own */
    const Json *command;     /* overrides a directory's manifest */
    const Json *editable;    /* the only paths of the snapshot that its build may change */
    const Json *patterns;    /* of the variants to measure */
    const char *shared_data; /* the fingerprint that its shared data must have */

    /* A checkpoint runs its kept build, and is rebuilt from its source if that cannot be used. */
    bool is_checkpoint;
    KeptBuild kept;
    const char *keep_in; /* an empty directory in which to leave what running it again needs */

    /* For a trade-off: how far its outputs may be from the right ones. INFINITY also lets a
     * command's test fail. */
    double allowance;
} SideRequest;

void side_request_free(SideRequest *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SideRequest, side_request_free)

typedef enum {
    GOAL_BUILD,
    GOAL_CHECK, /* its answers, with no time */
    GOAL_READ,
    GOAL_COMPARE,
    GOAL_TUNE, /* one spell of a search among a variant's configurations */
} Goal;

typedef struct {
    int64_t warmups; /* rounds to discard. The run that lists a command's results is the first */
    int64_t rounds;  /* 0 for as many as its front end needs for a fair reading */
    double seconds;  /* of sampling in each process, for each result */
    bool isolates_variants; /* in a process each */
} ReadingRules;

/* How narrow an interval is wanted, even after the verdict is clear. */
typedef enum { PRECISION_VERDICT, PRECISION_ATTEMPT, PRECISION_REPORT, PRECISIONS } Precision;

typedef struct {
    double threshold;
    double max_time;  /* in seconds; 0 for the default */
    int64_t deadline; /* if not 0, on the monotonic clock */
    Precision precision;
    bool may_rename;        /* as in pairing_match */
    bool stops_at_failure;  /* of any case */
    bool uses_all_time;     /* even on cases that are decided */
    bool skips_identical;   /* sides with one fingerprint are not run, and no case is reported */
    bool matches_compilers; /* A is rebuilt if it was kept, and B had another compiler */
} ComparisonRules;

typedef struct {
    const Json *search; /* as the last spell left it. With NULL, the search is only set up */
    double budget;      /* in seconds, for all spells together; 0 for the default */
    double seconds;     /* after which this spell ends, unless it was slow to begin */
} TuningRules;

typedef struct {
    Goal goal;
    const SideRequest *sides[SIDES]; /* B only to compare */
    const SideRequest *definition;   /* whose inputs and right answers judge both, or NULL */
    const GPtrArray *only;           /* results whose series alone are measured, or NULL */
    bool allows_unknown_params;      /* which may be for another benchmark or device */
    Settings settings;
    ReadingRules reading;
    ComparisonRules comparison;
    TuningRules tuning;
} MeasureRequest;

#endif
