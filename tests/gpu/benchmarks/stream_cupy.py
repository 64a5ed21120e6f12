"""The kernel of stream.cu in CuPy, on a view that runs backwards."""

import cupy

import warptrend


@warptrend.benchmark(n=[1 << 25])
def stream(n):
    return cupy.random.rand(n, dtype=cupy.float32)[::-1]


@stream.reference
def expected(x):
    return x + x


@stream.variant
def scale(x):
    return 2 * x
