"""frameworks.py torch|triton plain|profile FILE: writes what one loop of launches took to FILE."""

import json
import sys
import time

import torch

x = torch.rand(1 << 24, device="cuda")
y = torch.empty_like(x)

if sys.argv[1] == "triton":
    import triton
    import triton.language as tl

    @triton.jit
    def double(source, target, block: tl.constexpr):
        offsets = tl.program_id(0) * block + tl.arange(0, block)
        tl.store(target + offsets, 2 * tl.load(source + offsets))

    def step():
        double[(x.numel() // 1024,)](x, y, 1024)

else:

    def step():
        torch.mul(x, 2, out=y)


def loop():
    for _ in range(2000):
        step()
    torch.cuda.synchronize()


def timed():
    start = time.perf_counter()
    with torch.cuda.nvtx.range("loop"):
        loop()
    return {"seconds": time.perf_counter() - start}


loop()
if sys.argv[2] == "profile":
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
        report = timed()
    kernels = [e for e in profiler.events() if e.device_type == torch.autograd.DeviceType.CUDA]
    report["count"] = len(kernels)
    report["total"] = 1000 * sum(e.time_range.elapsed_us() for e in kernels)
else:
    report = timed()
with open(sys.argv[3], "w", encoding="utf-8") as file:
    json.dump(report, file)
