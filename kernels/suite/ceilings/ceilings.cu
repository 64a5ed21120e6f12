// The GPU's limits for ceilings.c, and the one that only a GPU has: its bus.
#include "ceilings.h"

constexpr int WARP = 32;
constexpr int BLOCK = 256;
constexpr int LOADS = 8;
constexpr int CHAINS = 4;

static __global__ void ceilings_read(ceilings p)
{
    const uint4 *vectors = reinterpret_cast<const uint4 *>(p.x);
    uint32_t total = 0;
#pragma unroll LOADS
    for (int64_t i = wt_thread(); i < p.count / 4; i += wt_threads()) {
        const uint4 v = vectors[i];
        total ^= (v.x ^ v.y) ^ (v.z ^ v.w);
    }
    if (wt_thread() < p.count % 4) {
        total ^= p.x[p.count - 1 - wt_thread()];
    }
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        total ^= __shfl_xor_sync(~0U, total, distance);
    }
    if (threadIdx.x % WARP == 0) {
        atomicXor(p.y, total);
    }
}

template <typename Number> static __global__ void ceilings_fma(ceilings p)
{
    const auto one = static_cast<Number>(p.one);
    Number chains[CHAINS];
    for (int k = 0; k < CHAINS; k++) {
        const int64_t i = k * wt_threads() + wt_thread();
        chains[k] = i < p.count ? static_cast<Number>(p.x[i]) : 0;
    }
#pragma unroll 64
    for (int round = 0; round < FMA_ROUNDS; round++) {
        for (Number &chain : chains) {
            chain = chain * one + one;
        }
    }
    for (int k = 0; k < CHAINS; k++) {
        const int64_t i = k * wt_threads() + wt_thread();
        if (i < p.count) {
            p.y[i] = static_cast<uint32_t>(chains[k]);
        }
    }
}

template <typename Number> static void multiply_and_add(const ceilings *p, wt_run *run)
{
    ceilings_fma<Number><<<wt_blocks(p->count, BLOCK * CHAINS), BLOCK, 0, run->stream>>>(*p);
}

static __global__ void ceilings_launch(uint32_t *y)
{
    *y = 0;
}

WT_GPU_VARIANT(ceilings, device)
{
    constexpr int MOST_BLOCKS = 1024;
    if (limit_is(p, "read")) {
        const auto blocks =
            static_cast<unsigned>(wt_min(wt_blocks(p->count, 4 * BLOCK * LOADS), MOST_BLOCKS));
        wt_cuda_ok(run, cudaMemsetAsync(p->y, 0, sizeof *p->y, run->stream));
        ceilings_read<<<blocks, BLOCK, 0, run->stream>>>(*p);
    } else if (limit_is(p, "copy")) {
        wt_cuda_ok(run, cudaMemcpyAsync(p->y, p->x, p->count * sizeof *p->y,
                                        cudaMemcpyDeviceToDevice, run->stream));
    } else if (limit_is(p, "fma")) {
        multiply_and_add<float>(p, run);
    } else if (limit_is(p, "fp64")) {
        multiply_and_add<double>(p, run);
    } else if (limit_is(p, "int")) {
        multiply_and_add<uint32_t>(p, run);
    } else {
        ceilings_launch<<<1, 1, 0, run->stream>>>(p->y);
    }
}

struct ceilings_transfer {
    int64_t n;
    uint8_t *y;
};

constexpr uint8_t PATTERN = 0x5a;

WT_BENCHMARK(ceilings_transfer)
{
    WT_AXIS(n, 1 << 26);
    WT_OUTPUT(y, p->n);
    WT_WORK(p->n, 0);
}

WT_REFERENCE(ceilings_transfer)
{
    memset(p->y, PATTERN, p->n);
}

WT_SETUP(ceilings_transfer, pinned)
{
    if (wt_cuda_ok(run, cudaMallocHost(&run->state, p->n + 1))) {
        memset(run->state, PATTERN, p->n);
    }
}

WT_GPU_VARIANT(ceilings_transfer, pinned)
{
    wt_cuda_ok(run, cudaMemcpyAsync(p->y, run->state, p->n, cudaMemcpyHostToDevice, run->stream));
}

WT_TEARDOWN(ceilings_transfer, pinned)
{
    wt_cuda_ok(run, cudaFreeHost(run->state));
}
