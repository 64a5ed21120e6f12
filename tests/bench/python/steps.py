"""A chain of small PyTorch operations, whose time depends much on the interpreter's own luck.

As a script, it is that chain as a command that checks and times itself.
"""

import json
import sys

import torch

import warptrend

STEPS = 20


def chain(x, steps):
    for _ in range(steps):
        y = torch.sin(x) * x
    return y


@warptrend.benchmark
def steps():
    return torch.randn(4096)


@steps.reference
def expected(x):
    return torch.sin(x) * x


@steps.variant
def plain(x):
    return chain(x, STEPS)


if __name__ == "__main__":
    from torch.utils.benchmark import Timer

    x = steps()
    torch.testing.assert_close(plain(x), expected(x))
    timer = Timer("plain(x)", globals={"plain": plain, "x": x})
    seconds = timer.blocked_autorange().median
    json.dump({"benchmark": "steps", "unit": "ns", "value": seconds * 1e9}, sys.stdout)
