/* The run document, through which every result enters the store. docs/api.md defines it. */
#ifndef WARPTREND_MODEL_RUN_DOCUMENT_H
#define WARPTREND_MODEL_RUN_DOCUMENT_H

#include "model/run.h"
#include "model/units.h"

enum { MAX_RESULTS = 100000, MAX_SAMPLES = 1000000 };

/* It gives the document's own names their kept spelling. */
Run *run_from_document(Json *document, GError **error);

/* The same for one that warptrend wrote, in a job or an export. It refuses only what is malformed.
 */
Run *run_from_own_document(Json *document, GError **error);

/* Reads one entry of "results". Its key takes the project from `around`, and the device and the
 * method if it names none. */
Result *result_from_json(const Json *entry, const SeriesKey *around, GError **error);

/* Whether the members that a detail is known to have are well formed. */
bool result_check_detail(const Json *detail, GError **error);

/* The entry that result_from_json reads as the same result. */
Json *result_to_json(const Result *result);

#endif
