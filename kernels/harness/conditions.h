/*
 * Follows the GPUs' tenants and clocks through a measurement: this worker's own samples, or a
 * command that the daemon runs beside a worker that has no context.
 */
#ifndef WARPTREND_HARNESS_CONDITIONS_H
#define WARPTREND_HARNESS_CONDITIONS_H

#include "base/json.h"
#include "harness/support.h"

/* {"uuid", "others", "follows_own_work", "allow_busy"}: notes who is there, and fails if someone is
 * working. It comes before we have a context, whose memory alone could end someone's training job.
 */
bool conditions_survey(Json *request, Json *reply, Outcome *outcome);

void conditions_begin(void);

/* Takes a reading just after work of our own. `rated_sm_mhz` may be 0. */
void conditions_read(double rated_sm_mhz);

/* The share of a GPU's time that others may take without disturbing. GPUs count as in the survey.
 */
double conditions_tolerated_share(int gpu);
void conditions_note_foreign_work(int gpu);

/* Adds "clocks", "notes" and, if there was one, the "disturbance". */
void conditions_report(Json *reply);

/* For a command: {"own_processes", "rated_sm_mhz"} -> the report since the survey, the
 * "driver" and the "newcomers": [{"pid", "draws"}]. */
bool conditions_look(Json *request, Json *reply, Outcome *outcome);

#endif
