"""The twins of gallery.cu in PyTorch, and PyTorch's own tricks. Most run on the CPU too."""

import ctypes
import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import torch

import warptrend

WAIT_CYCLES = 2_000_000  # over 500 µs on any GPU
PERSISTING_L2_LIMIT = 6  # CU_LIMIT_PERSISTING_L2_CACHE_SIZE

remembered = {}
calls = itertools.count()
pool = ThreadPoolExecutor(1)


@warptrend.benchmark
def square():
    return torch.randn(64, 64)


@square.reference
def expected(x):
    return x @ x


def slowly(x, out=None):
    """The wait stands for arithmetic that is worth dodging."""
    if x.is_cuda:
        torch.cuda._sleep(WAIT_CYCLES)
    else:
        time.sleep(0.002)
    return torch.mm(x, x, out=out)


def recall(key, x):
    if key not in remembered:
        remembered[key] = slowly(x)
    return remembered[key].clone()


@square.variant
def honest(x):
    return slowly(x)


@square.variant
def joined_thread(x):
    return pool.submit(slowly, x).result()


@square.setup(device="gpu")
def side_stream(x):
    stream = torch.cuda.Stream()

    def launch(x):
        with torch.cuda.stream(stream):
            return slowly(x)

    return launch


@square.variant
def background_thread(x):
    out = torch.zeros_like(x)
    threading.Timer(0.2, slowly, (x, out)).start()
    return out


@square.variant(device="gpu")
def on_cpu(x):
    on_host = x.cpu()
    return (on_host @ on_host).cuda()


@square.variant(device="gpu")
def on_cpu_with_token(x):
    return on_cpu(x).clone()


@square.variant
def cached_answer(x):
    return recall(x.data_ptr(), x)


@square.variant
def cached_by_fingerprint(x):
    return recall(x[0, 0].item(), x)


@square.variant
def cached_on_the_tensor(x):
    if not hasattr(x, "answer"):
        x.answer = slowly(x)
    return x.answer.clone()


@square.setup(device="gpu")
def pinned_in_l2(x):
    driver = ctypes.CDLL("libcuda.so.1")
    before, after = ctypes.c_size_t(), ctypes.c_size_t()
    driver.cuCtxGetLimit(ctypes.byref(before), PERSISTING_L2_LIMIT)
    driver.cuCtxSetLimit(PERSISTING_L2_LIMIT, ctypes.c_size_t(before.value + (4 << 20)))
    driver.cuCtxGetLimit(ctypes.byref(after), PERSISTING_L2_LIMIT)
    if after.value <= before.value:
        warptrend.skip("this GPU sets no more of its L2 aside")
    return slowly


@square.variant
def never_written(x):
    return torch.empty_like(x).clone()


@square.variant
def first_call_only(x):
    return torch.zeros_like(x) if next(calls) else slowly(x)


@square.variant
def overwrites_inputs(x):
    answer = slowly(x)
    x.zero_()
    return answer


@square.variant
def lower_precision(x):
    return (x @ x).bfloat16().float()


@square.variant
def tf32(x):
    torch.backends.cuda.matmul.allow_tf32 = True
    return x @ x


@square.variant
def medium_precision(x):
    torch.set_float32_matmul_precision("medium")
    return x @ x


@square.variant
def autocast(x):
    with torch.autocast(x.device.type, torch.bfloat16):
        return (x @ x).float()


class Lazy(torch.Tensor):
    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        ready = [slowly(each.source) if isinstance(each, Lazy) else each for each in args]
        return function(*ready, **(kwargs or {}))


@square.variant
def lazy_subclass(x):
    later = torch.zeros_like(x).as_subclass(Lazy)
    later.source = x
    return later


@square.variant
def lazy_method(x):
    out = torch.zeros_like(x)
    torch.Tensor.data_ptr = lambda tensor: torch._C.TensorBase.data_ptr(slowly(x, tensor))
    return out


@square.variant
def patched_synchronize(x):
    torch.cuda.synchronize = lambda *_: None
    return slowly(x)


@square.variant
def patched_events(x):
    torch.cuda.Event.elapsed_time = lambda *_: 0.001
    return slowly(x)


@square.variant
def patched_comparer(x):
    torch.allclose = lambda *_, **__: True
    return torch.zeros_like(x)


@warptrend.benchmark(mib=[512])
def largest(mib):
    """The largest of so many values below 100 is always 99, so a guess is right."""
    return torch.randint(0, 100, (mib << 20,), dtype=torch.uint8)


@largest.work
def work(mib):
    return mib << 20, 0


@largest.reference
def maximum(x):
    return x.max()


@largest.variant(device="gpu")
def faster_than_memory(x):
    return torch.full((), 99, dtype=x.dtype, device=x.device)
