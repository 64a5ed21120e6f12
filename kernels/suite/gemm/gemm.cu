// The rungs of gemm that use the ordinary cores. They widen 16-bit inputs, and compute in fp32.
#include "gemm.h"

// Zero past the edges, so that a partial tile needs no other care.
template <typename T>
static __device__ sum_of<T> element(const gemm &p, const void *matrix, int64_t rows, int64_t row,
                                    int64_t k)
{
    return row < rows && k < p.depth ? widen(static_cast<const T *>(matrix)[row * p.stride + k])
                                     : 0;
}

template <typename Sum>
static __device__ void store(const gemm &p, int64_t row, int64_t column, Sum sum)
{
    if (row < p.rows && column < p.columns) {
        static_cast<Sum *>(p.c)[row * p.columns + column] = sum;
    }
}

static dim3 grid_of(const gemm *p, int tile)
{
    return dim3(wt_blocks(p->columns, tile), wt_blocks(p->rows, tile));
}

constexpr int SIDE = 16; // of a block of threads

template <typename T> static __global__ void gemm_naive(gemm p)
{
    const int64_t row = blockIdx.y * SIDE + threadIdx.y;
    const int64_t column = blockIdx.x * SIDE + threadIdx.x;
    if (row >= p.rows || column >= p.columns) {
        return;
    }
    const T *a = static_cast<const T *>(p.a) + row * p.stride;
    const T *b = static_cast<const T *>(p.b) + column * p.stride;
    sum_of<T> sum = 0;
    for (int64_t k = 0; k < p.depth; k++) {
        sum += widen(a[k]) * widen(b[k]);
    }
    store(p, row, column, sum);
}

WT_CONFIGURE(gemm, naive_thread)
{
    skip_past(p, run, 2048);
}

WT_GPU_VARIANT(gemm, naive_thread)
{
    with_element_type(p, [=](auto type) {
        gemm_naive<decltype(type)><<<grid_of(p, SIDE), dim3(SIDE, SIDE), 0, run->stream>>>(*p);
    });
}

template <typename T> static __global__ void gemm_shared_tiles(gemm p)
{
    __shared__ sum_of<T> a[SIDE][SIDE];
    __shared__ sum_of<T> b[SIDE][SIDE + 1]; // so that a column lies in different banks
    const int x = threadIdx.x;
    const int y = threadIdx.y;
    sum_of<T> sum = 0;
    for (int64_t first = 0; first < p.depth; first += SIDE) {
        a[y][x] = element<T>(p, p.a, p.rows, blockIdx.y * SIDE + y, first + x);
        b[y][x] = element<T>(p, p.b, p.columns, blockIdx.x * SIDE + y, first + x);
        __syncthreads();
#pragma unroll
        for (int k = 0; k < SIDE; k++) {
            sum += a[y][k] * b[x][k];
        }
        __syncthreads();
    }
    store(p, blockIdx.y * SIDE + y, blockIdx.x * SIDE + x, sum);
}

WT_CONFIGURE(gemm, shared_tiles)
{
    skip_past(p, run, 8192);
}

WT_GPU_VARIANT(gemm, shared_tiles)
{
    with_element_type(p, [=](auto type) {
        const dim3 grid = grid_of(p, SIDE);
        gemm_shared_tiles<decltype(type)><<<grid, dim3(SIDE, SIDE), 0, run->stream>>>(*p);
    });
}

constexpr int OWN = 8; // the rows, and the columns, of a thread
constexpr int TILE = SIDE * OWN;
constexpr int SLICE = 8;
constexpr int BLOCK = SIDE * SIDE;
constexpr int LOADS = TILE * SLICE / BLOCK;

// A tile's rows of A or B, transposed. The padding spreads the transposing stores over the banks.
template <typename Sum> struct alignas(16) slice {
    Sum at[SLICE][TILE + 16 / sizeof(Sum)];
};

// A thread's rows and columns come in runs of 16 bytes, so that each is one load, and neighbouring
// threads take neighbouring runs.
template <typename Sum> static __device__ int place_in_tile(int thread, int i)
{
    constexpr int RUN = 16 / sizeof(Sum);
    return (i / RUN * SIDE + thread) * RUN + i % RUN;
}

template <typename Sum>
static __device__ void add_slice(Sum (&sums)[OWN][OWN], const slice<Sum> &a, const slice<Sum> &b)
{
#pragma unroll
    for (int k = 0; k < SLICE; k++) {
        Sum of_b[OWN];
#pragma unroll
        for (int j = 0; j < OWN; j++) {
            of_b[j] = b.at[k][place_in_tile<Sum>(threadIdx.x % SIDE, j)];
        }
#pragma unroll
        for (int i = 0; i < OWN; i++) {
            const Sum of_a = a.at[k][place_in_tile<Sum>(threadIdx.x / SIDE, i)];
#pragma unroll
            for (int j = 0; j < OWN; j++) {
                sums[i][j] += of_a * of_b[j];
            }
        }
    }
}

// The next slice travels to registers while this one is multiplied. With two copies in shared
// memory, one barrier for each slice is enough.
template <typename T>
static __global__ void __launch_bounds__(BLOCK, sizeof(T) < 8 ? 2 : 1) gemm_register_tiles(gemm p)
{
    using Sum = sum_of<T>;
    __shared__ slice<Sum> a[2];
    __shared__ slice<Sum> b[2];
    const int top = blockIdx.y * TILE;
    const int left = blockIdx.x * TILE;
    const int k = threadIdx.x % SLICE;
    const int row = threadIdx.x / SLICE;

    Sum sums[OWN][OWN] = {};
    for (int first = 0, turn = 0; first < p.depth + SLICE; first += SLICE, turn ^= 1) {
        Sum next_a[LOADS];
        Sum next_b[LOADS];
#pragma unroll
        for (int i = 0; i < LOADS; i++) {
            next_a[i] = element<T>(p, p.a, p.rows, top + row + i * TILE / LOADS, first + k);
            next_b[i] = element<T>(p, p.b, p.columns, left + row + i * TILE / LOADS, first + k);
        }
        if (first > 0) {
            add_slice(sums, a[turn ^ 1], b[turn ^ 1]);
        }
#pragma unroll
        for (int i = 0; i < LOADS; i++) {
            a[turn].at[k][row + i * TILE / LOADS] = next_a[i];
            b[turn].at[k][row + i * TILE / LOADS] = next_b[i];
        }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < OWN * OWN; i++) {
        store(p, top + place_in_tile<Sum>(threadIdx.x / SIDE, i / OWN),
              left + place_in_tile<Sum>(threadIdx.x % SIDE, i % OWN), sums[i / OWN][i % OWN]);
    }
}

WT_CONFIGURE(gemm, register_tiles)
{
    skip_past(p, run, 16384);
}

WT_GPU_VARIANT(gemm, register_tiles)
{
    with_element_type(p, [=](auto type) {
        gemm_register_tiles<decltype(type)><<<grid_of(p, TILE), BLOCK, 0, run->stream>>>(*p);
    });
}
