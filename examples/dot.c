/* A benchmark that needs no GPU: `warptrend run examples/dot.c`. */
#include "warptrend.h"

struct dot {
    int64_t n;
    const float *x;
    const float *y;
    float *result;
};

WT_BENCHMARK(dot)
{
    WT_AXIS(n, 1 << 12, 1 << 16);
    WT_INPUT(x, p->n);
    WT_INPUT(y, p->n);
    WT_OUTPUT(result, 1);
    WT_RANGE(x, 0, 1);
    WT_RANGE(y, 0, 1);
    WT_WORK(8 * p->n, 2 * p->n);
    WT_CHECK_CASE("empty", "n=0");
    WT_CHECK_CASE("odd", "n=1001");
}

WT_REFERENCE(dot)
{
    double total = 0;
    for (int64_t i = 0; i < p->n; i++) {
        total += (double)p->x[i] * p->y[i];
    }
    *p->result = (float)total;
}

WT_CPU_VARIANT(dot, loop)
{
    float total = 0;
    for (int64_t i = 0; i < p->n; i++) {
        total += p->x[i] * p->y[i];
    }
    *p->result = total;
}
