/* The latest value of each series as CSV, made as it is sent. */
#ifndef WARPTREND_API_LATEST_CSV_H
#define WARPTREND_API_LATEST_CSV_H

#include "api/api.h"
#include "store/series.h"

ApiStream latest_csv_start(Api *api, const SeriesFilter *filter);

#endif
