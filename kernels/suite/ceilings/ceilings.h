#ifndef CEILINGS_H
#define CEILINGS_H

#include "warptrend.h"

enum { FMA_ROUNDS = 1024 };

/* `--param limit=` reaches every benchmark here, so each lists all limits and drops the others'. */
#define PLAIN_LIMITS "read", "copy", "fma", "fp64", "int", "launch"
#define TENSOR_LIMITS "tf32", "fp16", "bf16", "fp8"

struct ceilings {
    const char *limit;
    int64_t n;
    int64_t count; /* of x */
    const uint32_t *x;
    uint32_t *y;
    uint32_t one; /* which the compiler cannot know, so that it keeps each multiplication */
};

static inline bool limit_is(const struct ceilings *p, const char *limit)
{
    return strcmp(p->limit, limit) == 0;
}

/* What the limit's multiply-adds are, or NULL if it has none. */
static inline const char *arithmetic_of(const struct ceilings *p)
{
    if (limit_is(p, "fp64") || limit_is(p, "int")) {
        return p->limit;
    }
    return limit_is(p, "fma") ? "fp32" : NULL;
}

#endif
