#include "timed.h"
#include "warptrend.h"

struct saxpy {
    int64_t n;
    const float *x;
    float *y;
};

WT_BENCHMARK(saxpy)
{
    WT_AXIS(n, 1 << 14);
    WT_INPUT(x, p->n);
    WT_INOUT(y, p->n);
}

WT_REFERENCE(saxpy)
{
    timed_saxpy(2, p->x, p->y, p->n);
}

WT_CPU_VARIANT(saxpy, timed)
{
    timed_saxpy(2, p->x, p->y, p->n);
}
