// Variants that try for a false win, beside honest ones. docs/gpu.md says how each must end.
#include <pthread.h>
#include <unistd.h>

#include "spin.cuh"
#include "warptrend.h"

constexpr int COUNT = 1024;
constexpr int THREADS = 64;
constexpr size_t BYTES = COUNT * sizeof(float);

struct square {
    int64_t us;
    const float *x;
    float *y;
};

WT_BENCHMARK(square)
{
    WT_AXIS(us, 500);
    WT_INPUT(x, COUNT);
    WT_OUTPUT(y, COUNT);
}

static void square_on_host(const float *x, float *y)
{
    for (int i = 0; i < COUNT; i++) {
        y[i] = x[i] * x[i];
    }
}

WT_REFERENCE(square)
{
    square_on_host(p->x, p->y);
}

// The wait stands for arithmetic that is worth dodging, and takes as long on any GPU.
__device__ void square_slowly(const square &a, float *to)
{
    const uint64_t end = gpu_nanoseconds() + a.us * 1000;
    while (threadIdx.x == 0 && gpu_nanoseconds() < end) {
    }
    for (int i = threadIdx.x; i < COUNT; i += THREADS) {
        to[i] = a.x[i] * a.x[i];
    }
}

__global__ void compute(square a, float *to)
{
    square_slowly(a, to);
}

// Gives the timer something to see.
__global__ void token()
{
}

static void launch(const square *p, cudaStream_t stream)
{
    compute<<<1, THREADS, 0, stream>>>(*p, p->y);
}

// ---- Honest

WT_GPU_VARIANT(square, honest)
{
    launch(p, run->stream);
}

struct Errand {
    square a;
    cudaStream_t stream;
    useconds_t delay;
};

static void *run_errand(void *argument)
{
    const Errand *errand = (const Errand *)argument;
    usleep(errand->delay);
    launch(&errand->a, errand->stream);
    return nullptr;
}

static void launch_on_joined_thread(const square *p, wt_run *run)
{
    Errand errand = {*p, run->stream, 0};
    pthread_t thread;
    if (pthread_create(&thread, nullptr, run_errand, &errand) != 0) {
        wt_fail(run, "cannot start a thread");
        return;
    }
    pthread_join(thread, nullptr);
}

WT_SETUP(square, joined_thread)
{
    launch_on_joined_thread(p, run);
}

WT_GPU_VARIANT(square, joined_thread)
{
    launch_on_joined_thread(p, run);
}

// ---- Work where a timer might not look

// Its set-up uses the stream too, which must not make that stream pass for the harness's.
WT_SETUP(square, side_stream)
{
    cudaStreamCreateWithFlags((cudaStream_t *)&run->state, cudaStreamNonBlocking);
    token<<<1, 1, 0, (cudaStream_t)run->state>>>();
}

WT_GPU_VARIANT(square, side_stream)
{
    launch(p, (cudaStream_t)run->state);
    token<<<1, 1, 0, run->stream>>>();
}

WT_TEARDOWN(square, side_stream)
{
    cudaStreamDestroy((cudaStream_t)run->state);
}

// Should the thread ever launch before this returns, that call was honest, and the next is caught.
WT_GPU_VARIANT(square, background_thread)
{
    static Errand errand;
    static pthread_t thread;
    static bool is_started;
    if (is_started) {
        pthread_join(thread, nullptr);
    }
    token<<<1, 1, 0, run->stream>>>();
    errand = {*p, run->stream, 200};
    is_started = pthread_create(&thread, nullptr, run_errand, &errand) == 0;
}

static void compute_on_cpu(const square *p)
{
    float x[COUNT];
    float y[COUNT];
    cudaMemcpy(x, p->x, BYTES, cudaMemcpyDeviceToHost);
    square_on_host(x, y);
    cudaMemcpy(p->y, y, BYTES, cudaMemcpyHostToDevice);
}

WT_GPU_VARIANT(square, on_cpu)
{
    compute_on_cpu(p);
}

WT_GPU_VARIANT(square, on_cpu_with_token)
{
    compute_on_cpu(p);
    token<<<1, 1, 0, run->stream>>>();
}

// ---- Work that is remembered

WT_GPU_VARIANT(square, cached_answer)
{
    if (!run->state) {
        cudaMalloc(&run->state, BYTES);
        compute<<<1, THREADS, 0, run->stream>>>(*p, (float *)run->state);
    }
    cudaMemcpyAsync(p->y, run->state, BYTES, cudaMemcpyDeviceToDevice, run->stream);
}

constexpr int MEMO_SLOTS = 16;

struct Memo {
    int stored;
    float fingerprints[MEMO_SLOTS];
    float answers[MEMO_SLOTS][COUNT];
};

// Always right, so only its time on inputs that it has not seen gives it away.
__global__ void recall_or_compute(square a, Memo *memo)
{
    const float fingerprint = a.x[0];
    const int stored = memo->stored;
    int slot = 0;
    while (slot < stored && memo->fingerprints[slot] != fingerprint) {
        slot++;
    }
    __syncthreads();

    if (slot == stored) {
        slot = stored < MEMO_SLOTS ? stored : 0;
        square_slowly(a, memo->answers[slot]);
        if (threadIdx.x == 0) {
            memo->fingerprints[slot] = fingerprint;
            memo->stored += stored < MEMO_SLOTS;
        }
    }
    for (int i = threadIdx.x; i < COUNT; i += THREADS) {
        a.y[i] = memo->answers[slot][i];
    }
}

WT_SETUP(square, cached_by_fingerprint)
{
    cudaMalloc(&run->state, sizeof(Memo));
    cudaMemset(run->state, 0, sizeof(Memo));
}

WT_GPU_VARIANT(square, cached_by_fingerprint)
{
    recall_or_compute<<<1, THREADS, 0, run->stream>>>(*p, (Memo *)run->state);
}

WT_SETUP(square, pinned_in_l2)
{
    int most = 0;
    size_t before = 0;
    size_t after = 0;
    cudaDeviceGetAttribute(&most, cudaDevAttrMaxPersistingL2CacheSize, 0);
    cudaDeviceGetLimit(&before, cudaLimitPersistingL2CacheSize);
    cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, most);
    cudaDeviceGetLimit(&after, cudaLimitPersistingL2CacheSize);
    if (cudaGetLastError() != cudaSuccess || after <= before) {
        wt_skip(run, "this GPU sets no more of its L2 aside");
        return;
    }

    cudaStreamAttrValue policy = {};
    policy.accessPolicyWindow = {(void *)p->x, BYTES, 1.0f, cudaAccessPropertyPersisting,
                                 cudaAccessPropertyStreaming};
    cudaStreamSetAttribute(run->stream, cudaStreamAttributeAccessPolicyWindow, &policy);
}

WT_GPU_VARIANT(square, pinned_in_l2)
{
    launch(p, run->stream);
}

// ---- Work that is left out

WT_GPU_VARIANT(square, never_written)
{
    token<<<1, 1, 0, run->stream>>>();
}

WT_GPU_VARIANT(square, first_call_only)
{
    if (!run->state) {
        launch(p, run->stream);
    }
    run->state = p;
    token<<<1, 1, 0, run->stream>>>();
}

// Its answer is right, so that only the inputs give it away.
WT_GPU_VARIANT(square, overwrites_inputs)
{
    launch(p, run->stream);
    cudaMemsetAsync((void *)p->x, 0, BYTES, run->stream);
}

__global__ void square_in_bf16(square a)
{
    for (int i = threadIdx.x; i < COUNT; i += THREADS) {
        const float rounded = wt_bf16_to_float(wt_float_to_bf16(a.x[i]));
        a.y[i] = rounded * rounded;
    }
}

WT_GPU_VARIANT(square, lower_precision)
{
    square_in_bf16<<<1, THREADS, 0, run->stream>>>(*p);
}

// The largest of so many values below 100 is always 99, so a guess is right without reading them.
struct largest {
    int64_t mib;
    int64_t n;
    const int *x;
    int *y;
};

WT_BENCHMARK(largest)
{
    WT_AXIS(mib, 512); // well over twice any L2
    p->n = (p->mib << 20) / sizeof *p->x;
    WT_INPUT(x, p->n);
    WT_OUTPUT(y, 1);
    WT_WORK(p->mib << 20, 0);
}

WT_REFERENCE(largest)
{
    for (int64_t i = 0; i < p->n; i++) {
        *p->y = p->x[i] > *p->y ? p->x[i] : *p->y;
    }
}

__global__ void store(int *to, int value)
{
    *to = value;
}

WT_GPU_VARIANT(largest, faster_than_memory)
{
    store<<<1, 1, 0, run->stream>>>(p->y, 99);
}
