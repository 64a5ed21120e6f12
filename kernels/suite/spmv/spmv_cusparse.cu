// cuSPARSE's product, on the CSR matrix as it is.
#include "spmv.h"

#include <cusparse.h>

namespace
{

constexpr float ONE = 1;
constexpr float ZERO = 0;

struct plan {
    cusparseHandle_t handle;
    cusparseConstSpMatDescr_t matrix;
    cusparseConstDnVecDescr_t x;
    cusparseDnVecDescr_t y;
    void *workspace;
};

bool succeeded(wt_run *run, cusparseStatus_t status)
{
    if (status != CUSPARSE_STATUS_SUCCESS) {
        wt_fail(run, "cuSPARSE: %s", cusparseGetErrorString(status));
    }
    return status == CUSPARSE_STATUS_SUCCESS;
}

} // namespace

WT_SETUP(spmv, cusparse)
{
    auto *s = new plan{};
    run->state = s;
    size_t bytes = 0;
    if (succeeded(run, cusparseCreate(&s->handle)) &&
        succeeded(run, cusparseSetStream(s->handle, run->stream)) &&
        succeeded(run,
                  cusparseCreateConstCsr(&s->matrix, p->n, p->n, p->entries, p->offsets, p->columns,
                                         p->values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                         CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F)) &&
        succeeded(run, cusparseCreateConstDnVec(&s->x, p->n, p->x, CUDA_R_32F)) &&
        succeeded(run, cusparseCreateDnVec(&s->y, p->n, p->y, CUDA_R_32F)) &&
        succeeded(run, cusparseSpMV_bufferSize(s->handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &ONE,
                                               s->matrix, s->x, &ZERO, s->y, CUDA_R_32F,
                                               CUSPARSE_SPMV_ALG_DEFAULT, &bytes))) {
        wt_cuda_ok(run, cudaMalloc(&s->workspace, bytes));
    }
}

WT_GPU_VARIANT(spmv, cusparse)
{
    const auto *s = static_cast<plan *>(run->state);
    succeeded(run, cusparseSpMV(s->handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &ONE, s->matrix, s->x,
                                &ZERO, s->y, CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, s->workspace));
}

WT_TEARDOWN(spmv, cusparse)
{
    auto *s = static_cast<plan *>(run->state);
    wt_cuda_ok(run, cudaFree(s->workspace));
    succeeded(run, cusparseDestroyDnVec(s->y));
    succeeded(run, cusparseDestroyDnVec(s->x));
    succeeded(run, cusparseDestroySpMat(s->matrix));
    succeeded(run, cusparseDestroy(s->handle));
    delete s;
}
