/* The stored results of two commits or runs, beside each other. Nothing is run, so it is no
 * verdict. */
#ifndef WARPTREND_DATA_SIDE_BY_SIDE_H
#define WARPTREND_DATA_SIDE_BY_SIDE_H

#include "store/sides.h"

typedef struct {
    const char *sides[2]; /* each a commit's prefix, "run:ID" or "checkpoint:ID" */
    SideFilter filter;
    const char *readings; /* of the rows that are wanted, with commas between them; NULL for all */
    const char *directions; /* likewise */
    Page page;              /* its cursor is how many of each list have been given */
} SideBySideRequest;

/* It holds no more than the pages up to the wanted one. */
Json *side_by_side(Store *store, const SideBySideRequest *request, GError **error);

#endif
