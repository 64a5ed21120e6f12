/*
 * Holds the GPU's streams while a variant queues its work, so that the host's delays between
 * launches stay out of the sample. Where that fails, the case is timed without it.
 */
#ifndef WARPTREND_HARNESS_STREAM_GATE_H
#define WARPTREND_HARNESS_STREAM_GATE_H

#include "harness/attribution.h"

/* For a new case. */
void stream_gate_reset(void);

/* Closes the gate, unless this variant cannot be held or has not been called yet. */
bool stream_gate_close(Iteration *iteration, Outcome *outcome);

/* As soon as the variant has returned. After a trial, work that the gate misses shows clearly. */
void stream_gate_open(const Iteration *iteration, bool is_trial);

/* For every call, held or not, once the device is idle. */
void stream_gate_review(const Iteration *iteration);

/* Once its work has been attributed. */
void stream_gate_review_work(const Iteration *iteration);

/* Why this variant is not held, or NULL. */
const char *stream_gate_refusal(void);

#endif
