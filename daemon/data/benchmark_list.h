/* The benchmarks with their recent changes, filtered and sorted by them. */
#ifndef WARPTREND_DATA_BENCHMARK_LIST_H
#define WARPTREND_DATA_BENCHMARK_LIST_H

#include "data/recent_cache.h"
#include "store/catalog.h"

typedef enum { ORDER_BY_NAME, ORDER_BY_CHANGE, ORDER_BY_TIME } BenchmarkOrder;

typedef struct {
    BenchmarkFilter filter;
    bool only_slower;
    BenchmarkOrder order;
    int64_t days;
    Page page; /* by name, its cursor is a benchmark's id; else, how many have been given */
} BenchmarkQuery;

/* {"items", "next", "remaining": how many follow these, "since": when the period began} */
Json *benchmark_list(Store *store, RecentCache *cache, const BenchmarkQuery *query, GError **error);

#endif
