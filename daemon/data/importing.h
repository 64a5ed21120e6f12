/* Stores what a file holds, whole or not at all. */
#ifndef WARPTREND_DATA_IMPORTING_H
#define WARPTREND_DATA_IMPORTING_H

#include "formats/import.h"
#include "store/store.h"

typedef struct {
    const Json *given; /* as in ImportOptions */
    bool is_dry_run;
    bool may_restore; /* an export's jobs, campaigns and triage too, if the store is empty */
} ImportRequest;

/* Answers import_read's summary, with "runs" that are new, "repeated" ones, and the "results". */
Json *importing_run(Store *store, const ImportSource *source, const ImportRequest *request,
                    GError **error);

#endif
