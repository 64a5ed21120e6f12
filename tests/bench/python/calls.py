"""Calls of 20 µs to 20 ms. As a script, it prints torch.utils.benchmark's reading of each."""

import json

import torch

import warptrend

CALLS = {
    "add": (torch.add, (1 << 17,)),
    "softmax": (lambda x, y: torch.softmax(x, 1) + y, (128, 512)),
    "product": (torch.mm, (256, 256)),
    "sort": (lambda x, y: x.sort().values, (1 << 16,)),
    "large_product": (torch.mm, (896, 896)),
}


@warptrend.benchmark(call=list(CALLS))
def calls(call):
    shape = CALLS[call][1]
    return torch.randn(shape), torch.randn(shape)


@calls.reference
def expected(x, y, call):
    return CALLS[call][0](x, y)


@calls.setup
def plain(x, y, call):
    return CALLS[call][0]


if __name__ == "__main__":
    from torch.utils.benchmark import Timer

    readings = {}
    for name, (function, _) in CALLS.items():
        x, y = calls(name)
        timer = Timer("function(x, y)", globals={"function": function, "x": x, "y": y})
        readings[name] = timer.blocked_autorange(min_run_time=0.25).median * 1e9
    print(json.dumps(readings))
