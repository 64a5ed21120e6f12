/* What the devices that are not in a regression say of its cases. */
#ifndef WARPTREND_REGRESSIONS_TESTIMONY_H
#define WARPTREND_REGRESSIONS_TESTIMONY_H

#include "store/store.h"

/* Without a `doubt` or `elsewhere`, it did not change there. The texts last as long as the call. */
typedef struct {
    const char *model;  /* or the id of a device that has never run */
    const char *doubt;  /* why it is not known */
    int64_t job;        /* that the doubt is about, or 0 */
    int64_t elsewhere;  /* another regression, which has that device for the same commit */
    const char *commit; /* that was measured, or NULL if none that has the change was */
    int64_t cases;      /* that were measured */
} Testimony;

#define DOUBT_UNDECIDED "its results are undecided"
#define DOUBT_FAILING "these cases gave no result there"

typedef void Listener(Json *regression, const Testimony *testimony);

/* `regression` is as store_get_regression answers it. One call for each device of its watch. */
bool testimony_of_nights(Store *store, Json *regression, Listener *listen, GError **error);

/* One call for each other model that has a history of its cases. */
bool testimony_of_history(Store *store, Json *regression, Listener *listen, GError **error);

#endif
