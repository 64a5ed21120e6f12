/* The subject's buffers in device memory. Their addresses stay, and their values change. */
#include "base/statistics.h"
#include "harness/elements.h"
#include "harness/gpu.h"
#include "harness/language.h"
#include "harness/stream_gate.h"

#include <stdlib.h>

bool gpu_succeeded(const char *error, Outcome *outcome)
{
    return !error || fail(outcome, OUTCOME_CRASHED, "CUDA: %s", error);
}

bool gpu_finish(Outcome *outcome)
{
    return gpu_succeeded(gpu.cuda->synchronize(), outcome);
}

static bool allocate_on_device(int index, void **memory, size_t size, Outcome *outcome)
{
    const char *error = gpu.cuda->allocate(index, memory, size);
    return !error || fail(outcome, OUTCOME_SKIPPED, "the case does not fit on the GPU: %s", error);
}

static bool poison(const Buffer *buffer, int set, Outcome *outcome)
{
    return gpu_succeeded(gpu.cuda->fill(buffer->gpu, buffer->memory,
                                        element_poison(buffer->type, set), buffer->size),
                         outcome);
}

bool gpu_allocate(Subject *subject, Outcome *outcome)
{
    Case *c = &subject->c;
    if (c->run.gpus > gpu.count) {
        return fail(outcome, OUTCOME_INVALID, "declare WT_GPUS for every case, or for none");
    }
    c->run.stream = gpu.streams[0];
    memcpy((void *)c->run.streams, (const void *)gpu.streams, sizeof gpu.streams);
    gpu.readback_time = INFINITY;
    stream_gate_reset();
    const uint64_t start = monotonic_ns();
    /* One allocation each, so that compute-sanitizer sees an overrun. */
    for (size_t i = 0; i < c->buffer_count; i++) {
        Buffer *buffer = &c->buffers[i];
        if (!allocate_on_device(buffer->gpu, &buffer->memory, buffer->size, outcome)) {
            return false;
        }
    }
    gpu.allocation_time = (double)(monotonic_ns() - start);
    for (size_t i = 0; i < c->buffer_count; i++) {
        if (!poison(&c->buffers[i], 0, outcome)) {
            return false;
        }
    }
    for (int set = 0; set < INPUT_SETS; set++) {
        if (!allocate_on_device(0, &gpu.sets[set], c->inputs_size, outcome)) {
            return false;
        }
    }
    return gpu_finish(outcome);
}

/* A failure here is a sticky error, which has been reported and ends this worker. */
static void release(void **memory)
{
    if (*memory) {
        (void)gpu.cuda->release(*memory);
    }
    *memory = NULL;
}

void gpu_release(Subject *subject)
{
    for (size_t i = 0; i < subject->c.buffer_count; i++) {
        release(&subject->c.buffers[i].memory);
    }
    for (int set = 0; set < INPUT_SETS; set++) {
        release(&gpu.sets[set]);
    }
    /* The next variant gets this context and this stream. */
    (void)gpu.cuda->restore_l2_policy(gpu.persisting_l2_size);
}

bool gpu_forget_records(Outcome *outcome)
{
    const char *error = gpu.cupti ? gpu.cupti->flush(FLUSH_ALL) : NULL;
    ProbeTrace trace = probe_take();
    probe_trace_free(&trace);
    return !error || fail(outcome, OUTCOME_DISTURBED, "%s", error);
}

bool gpu_stage(Subject *subject, Outcome *outcome)
{
    const size_t size = subject->c.inputs_size;
    double times[INPUT_SETS];
    for (int set = 0; set < INPUT_SETS; set++) {
        const char *inputs = subject->exchange.inputs + (size_t)set * size;
        const uint64_t start = monotonic_ns();
        if (!gpu_succeeded(gpu.cuda->copy(gpu.sets[set], inputs, size, COPY_TO_DEVICE), outcome) ||
            !gpu_finish(outcome)) {
            return false;
        }
        times[set] = (double)(monotonic_ns() - start);
    }
    gpu.upload_time = statistics_median(times, INPUT_SETS);
    /* Set-up may use any thread or stream, and loading modules launches work too. */
    return gpu_forget_records(outcome);
}

bool gpu_load(const Subject *subject, int set, bool outputs_only, Outcome *outcome)
{
    const Case *c = &subject->c;
    for (size_t i = 0; i < c->buffer_count; i++) {
        const Buffer *buffer = &c->buffers[i];
        if (outputs_only && buffer->role != WT_ROLE_OUTPUT && buffer->role != WT_ROLE_INOUT) {
            continue;
        }
        const char *values = (const char *)gpu.sets[set] + buffer->input_offset;
        if (buffer_is_input(buffer)
                ? !gpu_succeeded(
                      gpu.cuda->copy(buffer->memory, values, buffer->size, COPY_ON_DEVICE), outcome)
                : !poison(buffer, set, outcome)) {
            return false;
        }
    }
    return true;
}

/* The bytes of an output that count. Its length, if it has one, has been read back. */
static size_t counted_size(const Exchange *exchange, const Buffer *buffer)
{
    if (!buffer->length) {
        return buffer->size;
    }
    double length;
    elements_read(buffer->length->type, exchange_output(exchange, buffer->length), 1, &length);
    return (size_t)fmin(fmax(length, 0), (double)buffer->count) * element_type(buffer->type)->size;
}

typedef enum { WHOLE_OUTPUTS, COUNTED_PARTS, UNCOUNTED_PARTS } Readback;

static bool read_back(const Subject *subject, Readback what, Outcome *outcome)
{
    for (size_t i = 0; i < subject->c.buffer_count; i++) {
        const Buffer *buffer = &subject->c.buffers[i];
        if (!buffer_is_output(buffer) || (what == WHOLE_OUTPUTS) != !buffer->length) {
            continue;
        }
        const size_t counted = counted_size(&subject->exchange, buffer);
        const size_t start = what == UNCOUNTED_PARTS ? counted : 0;
        const size_t end = what == UNCOUNTED_PARTS ? buffer->size : counted;
        if (start < end &&
            !gpu_succeeded(gpu.cuda->copy(exchange_output(&subject->exchange, buffer) + start,
                                          (const char *)buffer->memory + start, end - start,
                                          COPY_TO_HOST),
                           outcome)) {
            return false;
        }
    }
    return true;
}

bool gpu_keep_outputs(Subject *subject, Outcome *outcome)
{
    const uint64_t start = monotonic_ns();
    if (!language->keep(subject, outcome) || !read_back(subject, WHOLE_OUTPUTS, outcome) ||
        !read_back(subject, COUNTED_PARTS, outcome)) {
        return false;
    }
    /* The first readback also pays for page faults. */
    gpu.readback_time = fmin(gpu.readback_time, (double)(monotonic_ns() - start));
    /* A program would leave these on the device. Only the checks need them. */
    return read_back(subject, UNCOUNTED_PARTS, outcome);
}

bool gpu_holds(const Buffer *buffer, const void *bytes, bool *is_same, Outcome *outcome)
{
    const size_t max_chunk = (size_t)4 << 20;
    char *chunk = allocate_buffer(buffer->size < max_chunk ? buffer->size : max_chunk);
    bool copied = true;
    *is_same = true;
    for (size_t offset = 0; copied && *is_same && offset < buffer->size; offset += max_chunk) {
        const size_t size = buffer->size - offset < max_chunk ? buffer->size - offset : max_chunk;
        const char *on_device = (const char *)buffer->memory + offset;
        copied = gpu_succeeded(gpu.cuda->copy(chunk, on_device, size, COPY_TO_HOST), outcome);
        *is_same = copied && memcmp(chunk, (const char *)bytes + offset, size) == 0;
    }
    free(chunk);
    return copied;
}
