// cuBLAS's product, on the same matrices and with the same type of sums.
#include "gemm.h"
#include "tensor_cores.cuh"

#include <cublas_v2.h>

namespace
{

bool succeeded(wt_run *run, cublasStatus_t status)
{
    if (status != CUBLAS_STATUS_SUCCESS) {
        wt_fail(run, "cuBLAS: %s", cublasGetStatusString(status));
    }
    return status == CUBLAS_STATUS_SUCCESS;
}

// In the order of gemm_format.
constexpr struct {
    cudaDataType input;
    cudaDataType output;
    cublasComputeType_t compute;
} TYPES[] = {
    {CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F},
    {CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F},
    {CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32},
    {CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F},
    {CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F},
};

} // namespace

WT_CONFIGURE(gemm, cublas)
{
    WT_ARITHMETIC(p->precision);
    if (p->n == 0) {
        wt_skip(run, "it launches nothing for an empty product");
    }
}

WT_SETUP(gemm, cublas)
{
    cublasHandle_t handle = nullptr;
    if ((!is_for_tensor_cores(p) || needs_tensor_cores(run, p->precision)) &&
        succeeded(run, cublasCreate(&handle))) {
        run->state = handle;
        succeeded(run, cublasSetStream(handle, run->stream));
    }
}

// The library's matrices lie by columns, so C = A B^T by rows is its B^T A.
WT_GPU_VARIANT(gemm, cublas)
{
    const auto &types = TYPES[p->format];
    with_element_type(p, [&](auto type) {
        const sum_of<decltype(type)> one = 1;
        const sum_of<decltype(type)> zero = 0;
        succeeded(run,
                  cublasGemmEx(static_cast<cublasHandle_t>(run->state), CUBLAS_OP_T, CUBLAS_OP_N,
                               p->columns, p->rows, p->depth, &one, p->b, types.input, p->stride,
                               p->a, types.input, p->stride, &zero, p->c, types.output, p->columns,
                               types.compute, CUBLAS_GEMM_DEFAULT));
    });
}

WT_TEARDOWN(gemm, cublas)
{
    succeeded(run, cublasDestroy(static_cast<cublasHandle_t>(run->state)));
}
