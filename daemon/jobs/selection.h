/* Which variants and cases of a catalog a request asks for. */
#ifndef WARPTREND_JOBS_SELECTION_H
#define WARPTREND_JOBS_SELECTION_H

#include "jobs/job.h"

/* Reads a list of texts like "n=1024,4096" as a request's "params". */
Json *selection_parse_params(const Json *assignments, GError **error);

/* Turns each value of the request's "params" into a list of values. */
bool selection_accept_params(Json *request, GError **error);

/* Every param must name one of `axes`, an object. */
bool selection_check_params(const Json *request, const Json *axes, GError **error);

/* Whether a name matches one of the glob patterns, or there are none. */
bool selection_matches(const Json *patterns, const char *name);

/* The catalog's variants for the job's kind of device that match the patterns. */
Json *selection_variants(const Job *job, const Json *catalog, const Json *patterns);

/* "a, b, c" */
char *selection_list_names(const Json *variants);

#endif
