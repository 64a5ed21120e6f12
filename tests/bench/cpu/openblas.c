/* The bundled gemm, with OpenBLAS as two more variants. */
// warptrend: sources = ../../../kernels/suite/gemm/gemm.c ../../../kernels/suite/gemm/gemm_cpu.cpp
// warptrend: cflags = -fopenmp -D_GNU_SOURCE
#include "../../../kernels/suite/gemm/gemm.h"

#include <cblas.h>
#include <stdio.h>

int omp_get_max_threads(void);

/* On a CPU that it does not know, OpenBLAS falls back on kernels that anything would beat. */
static bool suits_this_cpu(const char *core)
{
#if defined(__AVX512F__)
    return strcasestr("SkylakeX Cooperlake SapphireRapids", core);
#elif defined(__AVX2__)
    return strcasestr("Haswell Zen", core);
#else
    return true;
#endif
}

static void set_up(wt_run *run, int threads)
{
    const char *core = openblas_get_corename();
    openblas_set_num_threads(threads);
    if (!suits_this_cpu(core)) {
        wt_fail(run, "OpenBLAS chose its %s kernels, which lack this CPU's vectors", core);
    } else if (openblas_get_num_threads() != threads) {
        wt_fail(run, "OpenBLAS has %d threads, not %d", openblas_get_num_threads(), threads);
    }
    fprintf(stderr, "using%swith %s kernels, threads: %d\n", OPENBLAS_VERSION, core, threads);
}

static void multiply(const struct gemm *p, wt_run *run)
{
    if (p->format == GEMM_FP64) {
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, p->rows, p->columns, p->depth, 1, p->a,
                    p->stride, p->b, p->stride, 0, p->c, p->columns);
    } else if (p->format == GEMM_FP32) {
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, p->rows, p->columns, p->depth, 1, p->a,
                    p->stride, p->b, p->stride, 0, p->c, p->columns);
    } else {
        wt_skip(run, "it takes fp64 and fp32");
    }
}

WT_SETUP(gemm, openblas)
{
    set_up(run, 1);
}

WT_CPU_VARIANT(gemm, openblas)
{
    multiply(p, run);
}

WT_SETUP(gemm, openblas_threads)
{
    set_up(run, omp_get_max_threads());
}

WT_CPU_VARIANT(gemm, openblas_threads)
{
    multiply(p, run);
}
