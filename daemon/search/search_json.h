/* A search between two spells, as it is stored and as it travels. */
#ifndef WARPTREND_SEARCH_SEARCH_JSON_H
#define WARPTREND_SEARCH_SEARCH_JSON_H

#include "search/search.h"

Json *search_to_json(const Search *search);

/* It may come from another machine, so it is checked. */
Search *search_from_json(const Json *json, uint32_t seed, GError **error);

#endif
