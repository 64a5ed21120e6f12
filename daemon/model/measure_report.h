/* What became of a MeasureRequest. It owns all of its members. */
#ifndef WARPTREND_MODEL_MEASURE_REPORT_H
#define WARPTREND_MODEL_MEASURE_REPORT_H

#include "model/measure_request.h"

#define WALL_METHOD "wall"

typedef struct {
    char *label;
    Json *device;  /* as devices_find describes it */
    Json *machine; /* as devices_environment describes it */
    Json *revision;
    Json *environment;
    GPtrArray *results; /* of a comparison, with a sample for each round */

    Failure *failure;   /* of the whole side, or NULL. Its results are then those from before */
    Result *last_run;   /* what is known of a command's run that failed, or NULL */
    Failure *why_empty; /* if it has nothing to measure, or else NULL */

    Json *build;              /* for a KeptBuild */
    char *fingerprint;        /* equal only for builds of identical code; NULL if unknown */
    Json *axes;               /* the params that can be given values */
    bool has_cpu_variants;    /* beside what it measured */
    bool is_timed_by_default; /* as a whole, for want of any printed result */
    bool was_rebuilt;
    bool reads_editable; /* its build or its run was seen to open a file that attempts may change */
    Json *difference;    /* within its allowance, the furthest that its outputs were; or NULL */
    Json *skipped_checks; /* by label */
} SideReport;

typedef enum { OPEN_TIME_UP, OPEN_ROUNDING, OPEN_DISTURBED, OPEN_TOO_FEW_GPUS } OpenReason;

typedef enum {
    CODE_UNKNOWN,
    CODE_IDENTICAL, /* of a case, only if the whole builds are */
    CODE_MOVED,     /* a case runs the same instructions, at other addresses */
    CODE_DIFFERENT,
} CodeLikeness;

/* One case that both sides have. */
typedef struct {
    Result *sides[SIDES];
    Verdict verdict;
    Estimate ratio;       /* of costs: above 1 is worse. NaN unless all readings are above zero */
    double values[SIDES]; /* A's median, and what that ratio makes of it */
    double noise;
    size_t rounds;
    SideIndex failed_side;  /* with VERDICT_FAILED; its result says how */
    OpenReason open_reason; /* with VERDICT_INCONCLUSIVE */
    Json *differences;      /* sentences */
    CodeLikeness code;
} Compared;

void compared_free(Compared *compared);

typedef struct {
    SideReport sides[SIDES];

    /* Of a comparison. */
    GPtrArray *compared;
    GPtrArray *unpaired[SIDES]; /* results of that side alone; a reason says why the other skips */
    Estimate mean;              /* geometric, over the cases that have a ratio */
    Verdict mean_verdict;
    double threshold;
    size_t rounds;
    double seconds;
    Json *differences; /* between the builds, as sentences */
    CodeLikeness gpu_code;
    bool is_identical; /* the sides have one fingerprint */

    Json *search; /* of a tuning, as search/search_json.h has it; may be NULL */
} MeasureReport;

void side_report_init(SideReport *side);
void side_report_clear(SideReport *side);

/* A command that has printed results for these keys, and now prints none, has failed: its wall
 * time is not what it is measured by. */
void side_report_expect(SideReport *side, const GPtrArray *keys);

MeasureReport *measure_report_new(void);
void measure_report_free(MeasureReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MeasureReport, measure_report_free)

/* Fails if a side did for a reason that says nothing of its code. */
bool measure_report_check(const MeasureReport *report, GError **error);

/* The side's own failure, or else that of its first case that failed; NULL if it has neither. */
Failure *measure_report_find_failure(const MeasureReport *report, SideIndex index);

#endif
