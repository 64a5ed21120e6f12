/*
 * The memory that the judge shares with timed workers: a file of input sets, which they can only
 * read, and a file into which they copy outputs. Expected outputs are in neither.
 */
#ifndef WARPTREND_HARNESS_EXCHANGE_H
#define WARPTREND_HARNESS_EXCHANGE_H

#include "harness/case.h"

typedef struct {
    char *inputs; /* INPUT_SETS sets of a case's inputs_size */
    size_t inputs_size;
    size_t inputs_offset; /* in the file */
    char *outputs;
    size_t outputs_size;
} Exchange;

/* For the judge: makes room for a case, and describes it in `layout`. */
bool exchange_create(Exchange *exchange, const Case *c, Json *layout, Outcome *outcome);
void exchange_destroy(Exchange *exchange);

/* For a timed worker: takes the layout's offsets, if the case declares the same buffers. */
bool exchange_adopt(Case *c, const Json *layout, Outcome *outcome);

/* Maps what the layout describes. Its work replaces the case's own. */
bool exchange_join(Exchange *exchange, Case *c, const Json *layout, Outcome *outcome);
void exchange_leave(Exchange *exchange);

char *exchange_input(const Exchange *exchange, const Case *c, const Buffer *buffer, int set);
char *exchange_output(const Exchange *exchange, const Buffer *buffer);

#endif
