// The same product by cuBLASLt. From Hopper on, mma cannot fill the tensor cores, and the library
// knows each card's own instructions.
#include "ceilings_tensor.cuh"

#include <cublasLt.h>

namespace
{

constexpr int BLOCK = 256;
constexpr size_t WORKSPACE_BYTES = 32 << 20; // what the manual advises for Hopper
constexpr float ONE = 1;
constexpr float ZERO = 0;

struct plan {
    cublasLtHandle_t handle;
    cublasLtMatmulDesc_t product;
    cublasLtMatrixLayout_t input;
    cublasLtMatrixLayout_t output;
    cublasLtMatmulPreference_t preference;
    cublasLtMatmulHeuristicResult_t choice;
};

bool succeeded(wt_run *run, cublasStatus_t status)
{
    if (status != CUBLAS_STATUS_SUCCESS) {
        wt_fail(run, "cuBLASLt: %s", cublasLtGetStatusString(status));
    }
    return status == CUBLAS_STATUS_SUCCESS;
}

int64_t words_in_whole(const ceilings_tensor *p)
{
    return p->side * p->depth * p->size / 4;
}

cudaDataType data_type(tensor_type type)
{
    switch (type) {
    case tensor_type::fp16:
        return CUDA_R_16F;
    case tensor_type::bf16:
        return CUDA_R_16BF;
    case tensor_type::fp8:
        return CUDA_R_8F_E4M3;
    default:
        return CUDA_R_32F;
    }
}

// The library's matrices lie by columns, so C = A B^T by rows is its B^T A.
bool describe(wt_run *run, const ceilings_tensor *p, plan *s)
{
    const cublasComputeType_t compute =
        p->type == tensor_type::tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
    const int32_t transposed = CUBLAS_OP_T;
    const int8_t has_short_sums = p->type == tensor_type::fp8;
    return succeeded(run, cublasLtMatmulDescCreate(&s->product, compute, CUDA_R_32F)) &&
           succeeded(run, cublasLtMatmulDescSetAttribute(s->product, CUBLASLT_MATMUL_DESC_TRANSA,
                                                         &transposed, sizeof transposed)) &&
           succeeded(run,
                     cublasLtMatmulDescSetAttribute(s->product, CUBLASLT_MATMUL_DESC_FAST_ACCUM,
                                                    &has_short_sums, sizeof has_short_sums)) &&
           succeeded(run, cublasLtMatrixLayoutCreate(&s->input, data_type(p->type), p->depth,
                                                     p->side, p->depth)) &&
           succeeded(run,
                     cublasLtMatrixLayoutCreate(&s->output, CUDA_R_32F, p->side, p->side, p->side));
}

void choose_algorithm(wt_run *run, const ceilings_tensor *p, plan *s)
{
    const uint64_t bytes = WORKSPACE_BYTES;
    if (!succeeded(run, cublasLtMatmulPreferenceCreate(&s->preference)) ||
        !succeeded(run, cublasLtMatmulPreferenceSetAttribute(
                            s->preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &bytes,
                            sizeof bytes))) {
        return;
    }
    int found = 0;
    const cublasStatus_t status =
        cublasLtMatmulAlgoGetHeuristic(s->handle, s->product, s->input, s->input, s->output,
                                       s->output, s->preference, 1, &s->choice, &found);
    if (status == CUBLAS_STATUS_NOT_SUPPORTED || (succeeded(run, status) && found == 0)) {
        wt_skip(run, "cuBLASLt has no product in %s for this GPU", p->limit);
    }
}

} // namespace

static __global__ void ceilings_repeat_patches(ceilings_tensor p, int64_t words)
{
    const int64_t i = wt_thread();
    if (i < words) {
        const int row = i / (words / p.side) % PATCH;
        p.whole_a[i] = patch_word(p, p.a, row, i % PATCH_WORDS);
        p.whole_b[i] = patch_word(p, p.b, row, i % PATCH_WORDS);
    }
}

WT_CONFIGURE(ceilings_tensor, cublas)
{
    WT_SCRATCH(whole_a, words_in_whole(p));
    WT_SCRATCH(whole_b, words_in_whole(p));
    WT_SCRATCH(workspace, WORKSPACE_BYTES);
}

WT_SETUP(ceilings_tensor, cublas)
{
    if (!needs_tensor_cores(run, p->limit)) {
        return;
    }
    auto *s = new plan{};
    run->state = s;
    if (succeeded(run, cublasLtCreate(&s->handle)) && describe(run, p, s)) {
        choose_algorithm(run, p, s);
    }
}

WT_CONVERT(ceilings_tensor, cublas)
{
    const int64_t words = words_in_whole(p);
    ceilings_repeat_patches<<<wt_blocks(words, BLOCK), BLOCK, 0, run->stream>>>(*p, words);
}

WT_GPU_VARIANT(ceilings_tensor, cublas)
{
    const auto *s = static_cast<plan *>(run->state);
    succeeded(run, cublasLtMatmul(s->handle, s->product, &ONE, p->whole_b, s->input, p->whole_a,
                                  s->input, &ZERO, p->c, s->output, p->c, s->output,
                                  &s->choice.algo, p->workspace, WORKSPACE_BYTES, run->stream));
}

WT_TEARDOWN(ceilings_tensor, cublas)
{
    auto *s = static_cast<plan *>(run->state);
    succeeded(run, cublasLtMatmulPreferenceDestroy(s->preference));
    succeeded(run, cublasLtMatrixLayoutDestroy(s->output));
    succeeded(run, cublasLtMatrixLayoutDestroy(s->input));
    succeeded(run, cublasLtMatmulDescDestroy(s->product));
    succeeded(run, cublasLtDestroy(s->handle));
    delete s;
}
