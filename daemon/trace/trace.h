/* What the probe recorded in all the processes of one command. Times are nanoseconds. */
#ifndef WARPTREND_TRACE_TRACE_H
#define WARPTREND_TRACE_TRACE_H

#include "base/base.h"
#include "probe/probe.h"

/* A thread is its process's id in the upper half, and its own in the lower. */
#define TRACE_THREAD(process, thread) (((uint64_t)(process) << 32) | (thread))
#define TRACE_PROCESS(thread) ((thread) >> 32)

/* Equal names are the same pointer. */
typedef struct {
    const char *name;
    const char *domain; /* NULL for the default one */
    uint64_t thread;
    uint64_t start;
    uint64_t end;
    uint64_t self_time; /* this and the next two, from trace_link */
    uint64_t gpu_time;
    const char *parent; /* its name */
    bool is_started;    /* and not pushed */
} TraceRange;

typedef struct {
    const char *name; /* without its version */
    uint64_t thread;
    uint64_t start;
    uint64_t end;
    uint32_t correlation;
    uint32_t result;
} TraceCall;

typedef struct {
    ProbeWork is;
    uint64_t thread;   /* that launched it; without trace_link, only its process */
    uint64_t launched; /* from trace_link */
} TraceWork;

typedef struct {
    ProbeNote is;
    uint64_t process;
} TraceNote;

typedef struct {
    GArray *ranges; /* each thread's in the order of their ends */
    GArray *calls;
    GArray *work;
    GArray *notes;
    GStringChunk *names;
    Json *problems; /* why it is incomplete */
} Trace;

Trace *trace_new(void);
void trace_free(Trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_free)

/* Reads and links the probe's files. A damaged one is a problem of the trace, and no error. */
Trace *trace_read(const char *directory, GError **error);

/* Adds one of them. */
void trace_read_file(Trace *trace, const char *bytes, size_t size);

void trace_add_problem(Trace *trace, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Joins work to its launch and its ranges. Leaves calls by start, and work by launch. */
void trace_link(Trace *trace);

/* Its second half, once the work is in the order of its launches. */
void trace_link_ranges(Trace *trace);

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is declared here */
#define TRACE_EACH(type, item, array)                                                              \
    for (type *item = (void *)(array)->data, *item##_end = item ? item + (array)->len : NULL;      \
         item != item##_end; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline uint64_t work_duration(const TraceWork *work)
{
    return work->is.end - work->is.start;
}

typedef struct {
    uint64_t start;
    uint64_t end;
} Interval;

/* Sorts them, and joins those that overlap. Answers the time that they cover. */
uint64_t intervals_merge(GArray *intervals);
bool intervals_contain(const GArray *merged, uint64_t time);

#endif
