/* A kind of benchmark: how it is recognised, built, listed, run and kept. One row for each. */
#ifndef WARPTREND_FRONTENDS_FRONT_END_H
#define WARPTREND_FRONTENDS_FRONT_END_H

#include "host/reach.h"
#include "host/workspace.h"
#include "model/measure_report.h"

/* One thing that a side can measure. It owns its members. */
typedef struct {
    /* Names its series, with no project, and no device unless it names its own. If listing it ran
     * it, this has that run's samples. */
    Result *listed;
    Json *c;              /* the case of a catalog, or NULL */
    Json *configuration;  /* the values of the variant's own axes, or NULL */
    const char *pairs_as; /* in place of its variant's name, or NULL; not owned */
    const Json *variant;  /* its entry in a catalog, or NULL; not owned */
    const Json *build;    /* from `await_build`, in place of the side's own, or NULL; not owned */
    int gpus;             /* that it takes at once; 1 also on the CPU */
} Measurable;

typedef struct {
    double seconds; /* of sampling for each measurable; with 0 they are only checked */
    bool isolates_variants;
    bool is_quiet; /* about which it has come to */
    bool keeps_timeline;
    bool is_turn; /* its process then waits, stopped, for the next turn or round */

    /* For a search, each 0 if there is none. */
    double hopeless_time; /* in ns: a variant whose checks take longer is not sampled */
    double timeout;       /* in seconds, for compiled code, unless the settings have one */
} Round;

typedef struct FrontEnd FrontEnd;

/* A side while it is measured. */
typedef struct Side {
    Workspace *workspace;
    const MeasureRequest *whole;
    const SideRequest *request;
    SideReport *report;
    const FrontEnd *front_end;
    void *state;                   /* the front end's */
    const char *identity;          /* equal for two sides that are one build; may be NULL */
    const struct Side *definition; /* by default itself */
    const struct Side *first;      /* A, which is opened before the others; NULL for A itself */
    bool is_judged_by_first;       /* even where each side would have its own definition */
    GPtrArray *measurables;
    char *top;            /* of the repository or the snapshot that it was built in, or NULL */
    char *work_directory; /* its own part of the job's */
    Grant *reach;         /* of its processes, which the other side's do not share */
    Grant *job_reach;     /* without what is its own */
} Side;

/* What is the measured code's fault becomes the report's `failure`, and is no error. */
struct FrontEnd {
    const char *name;       /* "a file" */
    const char *options;    /* the member of a request that holds those that only it takes */
    bool finds_its_device;  /* by running, so that a job needs to name none */
    bool takes_definition;  /* from another side */
    int64_t reading_rounds; /* that give a fair reading */
    size_t min_rounds[PRECISIONS];

    /* Its processes start slowly, and the host's speed drifts meanwhile. So on the CPU both sides
     * of a comparison start theirs, and then take turns. */
    bool takes_turns;

    /* `main_file` is NULL for a directory. */
    bool (*recognises)(const char *main_file);

    /* Checks a side of a job's request, and answers its name. */
    char *(*accept)(const Json *spec, GError **error);

    /* What is at `path`, to be uploaded for that side. */
    Json *(*snapshot)(const char *path, const Json *spec, const char *data_directory,
                      GError **error);

    /*
     * This and `load` add to the report's `build`, as far as they are known,
     *   "contents": a digest of all the code that it runs and the files that it may read;
     *   "variants": by "BENCHMARK/VARIANT", the digests that variant_code.h describes.
     */
    bool (*build)(Side *side, const char *path, GError **error);

    /* The request's kept build. False without an error if it cannot be used here. NULL where
     * the source is all that there is to keep. */
    bool (*load)(Side *side, GError **error);

    /* What is left of opening it that may need the device, and so can wait. May be NULL. */
    bool (*start)(Side *side, GError **error);

    bool (*has_variant_for)(const Side *side, bool gpu);

    /*
     * For GOAL_TUNE, and NULL where there are no constants: the side, built with other values of
     * them. The second waits, so it needs every device unlocked. It adds the build's own time to
     * `seconds` once, and answers it as build.h has it, or {"failure"} with the compiler's words.
     */
    void (*start_build)(Side *side, Json *constants);
    Json *(*await_build)(Side *side, Json *constants, double *seconds, GError **error);

    /* The rest need the device's lock. This one adds the measurables, or says why there are none.
     */
    bool (*list)(Side *side, const Round *round, GError **error);

    /* Measures some of them in fresh processes, and answers a result for each, in order. */
    GPtrArray *(*run_round)(Side *side, const GPtrArray *measurables, const Round *round,
                            GError **error);

    /* Completes the report, and frees the state. */
    void (*close)(Side *side);
};

const FrontEnd *front_end_for(const char *main_file);

/* For a path on this host, or a bundled benchmark's name. */
const FrontEnd *front_end_for_path(const char *path);

/* Takes over `listed`. */
Measurable *side_add_measurable(Side *side, Result *listed, Json *c, Json *configuration);
void measurable_free(Measurable *measurable);

/* Not for a reading of the user's own files that is neither compared nor kept. */
bool side_needs_fingerprint(const Side *side);

/* Takes over `failure`. A side keeps its first. */
void side_fail(Side *side, Failure *failure);

#endif
