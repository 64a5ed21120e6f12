#include "harness/exchange.h"

#include "harness/channel.h"
#include "harness/elements.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static size_t whole_pages(size_t size)
{
    return round_up(size ? size : 1, (size_t)sysconf(_SC_PAGESIZE));
}

static char *map_file(int fd, size_t offset, size_t size, int protection, Outcome *outcome)
{
    void *memory = mmap(NULL, size, protection, MAP_SHARED | MAP_POPULATE, fd, (off_t)offset);
    if (memory == MAP_FAILED) {
        fail(outcome, OUTCOME_CRASHED, "cannot map %zu bytes: %s", size, strerror(errno));
        return NULL;
    }
    return memory;
}

static bool map_files(Exchange *exchange, int input_protection, Outcome *outcome)
{
    exchange->inputs = map_file(INPUTS_FD, exchange->inputs_offset, exchange->inputs_size,
                                input_protection, outcome);
    exchange->outputs =
        map_file(OUTPUTS_FD, 0, exchange->outputs_size, PROT_READ | PROT_WRITE, outcome);
    return exchange->inputs && exchange->outputs;
}

static void describe_shape(const Buffer *buffer, char *shape, size_t size)
{
    static const char *const roles[] = {"an input", "an output", "an in-out buffer"};
    snprintf(shape, size, "%s of %zu %s", roles[buffer->role], buffer->count,
             element_type(buffer->type)->name);
}

static void describe(const Exchange *exchange, const Case *c, Json *layout)
{
    json_set_int(layout, "offset", (int64_t)exchange->inputs_offset);
    json_set_int(layout, "inputs_size", (int64_t)c->inputs_size);
    json_set_int(layout, "outputs_size", (int64_t)c->outputs_size);
    json_set_number(layout, "bytes", c->bytes);
    json_set_number(layout, "flops", c->flops);
    Json *buffers = json_add_object(layout, "buffers");
    for (size_t i = 0; i < c->buffer_count; i++) {
        const Buffer *buffer = &c->buffers[i];
        if (buffer->role == WT_ROLE_SCRATCH) {
            continue;
        }
        char shape[64];
        describe_shape(buffer, shape, sizeof shape);
        Json *entry = json_add_object(buffers, buffer->name);
        json_set_text(entry, "shape", shape);
        json_set_int(entry, "input_offset", (int64_t)buffer->input_offset);
        json_set_int(entry, "output_offset", (int64_t)buffer->output_offset);
    }
}

static Exchange sized_for(const Case *c, size_t inputs_offset)
{
    return (Exchange){
        .inputs_size = whole_pages(c->inputs_size * INPUT_SETS),
        .inputs_offset = inputs_offset,
        .outputs_size = whole_pages(c->outputs_size),
    };
}

/* Written pages are mapped many at a time; those from fallocate take a fault each. */
static bool write_zeros(int fd, size_t offset, size_t size)
{
    static char zeros[1 << 18];
    for (size_t done = 0; done < size;) {
        const size_t length = size - done < sizeof zeros ? size - done : sizeof zeros;
        const ssize_t written = pwrite(fd, zeros, length, (off_t)(offset + done));
        if (written < 0) {
            return false;
        }
        done += (size_t)written;
    }
    return true;
}

bool exchange_create(Exchange *exchange, const Case *c, Json *layout, Outcome *outcome)
{
    struct stat inputs = {0};
    const bool has_file = fstat(INPUTS_FD, &inputs) == 0;
    *exchange = sized_for(c, (size_t)inputs.st_size);
    if (!has_file || !write_zeros(INPUTS_FD, exchange->inputs_offset, exchange->inputs_size) ||
        fallocate(OUTPUTS_FD, 0, 0, (off_t)exchange->outputs_size) != 0) {
        return fail(outcome, OUTCOME_CRASHED, "no memory for the inputs: %s", strerror(errno));
    }
    describe(exchange, c, layout);
    return map_files(exchange, PROT_READ | PROT_WRITE, outcome);
}

void exchange_destroy(Exchange *exchange)
{
    if (exchange->inputs) {
        madvise(exchange->inputs, exchange->inputs_size, MADV_REMOVE);
    }
    exchange_leave(exchange);
}

bool exchange_adopt(Case *c, const Json *layout, Outcome *outcome)
{
    const Json *buffers = json_get(layout, "buffers");
    for (size_t i = 0; i < c->buffer_count; i++) {
        Buffer *buffer = &c->buffers[i];
        if (buffer->role == WT_ROLE_SCRATCH) {
            continue;
        }
        const Json *entry = json_get(buffers, buffer->name);
        char shape[64];
        describe_shape(buffer, shape, sizeof shape);
        if (!json_text_is(entry, "shape", shape)) {
            return fail(outcome, OUTCOME_WRONG,
                        "the definition changed: %s is %s, and in the defining build %s",
                        buffer->name, shape, json_text_or(entry, "shape", "does not exist"));
        }
        buffer->input_offset = (size_t)json_int(entry, "input_offset");
        buffer->output_offset = (size_t)json_int(entry, "output_offset");
    }
    json_object_object_foreach (buffers, name, entry) {
        const Buffer *buffer = case_find_buffer(c, name);
        if (!buffer || buffer->role == WT_ROLE_SCRATCH) {
            return fail(outcome, OUTCOME_WRONG, "the definition changed: %s, %s, is gone", name,
                        json_text(entry, "shape"));
        }
    }
    return true;
}

bool exchange_join(Exchange *exchange, Case *c, const Json *layout, Outcome *outcome)
{
    c->bytes = json_number(layout, "bytes");
    c->flops = json_number(layout, "flops");
    *exchange = sized_for(c, (size_t)json_int(layout, "offset"));
    return map_files(exchange, PROT_READ, outcome);
}

void exchange_leave(Exchange *exchange)
{
    if (exchange->inputs) {
        munmap(exchange->inputs, exchange->inputs_size);
    }
    if (exchange->outputs) {
        munmap(exchange->outputs, exchange->outputs_size);
    }
    *exchange = (Exchange){0};
}

char *exchange_input(const Exchange *exchange, const Case *c, const Buffer *buffer, int set)
{
    return exchange->inputs + (size_t)set * c->inputs_size + buffer->input_offset;
}

char *exchange_output(const Exchange *exchange, const Buffer *buffer)
{
    return exchange->outputs + buffer->output_offset;
}
