"""A product with an update in place, which torch.compile autotunes."""

import torch

import warptrend


@warptrend.benchmark(n=[4096])
def stream(n):
    return torch.randn(n, 64), torch.randn(64, n)


@stream.reference
def expected(x, y):
    return torch.relu(x @ y)


stream.variant(torch.compile(expected), name="scale")
