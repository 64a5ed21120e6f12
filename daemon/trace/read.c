/* The probe's files. The traced program could have written anything into them. */
#include "trace/trace.h"

#include "base/files.h"
#include "probe/spool.h"

enum { MAX_RECORDS = 20000000 };

typedef struct {
    Trace *trace;
    uint32_t process;
    GHashTable *names; /* by their address in the process */
    uint64_t untimed;
} Reader;

static const char *name_at(const Reader *reader, const char *address)
{
    const char *name = g_hash_table_lookup(reader->names, address);
    return name ? name : PROBE_TOO_MANY_NAMES;
}

static void read_name(Reader *reader, SpoolType type, const char *payload, size_t size)
{
    void *address;
    if (type == SPOOL_NAME && size > sizeof address) {
        memcpy(&address, payload, sizeof address);
        const char *text = payload + sizeof address;
        g_autofree char *valid =
            g_utf8_make_valid(text, (gssize)strnlen(text, size - sizeof address));
        g_hash_table_insert(reader->names, address,
                            g_string_chunk_insert_const(reader->trace->names, valid));
    }
}

/* "cudaMemcpy_ptds_v7000" is "cudaMemcpy". */
static const char *call_name(const Reader *reader, const char *address)
{
    const char *name = name_at(reader, address);
    char plain[64];
    g_strlcpy(plain, name, MIN(strcspn(name, "_") + 1, sizeof plain));
    return g_string_chunk_insert_const(reader->trace->names, plain);
}

#define PAYLOAD(type, name)                                                                        \
    type name = {0};                                                                               \
    memcpy(&(name), payload, MIN(size, sizeof(name)))

static bool is_set(const bool *flag)
{
    return *(const unsigned char *)flag != 0;
}

static void read_record(Reader *reader, SpoolType type, const char *payload, size_t size)
{
    Trace *trace = reader->trace;
    if (type == SPOOL_RANGE) {
        PAYLOAD(ProbeRange, range);
        const TraceRange added = {
            name_at(reader, range.name),
            range.domain ? name_at(reader, range.domain) : NULL,
            TRACE_THREAD(reader->process, range.thread),
            range.start,
            MAX(range.end, range.start),
            .is_started = is_set(&range.is_started),
        };
        g_array_append_val(trace->ranges, added);
    } else if (type == SPOOL_CALL) {
        PAYLOAD(ProbeCall, call);
        const TraceCall added = {call_name(reader, call.name),
                                 TRACE_THREAD(reader->process, call.thread),
                                 call.start,
                                 MAX(call.end, call.start),
                                 call.correlation,
                                 call.result};
        g_array_append_val(trace->calls, added);
    } else if (type == SPOOL_WORK) {
        PAYLOAD(ProbeWork, work);
        const bool is_timed =
            work.start > 0 && work.end >= work.start && (unsigned)work.kind <= WORK_MEMSET;
        work.name = work.kind == WORK_KERNEL ? name_at(reader, work.name) : NULL;
        work.in_graph = is_set(&work.in_graph);
        work.is_pageable = is_set(&work.is_pageable);
        const TraceWork added = {work, TRACE_THREAD(reader->process, 0), 0};
        g_array_append_vals(trace->work, &added, is_timed);
        reader->untimed += !is_timed;
    } else if (type == SPOOL_NOTE) {
        PAYLOAD(ProbeNote, note);
        const TraceNote added = {note, reader->process};
        g_array_append_val(trace->notes, added);
    }
}

static bool walk(Reader *reader, const char *bytes, size_t size,
                 void (*visit)(Reader *reader, SpoolType type, const char *payload, size_t size))
{
    const Trace *trace = reader->trace;
    for (size_t offset = SPOOL_PAGE; offset + sizeof(SpoolTag) <= size;) {
        uint32_t tag[2];
        memcpy(tag, bytes + offset, sizeof tag);
        offset += sizeof tag;
        if (tag[0] == SPOOL_NONE) {
            offset = (offset + SPOOL_PAGE - 1) / SPOOL_PAGE * SPOOL_PAGE;
            continue;
        }
        if (tag[0] > SPOOL_NOTE || tag[1] > size - offset || tag[1] % 8 != 0 ||
            trace->ranges->len + trace->calls->len + trace->work->len + trace->notes->len >=
                MAX_RECORDS) {
            return false;
        }
        visit(reader, (SpoolType)tag[0], bytes + offset, tag[1]);
        offset += tag[1];
    }
    return true;
}

void trace_read_file(Trace *trace, const char *bytes, size_t size)
{
    SpoolHeader header = {0};
    if (size >= SPOOL_PAGE) {
        memcpy(&header, bytes, sizeof header);
    }
    if (header.magic != SPOOL_MAGIC) {
        trace_add_problem(trace, "a process could not write its trace; is the disk full?");
        return;
    }
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    Reader reader = {trace, (uint32_t)header.process, names, 0};
    /* One thread may use a name that another has recorded further on. */
    const bool has_names = walk(&reader, bytes, size, read_name);
    if (!walk(&reader, bytes, size, read_record) || !has_names) {
        trace_add_problem(trace, "the trace is damaged, or has over %d records", MAX_RECORDS);
    }
    if (*header.problem) {
        trace_add_problem(trace, "GPU work was not recorded: %.*s", SPOOL_PROBLEM_SIZE,
                          header.problem);
    }
    if (header.lost + reader.untimed > 0) {
        trace_add_problem(trace, "%" PRIu64 " records were lost", header.lost + reader.untimed);
    }
    /* Forked workers leave by _exit as a rule, and their ranges are on disk by then. */
    if (!is_set(&header.has_ended) && (!is_set(&header.is_fork) || is_set(&header.uses_cuda))) {
        trace_add_problem(trace, "process %u was killed, or left without its exit handlers",
                          reader.process);
    }
}

Trace *trace_read(const char *directory, GError **error)
{
    g_auto(GStrv) names = list_directory(directory, error);
    g_autoptr(Trace) trace = names ? trace_new() : NULL;
    for (char **name = names; name && *name; name++) {
        g_autofree char *path = g_build_filename(directory, *name, NULL);
        g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, error);
        if (!file) {
            return NULL;
        }
        trace_read_file(trace, g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
    }
    if (trace) {
        trace_link(trace);
    }
    return g_steal_pointer(&trace);
}
