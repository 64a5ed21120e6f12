#include "trace/trace.h"

Trace *trace_new(void)
{
    Trace *trace = g_new(Trace, 1);
    *trace = (Trace){
        .ranges = g_array_new(false, false, sizeof(TraceRange)),
        .calls = g_array_new(false, false, sizeof(TraceCall)),
        .work = g_array_new(false, false, sizeof(TraceWork)),
        .notes = g_array_new(false, false, sizeof(TraceNote)),
        .names = g_string_chunk_new(4096),
        .problems = json_object_new_array(),
    };
    return trace;
}

void trace_free(Trace *trace)
{
    g_array_unref(trace->ranges);
    g_array_unref(trace->calls);
    g_array_unref(trace->work);
    g_array_unref(trace->notes);
    g_string_chunk_free(trace->names);
    json_object_put(trace->problems);
    g_free(trace);
}

void trace_add_problem(Trace *trace, const char *format, ...)
{
    enum { MAX_PROBLEMS = 10 };
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (json_length(trace->problems) < MAX_PROBLEMS) {
        json_append_format(trace->problems, "%s", problem);
    }
}

static int order(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_intervals(const void *left, const void *right)
{
    return order(((const Interval *)left)->start, ((const Interval *)right)->start);
}

uint64_t intervals_merge(GArray *intervals)
{
    g_array_sort(intervals, compare_intervals);
    Interval *kept = (void *)intervals->data;
    guint count = 0;
    uint64_t covered = 0;
    TRACE_EACH(const Interval, next, intervals)
    {
        if (count == 0 || next->start > kept[count - 1].end) {
            covered += next->end - next->start;
            kept[count++] = *next;
        } else if (next->end > kept[count - 1].end) {
            covered += next->end - kept[count - 1].end;
            kept[count - 1].end = next->end;
        }
    }
    g_array_set_size(intervals, count);
    return covered;
}

bool intervals_contain(const GArray *merged, uint64_t time)
{
    guint low = 0;
    for (guint high = merged->len; low < high;) {
        const guint middle = low + (high - low) / 2;
        if (g_array_index(merged, Interval, middle).end < time) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < merged->len && g_array_index(merged, Interval, low).start <= time;
}

static uint64_t correlation_key(uint64_t thread, uint32_t correlation)
{
    return TRACE_THREAD(TRACE_PROCESS(thread), correlation);
}

static int compare_correlations(const void *left, const void *right)
{
    const TraceCall *a = left;
    const TraceCall *b = right;
    return order(correlation_key(a->thread, a->correlation),
                 correlation_key(b->thread, b->correlation));
}

static int compare_call_starts(const void *left, const void *right)
{
    return order(((const TraceCall *)left)->start, ((const TraceCall *)right)->start);
}

static int compare_launches(const void *left, const void *right)
{
    const TraceWork *a = left;
    const TraceWork *b = right;
    return a->launched != b->launched ? order(a->launched, b->launched)
                                      : order(a->is.start, b->is.start);
}

/* A runtime call and the driver call beneath it share an id. The program made the first. */
static void drop_nested_calls(GArray *calls)
{
    TraceCall *kept = (void *)calls->data;
    guint count = 0;
    TRACE_EACH(const TraceCall, call, calls)
    {
        if (count == 0 || compare_correlations(&kept[count - 1], call) != 0) {
            kept[count++] = *call;
        } else if (g_str_has_prefix(call->name, "cuda")) {
            kept[count - 1] = *call;
        }
    }
    g_array_set_size(calls, count);
}

static void find_launches(Trace *trace)
{
    g_array_sort(trace->calls, compare_correlations);
    drop_nested_calls(trace->calls);
    TRACE_EACH(TraceWork, work, trace->work)
    {
        const TraceCall wanted = {.thread = work->thread, .correlation = work->is.correlation};
        guint index;
        const TraceCall *call =
            g_array_binary_search(trace->calls, &wanted, compare_correlations, &index)
                ? &g_array_index(trace->calls, TraceCall, index)
                : NULL;
        work->thread = call ? call->thread : work->thread;
        work->launched = call ? call->start : work->is.start;
    }
    g_array_sort(trace->calls, compare_call_starts);
    g_array_sort(trace->work, compare_launches);
}

void trace_link(Trace *trace)
{
    find_launches(trace);
    trace_link_ranges(trace);
}
