"""Describes benchmarks for warptrend to check and time. docs/python.md is the manual.

@warptrend.benchmark(n=[1 << 16, 1 << 20])
def saxpy(n):
    return torch.randn(n), torch.randn(n)

@saxpy.reference
def expected(x, y):
    return 2 * x + y

@saxpy.variant
def fused(x, y):
    return torch.add(y, x, alpha=2)
"""

from warptrend._definition import Benchmark, benchmark, is_case, skip

__all__ = ["Benchmark", "benchmark", "is_case", "skip"]
