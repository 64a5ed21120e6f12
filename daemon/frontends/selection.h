/* Which variants and cases of a catalog a request asks for. */
#ifndef WARPTREND_FRONTENDS_SELECTION_H
#define WARPTREND_FRONTENDS_SELECTION_H

#include "model/series_key.h"

/* Reads a list of texts like "n=1024,4096" as a request's "params". */
Json *selection_parse_params(const Json *assignments, GError **error);

/* Turns each value of the request's "params" into a list of values. */
bool selection_accept_params(Json *request, GError **error);

/* Every param must name one of `axes`, an object. */
bool selection_check_params(const Json *params, const Json *axes, GError **error);

/* Whether a result that a command printed matches one of the glob patterns, by its benchmark, its
 * variant or both. With no patterns, all do. */
bool selection_matches_printed(const Json *patterns, const SeriesKey *key);

/* The same for a variant. A pattern with a slash is BENCHMARK/VARIANT. */
bool selection_matches_variant(const Json *patterns, const char *benchmark, const char *variant);

/* The catalog's variants for a kind of device that match the patterns. A benchmark's own name
 * picks all of its variants, unless a variant has that name. */
Json *selection_variants(const Json *catalog, bool on_gpu, const Json *patterns);

/* "a, b, c", or "x/a, y/a" if they are of several benchmarks. */
char *selection_list_names(const Json *variants);

#endif
