/* A campaign as the API shows it: its log, and what follows from that. docs/optimizing.md has it.
 */
#ifndef WARPTREND_CAMPAIGN_CAMPAIGN_H
#define WARPTREND_CAMPAIGN_CAMPAIGN_H

#include "model/measure_request.h"
#include "queue/job.h"

/* By its name, or its id in decimal. */
Json *campaign_load(Store *store, const char *name, GError **error);

/* Newest first, without their attempts and events. */
Json *campaign_list(Store *store, Page page, GError **error);

/* The last try of the attempt with that number, borrowed; NULL if there is none. */
Json *campaign_attempt(const Json *campaign, int64_t number);

/* The same by "best", "baseline" or a number in decimal. */
Json *campaign_find_attempt(const Json *campaign, const char *name, GError **error);

/* Each says why not. */
bool campaign_may_review(const Json *attempt, GError **error);
bool campaign_may_approve(const Json *campaign, const Json *attempt, GError **error);

/* Sets "speedup", "speedup_low" and "speedup_high" from a comparison's ratio and interval. */
void campaign_set_speedup(Json *to, const Json *compared);

/* An attempt with its "diff" and its "comparison". */
Json *campaign_attempt_details(Store *store, const Json *attempt, GError **error);

/* An attempt's editable files, as a snapshot. */
Json *campaign_attempt_source(Store *store, const Json *campaign, const Json *attempt,
                              GError **error);

/* Before one of its jobs is queued. An attempt may take a command from the CPU to a GPU. */
void campaign_set_device(Json *request, const Json *campaign);

/* What every measurement of a campaign adds, so that no attempt wins by a trick. */
void campaign_tighten(Settings *settings);

/* Gives the job the campaign's settings, where it has none of its own. It has no sides yet. */
MeasureRequest campaign_prepare_comparison(Job *job, const Json *campaign, Precision precision);

/* A kept or approved attempt as a side, with the allowance that its approval gave it. */
SideRequest *campaign_read_checkpoint(const Job *job, const Json *attempt, GError **error);

#endif
