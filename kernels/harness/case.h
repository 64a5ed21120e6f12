/* One case of a benchmark: its struct, and what its definition declared for those params. */
#ifndef WARPTREND_HARNESS_CASE_H
#define WARPTREND_HARNESS_CASE_H

#include "base/arithmetic.h"
#include "base/json.h"
#include "harness/checker.h"
#include "harness/module.h"

enum { INPUT_SETS = 3 };

typedef struct Buffer {
    const char *name;
    size_t field_offset; /* of its pointer in the struct */
    wt_role role;
    wt_type type;
    size_t count;
    size_t size;
    double low; /* of its random values */
    double high;
    Tolerance tolerance;
    const struct Buffer *length; /* the output that says how many elements count */
    bool is_unordered;
    bool has_comparer;
    bool is_returned;    /* an output in memory of the variant's own */
    bool is_unchecked;   /* an in-out buffer that may end up holding anything */
    size_t input_offset; /* in an input set */
    size_t output_offset;
    int gpu;      /* that holds it, among the variant's */
    void *memory; /* where the variant finds it, on the host or the device */
} Buffer;

typedef struct {
    wt_run run; /* first, so that the header's functions find their case */
    const wt_hook *benchmark;
    void *args;
    Json *request;     /* "benchmark", "params" and, if check-only, "label"; or "is_listed" */
    Json *params;      /* the value that each axis took */
    Json *axes;        /* the values that each axis lists */
    Json *constants;   /* the value that this build has for each axis that is a macro */
    Json *check_cases; /* the params of each label, as text */
    Buffer *buffers;
    size_t buffer_count;
    size_t max_buffers;
    size_t inputs_size; /* of one input set */
    size_t outputs_size;
    double bytes;
    double flops;
    Arithmetic arithmetic;
    const char *twin;
    const char *why_untimed; /* set if the variant turns out to be only worth checking */
    uint64_t random;
    bool is_declaring;
    bool is_ruled_out;        /* by a constraint */
    bool may_take_gpus;       /* the configuration of a GPU variant is running */
    bool takes_gpus;          /* so its axis `gpus` is no ordinary one */
    OutcomeKind failure_kind; /* what wt_fail means in the function that is running */
    Outcome outcome;
} Case;

static inline Case *case_of(wt_run *run)
{
    return (Case *)run;
}

/* Fails the case unless its definition or configuration is running. */
bool case_may_declare(wt_run *run, const char *name);

/* A case with nothing declared yet. */
void case_init(Case *c, Json *request, size_t max_buffers);

/* Gives a buffer its role and type, and its places in the exchange. */
void case_place(Case *c, Buffer *buffer, wt_role role, wt_type type);

/* Runs the definition and, if `variant` is given, its configuration. Free the case either way. */
bool case_define(Case *c, Json *request, const char *variant, Outcome *outcome);
void case_free(Case *c);

/* Calls one of the benchmark's functions; a NULL hook succeeds. */
bool case_call(Case *c, const wt_hook *hook, OutcomeKind failure_kind, Outcome *outcome);

/* Passes on what the benchmark's code said through wt_fail or wt_skip. */
bool case_succeeded(Case *c, Outcome *outcome);

/* Points a buffer's field in `args` at `memory`. */
void case_bind(void *args, const Buffer *buffer, const void *memory);

bool case_is_timed(const Case *c);
Buffer *case_find_buffer(Case *c, const char *name);

bool buffer_is_input(const Buffer *buffer);
bool buffer_is_output(const Buffer *buffer);

#endif
