/* What the parts of a night share while they look into what moved. */
#ifndef WARPTREND_WATCH_INQUIRY_H
#define WARPTREND_WATCH_INQUIRY_H

#include "model/regression.h"
#include "store/watches.h"
#include "watch/decisions.h"

typedef struct Lead Lead;
typedef struct Step Step;

/* A backfill is one too, with a limit of commits in place of a budget. */
typedef struct Night {
    Lab *lab;
    Store *store;
    const Json *watch;
    WatchKey key;
    const char *branch;
    const char *commit; /* tonight's */
    int64_t job;
    double threshold;
    int64_t deadline; /* of the budget */
    const char *last_blamed;
    GStringChunk *texts; /* that last as long as the night */
    /* Takes what a search has found. */
    bool (*record_step)(struct Night *night, const Step *step, const Lead *lead, GError **error);
    GHashTable *run_commits; /* that have had device time; NULL if they are not limited */
    guint most_commits;
} Night;

/* A watched series that has a result tonight. */
typedef struct {
    Baseline *baseline;
    const char *first_baseline; /* its commit when the night began */
    History nights;
    const HistoryPoint *tonight;
    Suspicion suspicion;
    bool is_due;             /* for a comparison, whatever its readings say */
    bool is_suspect;         /* it is due, or its reading does not settle it */
    int64_t compared_from;   /* the result of the old build that tonight's is held against */
    bool is_undecided;       /* some of the commits since its baseline are not accounted for */
    bool stays_due;          /* though accounted for, it is to be compared again next time */
    guint moves;             /* of its baseline, tonight */
    bool gains_by_toolchain; /* today's build of its baseline is faster than the kept one */
    Regression breakage;     /* where it began to fail; without a place unless that is shown */
} Subject;

/* A subject, and what one comparison said of it. */
struct Lead {
    Subject *subject;
    Outcome outcome;
};

enum { READINGS = 3 }; /* that must agree where no comparison can speak */

#define WHY_GRADUAL "no single commit holds most of the change"

/* A change between two builds. */
struct Step {
    Build good;
    Build bad;
    const char *why_range; /* NULL if `bad` is to blame */
    bool is_gradual;
    Json *probes; /* for the evidence; may be NULL */
    bool is_fork; /* `bad` is where a rewritten history leaves the one that led to `good` */
};

/* ---- inquiry.c ---- */

void night_say(const Night *night, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool night_has_time(const Night *night);

/* Why a search can try no more commits, or NULL while it can. */
const char *night_why_stopped(const Night *night);

/* Counts a commit against the limit. */
void night_note_run(const Night *night, const char *commit);

/* Gives a regression the commit or the range of a step. */
void night_locate(const Night *night, const Step *step, Regression *regression);

/* Whether its watch wants any other device. */
bool night_has_company(const Night *night);

bool night_put_baseline(const Night *night, const Baseline *baseline, GError **error);

/* Starts each series that is ok in the run, and has no baseline, at the night's commit. Answers
 * their Baselines. */
GPtrArray *night_add_baselines(const Night *night, int64_t run, int64_t compared, GError **error);

GPtrArray *night_list_movements(const Night *night, const Subject *subject, GError **error);

/* The kept build of a commit, which is made if need be. */
bool night_keep(const Night *night, const char *commit, Build *build, GError **error);

GPtrArray *leads_new(void);
void leads_add(GPtrArray *leads, Subject *subject, const Outcome *outcome);

/* New leads for the same subjects, in order. A side that fails gets a second try. The night fills
 * in the question's entry, keys and seconds. */
GPtrArray *night_ask(const Night *night, Question question, const GPtrArray *leads, GError **error);

/* The same, and runs no identical code. */
GPtrArray *night_compare(const Night *night, Build old, Build new, const GPtrArray *leads,
                         double threshold, GError **error);

/* The same for one subject. */
bool night_compare_one(const Night *night, Build old, Build new, Subject *subject, double threshold,
                       Outcome *outcome, GError **error);

/* Reads the leads' series in one build. */
GPtrArray *night_read(const Night *night, Build build, const GPtrArray *leads, Failure **failure,
                      GError **error);

/* NULL if the results have none for the subject. */
const Result *subject_find_result(const Subject *subject, const GPtrArray *results);

/* ---- confirm.c ---- */

/* Holds tonight's build against the subjects' baselines, and records what follows. */
bool confirm_subjects(Night *night, const GPtrArray *subjects, GError **error);

/* ---- breakage.c ---- */

/* Bisects for the subjects that have begun to fail, and sets their `breakage`. */
bool breakage_search(Night *night, const GPtrArray *subjects, GError **error);

/* ---- search.c ---- */

/* Finds the steps behind leads that moved between two builds, and records them oldest first. */
bool search_steps(Night *night, Build from, Build to, const GPtrArray *leads, GError **error);

/* ---- findings.c ---- */

/* Notes the commits up to tonight's. `previous` is the last night's, or NULL. */
bool findings_add_commits(const Night *night, const char *previous, GError **error);

/* Notes what the night has made of those commits. */
bool findings_add(const Night *night, const GPtrArray *subjects, GError **error);

/* ---- movements.c ---- */

/* A proven step as a movement, with evidence that the caller owns. */
bool movements_describe_step(const Night *night, const Step *step, const Lead *lead,
                             Movement *movement, GError **error);

/* Records what a step did to a subject, and makes its end the baseline. */
bool movements_record_step(Night *night, const Step *step, const Lead *lead, GError **error);

/* Records that the old build is as slow as tonight's. */
bool movements_record_machine(const Night *night, const Lead *lead, GError **error);

/* Closes the open slowdowns that tonight's build no longer has. */
bool movements_check_fixes(const Night *night, Build old, const Lead *lead, GError **error);

/* Drops what the history alone suggested of the nights that a comparison has now covered. */
bool movements_withdraw(const Night *night, const Subject *subject, GError **error);

/* All that needs no comparison: failures, a machine's recovery, and what was left undecided. */
bool movements_follow_history(const Night *night, Subject *subject, GError **error);

#endif
