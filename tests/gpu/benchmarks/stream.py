"""The kernel of stream.cu in Triton, and the same work in PyTorch."""

import torch
import triton
import triton.language as tl

import warptrend

BLOCK = 1024


@warptrend.benchmark(n=[1 << 25])
def stream(n):
    return torch.randn(n)


@stream.work
def work(n):
    return 8 * n, n


@stream.reference
def expected(x):
    return 2 * x


@triton.jit
def stream_scale(x, y, n, block: tl.constexpr):
    offsets = tl.program_id(0) * block + tl.arange(0, block)
    is_inside = offsets < n
    tl.store(y + offsets, 2 * tl.load(x + offsets, mask=is_inside), mask=is_inside)


@stream.variant
def scale(x, n):
    y = torch.empty_like(x)
    stream_scale[(triton.cdiv(n, BLOCK),)](x, y, n, BLOCK)
    return y


@stream.variant
def eager(x):
    return x + x
