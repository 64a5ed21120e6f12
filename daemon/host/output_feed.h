/* Hands on a child's output while it runs: whole lines, in few batches, and not without end. */
#ifndef WARPTREND_HOST_OUTPUT_FEED_H
#define WARPTREND_HOST_OUTPUT_FEED_H

#include "base/base.h"

typedef struct OutputFeed OutputFeed;

enum { LONGEST_FED_LINE = 4 << 10 }; /* a longer one comes in pieces */

typedef enum { STDOUT, STDERR, STREAMS } Stream;

typedef struct {
    void (*tell)(void *context, const char *lines); /* UTF-8, without the last line break */
    void *context;
} OutputListener;

OutputFeed *output_feed_new(OutputListener listener);
void output_feed_free(OutputFeed *feed);

void output_feed_add(OutputFeed *feed, Stream stream, const char *bytes, size_t size);

/* The monotonic time at which the next batch is due, or INT64_MAX. */
int64_t output_feed_due(const OutputFeed *feed);

/* Tells a batch if it is due; once the child has ended, all that is left. */
void output_feed_tend(OutputFeed *feed, bool has_ended);

#endif
