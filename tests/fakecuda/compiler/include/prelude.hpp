// What nvcc builds into the language, for a host compiler. rewrite.js supplies the syntax.
#ifndef FAKECUDA_PRELUDE_HPP
#define FAKECUDA_PRELUDE_HPP

// These two survive preprocessing, for the rewriter to find.
#define __global__ __global__
#define __shared__ __shared__
#define __launch_bounds__(...)

#include <cuda_runtime.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <type_traits>
#include <utility>

#include "simulated_kernel.h"

#define __CUDACC__ 1

static const uint3 &threadIdx = simulated_position.thread;
static const uint3 &blockIdx = simulated_position.block;
static const uint3 &blockDim = simulated_position.block_size;
static const uint3 &gridDim = simulated_position.grid_size;
constexpr int warpSize = SIMULATED_WARP_SIZE;

namespace simulated
{

// The link is against the real runtime, which the linker keeps only if something there is used.
__attribute__((used)) static const auto keeps_runtime_linked = cudaGetLastError;

// What stands between <<< and >>>.
struct Configuration {
    Configuration(dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = nullptr)
        : grid(grid), block(block), shared(shared), stream(stream)
    {
    }

    dim3 grid;
    dim3 block;
    size_t shared;
    cudaStream_t stream;
};

// The kernel is called by name inside `call`, so that overloads and templates resolve as usual.
template <typename Call> auto launcher(const char *name, Call call, Configuration configuration)
{
    return [=](auto... arguments) {
        auto thread = [=] { call(arguments...); };
        using Thread = decltype(thread);

        static const size_t size = sizeof thread;
        static const simulated_kernel kernel = {
            name, [](void **packed) { (*static_cast<Thread *>(packed[0]))(); }, &size, 1};
        void *address = &thread;
        simulated_launch(&kernel, configuration.grid, configuration.block, &address,
                         configuration.shared, configuration.stream);
    };
}

template <typename... Parameters, size_t... Index>
void unpack_and_call(void (*function)(Parameters...), void **packed, std::index_sequence<Index...>)
{
    function(*static_cast<Parameters *>(packed[Index])...);
}

// Lets cudaLaunchKernel and the driver API launch a kernel by its address.
template <auto Function, typename... Parameters>
bool register_kernel(const char *name, void (*)(Parameters...))
{
    static const size_t sizes[] = {sizeof(Parameters)..., 0};
    const auto invoke = [](void **packed) {
        unpack_and_call(Function, packed, std::index_sequence_for<Parameters...>());
    };
    const simulated_kernel kernel = {name, invoke, sizes, sizeof...(Parameters)};
    simulated_register(reinterpret_cast<const void *>(Function), &kernel);
    return true;
}

template <typename To, typename From> To bits_as(From value)
{
    To result{};
    memcpy(static_cast<void *>(&result), &value,
           sizeof value < sizeof result ? sizeof value : sizeof result);
    return result;
}

} // namespace simulated

#include "intrinsics.hpp"
#include "ptx.hpp"

#endif
