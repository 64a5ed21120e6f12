/* Gives each range the GPU time that it launched, its own time, and its parent. */
#include "trace/trace.h"

/* A thread's launches, with the GPU time up to each, and its pushed ranges that lack a parent. */
typedef struct Lane {
    uint64_t id;
    GArray *launches; /* Interval: the time, and the sum */
    GPtrArray *orphans;
    GArray *in_ranges;   /* Interval: when it has a pushed range open */
    bool leads;          /* it pushes ranges, and is not autograd's */
    struct Lane *leader; /* whose ranges its launches also belong to */
} Lane;

static void lane_free(void *data)
{
    Lane *lane = data;
    g_array_unref(lane->launches);
    g_ptr_array_unref(lane->orphans);
    g_array_unref(lane->in_ranges);
    g_free(lane);
}

static Lane *find_lane(GHashTable *lanes, uint64_t id)
{
    Lane *lane = g_hash_table_lookup(lanes, &id);
    if (!lane) {
        lane = g_new(Lane, 1);
        *lane = (Lane){.id = id,
                       .launches = g_array_new(false, false, sizeof(Interval)),
                       .orphans = g_ptr_array_new(),
                       .in_ranges = g_array_new(false, false, sizeof(Interval))};
        g_hash_table_insert(lanes, &lane->id, lane);
    }
    return lane;
}

static uint64_t launched_before(const Lane *lane, uint64_t time)
{
    guint low = 0;
    for (guint high = lane->launches->len; low < high;) {
        const guint middle = low + (high - low) / 2;
        if (g_array_index(lane->launches, Interval, middle).start < time) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low ? g_array_index(lane->launches, Interval, low - 1).end : 0;
}

static void add_launch(Lane *lane, const TraceWork *work)
{
    const GArray *launches = lane->launches;
    const uint64_t before =
        launches->len ? g_array_index(launches, Interval, launches->len - 1).end : 0;
    const Interval launch = {work->launched, before + work_duration(work)};
    g_array_append_val(lane->launches, launch);
}

/* Children end first, so they are the orphans that began after it. Each domain nests apart. */
static void adopt_children(Lane *lane, TraceRange *range)
{
    enum { MAX_PASSED = 256 };
    GPtrArray *orphans = lane->orphans;
    for (guint i = orphans->len, passed = 0; i-- > 0 && passed < MAX_PASSED;) {
        TraceRange *child = orphans->pdata[i];
        if (child->end <= range->start && child->start < range->start) {
            break;
        }
        if (child->domain == range->domain && child->start >= range->start) {
            child->parent = range->name;
            range->self_time -= MIN(child->end - child->start, range->self_time);
            g_ptr_array_remove_index(orphans, i);
        } else {
            passed++;
        }
    }
    g_ptr_array_add(orphans, range);
}

typedef struct {
    uint64_t id;
    Lane *leader; /* the last to launch on it */
} Stream;

static Stream *find_stream(GHashTable *streams, const TraceWork *work)
{
    const uint64_t id = TRACE_THREAD(TRACE_PROCESS(work->thread), work->is.stream);
    Stream *stream = g_hash_table_lookup(streams, &id);
    if (!stream) {
        stream = g_new(Stream, 1);
        *stream = (Stream){id, NULL};
        g_hash_table_insert(streams, &stream->id, stream);
    }
    return stream;
}

static void find_leaders(const Trace *trace, GHashTable *lanes)
{
    TRACE_EACH(const TraceRange, range, trace->ranges)
    {
        if (!range->is_started) {
            Lane *lane = find_lane(lanes, range->thread);
            lane->leads = true;
            g_array_append_val(lane->in_ranges, ((Interval){range->start, range->end}));
        }
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, lanes);
    for (void *lane; g_hash_table_iter_next(&each, NULL, &lane);) {
        intervals_merge(((Lane *)lane)->in_ranges);
    }
    TRACE_EACH(const TraceNote, note, trace->notes)
    {
        if (note->is.kind == NOTE_AUTOGRAD_THREAD) {
            find_lane(lanes, TRACE_THREAD(note->process, (uint32_t)note->is.value))->leads = false;
        }
    }
}

/*
 * A thread that goes on with another's stream works for that one, as PyTorch's autograd thread does
 * on the streams of the forward pass. One that keeps to streams of its own, to prefetch, does not.
 */
static void add_launches(const Trace *trace, GHashTable *lanes)
{
    g_autoptr(GHashTable) streams =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    TRACE_EACH(const TraceWork, work, trace->work)
    {
        /* A started range belongs to no thread, and gets what its whole process launched. */
        const uint64_t process = TRACE_THREAD(TRACE_PROCESS(work->thread), 0);
        add_launch(find_lane(lanes, process), work);
        if (work->thread == process) {
            continue;
        }
        Lane *lane = find_lane(lanes, work->thread);
        Stream *stream = find_stream(streams, work);
        add_launch(lane, work);
        const bool is_taken =
            lane->leader && intervals_contain(lane->leader->in_ranges, work->launched);
        if (lane->leads) {
            stream->leader = lane;
        } else if (stream->leader && !is_taken) {
            lane->leader = stream->leader;
        }
        if (lane->leader) {
            add_launch(lane->leader, work);
        }
    }
}

void trace_link_ranges(Trace *trace)
{
    g_autoptr(GHashTable) lanes =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, lane_free);
    find_leaders(trace, lanes);
    add_launches(trace, lanes);
    TRACE_EACH(TraceRange, range, trace->ranges)
    {
        Lane *lane =
            find_lane(lanes, range->is_started ? TRACE_THREAD(TRACE_PROCESS(range->thread), 0)
                                               : range->thread);
        range->gpu_time = launched_before(lane, range->end) - launched_before(lane, range->start);
        range->self_time = range->end - range->start;
        if (!range->is_started) {
            adopt_children(lane, range);
        }
    }
}
