// Root-mean-square normalization, as it might stand in a model's own source: a kernel, and a
// launcher that picks the block size. This file knows nothing of warptrend.
#include <cuda_bf16.h>
#include <cuda_runtime.h>

// One block for each row. The squares are summed in fp32, whatever T is.
template <typename T, int Threads>
__global__ void rmsnorm_kernel(T *out, const T *in, const T *weight, int columns, float epsilon)
{
    __shared__ float warp_sums[Threads / 32];
    const size_t row = (size_t)blockIdx.x * columns;

    float sum = 0;
    for (int column = threadIdx.x; column < columns; column += Threads) {
        const float value = (float)in[row + column];
        sum += value * value;
    }
    for (int distance = 16; distance > 0; distance /= 2) {
        sum += __shfl_xor_sync(0xffffffff, sum, distance);
    }
    if (threadIdx.x % 32 == 0) {
        warp_sums[threadIdx.x / 32] = sum;
    }
    __syncthreads();

    float total = 0;
    for (int warp = 0; warp < Threads / 32; warp++) {
        total += warp_sums[warp];
    }
    const float scale = rsqrtf(total / columns + epsilon);
    for (int column = threadIdx.x; column < columns; column += Threads) {
        out[row + column] = (T)((float)in[row + column] * scale * (float)weight[column]);
    }
}

template <typename T>
cudaError_t rmsnorm_forward(T *out, const T *in, const T *weight, int rows, int columns,
                            float epsilon, cudaStream_t stream)
{
    if (columns <= 1024) {
        rmsnorm_kernel<T, 128><<<rows, 128, 0, stream>>>(out, in, weight, columns, epsilon);
    } else {
        rmsnorm_kernel<T, 512><<<rows, 512, 0, stream>>>(out, in, weight, columns, epsilon);
    }
    return cudaGetLastError();
}
