#include "timed.h"
#include "warptrend.h"

struct hash {
    int64_t n;
    const uint8_t *bytes;
    uint64_t *result;
};

WT_BENCHMARK(hash)
{
    WT_AXIS(n, 64);
    WT_INPUT(bytes, p->n);
    WT_OUTPUT(result, 1);
}

WT_REFERENCE(hash)
{
    *p->result = timed_hash(p->bytes, p->n);
}

WT_CPU_VARIANT(hash, timed)
{
    *p->result = timed_hash(p->bytes, p->n);
}
