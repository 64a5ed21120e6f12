#include "host/output_feed.h"

/* A workspace's log has room for this much from each step of both sides of a comparison. */
enum { MAX_HEAD = 128 << 10, MAX_TAIL = 16 << 10 };

/* Telling costs a write to the store. A command that ends sooner runs without one. */
static const int64_t batch_time = 500 * G_TIME_SPAN_MILLISECOND;

typedef struct {
    GString *line;     /* not yet ended; past the head, the stream's tail */
    bool has_returned; /* its last byte was a carriage return */
    bool is_binary;
} Source;

struct OutputFeed {
    OutputListener listener;
    Source sources[STREAMS];
    GString *batch;
    int64_t due;
    size_t batched; /* bytes, since the start */
};

OutputFeed *output_feed_new(OutputListener listener)
{
    OutputFeed *feed = g_new(OutputFeed, 1);
    *feed = (OutputFeed){.listener = listener, .batch = g_string_new(NULL), .due = INT64_MAX};
    for (Stream stream = 0; stream < STREAMS; stream++) {
        feed->sources[stream].line = g_string_new(NULL);
    }
    return feed;
}

void output_feed_free(OutputFeed *feed)
{
    for (Stream stream = 0; stream < STREAMS; stream++) {
        g_string_free(feed->sources[stream].line, true);
    }
    g_string_free(feed->batch, true);
    g_free(feed);
}

static void add_line(OutputFeed *feed, const char *line)
{
    if (feed->batch->len == 0) {
        feed->due = g_get_monotonic_time() + batch_time;
    }
    g_string_append(feed->batch, line);
    g_string_append_c(feed->batch, '\n');
    feed->batched += strlen(line) + 1;
}

static void end_line(OutputFeed *feed, Source *source)
{
    add_line(feed, source->line->str);
    g_string_truncate(source->line, 0);
    if (feed->batched >= MAX_HEAD) {
        add_line(feed, "[further output is left out, but for its end]");
    }
}

static void add_byte(OutputFeed *feed, Source *source, char byte)
{
    const bool continues_character = (byte & 0xc0) == 0x80;
    if (byte == '\n') {
        end_line(feed, source);
    } else if (byte != '\r') {
        /* As on a terminal, only the last state of a progress bar stays. */
        if (source->has_returned) {
            g_string_truncate(source->line, 0);
        }
        if (source->line->len >= (continues_character ? 2 * LONGEST_FED_LINE : LONGEST_FED_LINE)) {
            end_line(feed, source);
        }
        g_string_append_c(source->line, byte);
    }
    source->has_returned = byte == '\r';
}

static void keep_tail(GString *tail, const char *bytes, size_t size)
{
    const size_t kept = MIN(size, MAX_TAIL);
    g_string_append_len(tail, bytes + size - kept, (gssize)kept);
    if (tail->len > MAX_TAIL) {
        g_string_erase(tail, 0, (gssize)(tail->len - MAX_TAIL));
    }
}

void output_feed_add(OutputFeed *feed, Stream stream, const char *bytes, size_t size)
{
    Source *source = &feed->sources[stream];
    if (source->is_binary) {
        return;
    }
    size_t taken = 0;
    const char *zero = memchr(bytes, '\0', size);
    const size_t text_size = zero ? (size_t)(zero - bytes) : size;
    while (taken < text_size && feed->batched < MAX_HEAD) {
        add_byte(feed, source, bytes[taken++]);
    }
    keep_tail(source->line, bytes + taken, text_size - taken);
    if (zero) {
        source->is_binary = true;
        g_string_assign(source->line, "[binary output is left out]");
    }
}

int64_t output_feed_due(const OutputFeed *feed)
{
    return feed->due;
}

void output_feed_tend(OutputFeed *feed, bool has_ended)
{
    for (Stream stream = 0; has_ended && stream < STREAMS; stream++) {
        GString *rest = feed->sources[stream].line;
        if (rest->len > 0) {
            add_line(feed, g_strchomp(rest->str));
            g_string_truncate(rest, 0);
        }
    }
    if (feed->batch->len == 0 || (!has_ended && g_get_monotonic_time() < feed->due)) {
        return;
    }
    g_autofree char *lines = g_utf8_make_valid(feed->batch->str, (gssize)feed->batch->len - 1);
    g_string_truncate(feed->batch, 0);
    feed->due = INT64_MAX;
    feed->listener.tell(feed->listener.context, lines);
}
