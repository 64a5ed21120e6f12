/* What a search has found, as users are told. docs/tuning.md describes the members. */
#ifndef WARPTREND_TUNING_TUNING_SUMMARY_H
#define WARPTREND_TUNING_TUNING_SUMMARY_H

#include "search/search.h"

Json *tuning_summarise(const Search *search);

/* Of a search that is over: "done", "inconclusive", or "failed" if nothing works on some case. */
const char *tuning_outcome(const Search *search);

/* Every configuration that was tried on a case, the fastest first. */
Json *tuning_list_tried(const Search *search, size_t case_index);

#endif
