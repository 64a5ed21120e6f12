// A benchmark around a kernel file that stays as it is. Its launcher is a template, so the file is
// included; one with a header and ordinary functions would be named as a source instead.
#include "rmsnorm_kernel.cu"

#include "warptrend.h"

constexpr float epsilon = 1e-5F;

struct rmsnorm {
    int64_t rows;
    int64_t columns;
    const __nv_bfloat16 *x;
    const __nv_bfloat16 *weight;
    __nv_bfloat16 *y;
};

WT_BENCHMARK(rmsnorm)
{
    WT_AXIS(rows, 4096);
    WT_AXIS(columns, 768, 4096);
    WT_INPUT(x, p->rows * p->columns);
    WT_INPUT(weight, p->columns);
    WT_OUTPUT(y, p->rows * p->columns);
    WT_WORK(2 * (2 * p->rows + 1) * p->columns, 4 * p->rows * p->columns);
    WT_CHECK_CASE("ragged", "rows=3, columns=1025");
}

WT_REFERENCE(rmsnorm)
{
    for (int64_t row = 0; row < p->rows; row++) {
        const __nv_bfloat16 *x = p->x + row * p->columns;
        double sum = 0;
        for (int64_t i = 0; i < p->columns; i++) {
            sum += (double)(float)x[i] * (float)x[i];
        }
        const double scale = 1 / sqrt(sum / p->columns + epsilon);
        for (int64_t i = 0; i < p->columns; i++) {
            p->y[row * p->columns + i] = (float)((float)x[i] * scale * (float)p->weight[i]);
        }
    }
}

WT_GPU_VARIANT(rmsnorm, existing)
{
    wt_cuda_ok(run, rmsnorm_forward(p->y, p->x, p->weight, (int)p->rows, (int)p->columns, epsilon,
                                    run->stream));
}
