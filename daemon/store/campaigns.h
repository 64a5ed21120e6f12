/* Campaigns, their attempts and their events. Objects have the members that the columns name. */
#ifndef WARPTREND_STORE_CAMPAIGNS_H
#define WARPTREND_STORE_CAMPAIGNS_H

#include "store/store.h"

bool store_add_campaign(Store *store, const Json *campaign, int64_t *id, GError **error);

/* By its name, or its id in decimal. */
Json *store_find_campaign(Store *store, const char *name, GError **error);

/* Newest first. */
Json *store_list_campaigns(Store *store, Page page, GError **error);

bool store_extend_campaign(Store *store, int64_t campaign, int64_t max_attempts,
                           int64_t streak_starts_after, GError **error);

/* An attempt that is not yet measured, and so does not count. */
bool store_begin_attempt(Store *store, int64_t campaign, const Json *attempt, int64_t *id,
                         GError **error);

/* Sets "outcome", "checkpoint", "summary" and "evidence", and supersedes its earlier tries. */
bool store_finish_attempt(Store *store, int64_t id, const Json *attempt, GError **error);

/* Marks the attempts that were never finished. */
bool store_abandon_attempts(Store *store, int64_t campaign, GError **error);

bool store_set_final(Store *store, int64_t attempt, Json *comparison, GError **error);

/* Of that comparison: its "geometric_mean", null without one, and "cases" of {"unit", "a", "b"}. */
Json *store_get_final_figures(Store *store, int64_t attempt, GError **error);

/* Every try, in order, with the members of its "summary" but without the bulky ones below. */
Json *store_list_attempts(Store *store, int64_t campaign, GError **error);

/* {"tree", "diff", "summary", "evidence", "final"} */
Json *store_get_attempt_details(Store *store, int64_t id, GError **error);

/* The id of the last finished try of this very source, or 0. */
bool store_find_tried(Store *store, int64_t campaign, Json *tree, int64_t *id, GError **error);

/* A list of none or one: the "campaign" of which a job is a step, and the "attempt" that it has
 * begun, or null. */
Json *store_find_step(Store *store, int64_t job, GError **error);

/* {"kind", "attempt", "author", "verdict", "text"} */
bool store_add_event(Store *store, int64_t campaign, const Json *event, GError **error);
Json *store_list_events(Store *store, int64_t campaign, GError **error);

/* Of all campaigns, newest first: those with all the words in their message, tags and campaign's
 * name, or in those and a note or a review. Each has the "notes" that matched. */
Json *store_search_attempts(Store *store, const char *words, Page page, GError **error);

/* The same for the notes that belong to no attempt. */
Json *store_search_loose_notes(Store *store, const char *words, int64_t limit, GError **error);

#endif
