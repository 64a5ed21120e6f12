"""y = 2x + y with PyTorch, on the CPU or a GPU:  warptrend run examples/saxpy.py"""

import torch

import warptrend


@warptrend.benchmark(n=[1 << 16, 1 << 20])
def saxpy(n):
    return torch.randn(n), torch.randn(n)


@saxpy.work
def bytes_and_flops(n):
    return 12 * n, 2 * n


@saxpy.reference
def expected(x, y):
    return 2 * x + y


@saxpy.variant
def two_steps(x, y):
    return 2 * x + y


@saxpy.variant
def fused(x, y):
    return torch.add(y, x, alpha=2)
