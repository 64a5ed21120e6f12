#include "timed.h"
#include "warptrend.h"

struct dot {
    int64_t n;
    const float *x;
    const float *y;
    float *result;
};

WT_BENCHMARK(dot)
{
    WT_AXIS(n, 1 << 14);
    WT_INPUT(x, p->n);
    WT_INPUT(y, p->n);
    WT_OUTPUT(result, 1);
}

WT_REFERENCE(dot)
{
    *p->result = timed_dot(p->x, p->y, p->n);
}

WT_CPU_VARIANT(dot, timed)
{
    *p->result = timed_dot(p->x, p->y, p->n);
}
