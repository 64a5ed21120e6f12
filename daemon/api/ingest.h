/* Stores the runs of concurrent requests in one transaction, so that they share its wait for the
 * disk. */
#ifndef WARPTREND_API_INGEST_H
#define WARPTREND_API_INGEST_H

#include "store/runs.h"

typedef struct Ingest Ingest;

Ingest *ingest_new(const char *data_directory);
void ingest_free(Ingest *ingest);

/* From any thread. Returns once the run is on disk. */
bool ingest_add(Ingest *ingest, const Run *run, Receipt *receipt, GError **error);

#endif
