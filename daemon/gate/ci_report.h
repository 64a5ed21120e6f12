/* Tells the forge of a gate that runs in its CI: one comment, and a status on the head. */
#ifndef WARPTREND_GATE_CI_REPORT_H
#define WARPTREND_GATE_CI_REPORT_H

#include "forges/ci.h"
#include "gate/decision.h"

typedef struct CiReport CiReport;

/*
 * Hides the token from every later child, and takes back what an earlier run has said, so that no
 * pass stands if this one is killed. `job` must outlive the report, and gets what it was not
 * told of its pull request. `name`, which may be NULL, sets this gate apart from the job's
 * siblings.
 */
CiReport *ci_report_begin(CiJob *job, const char *name, GError **error);
void ci_report_free(CiReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CiReport, ci_report_free)

/* One of these ends it. `answer` is gate_run's, and gets "head", "url" and "comment_url". */
bool ci_report_verdict(CiReport *report, Json *answer, GateOutcome outcome, bool allows_missing,
                       GError **error);
void ci_report_failure(CiReport *report, const GError *failure);

#endif
