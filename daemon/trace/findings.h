/* What a reviewer would say about a program, from facts about it. docs/tracing.md lists the rules.
 */
#ifndef WARPTREND_TRACE_FINDINGS_H
#define WARPTREND_TRACE_FINDINGS_H

#include "trace/trace.h"

/*
 * {"failures", "huge_size", "limits" of the device, "loop"}. The loop is the steady part of the
 * run: from a quarter of the way through the launches of its hottest repeated kernel, to the last.
 */
Json *trace_facts(const Trace *trace);

/* Takes those facts, "kernels" and "counters". Answers [{"rule", "severity", "issue", "impact",
 * "fix"}]. */
Json *findings_from(const Json *facts);

/* "upload", "readback", "copy" or "memset". */
const char *work_kind_name(WorkKind kind);

/* Whether one of them is by the same rule. */
bool findings_include(const Json *findings, const Json *finding);

#endif
