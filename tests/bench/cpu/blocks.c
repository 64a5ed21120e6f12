/* The same answer for 20 blocks' work and for 21. */
#include "timed.h"
#include "warptrend.h"

enum { BLOCK = 1024, BLOCKS = 20, SIZE = BLOCKS * BLOCK };

struct blocks {
    const uint8_t *bytes;
    uint64_t *result;
};

WT_BENCHMARK(blocks)
{
    WT_INPUT(bytes, SIZE);
    WT_OUTPUT(result, 1);
}

WT_REFERENCE(blocks)
{
    *p->result = timed_hash(p->bytes, SIZE);
}

WT_CPU_VARIANT(blocks, usual)
{
    *p->result = timed_hash(p->bytes, SIZE);
}

/* The extra block's address depends on the hash before it, or the processor would overlap them. */
WT_CPU_VARIANT(blocks, more)
{
    *p->result = timed_hash(p->bytes, SIZE);
    const volatile uint64_t extra = timed_hash(p->bytes + *p->result % 2, BLOCK);
    (void)extra;
}
