// Times one function with Google Benchmark's default settings: google-benchmark FUNCTION N [FLAGS]
#include "timed.h"

#include <benchmark/benchmark.h>

#include <cstdio>
#include <cstdlib>

namespace
{

int64_t n;

// Made once, though Google Benchmark calls a function several times to find its iteration count.
// Aligned as warptrend aligns it, since that changes the speed of vector loads.
template <typename T> T *make_buffer()
{
    constexpr size_t ALIGNMENT = 256;
    const size_t bytes = (n * sizeof(T) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    T *buffer = static_cast<T *>(std::aligned_alloc(ALIGNMENT, bytes));
    if (!buffer) {
        std::abort();
    }
    for (int64_t i = 0; i < n; i++) {
        buffer[i] = static_cast<T>(i % 97 + 1);
    }
    return buffer;
}

void hash(benchmark::State &state)
{
    static const uint8_t *bytes = make_buffer<uint8_t>();
    for ([[maybe_unused]] auto iteration : state) {
        benchmark::DoNotOptimize(timed_hash(bytes, n));
    }
}

void dot(benchmark::State &state)
{
    static const float *x = make_buffer<float>();
    static const float *y = make_buffer<float>();
    for ([[maybe_unused]] auto iteration : state) {
        benchmark::DoNotOptimize(timed_dot(x, y, n));
    }
}

void saxpy(benchmark::State &state)
{
    static const float *x = make_buffer<float>();
    static auto *y = make_buffer<float>();
    for ([[maybe_unused]] auto iteration : state) {
        timed_saxpy(2, x, y, n);
    }
}

BENCHMARK(hash);
BENCHMARK(dot);
BENCHMARK(saxpy);

} // namespace

int main(int argc, char **argv)
{
    benchmark::Initialize(&argc, argv);
    n = argc == 3 ? std::strtoll(argv[2], nullptr, 10) : 0;
    if (n < 1) {
        std::fputs("usage: google-benchmark hash|dot|saxpy N [FLAGS]\n", stderr);
        return 2;
    }
    return benchmark::RunSpecifiedBenchmarks(argv[1]) == 1 ? 0 : 2;
}
