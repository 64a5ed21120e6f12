#include "trace/findings.h"

enum { FEWEST_LAUNCHES = 20, QUARTERS = 4, LARGE_COPY = 64 << 10, TINY_KERNEL = 5000 };
enum { ERROR_UNLOADING = 4, ERROR_NOT_READY = 600 };
#define OUT_OF_MEMORY "2"

const char *work_kind_name(WorkKind kind)
{
    static const char *const names[] = {
        [WORK_KERNEL] = "kernel", [WORK_UPLOAD] = "upload", [WORK_READBACK] = "readback",
        [WORK_COPY] = "copy",     [WORK_MEMSET] = "memset",
    };
    return names[kind];
}

static void count(Json *object, const char *key, double amount)
{
    json_set(object, key, json_object_new_double(json_number_or(object, key, 0) + amount));
}

static bool allocates(const char *call)
{
    return strstr(call, "Malloc") || strstr(call, "Alloc");
}

/* Libraries probe with other calls, and expect some of them to fail. */
static bool must_succeed(const char *call)
{
    const char *const verbs[] = {"Launch",      "Memcpy",       "Memset",      "Free",
                                 "Synchronize", "StreamCreate", "EventCreate", "Destroy",
                                 "EventRecord", "WaitEvent",    "SetDevice"};
    bool must = allocates(call);
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++) {
        must |= strstr(call, verbs[i]) != NULL;
    }
    return must;
}

/* One for each code. An allocator that frees its cache and then succeeds has not failed. */
static Json *find_failures(const Trace *trace)
{
    g_autoptr(Json) by_code = json_object_new_object();
    TRACE_EACH(const TraceCall, call, trace->calls)
    {
        if (call->result == 0 && allocates(call->name)) {
            json_object_object_del(by_code, OUT_OF_MEMORY);
        }
        if (call->result == 0 || call->result == ERROR_NOT_READY ||
            call->result == ERROR_UNLOADING || !must_succeed(call->name)) {
            continue;
        }
        g_autofree char *code = g_strdup_printf("%u", call->result);
        if (!json_get(by_code, code)) {
            json_set_text(json_add_object(by_code, code), "call", call->name);
            json_set_int(json_get(by_code, code), "code", call->result);
        }
        count(json_get(by_code, code), "count", 1);
    }
    Json *failures = json_object_new_array();
    json_object_object_foreach (by_code, code, failure) {
        (void)code;
        json_append(failures, json_object_get(failure));
    }
    return failures;
}

static bool find_loop(const Trace *trace, Interval *loop, double *iterations)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    const char *hottest = NULL;
    Interval most = {0}; /* its launches, and its time */
    TRACE_EACH(const TraceWork, work, trace->work)
    {
        Interval *sum = work->is.name ? g_hash_table_lookup(by_name, work->is.name) : NULL;
        if (work->is.name && !sum) {
            g_hash_table_insert(by_name, (void *)work->is.name, sum = g_new0(Interval, 1));
        }
        if (sum) {
            sum->end += work_duration(work);
            if (++sum->start >= FEWEST_LAUNCHES && sum->end >= most.end) {
                hottest = work->is.name;
                most = *sum;
            }
        }
    }
    uint64_t seen = 0;
    const uint64_t warm_up = most.start / QUARTERS;
    TRACE_EACH(const TraceWork, work, trace->work)
    {
        if (hottest && work->is.name == hottest) {
            loop->start = seen++ == warm_up ? work->launched : loop->start;
            loop->end = work->launched;
        }
    }
    *iterations = (double)(most.start - warm_up - 1);
    return hottest && loop->end > loop->start;
}

static int quarter_of(Interval loop, uint64_t time)
{
    return time >= loop.start && time < loop.end
               ? (int)((double)(time - loop.start) / (double)(loop.end - loop.start) * QUARTERS) %
                     QUARTERS
               : -1;
}

/* Something leaks if it grows in every quarter of the loop, and is not given back afterwards. */
typedef struct {
    double growth[QUARTERS];
    double given_back;
} Stock;

static void change_stock(Stock *stock, Interval loop, uint64_t time, double amount)
{
    const int quarter = quarter_of(loop, time);
    if (quarter >= 0) {
        stock->growth[quarter] += amount;
    } else if (time >= loop.end) {
        stock->given_back -= amount;
    }
}

static double leaked(const Stock *stock)
{
    double total = 0;
    for (int i = 0; i < QUARTERS; i++) {
        total += stock->growth[i] > 0 ? stock->growth[i] : NAN;
    }
    return total > stock->given_back ? total : 0;
}

static void add_calls(const Trace *trace, Interval loop, Json *facts)
{
    Stock streams = {0};
    Stock events = {0};
    TRACE_EACH(const TraceCall, call, trace->calls)
    {
        const char *name = call->name;
        const double sign = call->result != 0         ? 0
                            : strstr(name, "Create")  ? 1
                            : strstr(name, "Destroy") ? -1
                                                      : 0;
        if (sign != 0 && (strstr(name, "Stream") || strstr(name, "Event"))) {
            change_stock(strstr(name, "Stream") ? &streams : &events, loop, call->start, sign);
        }
        if (quarter_of(loop, call->start) < 0) {
            continue;
        }
        count(facts, "waits", strstr(name, "Synchronize") != NULL);
        if ((allocates(name) || strstr(name, "Free")) && !strstr(name, "Async")) {
            count(facts, "allocations", allocates(name));
            count(facts, "allocation_time",
                  allocates(name) ? (double)(call->end - call->start) : 0);
        }
    }
    json_set_number(facts, "leaked_streams", leaked(&streams));
    json_set_number(facts, "leaked_events", leaked(&events));
}

static void add_memory(const Trace *trace, Interval loop, Json *facts)
{
    Stock bytes = {0};
    Stock blocks = {0};
    TRACE_EACH(const TraceNote, note, trace->notes)
    {
        if (note->is.kind == NOTE_ALLOCATION || note->is.kind == NOTE_RELEASE) {
            const double sign = note->is.kind == NOTE_ALLOCATION ? 1 : -1;
            change_stock(&bytes, loop, note->is.time, sign * (double)note->is.value);
            change_stock(&blocks, loop, note->is.time, sign);
        }
    }
    json_set_number(facts, "leaked_blocks", leaked(&blocks));
    json_set_number(facts, "leaked_bytes", leaked(&bytes));
}

static void add_transfer(const TraceWork *work, uint64_t *last_readback, Json *facts)
{
    const double time = (double)work_duration(work);
    const bool is_large = work->is.bytes >= LARGE_COPY;
    count(facts, "transfers", 1);
    count(facts, "transfer_time", time);
    count(facts, "pageable_time", is_large && work->is.is_pageable ? time : 0);
    if (work->is.kind == WORK_UPLOAD && is_large && work->is.bytes == *last_readback) {
        count(facts, "round_trips", 1);
        count(facts, "round_trip_time", 2 * time);
    }
    *last_readback = work->is.kind == WORK_READBACK ? work->is.bytes : 0;
}

static void add_work(const Trace *trace, Interval loop, Json *facts)
{
    g_autoptr(GHashTable) default_streams = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) other_streams = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) busy = g_array_new(false, false, sizeof(Interval));
    TRACE_EACH(const TraceNote, note, trace->notes)
    {
        if (note->is.kind == NOTE_DEFAULT_STREAM) {
            g_hash_table_add(default_streams,
                             GSIZE_TO_POINTER(TRACE_THREAD(note->process, note->is.value)));
        }
    }
    uint64_t last_readback = 0;
    TRACE_EACH(const TraceWork, work, trace->work)
    {
        if (quarter_of(loop, work->launched) < 0) {
            continue;
        }
        void *stream = GSIZE_TO_POINTER(TRACE_THREAD(TRACE_PROCESS(work->thread), work->is.stream));
        if (g_hash_table_contains(default_streams, stream)) {
            count(facts, "on_default_stream", 1);
        } else {
            g_hash_table_add(other_streams, stream);
        }
        g_array_append_val(busy, ((Interval){work->is.start, work->is.end}));
        count(facts, "work_time", (double)work_duration(work));
        if (work->is.name) {
            count(facts, "launches", 1);
            count(facts, "tiny_launches", !work->is.in_graph && work_duration(work) < TINY_KERNEL);
            count(facts, "kernel_time", (double)work_duration(work));
        } else if (work->is.kind == WORK_UPLOAD || work->is.kind == WORK_READBACK) {
            add_transfer(work, &last_readback, facts);
        }
    }
    const double covered = (double)intervals_merge(busy);
    const Interval *spans = (void *)busy->data;
    /* On the GPU's own side: a host that runs ahead of it has left the loop long before. */
    const double duration = busy->len ? (double)(spans[busy->len - 1].end - spans[0].start) : NAN;
    json_set_number(facts, "duration", duration);
    json_set_number(facts, "busy_time", covered);
    json_set_int(facts, "other_streams", g_hash_table_size(other_streams));
}

Json *trace_facts(const Trace *trace)
{
    Json *facts = json_object_new_object();
    json_set(facts, "failures", find_failures(trace));
    TRACE_EACH(const TraceNote, note, trace->notes)
    {
        if (note->is.kind == NOTE_LARGE_SIZE && !json_get(facts, "huge_size")) {
            json_set_format(facts, "huge_size", "%" PRIu64, note->is.value);
        } else if (note->is.kind == NOTE_DEVICE && !json_get(facts, "limits")) {
            Json *limits = json_add_object(facts, "limits");
            json_set_number(limits, "multiprocessors", (double)note->is.value);
            json_set_int(limits, "warps", note->is.max_warps);
            json_set_int(limits, "blocks", note->is.max_blocks);
        }
    }
    Interval loop = {0};
    double iterations;
    if (find_loop(trace, &loop, &iterations)) {
        Json *steady = json_add_object(facts, "loop");
        json_set_number(steady, "iterations", iterations);
        add_calls(trace, loop, steady);
        add_memory(trace, loop, steady);
        add_work(trace, loop, steady);
    }
    return facts;
}
