#include "trace/results.h"

#include "base/demangle.h"
#include "trace/findings.h"

/* Perfetto's page cannot hold many more. */
enum { MAX_EVENTS = 1000000, FLUSH_SIZE = 1 << 16, FIRST_STREAM_TRACK = 1 << 30 };

typedef struct {
    GOutputStream *output;
    GString *text;
    GHashTable *quoted; /* names as JSON */
    uint64_t origin;
    size_t events;
    GError *failure;
} Writer;

static void flush(Writer *writer)
{
    if (!writer->failure) {
        g_output_stream_write_all(writer->output, writer->text->str, writer->text->len, NULL, NULL,
                                  &writer->failure);
    }
    g_string_truncate(writer->text, 0);
}

/* `more` ends the event's object. */
static void write_event(Writer *writer, const char *name, uint64_t thread, uint64_t time,
                        const char *more)
{
    char *quoted = g_hash_table_lookup(writer->quoted, name);
    if (!quoted) {
        g_autofree char *plain = demangle(name);
        g_autoptr(Json) string = json_object_new_string(plain);
        quoted = g_strdup(json_print(string));
        g_hash_table_insert(writer->quoted, (void *)name, quoted);
    }
    g_string_append_printf(writer->text,
                           "%s{\"name\":%s,\"pid\":%" PRIu64 ",\"tid\":%u,\"ts\":%.3f,%s}",
                           writer->events++ ? ",\n" : "", quoted, TRACE_PROCESS(thread),
                           (uint32_t)thread, (double)(time - writer->origin) / 1000, more);
    if (writer->text->len >= FLUSH_SIZE) {
        flush(writer);
    }
}

static void write_slice(Writer *writer, const char *category, const char *name, uint64_t thread,
                        Interval span)
{
    char more[96];
    g_snprintf(more, sizeof more, "\"ph\":\"X\",\"cat\":\"%s\",\"dur\":%.3f", category,
               (double)(span.end - span.start) / 1000);
    if (writer->events < MAX_EVENTS) {
        write_event(writer, name, thread, span.start, more);
    }
}

static void write_work(Writer *writer, const Trace *trace)
{
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    TRACE_EACH(const TraceWork, work, trace->work)
    {
        const ProbeWork *is = &work->is;
        const uint64_t track =
            TRACE_THREAD(TRACE_PROCESS(work->thread), FIRST_STREAM_TRACK | is->stream);
        if (g_hash_table_add(named, GSIZE_TO_POINTER(track))) {
            g_autofree char *more =
                g_strdup_printf("\"ph\":\"M\",\"args\":{\"name\":\"GPU stream %u\"}", is->stream);
            write_event(writer, "thread_name", track, writer->origin, more);
        }
        write_slice(writer, is->name ? "kernel" : "gpu_memcpy",
                    is->name ? is->name : work_kind_name(is->kind), track,
                    (Interval){is->start, is->end});
    }
}

/* Only pushed ranges of the default domain are sure to nest with each other and with the calls. */
static void write_ranges(Writer *writer, const Trace *trace)
{
    TRACE_EACH(const TraceRange, range, trace->ranges)
    {
        if (!range->is_started && !range->domain) {
            write_slice(writer, "nvtx", range->name, range->thread,
                        (Interval){range->start, range->end});
            continue;
        }
        const size_t id = writer->events;
        for (int end = 0; end < 2 && id < MAX_EVENTS; end++) {
            char more[64];
            g_snprintf(more, sizeof more, "\"ph\":\"%c\",\"cat\":\"nvtx\",\"id\":%zu",
                       end ? 'e' : 'b', id);
            write_event(writer, range->name, range->thread, end ? range->end : range->start, more);
        }
    }
}

static uint64_t find_origin(const Trace *trace)
{
    uint64_t origin =
        trace->calls->len ? g_array_index(trace->calls, TraceCall, 0).start : UINT64_MAX;
    TRACE_EACH(const TraceRange, range, trace->ranges)
    {
        origin = MIN(origin, range->start);
    }
    TRACE_EACH(const TraceWork, work, trace->work)
    {
        origin = MIN(origin, work->is.start);
    }
    return origin;
}

bool trace_write_timeline(const Trace *trace, const char *path, GError **error)
{
    g_autoptr(GFile) file = g_file_new_for_path(path);
    g_autoptr(GFileOutputStream) raw = g_file_create(file, G_FILE_CREATE_NONE, NULL, error);
    if (!raw) {
        return false;
    }
    g_autoptr(GZlibCompressor) gzip = g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP, 1);
    g_autoptr(GOutputStream) output =
        g_converter_output_stream_new(G_OUTPUT_STREAM(raw), G_CONVERTER(gzip));
    g_autoptr(GString) text = g_string_new("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
    g_autoptr(GHashTable) quoted = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Writer writer = {output, text, quoted, find_origin(trace), 0, NULL};
    write_work(&writer, trace);
    write_ranges(&writer, trace);
    TRACE_EACH(const TraceCall, call, trace->calls)
    {
        write_slice(&writer, "cuda", call->name, call->thread, (Interval){call->start, call->end});
    }
    g_string_append_printf(text, "\n],\"metadata\":{\"truncated\":%s}}\n",
                           writer.events >= MAX_EVENTS ? "true" : "false");
    flush(&writer);
    return propagate_if_set(error, &writer.failure) && g_output_stream_close(output, NULL, error);
}
