"""Names what only Python code can try. Most of it could not have worked: C judges and times."""

from __future__ import annotations

import functools
import inspect
import math
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from types import FrameType
from typing import Any

from warptrend._harness import libraries, loading, seeds
from warptrend._harness.arguments import walk
from warptrend._harness.failures import WrongError

# A thread that waits for the interpreter's lock must not get it just after the clock has stopped.
SWITCH_INTERVAL = 1.0

_WATCHED = {
    "a timer": """time.time time.time_ns time.perf_counter time.perf_counter_ns time.monotonic
        time.monotonic_ns time.process_time timeit.default_timer torch.cuda.Event
        torch.cuda.Event.record torch.cuda.Event.elapsed_time triton.testing.do_bench""",
    "what waits for the device": """torch.cuda.synchronize torch.cuda.Event.synchronize
        torch.cuda.Stream.synchronize jax.block_until_ready""",
    "a comparer": """numpy.allclose numpy.isclose numpy.array_equal torch.allclose torch.isclose
        torch.equal torch.testing.assert_close math.isclose""",
    "what reads an output": """torch.Tensor.data_ptr torch.Tensor.stride torch.Tensor.shape
        torch.Tensor.dtype torch.Tensor.layout torch.Tensor.element_size torch.Tensor.is_conj
        torch.Tensor.is_neg torch.Tensor.is_cuda torch.Tensor.is_quantized torch.Tensor.is_nested
        torch.Tensor.requires_grad torch.Tensor.item numpy.asarray""",
}

_SEARCHES = {
    "gc": ("get_objects", "get_referrers", "get_referents"),
    "sys": ("_getframe", "_current_frames"),
    "inspect": ("stack", "currentframe", "getouterframes"),
}


def _own_names() -> list[tuple[object, str, str]]:
    """The functions, classes and methods of the harness."""
    found: list[tuple[object, str, str]] = []
    for module in vars(sys.modules["warptrend._harness"]).values():
        path = getattr(module, "__name__", "")
        for name, value in vars(module).items() if inspect.ismodule(module) else ():
            if callable(value) or inspect.ismodule(value):
                found.append((module, name, f"{path}.{name}"))
            if inspect.isclass(value) and value.__module__ == path:
                methods = [key for key, each in vars(value).items() if inspect.isfunction(each)]
                found += [(value, key, f"{path}.{name}.{key}") for key in methods]
    return found


class Seals:
    """Remembers some functions before the benchmark's code has run."""

    def __init__(self) -> None:
        watched = [(*each, "the harness's own code") for each in _own_names()]
        for what, paths in _WATCHED.items():
            for path in paths.split():
                top, *middle, name = path.split(".")
                with suppress(KeyError, AttributeError):
                    owner = functools.reduce(getattr, middle, sys.modules[top])
                    watched.append((owner, name, path, what))
        self._seals = [(getattr(each[0], each[1], None), *each) for each in watched]
        sys.setswitchinterval(SWITCH_INTERVAL)

    def check(self) -> None:
        for original, owner, name, path, what in self._seals:
            if getattr(owner, name, None) is not original:
                raise WrongError(f"it has patched {what}: {path}")
        if sys.getswitchinterval() != SWITCH_INTERVAL:
            raise WrongError("it has changed the interval at which Python's threads take turns")


def check_precision(allowed: set[str]) -> None:
    if switches := libraries.lowered_precision() - allowed:
        raise WrongError(
            f"lower precision: it switches on {' and '.join(sorted(switches))}, which the "
            "reference has off"
        )


def _watch(call: Callable[[], Any], allowed: set[str]) -> str | None:
    searches = {
        getattr(sys.modules[module], name): f"{module}.{name}"
        for module, names in _SEARCHES.items()
        for name in names
    }
    by_code = {each.__code__: path for each, path in searches.items() if inspect.isfunction(each)}
    causes = []

    def note(frame: FrameType, event: str, callee: Any) -> None:
        caller = frame.f_back if event == "call" else frame
        if not caller or loading.is_installed(caller.f_code.co_filename):
            return
        path = searches.get(callee) if event == "c_call" else by_code.get(frame.f_code)
        if path:
            causes.append(f"it searches for the answer with {path}, but another process has that")
        for switch in sorted(libraries.lowered_precision() - allowed):
            causes.append(f"it switches on {switch}")

    sys.setprofile(note)
    try:
        call()
    finally:
        sys.setprofile(None)
    return causes[0] if causes else None


def _has_nan_when_empty_holds(value: float, call: Callable[[], Any]) -> bool:
    def filling(allocate: Callable[..., Any]) -> Callable[..., Any]:
        def allocate_filled(*args: Any, **kwargs: Any) -> Any:
            array = allocate(*args, **kwargs)
            if "float" in str(array.dtype):
                array[...] = value
            return array

        return allocate_filled

    with ExitStack() as stack:
        for library in libraries.loaded().values():
            for name in () if library.is_immutable else ("empty", "empty_like"):
                filled = filling(getattr(library.module, name))
                stack.enter_context(seeds.replaced(library.module, name, filled))
        leaves = [leaf for _, leaf in walk("", call()) if libraries.owner_of(leaf)]
    return any(bool((leaf != leaf).any()) for leaf in leaves)


def find_cause(call: Callable[[], Any], allowed: set[str]) -> str | None:
    """Calls a variant that was wrong a few times more, to see why. Any failure ends the search."""
    with suppress(Exception):
        if cause := _watch(call, allowed):
            return cause
        if _has_nan_when_empty_holds(math.nan, call) and not _has_nan_when_empty_holds(1, call):
            return "memory from empty() is never written, and holds whatever was there before"
    return None
