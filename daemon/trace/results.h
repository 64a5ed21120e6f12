/* What a traced command's results are. docs/tracing.md describes them. */
#ifndef WARPTREND_TRACE_RESULTS_H
#define WARPTREND_TRACE_RESULTS_H

#include "model/run.h"
#include "trace/trace.h"

#define PART_METHOD "traced/part"

/*
 * Cuts the trace down to what the command's "range", "kernel", "profiler", "skip" and "domain" ask
 * for. Answers entries for a run document; the first has the summaries and the findings.
 */
Json *trace_results(Trace *trace, const Json *command, double wall_time, GError **error);

/* Sets "ranges", "kernels", "trace" and "findings". `loop` is the range that is an iteration, or
 * NULL. */
void trace_summarise(const Trace *trace, const char *loop, double wall_time, size_t samples,
                     Json *entry);

/* A result for each of the longest ranges and kernels of the results that have a trace. */
GPtrArray *trace_list_parts(const GPtrArray *results);

/* As gzipped JSON in the Trace Event format. */
bool trace_write_timeline(const Trace *trace, const char *path, GError **error);

#endif
