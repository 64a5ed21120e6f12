/* A regression, its states, and what it found in each series. */
#ifndef WARPTREND_MODEL_REGRESSION_H
#define WARPTREND_MODEL_REGRESSION_H

#include "base/statistics.h"
#include "model/series_key.h"
#include "model/status.h"

typedef enum { KIND_SLOWER, KIND_FAILURE, KIND_IMPROVEMENT, KIND_MACHINE, KINDS } RegressionKind;

extern const char *const regression_kind_names[KINDS];

/* The name must be a kind's. */
RegressionKind regression_kind_from_name(const char *name);

typedef enum {
    STATE_SUSPECTED,
    STATE_CONFIRMED,
    STATE_ACKNOWLEDGED,
    STATE_ACCEPTED,
    STATE_DISMISSED,
    STATE_FIXED,
    STATES,
} RegressionState;

typedef struct {
    const char *name;
    bool is_open;
    bool is_untriaged; /* the evidence alone gave it: it takes in more series, and is announced */
    bool is_followed;  /* later results can still fix what it found, or bring that back */
} StateRules;

extern const StateRules state_rules[STATES];

#define OPEN_STATES "suspected,confirmed,acknowledged"

/* The name must be a state's. */
RegressionState regression_state_from_name(const char *name);

/* Series that move at one place share a regression. Texts that are not known are NULL. */
typedef struct {
    int64_t id;
    RegressionKind kind;
    RegressionState state;
    bool is_announced;
    int64_t created;
    const char *branch;
    const char *watch;
    const char *place;
    const char *commit; /* NULL if no single commit is to blame */
    const char *last_good;
    const char *first_bad;
    Json *evidence; /* shown beside it; written, and never read back */
} Regression;

typedef enum {
    MOVEMENT_STANDS,
    MOVEMENT_RECOVERS, /* it is good again, but not for long enough to say so */
    MOVEMENT_FIXED,
} Standing;

/* One series' part in a regression. Numbers that are not known are NaN. */
typedef struct {
    Regression regression;
    int64_t series;
    int64_t result; /* the first that showed it */
    int64_t method_version;
    Standing standing;
    double before;
    double after;
    Estimate ratio; /* of costs: above 1 is worse */
    double noise;
    bool is_drift;
    bool has_unchanged_code; /* which has only moved in the binary */
    bool is_backfilled;      /* an old step, which nobody is told of */
    bool is_confirmed;       /* by more than the history */
    bool is_certain;         /* enough for a message */
    const char *baseline;    /* the commit whose level counts as fixed, if it can be run again */
    const char *range_end;   /* if it came somewhere after `baseline`, and by this commit */
    const char *fixed_by;    /* the commit at which it was seen to be gone */
    Status status;           /* of a failure */
    const char *reason;
    GStringChunk *texts; /* of one that was read from the store */
} Movement;

/* A slowdown of this ratio is a step in its own right. Smaller ones in a row are a drift. */
#define SMALLEST_STEP 1.03

/* Whether two keys name one case and metric, measured in one way, whatever the project and the
 * device. */
gboolean is_same_case(const void *left, const void *right);
guint case_hash(const void *key);

/* NaN unless both are above zero, which a count need not be. */
double cost_ratio(double before, double after, bool higher_is_better);
bool is_worse(double before, double after, bool higher_is_better);

#endif
