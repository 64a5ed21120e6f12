#ifndef WARPTREND_GATE_GATE_JOB_H
#define WARPTREND_GATE_GATE_JOB_H

#include "queue/job.h"

/*
 * Gates the stored "pull_head" of that id, which someone must have vouched for. Its result is
 * gate_run's answer, less "markdown", with "outcome", "head", "device" and
 * "pull_request": {"number", "url"}.
 */
extern const JobKind gate_job_kind;

#endif
